"""What the flow list and a node's page show of calls. Without calls, that is nothing."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import F, Q, Sum
from django.utils import timezone

from ...core.calls.figures import NodeFigures, Tally
from ...core.format.parts import NodeKey
from ...core.graph.links import FlowGraph
from ...models import CallDay, Flow
from ...models.calls import day_of
from ..places import Places, admin_url
from .choosing import CallChoice
from .wording import TroubleTeller

FLAGGED_SHARE = 0.05
TROUBLES_SHOWN = 5


class TroubleFlag(NamedTuple):
    label: str
    number: int
    tally: Tally


def trouble_flags(flows: Iterable[Flow]) -> dict[int, list[TroubleFlag]]:
    """By flow, the live versions on which much has gone wrong since yesterday."""
    live = Q(flow__labels__version__number=F("number"))
    live |= Q(flow__labels__candidate__number=F("number"))
    rows = CallDay.objects.filter(
        live,
        flow__labels__name=F("label"),
        flow__in=flows,
        variant="",
        day__gte=day_of(timezone.now()) - timedelta(days=1),
    )
    sums = rows.values_list("flow", "label", "number").annotate(Sum("calls"), Sum("troubled"))
    found = defaultdict(list)
    for flow_id, label, number, calls, troubled in sums.order_by("label", "number"):
        if troubled >= FLAGGED_SHARE * calls:
            found[flow_id].append(TroubleFlag(label, number, Tally(calls, troubled)))
    return dict(found)


def node_calls(places: Places, draft: FlowGraph, key: NodeKey) -> dict[str, Any] | None:
    """What ``calls/node.html`` needs."""
    if draft.nodes[key].flow or (choice := CallChoice.of(places.flow)) is None:
        return None
    tally, figures = choice.counted(choice.number)
    names, nodes = draft.runtime_names(key), figures.nodes()
    troubles = [(kind, n) for kind, n in figures.troubles().items() if kind.node in names]
    teller = TroubleTeller(choice.graph if troubles else None, draft, places)
    return {
        "choice": choice,
        "tally": tally,
        "node": sum((nodes[name] for name in names if name in nodes), NodeFigures()),
        "troubles": [(teller.tell(kind), n) for kind, n in troubles[:TROUBLES_SHOWN]],
        "url": admin_url(places.site, "flow_calls", places.flow.pk, **choice.query, node=key),
    }
