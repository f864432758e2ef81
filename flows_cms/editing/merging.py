"""Laying the edit of one page over what others have saved since it was opened.

The rules are those of ``core.changes.merge``. Rows are matched by id here, so a node's rename or a
reworded message never makes the merge guess.
"""

from collections.abc import Collection, Hashable
from functools import partial
from typing import Any

from ..core.changes.merge import (
    ABSENT,
    Conflict,
    Merged,
    Rule,
    json_text,
    mapping,
    merge_order,
    orders_clash,
    prose,
    whole,
)
from ..core.changes.snapshot import same
from ..core.format.parts import SPEECH_ACTIONS
from ..core.problems import Path
from .sheets import Columns, Contents

Lists = dict[str, dict[str, Columns]]


def place_of(conflict: Conflict) -> str:
    """Names a conflict, whose path is a list, then perhaps a row's key, then perhaps a column."""
    return "-".join(map(str, conflict.path))


def merge_contents(
    seen: Contents, ours: Contents, now: Contents, yielded: Collection[str]
) -> Merged[Lists]:
    """Our side of each conflict stands, except at the places that are ``yielded``."""
    row = partial(_row, yielded)
    lists, conflicts = {}, []
    for name, base in seen.lists.items():
        theirs = now.lists[name]
        own = _without_repeats(base, ours.lists[name], theirs)
        merged = mapping(base, own, theirs, (name,), dict.fromkeys(base | own | theirs, row))
        lists[name] = rows = merged.value
        conflicts += merged.conflicts
        if orders_clash(list(base), list(own), list(theirs)):
            conflicts.append(Conflict((name,), base, own, theirs))
            if name in yielded:
                order = merge_order(list(base), list(theirs), list(own))
                lists[name] = {key: rows[key] for key in order if key in rows}
    return Merged(lists, conflicts)


def _without_repeats(
    base: dict[str, Columns], ours: dict[str, Columns], theirs: dict[str, Columns]
) -> dict[str, Columns]:
    """A new row that is already stored, as after a save whose answer was lost, is that row."""
    added = {key: columns for key, columns in theirs.items() if key not in base}
    rows = {}
    for key, columns in ours.items():
        if key not in base:
            key = next((other for other in added if same(added[other], columns)), key)
            added.pop(key, None)
        rows[key] = columns
    return rows


def _row(yielded: Collection[str], base: Any, ours: Any, theirs: Any, path: Path) -> Merged[Any]:
    if ABSENT in (base, ours, theirs) or _kind(ours) != _kind(theirs):
        return _chosen(yielded, whole, base, ours, theirs, path)
    rules = {name: partial(_chosen, yielded, _RULES.get(name, whole)) for name in base}
    return mapping(base, ours, theirs, path, rules)


def _kind(columns: Columns) -> Hashable:
    """Rows of different kinds use different columns, so their changes cannot be mixed."""
    if "type" in columns:
        return columns["type"] in SPEECH_ACTIONS
    return columns.get("transition_only"), bool(columns.get("branch_field"))


def _chosen(
    yielded: Collection[str], rule: Rule, base: Any, ours: Any, theirs: Any, path: Path
) -> Merged[Any]:
    """Makes one conflict of all that clash within a value, and settles it for the chosen side."""
    merged, conflict = rule(base, ours, theirs, path), Conflict(path, base, ours, theirs)
    if merged.conflicts and place_of(conflict) in yielded:
        merged = rule(base, theirs, ours, path)
    return Merged(merged.value, [conflict] if merged.conflicts else [])


def _cases(base: Any, ours: Any, theirs: Any, path: Path) -> Merged[Any]:
    merged = mapping(dict(base), dict(ours), dict(theirs), path)
    return Merged([list(case) for case in merged.value.items()], merged.conflicts)


_RULES: dict[str, Rule] = {
    **dict.fromkeys(("content", "description", "role_message", "notes"), prose),
    **dict.fromkeys(("metadata", "sample_values"), json_text),
    "extras": partial(json_text, rules={"text": prose}),
    "cases": _cases,
}
