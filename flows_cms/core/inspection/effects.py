"""What a handler writes to the call's state, and what it returns."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from types import FunctionType
from typing import Any

from . import signatures
from .reader import Frame
from .source import Arguments, plain_call, source_of
from .values import MANAGER, MAX_DEPTH, UNKNOWN, Box, Heap, Mark, Outside, Values, boxes

Key = tuple[str, ...]

# Dictionaries that may hold one another have exponentially many paths.
MAX_PATHS = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class Effects:
    writes: frozenset[Key]
    incomplete: bool
    opens: frozenset[Key]
    """Parts of the state that it hands to unread code, which may add keys inside them."""

    reads: frozenset[str]
    returns: Values
    may_stay: bool
    decorated: bool


def read_effects(target: Callable[..., Any], *, as_tool: bool) -> Effects:
    if as_tool:
        given = Arguments([], {signatures.MANAGER: MANAGER}, more=True)
    else:
        given = Arguments([UNKNOWN, MANAGER] if signatures.takes_two(target) else [UNKNOWN], {})
    outer: Any
    outer, given = plain_call(Outside(id(target), target), given)
    inner = inspect.unwrap(outer)
    heap = Heap()
    # A decorator may call what it wraps in a way that cannot be followed, so both are read.
    frames = [_read(heap, function, given) for function in dict.fromkeys([outer, inner])]
    returns = [frame.returns if frame else UNKNOWN for frame in frames]
    # What is added to a dictionary under one of its keys appears under the others too.
    heap.leak(_under_several_keys(heap.state))
    paths = list(islice(_written(heap.state, ()), MAX_PATHS))
    writes = set(paths)
    return Effects(
        writes=frozenset(writes - {()}),
        incomplete=not frames[0]
        or () in writes
        or len(paths) == MAX_PATHS
        or heap.state.leaked
        or (heap.other_state.leaked and heap.other_may_be_manager)
        or next(_written(heap.other_state, ()), None) is not None,
        opens=frozenset(_leaked_parts(heap.state, ())),
        reads=frozenset(filter(None, map(_name, heap.state.read))),
        returns=returns[0],
        may_stay=heap.saw_no_response or Mark.UNKNOWN in returns[-1],
        decorated=inner is not outer,
    )


def _read(heap: Heap, function: object, given: Arguments) -> Frame | None:
    if not isinstance(function, FunctionType) or not (source := source_of(function)):
        return None
    frame = Frame(heap, function, source, None)
    heap.changed = True
    try:
        while heap.changed:
            heap.changed = False
            frame.run(given)
    except (TypeError, RecursionError):  # Its parameters are not as declared, or it nests too deep.
        return None
    return frame


def _under_several_keys(state: Box) -> set[Box]:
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


def _written(box: Box, path: Key) -> Iterator[Key]:
    """The paths below which nothing is known. The empty path means that a key is computed."""
    for key, values in box.written.items():
        if key is Mark.UNKNOWN:
            yield path
        elif (name := _name(key)) is not None:
            for value in values or UNKNOWN:
                if isinstance(value, Box) and value.kind == "dict" and len(path) < MAX_DEPTH:
                    inner = None
                    for inner in _written(value, (*path, name)):
                        yield inner
                    if inner and not value.leaked:
                        continue
                yield (*path, name)
    for key, part in box.read.items():
        if (name := _name(key)) is not None:
            yield from _written(part, (*path, name))
        elif key is Mark.UNKNOWN and next(_written(part, path), None) is not None:
            yield path


def _leaked_parts(box: Box, path: Key) -> Iterator[Key]:
    for key, part in box.read.items():
        name = _name(key)
        if part.leaked:
            yield path if name is None else (*path, name)
        elif name is not None:
            yield from _leaked_parts(part, (*path, name))


def _name(key: object) -> str | None:
    """A key as a step in a placeholder. A dot in it would pass for two steps."""
    return str.__str__(key) if isinstance(key, str) and key and "." not in key else None


def dotted_keys(writes: Iterable[Key], opened: Iterable[Key]) -> set[str]:
    """Writes as dotted paths, with any dictionary around them that may gain other keys."""
    keys = set(writes)
    keys |= {key[: len(part) or 1] for part in opened for key in keys if key[: len(part)] == part}
    return {".".join(key) for key in keys}
