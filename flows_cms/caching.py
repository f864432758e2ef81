"""A per-process cache that is bounded in bytes. Losing it costs only time."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")

ENTRY_OVERHEAD = 500


class BoundedCache(Generic[T]):
    """Drops the least recently used values once their sizes add up to ``max_bytes``."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.bytes = 0
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: T, size: int) -> T:
        size += ENTRY_OVERHEAD
        with self._lock:
            if key in self._entries:
                self.bytes -= self._entries.pop(key)[1]
            if size <= self.max_bytes:
                self._entries[key] = value, size
                self.bytes += size
            while self.bytes > self.max_bytes:
                self.bytes -= self._entries.popitem(last=False)[1][1]
        return value
