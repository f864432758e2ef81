"""Stored values as a ``ValueSet``, which the drafts and versions that have the same ones share."""

from ..caching import BoundedCache
from ..core.format.values import NO_VALUES, ValueSet

_parsed: BoundedCache[ValueSet] = BoundedCache(64_000_000)


def parsed_values(body: str) -> ValueSet:
    if not body:
        return NO_VALUES
    return _parsed.get(body) or _parsed.put(body, ValueSet.from_json(body), 12 * len(body))
