"""The three kinds of content that files hold: how each is read, written, compared and merged."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from functools import cached_property
from hashlib import sha256
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from ..changes import merge
from ..changes.diff import changes
from ..changes.merge import ABSENT, Conflict, Merged
from ..changes.notes import with_notes_kept
from ..changes.renaming import Renames, inverse, with_edited_renames, with_evident_renames
from ..changes.snapshot import Snapshot, same
from ..changes.snapshot_merge import merge_snapshots
from ..changes.values import Cell, cell_changes, cells, with_cells
from ..format.parts import FlowDraft
from ..format.values import NO_VALUES, VALUES_FILE, ValueSet
from ..problems import FlowError, Path
from ..reading import Reading, read_text
from ..reading.scenarios import read_scenarios
from ..reading.values import read_values
from ..rehearsal.scenario import Scenario, parse_scenario, scenarios_to_yaml
from ..writing import to_yaml, values_to_yaml
from .subjects import Kind

T = TypeVar("T")


class Delta(NamedTuple):
    """One field that differs. ``part`` is what history is kept by: a node, scenario or cell."""

    part: Hashable
    place: str
    old: str | None
    new: str | None


class Joined(NamedTuple):
    """Holds our side of each conflict. In a conflict, ``old`` and ``part`` are theirs."""

    content: "Content[Any]"
    conflicts: list[Delta]
    our_renames: Renames = {}
    their_renames: Renames = {}


class Content(ABC, Generic[T]):
    """Given as a value or as text. Most files have not changed, so most are never parsed."""

    empty: ClassVar[Any] = None
    """The value where the CMS has none, for the kinds that always exist."""

    def __init__(self, value: T | None = None, *, text: str | None = None) -> None:
        self._value, self._text = value, text

    @cached_property
    def value(self) -> T:
        return self._value if self._value is not None else self._read(self._text or "")

    @cached_property
    def text(self) -> str:
        return self._text if self._text is not None else self._write()

    @cached_property
    def digest(self) -> str:
        return sha256(self.text.encode()).hexdigest()

    def matches(self, other: "Content[Any] | None") -> bool:
        return other is not None and self.text == other.text

    def without_notes(self) -> Self:
        return self

    def replacing(self, old: Self) -> Self:
        """What ``old`` becomes when this is imported over it."""
        return self

    @abstractmethod
    def _read(self, text: str) -> T: ...

    @abstractmethod
    def _write(self) -> str: ...

    @abstractmethod
    def deltas(self, new: Self, renames: Renames) -> Iterator[Delta]:
        """From this content to ``new``."""

    @abstractmethod
    def join(self, ours: Self, theirs: Self, by_us: Renames, by_them: Renames) -> Joined:
        """The three-way merge that has this content as its base."""


class FlowContent(Content[Snapshot]):
    @classmethod
    def of(cls, reading: Reading) -> Self:
        content = cls(Snapshot.of(reading.config.document(), reading.notes))
        content.flow = reading.config
        return content

    @cached_property
    def flow(self) -> FlowDraft:
        return self.value.flow

    def _read(self, text: str) -> Snapshot:
        return self.of(read_text(text, half_built=True)).value

    def matches(self, other: Content[Any] | None) -> bool:
        """Two values are compared as they are, which is many times faster than writing them."""
        if other is None or self._value is None or other._value is None:
            return super().matches(other)
        if not same(self.value.document, other.value.document):
            return False
        return self.value.notes == other.value.notes or super().matches(other)

    def _write(self) -> str:
        return to_yaml(self.value.document, self.value.notes)

    def without_notes(self) -> Self:
        return type(self)(Snapshot.of(self.value.document))

    def replacing(self, old: Self) -> Self:
        renames = with_evident_renames(old.value, self.value, {})
        content = type(self)(with_notes_kept(old.value, self.value, renames))
        content.flow = self.flow
        return content

    def deltas(self, new: Self, renames: Renames) -> Iterator[Delta]:
        renames = with_evident_renames(self.value, new.value, renames)
        for change in changes(self.value, new.value, renames):
            where = change.key.describe() if change.key else "The flow"
            if change.kind != "changed":
                where += f" ({change.kind})"
            fields = change.fields()
            yield from (Delta(change.key, f"{where}: {f.label}", f.old, f.new) for f in fields)
            yield from () if fields else [Delta(change.key, where, None, None)]

    def join(self, ours: Self, theirs: Self, by_us: Renames, by_them: Renames) -> Joined:
        merged = merge_snapshots(
            self.value,
            ours.value,
            theirs.value,
            renamed_by_us=with_edited_renames(self.value, ours.value, by_us),
            renamed_by_them=with_edited_renames(self.value, theirs.value, by_them),
        )
        their_names = inverse(merged.their_renames)
        conflicts = [
            _delta(each.node and their_names.get(each.node, each.node), each)
            for each in merged.conflicts
        ]
        content = FlowContent(merged.value)
        return Joined(content, conflicts, merged.our_renames, merged.their_renames)


class ScenariosContent(Content[list[Scenario]]):
    empty = []

    def _read(self, text: str) -> list[Scenario]:
        return read_scenarios("scenarios.yaml", text.encode())

    def _write(self) -> str:
        return scenarios_to_yaml(self.value)

    @cached_property
    def _by_name(self) -> dict[str, dict[str, Any]]:
        return {scenario.name: scenario.data() for scenario in self.value}

    def deltas(self, new: Self, renames: Renames) -> Iterator[Delta]:
        for name in new._by_name | self._by_name:
            old, now = (_shown(side._by_name.get(name, ABSENT)) for side in (self, new))
            if old != now:
                yield Delta(name, f"Scenario '{name}'", old, now)

    def join(self, ours: Self, theirs: Self, by_us: Renames, by_them: Renames) -> Joined:
        sides = self._by_name, ours._by_name, theirs._by_name
        merged = merge.keyed(*sides, lambda name: (_scenario, (name,)))
        content = ScenariosContent([parse_scenario(data) for data in merged.value.values()])
        return Joined(content, [_delta(each.path[0], each) for each in merged.conflicts])


def _scenario(base: Any, ours: Any, theirs: Any, path: Path) -> Merged[Any]:
    merged = merge.mapping(base, ours, theirs, path, {"turns": _turns})
    try:
        if merged.value is not ABSENT:
            parse_scenario(merged.value)
    except FlowError:
        return merge.whole(base, ours, theirs, path)
    return merged


def _turns(base: Any, ours: Any, theirs: Any, path: Path) -> Merged[Any]:
    """Turn by turn, unless a side added or removed one, which changes what the later ones mean."""
    if base is ABSENT or not len(base) == len(ours) == len(theirs):
        return merge.whole(base, ours, theirs, path)
    was, own, others = (dict(enumerate(side)) for side in (base, ours, theirs))
    merged = merge.keyed(was, own, others, lambda index: (merge.mapping, (*path, index)))
    return Merged(list(merged.value.values()), merged.conflicts)


class ValuesContent(Content[ValueSet]):
    empty = NO_VALUES

    def _read(self, text: str) -> ValueSet:
        return read_values(VALUES_FILE, text.encode())

    def _write(self) -> str:
        return values_to_yaml(self.value)

    def matches(self, other: Content[Any] | None) -> bool:
        """The order of values means nothing."""
        return super().matches(other) or bool(other and self.value.digest == other.value.digest)

    def deltas(self, new: Self, renames: Renames) -> Iterator[Delta]:
        for cell, old, now in cell_changes(self.value, new.value):
            yield Delta(cell, cell.describe(), old, now)

    def join(self, ours: Self, theirs: Self, by_us: Renames, by_them: Renames) -> Joined:
        was, own, others = (cells(side.value) for side in (self, ours, theirs))
        # A value is often a phone number or a price, so two changes to one are never joined.
        merged = merge.keyed(was, own, others, lambda cell: (merge.whole, cell))
        values = with_cells(NO_VALUES, merged.value)
        kept = cells(values)
        # These were set by one side, for a value or variant that the other deleted.
        dropped = [cell for cell in merged.value if cell not in kept]
        values = with_cells(NO_VALUES, _needed(dropped, own) | merged.value) if dropped else values
        clashing = dict.fromkeys([*(Cell._make(each.path) for each in merged.conflicts), *dropped])
        conflicts = [Delta(c, c.describe(), others.get(c), own.get(c)) for c in clashing]
        return Joined(ValuesContent(values), conflicts)


def _needed(dropped: list[Cell], own: dict[Cell, str]) -> dict[Cell, str]:
    """Those of the cells that are ours, with the value and the variant that each belongs to."""
    return {
        each: own[each]
        for cell in dropped
        if cell in own
        for each in (Cell("default", cell.name), Cell("aliases", "", cell.variant), cell)
        if each in own
    }


CONTENTS: dict[Kind, type[Content[Any]]] = {
    "flow": FlowContent,
    "scenarios": ScenariosContent,
    "values": ValuesContent,
}


def _delta(part: Hashable, conflict: Conflict) -> Delta:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in conflict.path)
    return Delta(part, "".join(steps)[1:], _shown(conflict.theirs), _shown(conflict.ours))


def _shown(value: object) -> str | None:
    if value is ABSENT:
        return None
    if isinstance(value, str):
        return value
    return to_yaml(value if isinstance(value, dict) else {"": value}).removeprefix('"":').strip()
