"""What a handler writes to the call's state, and what it returns."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from . import signatures
from .reader import Frame
from .source import plain_function, source_of
from .values import MANAGER, MAX_DEPTH, UNKNOWN, Box, Heap, Mark, Values

Key = tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Effects:
    writes: frozenset[Key] = frozenset()
    incomplete: bool = True
    opens: frozenset[Key] = frozenset()
    """Parts of the state that it hands to unread code, which may add keys inside them."""

    returns: Values | None = None
    """None where a decorator may return something else."""


def read_effects(target: Callable[..., Any], *, as_tool: bool) -> Effects:
    decorated, owner = plain_function(target)
    function = inspect.unwrap(decorated)
    unread = Effects(returns=UNKNOWN if function is decorated else None)
    if not isinstance(function, FunctionType) or not (source := source_of(function)):
        return unread

    heap = Heap()
    frame = Frame(heap, function, source, None)
    args: list[Values] = [{owner}] if owner else []
    if not as_tool:
        takes_manager = signatures.accepts(frame.signature, len(args) + 2)
        args += [UNKNOWN, MANAGER] if takes_manager else [UNKNOWN]
    heap.changed = True
    try:
        while heap.changed:
            heap.changed = False
            frame.run(args, {signatures.MANAGER: MANAGER} if as_tool else {})
    except (TypeError, RecursionError):  # Its parameters are not as declared, or it nests too deep.
        return unread

    writes = set(_written(heap.state, ()))
    return Effects(
        writes=frozenset(writes - {()}),
        incomplete=() in writes
        or heap.state.leaked
        or function is not decorated
        or heap.other_state.leaked
        or next(_written(heap.other_state, ()), None) is not None,
        opens=frozenset(_leaked_parts(heap.state, ())),
        returns=frame.returns if function is decorated else None,
    )


def _written(box: Box, path: Key) -> Iterator[Key]:
    """The paths below which nothing is known. The empty path means that a key is computed."""
    for key, values in box.written.items():
        if key is Mark.UNKNOWN:
            yield path
        elif (name := _name(key)) is not None:
            for value in values or UNKNOWN:
                if isinstance(value, Box) and value.kind == "dict" and len(path) < MAX_DEPTH:
                    inner = list(_written(value, (*path, name)))
                    yield from inner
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
