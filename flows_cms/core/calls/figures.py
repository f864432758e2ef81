"""What calls add up to. A call counts once for a node, link or trouble, however often it met it."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple, Self

from .records import CallRecord, Cause, Ending

MAX_COUNTS = 20_000
"""How many different things one ``Figures`` counts, so that no bot can grow a row without end."""


class Tally(NamedTuple):
    calls: int = 0
    troubled: int = 0


class TroubleKind(NamedTuple):
    """One cause at one place."""

    cause: Cause
    node: str | None
    name: str

    @property
    def mark(self) -> str:
        """A short stand-in, for a URL or a column."""
        return sha256(json.dumps(self).encode()).hexdigest()[:12]


class TakenLink(NamedTuple):
    node: str
    function: str
    case: str | None
    to: str


@dataclass
class NodeFigures:
    entered: int = 0
    ended: int = 0
    hung_up: int = 0
    """The part of ``ended`` in which the caller was the one to hang up."""

    troubled: int = 0
    replies: int = 0
    waited: int = 0
    """Milliseconds, over all the replies."""

    def __add__(self, other: "NodeFigures") -> "NodeFigures":
        return NodeFigures(**{name: n + getattr(other, name) for name, n in vars(self).items()})

    @property
    def seconds_to_reply(self) -> float | None:
        return self.waited / self.replies / 1000 if self.replies else None


def trouble_kinds(record: CallRecord) -> set[TroubleKind]:
    return {TroubleKind(each.cause, each.node, each.name) for each in record.troubles}


@dataclass
class Figures:
    """Counts for any number of calls. Each key is a kind of count and then what is counted."""

    counts: Counter[tuple[Any, ...]] = field(default_factory=Counter)

    @classmethod
    def of(cls, records: list[CallRecord]) -> Self:
        counts: Counter[tuple[Any, ...]] = Counter()
        met: list[tuple[Any, ...]] = []
        for record in records:
            once: set[tuple[Any, ...]] = {("ending", record.ending)}
            for visit in record.route:
                once.add(("node", visit.node, "entered"))
                for use in visit.functions:
                    if use.to is not None:
                        once.add(("link", visit.node, use.name, use.case, use.to))
                if visit.replies:
                    counts["node", visit.node, "replies"] += len(visit.replies)
                    counts["node", visit.node, "waited"] += sum(visit.replies)
            if record.route:
                once.add(("node", record.route[-1].node, "ended"))
                if record.ending == Ending.CALLER:
                    once.add(("node", record.route[-1].node, "hung_up"))
            for kind in trouble_kinds(record):
                once.add(("trouble", *kind))
                if kind.node is not None:
                    once.add(("node", kind.node, "troubled"))
            met += once
        counts.update(met)
        return cls(counts)

    @classmethod
    def from_json(cls, *texts: str) -> Self:
        """The sum of what ``as_json`` gave."""
        counts: Counter[tuple[Any, ...]] = Counter()
        for text in texts:
            for *key, number in json.loads(text):
                counts[tuple(key)] += number
        return cls(counts)

    def as_json(self) -> str:
        rows = [(*key, number) for key, number in self.counts.most_common(MAX_COUNTS)]
        return json.dumps(rows, separators=(",", ":"))

    def __add__(self, other: "Figures") -> "Figures":
        return Figures(self.counts + other.counts)

    def nodes(self) -> dict[str, NodeFigures]:
        """By run-time name."""
        found: dict[str, NodeFigures] = defaultdict(NodeFigures)
        for (node, figure), number in self._of_kind("node"):
            setattr(found[node], figure, number)
        return dict(found)

    def links(self) -> dict[TakenLink, int]:
        return {TakenLink(*key): number for key, number in self._of_kind("link")}

    def troubles(self) -> dict[TroubleKind, int]:
        """The commonest first."""
        found = self._of_kind("trouble")
        return {TroubleKind(Cause(cause), node, name): n for (cause, node, name), n in found}

    def endings(self) -> dict[Ending, int]:
        return {Ending(ending): number for (ending,), number in self._of_kind("ending")}

    def _of_kind(self, kind: str) -> list[tuple[tuple[Any, ...], int]]:
        return [(key[1:], number) for key, number in self.counts.most_common() if key[0] == kind]
