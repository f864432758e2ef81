"""What an expression in a handler may stand for, and how dictionaries among them change.

A function is read in two ways. Read whole, its sets of possibilities only ever grow, so reading it
again and again comes to an end, and the order of its statements does not matter. Read along one
path, it runs once, in order, and an assignment replaces what was there.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from typing import Any, Literal

from .paths import CodePath

MAX_ROWS = 500
"""The most rows that are read from a constant table."""

MAX_DEPTH = 5
"""How far into nested dictionaries keys are followed."""


class Mark(Enum):
    MANAGER = "the flow manager"
    UNKNOWN = "any value, or any key"
    TRUTHY = "an unknown value that has passed a test"
    FALSY = "an unknown value that has failed a test"
    NO_RESPONSE = "Pipecat's NO_RESPONSE"


@dataclass(frozen=True, slots=True)
class Constant:
    """A literal in the source, or an Enum's member. ``kind`` keeps 1 apart from True."""

    value: object
    kind: type


@dataclass(frozen=True, slots=True)
class Outside:
    """An object defined outside the function. It is followed, but it may be a secret."""

    identity: int
    target: object = field(compare=False)
    owner: "Outside | Instance | None" = None
    """The instance, if ``target`` is one of its methods."""

    listed: bool = False
    """Whether it was found in a constant table, and not under a name of its own."""


@dataclass(frozen=True, slots=True)
class Instance:
    """An object whose class is known, from its making or from an annotation."""

    kind: type
    holds: "Box | None" = None
    """Its fields or items, if it was seen being made."""


@dataclass(eq=False, slots=True)
class Box:
    """A dictionary or tuple that the code makes, or a part of the state that was already there."""

    kind: Literal["dict", "tuple", "state"]
    depth: int = 0
    key: str | None = None
    """For a part of the state, the top-level key under which it lies."""

    written: "dict[Hashable, set[Value]]" = field(default_factory=dict)
    read: "dict[Hashable, Box]" = field(default_factory=dict)
    serial: int = field(default_factory=count().__next__)
    """Puts boxes in the order of their making."""

    leaked: bool = False
    """Whether it reaches code that is not read, which may add to it."""

    @property
    def is_closed(self) -> bool:
        """Whether ``written`` has all of its keys."""
        return self.kind != "state" and not self.leaked and Mark.UNKNOWN not in self.written

    @property
    def unnamed(self) -> "Values":
        """What it holds under keys that are not known."""
        return set(self.written.get(Mark.UNKNOWN, ()))


Value = Mark | Constant | Outside | Instance | Box
Values = Set[Value]

UNKNOWN: Values = frozenset({Mark.UNKNOWN})
MANAGER: Values = frozenset({Mark.MANAGER})


def constants(*values: object) -> Values:
    return {Constant(value, type(value)) for value in values}


BOOLEAN = constants(True, False)
NONE = constants(None)


def outside(target: object, owner: Outside | Instance | None = None) -> Values:
    return {Outside(id(target), target, owner)}


def _entries(*items: object) -> Values:
    return {Outside(id(item), item, listed=True) for item in items}


def boxes(values: Values) -> list[Box]:
    return [value for value in values if isinstance(value, Box)]


def is_data(value: Value) -> bool:
    """Whether a value is known well enough to say that it is neither of Pipecat's markers."""
    if isinstance(value, Constant | Instance):
        return not value.kind.__module__.startswith("pipecat.flows")
    return isinstance(value, Box) and value.kind != "state"


def texts(values: Values) -> set[str]:
    """Those of the values that are known texts."""
    return {str.__str__(key) for key in _keys(values) if isinstance(key, str)}


def _keys(values: Values) -> list[Hashable]:
    return [_key(value) for value in values]


def _key(value: Value) -> Hashable:
    if isinstance(value, Outside) and issubclass(type(value.target), str):
        return str.__str__(value.target)
    return value.value if isinstance(value, Constant) else Mark.UNKNOWN


def key_values(box: Box) -> Values:
    """What a loop over a dictionary gives."""
    named = constants(*(key for key in box.written if key is not Mark.UNKNOWN))
    return named if box.is_closed else named | UNKNOWN


def _fixed_keys(value: Value, *kinds: type) -> Values | None:
    """The texts in a constant of one of these kinds. An empty one is there to be filled later."""
    target: Any = value.target if isinstance(value, Outside) else None
    if type(target) in kinds and target and all(type(item) is str for item in target):
        return _entries(*target)
    return None


def contents(value: Value) -> Mapping[Hashable, Values] | None:
    """What a dictionary holds, whether the code makes it or it is a constant with named fields."""
    if isinstance(value, Box):
        return value.written if value.kind == "dict" else None
    row: Any = value.target if isinstance(value, Outside) else None
    if _fixed_keys(value, dict) and len(row) <= MAX_ROWS and all(map(str.isidentifier, row)):
        return {key: _entries(item) for key, item in row.items()}
    return None


def _from_table(value: Value, key: Hashable) -> Values:
    """What a constant dictionary, list or tuple has under a key."""
    table: Any = value.target if isinstance(value, Outside) else None
    if type(table) not in (dict, list, tuple) or not 0 < len(table) <= MAX_ROWS:
        return UNKNOWN
    rows = table if type(table) is dict else dict(enumerate(table))
    if key is Mark.UNKNOWN:
        return _entries(*rows.values())
    return _entries(rows[key]) if key in rows else UNKNOWN


