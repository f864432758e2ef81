"""Which known key a placeholder was meant to be."""

from collections import defaultdict
from collections.abc import Iterable

from ...problems import Hints, suggestion

MAX_KEY_DEPTH = 16


class KeySpelling:
    def __init__(self, known: Iterable[str], hints: Hints) -> None:
        self._known = list(known)
        self._hints = hints
        self._inside: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for key in self._known:
            names = key.split(".", MAX_KEY_DEPTH)
            for depth, name in enumerate(names):
                self._inside[tuple(names[:depth])][name] = None

    def slip(self, key: str) -> str:
        """A suggestion, if the key's first unknown name is like a known one in the same place."""
        names = key.split(".", MAX_KEY_DEPTH)
        for depth, name in enumerate(names):
            siblings = self._inside.get(parent := tuple(names[:depth]), {})
            if name not in siblings:
                meant = self._hints.nearest(parent, name, siblings)
                return suggestion(meant and ".".join([*parent, meant, *names[depth + 1 :]]))
        return ""

    def hint(self, key: str) -> str:
        """A suggestion for a key that nothing sets."""
        return self.slip(key) or suggestion(self._hints.nearest("key", key, self._known))
