"""What pages that are about something else say of releases."""

from typing import Any

from django import template
from django.db.models import Exists, OuterRef, Q

from ..access import Right
from ..admin.base import actor_of
from ..admin.calls.glances import TroubleFlag, trouble_flags
from ..models import Flow, ReleaseRequest
from ..models.releases import CONTENT
from ..publishing.planning import moves_with_this_bot
from ..publishing.requests import waiting_for

register = template.Library()

REQUESTS_SHOWN = 20
TROUBLED_SHOWN = 10


@register.simple_tag(takes_context=True)
def waiting_requests(context: template.Context) -> list[ReleaseRequest]:
    return list(waiting_for(actor_of(context["request"]))[:REQUESTS_SHOWN])


@register.simple_tag
def release_news(flow: Flow) -> dict[str, Any]:
    """Open requests, and each halt or sending back that nothing has followed on its label."""
    last_moves = (flow.moves.filter(label=label.name).first() for label in flow.labels.all())
    label = OuterRef("label")
    moved = flow.moves.filter(label=label, created_at__gt=OuterRef("decided_at"))
    again = flow.requests.filter(label=label, author=OuterRef("author"), pk__gt=OuterRef("pk"))
    sent_back = Q(state=ReleaseRequest.State.SENT_BACK) & ~Exists(moved) & ~Exists(again)
    requests = flow.requests.filter(Q(state__in=ReleaseRequest.OPEN) | sent_back)
    return {
        "halts": [move for move in last_moves if move and move.halted],
        "requests": requests.with_versions()[:REQUESTS_SHOWN],
    }


@register.simple_tag(takes_context=True)
def troubled_flows(context: template.Context) -> list[tuple[Flow, list[TroubleFlag]]]:
    """The flows with the most calls in trouble on their live versions."""
    flows = actor_of(context["request"]).flows()
    flags = trouble_flags(flows)
    worst = sorted(flags, key=lambda pk: -sum(flag.tally.troubled for flag in flags[pk]))
    found = flows.in_bulk(worst[:TROUBLED_SHOWN])
    return [(found[pk], flags[pk]) for pk in worst if pk in found]


@register.simple_tag(takes_context=True)
def last_release(context: template.Context, flow: Flow, label: str) -> dict[str, Any] | None:
    """The move that made a label's version live, and whether the user can take it back."""
    moves = moves_with_this_bot(flow, label).filter(candidate=None)
    ends = ("version", "previous")
    move = moves.select_related(*ends).defer(*(f"{e}__{c}" for e in ends for c in CONTENT)).first()
    if move is None or move.version is None:
        return None
    may_move = Right.to_move(label) in actor_of(context["request"]).on(flow.bot)
    earlier = moves.filter(version=move.previous, version__number__lt=move.version.number)
    return {"move": move, "may_roll_back": may_move and earlier.exists()}
