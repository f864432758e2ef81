"""What an expression in a handler may stand for."""

import os
import re
from collections.abc import Hashable, Mapping, Set
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from itertools import count
from typing import Any, Literal

MAX_ROWS = 500
"""The most rows that are read from a constant table."""

MAX_DEPTH = 5
"""How far into nested dictionaries keys are followed."""

_SECRET = re.compile(
    r"(\b|_)(pass(word|phrase|code)|secret|token|pin|otp|credential|(api|access|private)_?key)s?$",
    re.IGNORECASE,
)


class Tracked(Enum):
    MANAGER = "the flow manager"
    STATE = "an argument that is to be followed as the state is"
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
    """Whether it is in a constant table or is a field's default, and has no name of its own."""


@dataclass(frozen=True, slots=True)
class Instance:
    """An object whose class is known, from its making or from an annotation."""

    kind: type
    holds: "Container | None" = None
    """Its fields or items, if it was seen being made."""


@dataclass(eq=False, slots=True)
class Container:
    """A dictionary or tuple that the code makes, or a part of the state that was already there."""

    kind: Literal["dict", "tuple", "state"]
    depth: int = 0
    key: str | None = None
    """For a part of the state, the top-level key under which it lies."""

    written: "dict[Hashable, set[Value]]" = field(default_factory=dict)
    read: "dict[Hashable, Container]" = field(default_factory=dict)
    serial: int = field(default_factory=count().__next__)
    """Puts boxes in the order of their making."""

    leaked: bool = False
    """Whether it reaches code that is not read, which may add to it."""

    @property
    def is_closed(self) -> bool:
        """Whether ``written`` has all of its keys."""
        return self.kind != "state" and not self.leaked and Tracked.UNKNOWN not in self.written

    @property
    def unnamed(self) -> "Values":
        """What it holds under keys that are not known."""
        return set(self.written.get(Tracked.UNKNOWN, ()))


Value = Tracked | Constant | Outside | Instance | Container
Values = Set[Value]

UNKNOWN: Values = frozenset({Tracked.UNKNOWN})
MANAGER: Values = frozenset({Tracked.MANAGER})


def constants(*values: object) -> Values:
    return {Constant(value, type(value)) for value in values}


BOOLEAN = constants(True, False)
NONE = constants(None)


@lru_cache(maxsize=4096)
def is_word(text: str) -> bool:
    """Whether a text looks like a name that someone chose, and so may go into a manifest."""
    odd = sum(each.isdigit() or (each.isupper() and not text.isupper()) for each in text)
    return text.isidentifier() and len(text) <= 40 and odd <= 3 and text not in os.environ.values()


def names_secret(name: object) -> bool:
    return isinstance(name, str) and bool(_SECRET.search(name))


def outside(
    target: object, owner: Outside | Instance | None = None, *, listed: bool = False
) -> Values:
    """All that the reader takes from the running bot comes in here. Only a word keeps its text."""
    if issubclass(type(target), str) and not is_word(str.__str__(target)):
        return {Instance(str)}
    if type(target).__name__ == "_NoResponse":
        return {Tracked.NO_RESPONSE}
    return {Outside(id(target), target, owner, listed)}


def entries(*items: object, under: object = None) -> Values:
    """Items of a constant table, which has them ``under`` a key."""
    return UNKNOWN if names_secret(under) else {v for i in items for v in outside(i, listed=True)}


def boxes(values: Values) -> list[Container]:
    return [value for value in values if isinstance(value, Container)]


def is_data(value: Value) -> bool:
    """Whether a value is known well enough to say that it is neither of Pipecat's markers."""
    if isinstance(value, Constant | Instance):
        return not value.kind.__module__.startswith("pipecat.flows")
    return isinstance(value, Container) and value.kind != "state"


def texts(values: Values) -> set[str]:
    """Those of the values that are known texts."""
    return {str.__str__(key) for key in as_keys(values) if isinstance(key, str)}


def as_keys(values: Values) -> list[Hashable]:
    return [_key(value) for value in values]


def _key(value: Value) -> Hashable:
    if isinstance(value, Outside) and issubclass(type(value.target), str):
        return str.__str__(value.target)
    return value.value if isinstance(value, Constant) else Tracked.UNKNOWN


def key_values(box: Container) -> Values:
    """What a loop over a dictionary gives."""
    named = constants(*(key for key in box.written if key is not Tracked.UNKNOWN))
    return named if box.is_closed else named | UNKNOWN


def fixed_keys(value: Value, *kinds: type) -> Values | None:
    """The texts in a constant of one of these kinds. An empty one is there to be filled later."""
    target: Any = value.target if isinstance(value, Outside) else None
    if type(target) in kinds and target and all(type(item) is str for item in target):
        return entries(*target)
    return None


def contents(value: Value) -> Mapping[Hashable, Values] | None:
    """What a dictionary holds, whether the code makes it or it is a constant with named fields."""
    if isinstance(value, Container):
        return value.written if value.kind == "dict" else None
    row: Any = value.target if isinstance(value, Outside) else None
    if fixed_keys(value, dict) and len(row) <= MAX_ROWS and all(map(is_word, row)):
        return {key: entries(item, under=key) for key, item in row.items()}
    return None
