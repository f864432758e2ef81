"""A draft's nodes as lines that a person can skim."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext as _

from ..core.format.parts import NodeKey
from ..core.graph.links import Link
from ..core.problems import FlowProblem
from ..drafts.review import Review
from ..drafts.status import Status
from .places import Places


class Neighbour(NamedTuple):
    """The other end of some links, and what leads along them."""

    name: str
    url: str | None
    via: str


@dataclass(frozen=True, slots=True, kw_only=True)
class OutlineLine:
    key: NodeKey
    url: str | None
    starts: bool
    ends: bool
    changed: bool
    severity: str | None
    prompt: str
    runs: str | None
    ways: list[Neighbour]


def link_label(link: Link) -> str:
    if link.function is None:
        return _("then") if link.resumes else _("runs")
    if link.otherwise:
        return f"{link.function.name}: {_('otherwise')}"
    return link.function.name if link.case is None else f"{link.function.name}: {link.case}"


def link_sentence(link: Link) -> str:
    return _("%(via)s, from %(source)s to %(target)s") % {
        "via": link_label(link),
        "source": link.source or _("any node"),
        "target": link.target or _("the subflow's end"),
    }


class Outline:
    def __init__(self, review: Review, places: Places, status: Status | None = None) -> None:
        self.graph, self.places = review.graph, places
        self.problems: dict[NodeKey | None, list[FlowProblem]] = defaultdict(list)
        for problem in review.problems:
            self.problems[NodeKey.split(problem.path)[0]].append(problem)
        self.changed: set[NodeKey | None] = set()
        if status and status.live and status.unpublished:
            self.changed = {c.key for c in review.changes_from(status.live[0].label.version)}

    def line(self, key: NodeKey) -> OutlineLine:
        node = self.graph.nodes[key]
        spoken = (str(action.extras.get("text", "")) for _path, action in node.actions())
        texts = [*(m.content for m in node.task_messages), node.role_message or "", *spoken]
        return OutlineLine(
            key=key,
            url=self.places.node(key),
            starts=self.graph.is_start(key),
            ends=node.ends_call,
            changed=key in self.changed,
            severity=self.problems[key][0].severity if key in self.problems else None,
            prompt=next(filter(None, texts), "")[:400],
            runs=node.flow,
            ways=self.ways_out(key),
        )

    def ways_out(self, key: NodeKey) -> list[Neighbour]:
        links = self.graph.outgoing.get(key, ())
        return self._ways(((link.target, link) for link in links), _("(leave the subflow)"))

    def ways_in(self, key: NodeKey) -> list[Neighbour]:
        links = self.graph.incoming.get(key, ())
        return self._ways(((link.source, link) for link in links), _("(any node)"))

    def _ways(self, ends: Iterable[tuple[NodeKey | None, Link]], nowhere: str) -> list[Neighbour]:
        labels = defaultdict(list)
        for end, link in ends:
            labels[end].append(link_label(link))
        return [
            Neighbour(str(end or nowhere), self.places.node(end), ", ".join(via))
            for end, via in labels.items()
        ]
