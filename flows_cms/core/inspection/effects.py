"""What a handler writes to the call's state, and what it returns."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from types import FunctionType
from typing import Any, Literal

from . import signatures
from .heap import Heap
from .hints import hints_of
from .objects import argument
from .paths import CodePath, DeadEnd
from .reader import Reader
from .source import Arguments, plain_call, source_of
from .values import (
    MANAGER,
    MAX_DEPTH,
    NONE,
    UNKNOWN,
    Constant,
    Container,
    Instance,
    Outside,
    Tracked,
    Value,
    Values,
    boxes,
    contents,
)

Key = tuple[str, ...]

# Dictionaries that may hold one another have exponentially many keys, and forks as many paths.
MAX_KEYS = 2000
MAX_PATHS = 400
MAX_WORK = 30_000
"""How many expressions are evaluated on all of a tool's paths."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Effects:
    """What is done by a whole handler, or by one path through it."""

    writes: frozenset[Key]
    plain: frozenset[Key]
    blank: frozenset[str]
    incomplete: bool
    elsewhere: frozenset[str]
    opens: frozenset[Key]
    """Parts of the state that it hands to unread code, which may add keys inside them."""

    reads: frozenset[str]
    returns: Values
    wrapped: bool = False
    """Whether ``returns`` pass through a decorator that could not be followed."""

    paths: "tuple[tuple[CodePath, Effects], ...]" = ()
    """The paths that return. There are none if it has too many."""


def read_effects(target: Callable[..., Any], role: Literal["tool", "handler", "action"]) -> Effects:
    """With the role "action", a handler's action is followed in place of the call's state."""
    if role == "tool":
        hints, parameters = hints_of(target), inspect.signature(target).parameters
        named = {n: argument(hints[n], p.default) for n, p in parameters.items() if n in hints}
        given = Arguments([], named | {signatures.MANAGER: MANAGER}, more=True)
    else:
        both = [{Tracked.STATE}, UNKNOWN] if role == "action" else [UNKNOWN, MANAGER]
        given = Arguments(both[: 1 + signatures.takes_two(target)], {})
    outer: Any
    outer, given = plain_call(Outside(id(target), target), given)
    inner = inspect.unwrap(outer)
    heap = Heap()
    frame = _read(heap, outer, given)
    unread = frame is None
    # A decorator may call what it wraps in a way that cannot be followed.
    followed = [helper.function for helper in frame.helpers.values()] if frame else []
    if wrapped := inner is not outer and inner not in followed:
        frame = _read(heap, inner, given)
    whole = _effects(heap, frame.returns if frame else UNKNOWN)
    paths = None
    if frame and role != "handler":
        function = frame.function
        paths = _paths(function, given, heap, False) or _paths(function, given, heap, True)
    return replace(whole, incomplete=whole.incomplete or unread, wrapped=wrapped, paths=paths or ())


def _paths(
    function: FunctionType, given: Arguments, whole: Heap, coarse: bool
) -> tuple[tuple[CodePath, Effects], ...] | None:
    found = []
    path: CodePath | None = CodePath(coarse=coarse)
    work = 0
    while path:
        if work > MAX_WORK:
            return None
        heap = Heap(path, whole)
        with suppress(DeadEnd):
            if not (frame := _read(heap, function, given)):
                return None
            found.append((path, _effects(heap, frame.returns)))
        work += max(heap.work, MAX_WORK // MAX_PATHS)
        path = path.following()
    return tuple(found)


def _read(heap: Heap, function: object, given: Arguments) -> Reader | None:
    if not isinstance(function, FunctionType) or not (source := source_of(function)):
        return None
    frame = Reader(heap, function, source, None)
    positional = [{heap.state} if Tracked.STATE in each else each for each in given.positional]
    given = given._replace(positional=positional)
    try:
        if heap.path:
            frame.run(given)
        else:
            heap.settle(lambda: frame.run(given))
    except (TypeError, RecursionError):  # Its parameters are not as declared, or it nests too deep.
        return None
    return frame


def _effects(heap: Heap, returns: Values) -> Effects:
    # What is added to a dictionary under one of its keys appears under the others too.
    heap.leak(_under_several_keys(heap.state))
    found = list(islice(_written(heap.state, ()), MAX_KEYS))
    writes = {key for key, _is_plain in found}
    return Effects(
        writes=frozenset(writes - {()}),
        plain=frozenset(writes - {key for key, is_plain in found if not is_plain}),
        blank=_names(key for key, values in heap.state.written.items() if values == NONE),
        incomplete=() in writes
        or len(found) == MAX_KEYS
        or heap.state.leaked
        or Tracked.UNKNOWN in heap.elsewhere,
        elsewhere=_names(heap.elsewhere),
        opens=frozenset(_leaked_parts(heap.state, ())),
        reads=_names(heap.state.read),
        returns=returns,
    )


def _under_several_keys(state: Container) -> set[Container]:
    seen, shared, waiting = set(), set(), [state]
    while waiting:
        box = waiting.pop()
        held = {(key, part) for key, values in box.written.items() for part in boxes(values)}
        for _key, part in held | set(box.read.items()):
            if part in seen:
                shared.add(part)
            else:
                seen.add(part)
                waiting.append(part)
    return shared


def _written(holder: Value, path: Key) -> Iterator[tuple[Key, bool]]:
    """The paths below which nothing is known, each with whether its value is no mapping.

    The empty path means that a key is computed.
    """
    held = holder.written if isinstance(holder, Container) else contents(holder) or {}
    for key, values in held.items():
        if key is Tracked.UNKNOWN:
            yield path, False
        elif (name := _name(key)) is not None:
            for value in values or UNKNOWN:
                if contents(value) and len(path) < MAX_DEPTH:
                    inner = None
                    for inner in _written(value, (*path, name)):
                        yield inner
                    if inner and not (isinstance(value, Container) and value.leaked):
                        continue
                yield (*path, name), _is_plain(value)
    for key, part in holder.read.items() if isinstance(holder, Container) else ():
        if (name := _name(key)) is not None:
            yield from _written(part, (*path, name))
        elif key is Tracked.UNKNOWN and next(_written(part, path), None) is not None:
            yield path, False


def _is_plain(value: Value) -> bool:
    if isinstance(value, Outside):
        return type(value.target) in (str, int, float)
    return isinstance(value, Constant | Instance) and not issubclass(value.kind, Mapping)


def _leaked_parts(box: Container, path: Key) -> Iterator[Key]:
    for key, part in box.read.items():
        name = _name(key)
        if part.leaked:
            yield path if name is None else (*path, name)
        elif name is not None:
            yield from _leaked_parts(part, (*path, name))


def _name(key: object) -> str | None:
    """A key as a step in a placeholder. A dot in it would pass for two steps."""
    return str.__str__(key) if isinstance(key, str) and key and "." not in key else None


def _names(keys: Iterable[object]) -> frozenset[str]:
    return frozenset(filter(None, map(_name, keys)))


def dotted_keys(writes: Iterable[Key], opened: Iterable[Key]) -> set[str]:
    """Writes as dotted paths, with any dictionary around them that may gain other keys."""
    keys = set(writes)
    keys |= {key[: len(part) or 1] for part in opened for key in keys if key[: len(part)] == part}
    return {".".join(key) for key in keys}


def plain_keys(effects: Effects, opened: Collection[Key]) -> set[str]:
    """The keys with nothing inside, less any that at other times hold an open dictionary."""
    around = {key[:end] for key in effects.writes for end in range(1, len(key))}
    is_open = {key for key in around if any(key[: len(part)] == part for part in opened)}
    return {".".join(key) for key in effects.plain - is_open}
