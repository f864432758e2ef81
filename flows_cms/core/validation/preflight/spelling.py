"""Which known name a mistyped one was meant to be."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from ...problems import MAX_NAMES_COMPARED, Hints, suggestion

MAX_KEY_DEPTH = 16

_Names = dict[tuple[str, ...], dict[str, None]]
"""The names that are known directly inside each dotted key."""


def slip_of(name: str, known: Iterable[str]) -> str | None:
    """The known name that is one slip of the fingers away.

    This is grounds for a warning, so it is much stricter than a suggestion is: ``last_name`` is no
    slip for ``first_name``, nor ``line2`` for ``line1``, nor ``invalid`` for ``valid``.
    """
    typed = _bare(name)
    for candidate in islice(known, MAX_NAMES_COMPARED):
        meant = _bare(candidate)
        both_ends_differ = len(typed) > 2 and typed[0] != meant[:1] and typed[-1] != meant[-1:]
        if both_ends_differ or abs(len(typed) - len(meant)) > 1:
            continue
        start = _shared(typed, meant)
        ends = [typed[start:][::-1], meant[start:][::-1]]
        one, other = (end[_shared(*ends) :] for end in ends)
        is_near = (len(one) < 2 and len(other) < 2) or (len(one) == 2 and one == other[::-1])
        is_word = len(meant) > 1 and not (one + other).isdigit()
        if candidate != name and (typed == meant or (is_near and is_word)):
            return candidate
    return None


def _shared(one: str, other: str) -> int:
    """How many leading characters are the same."""
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


class KeySpelling:
    """``known`` are the keys that the bot sets, and ``samples`` those of the flow's own samples."""

    def __init__(self, known: Iterable[str], samples: Iterable[str], hints: Hints) -> None:
        self._known = list(known)
        self._hints = hints
        self._inside, self._sampled = _names(self._known), _names(samples)

    def has_inside(self, key: str) -> bool:
        return tuple(key.split(".")) in self._inside

    def open_part(self, key: str) -> str:
        """The part of a key that is known, if the rest is not."""
        names = key.split(".", MAX_KEY_DEPTH)
        depth = _known_depth(names, self._inside)
        return ".".join(names[:depth]) if depth < len(names) else ""

    def slip(self, key: str) -> str | None:
        """The key that was meant, if a dot stands for ``_`` or its first unknown name is a slip."""
        names = key.split(".", MAX_KEY_DEPTH)
        for inside in self._inside, self._sampled:
            if (joined := "_".join(names)) in inside.get((), ()):
                return joined
            if (depth := _known_depth(names, inside)) < len(names) and (
                meant := slip_of(names[depth], inside.get(tuple(names[:depth]), ()))
            ):
                return ".".join([*names[:depth], meant, *names[depth + 1 :]])
        return None

    def hint(self, key: str) -> str:
        """A suggestion for a key that nothing sets."""
        names = key.split(".", MAX_KEY_DEPTH)
        if (depth := _known_depth(names, self._inside)) < len(names):
            parent = tuple(names[:depth])
            if meant := self._hints.nearest(parent, names[depth], self._inside.get(parent, {})):
                return suggestion(".".join([*parent, meant, *names[depth + 1 :]]))
        return suggestion(self._hints.nearest("key", key, self._known))


def _names(keys: Iterable[str]) -> _Names:
    inside: _Names = defaultdict(dict)
    for key in keys:
        names = key.split(".", MAX_KEY_DEPTH)
        for depth, name in enumerate(names):
            inside[tuple(names[:depth])][name] = None
    return dict(inside)


def _known_depth(names: list[str], inside: _Names) -> int:
    unknown = (n for n, name in enumerate(names) if name not in inside.get(tuple(names[:n]), ()))
    return next(unknown, len(names))
