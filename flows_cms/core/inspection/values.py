"""What an expression in a handler may stand for, and how dictionaries among them change.

Sets of possibilities only ever grow, so reading a function again and again comes to an end, and
the order of its statements does not matter.
"""

from collections.abc import Hashable, Iterable, Set
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

MAX_DEPTH = 5
"""How far into nested dictionaries keys are followed."""


class Mark(Enum):
    MANAGER = "the flow manager"
    UNKNOWN = "any value, or any key"


@dataclass(frozen=True, slots=True)
class Constant:
    """A literal in the source, or an Enum's member. ``kind`` keeps 1 apart from True."""

    value: object
    kind: type


@dataclass(frozen=True, slots=True)
class Outside:
    """An object defined outside the function. It may be followed, but is reported only as a key."""

    identity: int
    target: object = field(compare=False)
    owner: "Outside | None" = None
    """The instance, if ``target`` is one of its methods."""


@dataclass(frozen=True, slots=True)
class Record:
    """An instance of a dataclass or a pydantic model."""

    fields: tuple[str, ...]


@dataclass(eq=False, slots=True)
class Box:
    """A dictionary or tuple that the code makes, or a part of the state that was already there."""

    kind: Literal["dict", "tuple", "state"]
    depth: int = 0
    written: "dict[Hashable, set[Value]]" = field(default_factory=dict)
    read: "dict[Hashable, Box]" = field(default_factory=dict)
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


Value = Mark | Constant | Outside | Record | Box
Values = Set[Value]

UNKNOWN: Values = frozenset({Mark.UNKNOWN})
MANAGER: Values = frozenset({Mark.MANAGER})


def constants(*values: object) -> Values:
    return {Constant(value, type(value)) for value in values}


BOOLEAN = constants(True, False)


def outside(target: object, owner: Outside | None = None) -> Values:
    return {Outside(id(target), target, owner)}


def boxes(values: Values) -> list[Box]:
    return [value for value in values if isinstance(value, Box)]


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
        return {each for item in target for each in outside(item)}
    return None


class Heap:
    """The boxes met while reading one handler. ``changed`` says that another pass is needed."""

    def __init__(self) -> None:
        self.state = Box("state")
        self.other_state = Box("state")
        """The ``.state`` of anything else, which could be the manager under another name."""
        self.other_may_be_manager = False
        """Whether such an object's name suggests so, unlike that of ``address.state``."""
        self.saw_no_response = False
        self.changed = False

    def add(self, known: set[Value], values: Values) -> None:
        if not values <= known:
            known |= values
            self.changed = True

    def leak(self, *groups: Values) -> None:
        values = {value for group in groups for value in group}
        for box in boxes(values) + ([self.state] if Mark.MANAGER in values else []):
            if not box.leaked:
                box.leaked = self.changed = True
                self.leak(*box.written.values())

    def look_at(self, values: Values) -> None:
        """Notes a use that cannot add to a dictionary, but may take a tuple apart."""
        self.leak({box for box in boxes(values) if box.kind == "tuple"})

    def store(self, containers: Values, keys: Values, values: Values) -> None:
        for container in list(containers):
            if not isinstance(container, Box):
                self.leak(values)
                continue
            for key in _keys(keys):
                self.add(container.written.setdefault(key, set()), values)
            if container.leaked:
                self.leak(values)

    def load(self, containers: Values, keys: Values) -> Values:
        found: set[Value] = set()
        for container in containers:
            if not isinstance(container, Box):
                found |= UNKNOWN
                continue
            for key in _keys(keys):
                found.update(*self._under(container, key))
        return found

    def iterate(self, values: Values) -> Values:
        """What a loop over any of these gives."""
        found: set[Value] = set()
        for value in values:
            if not isinstance(value, Box):
                found |= _fixed_keys(value, tuple, list, set, frozenset, dict) or UNKNOWN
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
            yield {box.read.setdefault(key, Box("state", box.depth + 1))}
        elif not box.is_closed:
            yield UNKNOWN

    def merge(self, containers: Values, sources: Values) -> None:
        """``containers.update(sources)``."""
        for source in list(sources):
            if fixed := _fixed_keys(source, dict):
                self.store(containers, fixed, UNKNOWN)
                continue
            if isinstance(source, Box) and source.kind == "dict":
                for key, values in list(source.written.items()):
                    keys = UNKNOWN if key is Mark.UNKNOWN else constants(key)
                    self.store(containers, keys, set(values))
                if not source.leaked:
                    continue
            self.store(containers, UNKNOWN, UNKNOWN | self.load({source}, UNKNOWN))
            self.look_at({source})