class Heap:
    """The boxes met while reading one handler. ``changed`` says that another pass is needed."""

    def __init__(self, path: CodePath | None = None, earlier: "Heap | None" = None) -> None:
        self.remembered: dict[Hashable, Values] = earlier.remembered if earlier else {}
        """What outer names and harmless calls have given, kept from one path to the next."""
        self.work = 0
        """How many expressions have been evaluated."""
        self.manager_uses = 0
        self.path = path
        """The path being followed, or None while every branch is read at once."""
        self.state = Box("state")
        self.elsewhere: set[Hashable] = set()
        """The keys stored in unknown objects, any of which may be the state under another name."""
        self.changed = False

    @contextmanager
    def every_branch(self) -> Iterator[None]:
        """Leaves the path for code that may or may not run."""
        path, self.path = self.path, None
        try:
            yield
        finally:
            self.path = path

    def settle(self, read: Callable[[], object]) -> None:
        """Reads every branch of some code, until nothing more is learned."""
        with self.every_branch():
            self.changed = True
            while self.changed:
                self.changed = False
                read()

    def add(self, known: set[Value], values: Values) -> None:
        if not values <= known:
            known |= values
            self.changed = True

    def leak(self, *groups: Values) -> None:
        values = {value for group in groups for value in group}
        held = [value.holds for value in values if isinstance(value, Instance) and value.holds]
        for box in boxes(values) + held + ([self.state] if Mark.MANAGER in values else []):
            if not box.leaked:
                box.leaked = self.changed = True
                self.leak(*box.written.values())

    def look_at(self, values: Values) -> None:
        """Notes a use that cannot add to a dictionary, but may take a tuple apart."""
        self.leak({box for box in boxes(values) if box.kind == "tuple"})

    def assign(self, containers: Values, keys: Values, values: Values) -> None:
        """``container[key] = value``, which on a path replaces what the key held."""
        if self.path and len(containers) == len(keys) == 1:
            for box in boxes(containers):
                box.written.update({key: set() for key in texts(keys)})
        self.store(containers, keys, values)

    def store(self, containers: Values, keys: Values, values: Values) -> None:
        for container in list(containers):
            if not isinstance(container, Box):
                self.leak(values)
                if isinstance(container, Mark | Outside):
                    self.elsewhere.update(_keys(keys))
                elif isinstance(container, Instance) and container.kind is dict:
                    # A module's own dictionary is no call's state, unless it is swapped for it.
                    self.elsewhere.update(texts(keys))
                continue
            for key in _keys(keys):
                self.add(container.written.setdefault(key, set()), values)
            if container.leaked:
                self.leak(values)

    def load(self, containers: Values, keys: Values) -> Values:
        found: set[Value] = set()
        for container in containers - NONE:
            for key in _keys(keys):
                if isinstance(container, Box):
                    found.update(*self._under(container, key))
                else:
                    found |= _from_table(container, key)
        return found

    def note_need(self, containers: Values, keys: Values) -> None:
        """Notes a ``state[key]`` that raises unless something set the key before this handler."""
        path, state = self.path, self.state
        if path and containers == {state} and len(keys) == 1 and not path.catching:
            unread = state.leaked or Mark.UNKNOWN in state.written
            needs = path.later_needs if path.tested_state else path.needs
            needs |= set() if unread else texts(keys) - state.written.keys() - path.finds

    def iterate(self, values: Values) -> Values:
        """What a loop over any of these gives."""
        found: set[Value] = set()
        for value in values:
            if isinstance(value, Outside) and type(value.target) in (list, tuple):
                found |= _from_table(value, Mark.UNKNOWN)
            elif not isinstance(value, Box):
                found |= _fixed_keys(value, set, frozenset, dict) or UNKNOWN
            elif value.kind == "tuple":
                found.update(*value.written.values(), UNKNOWN if value.leaked else ())
            else:
                found |= key_values(value)
        return found

    def _under(self, box: Box, key: Hashable) -> Iterable[Values]:
        if key is Mark.UNKNOWN:
            yield from box.written.values()
        else:
            yield box.written.get(key, set())
            yield box.written.get(Mark.UNKNOWN, set())
        if box.kind == "state" and box.depth < MAX_DEPTH:
            top = box.key or (str.__str__(key) if isinstance(key, str) and not box.depth else None)
            yield {box.read.setdefault(key, Box("state", box.depth + 1, top))}
        elif not box.is_closed:
            yield UNKNOWN

    def merge(self, containers: Values, sources: Values) -> None:
        """``containers.update(sources)``."""
        # The code has ruled out None by now, or else it raises.
        for source in list(sources - NONE):
            if fixed := _fixed_keys(source, dict):
                for name in fixed:
                    self.store(containers, {name}, self.load({source}, {name}))
                continue
            if isinstance(source, Box) and source.kind == "dict":
                for key, values in list(source.written.items()):
                    keys = UNKNOWN if key is Mark.UNKNOWN else constants(key)
                    self.store(containers, keys, set(values))
                if not source.leaked:
                    continue
            self.store(containers, UNKNOWN, UNKNOWN | self.load({source}, UNKNOWN))
            self.look_at({source})
