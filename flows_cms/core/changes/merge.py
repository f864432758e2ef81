"""Three-way merges: from a ``base`` and two sides that changed it, one result with both changes.

A side that left something alone yields to the other. Where both changed it, prose is merged by
word, mappings by key and lists by item. What still clashes is a ``Conflict``, and the result holds
our side of it, so swap the sides to prefer theirs. A merge does not run the checks on its result.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import Any, Generic, TypeVar

from pydantic_core import to_json

from ..format.parts import ACTION_LISTS, Branch, Function, NodeKey
from ..format.served import compact_json
from ..format.storable import parse_json
from ..problems import FlowError, Path
from .pairing import action_kind, function_name, paired
from .snapshot import Content, in_written_order, same
from .text_merge import merge_text

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Absent(Enum):
    """Stands for a side that lacks something, since None is a value that metadata can hold."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


@dataclass(frozen=True, slots=True)
class Conflict:
    """Something that both sides changed, with the whole of each side's value or ``ABSENT``."""

    path: Path
    """As in a document. An index counts in our list or, if we removed the item, in the base's."""

    base: Any
    ours: Any
    theirs: Any

    @property
    def node(self) -> NodeKey | None:
        return NodeKey.split(self.path)[0]


@dataclass(frozen=True)
class Merged(Generic[T]):
    value: T
    conflicts: list[Conflict] = field(default_factory=list)


Rule = Callable[[Any, Any, Any, Path], Merged[Any]]
"""How to merge one kind of value, given base, ours, theirs and the path to it."""


def merge(rule: Rule, base: Any, ours: Any, theirs: Any, path: Path = ()) -> Merged[Any]:
    """Asks ``rule`` only if the two sides made different changes."""
    if _alike(base, theirs) or _alike(ours, theirs):
        return Merged(ours)
    return Merged(theirs) if _alike(base, ours) else rule(base, ours, theirs, path)


def _alike(one: object, other: object) -> bool:
    return (one is ABSENT) == (other is ABSENT) and same(one, other)


def whole(base: Any, ours: Any, theirs: Any, path: Path) -> Merged[Any]:
    """The rule for names, numbers and all else that has no parts."""
    return Merged(ours, [Conflict(path, base, ours, theirs)])


def prose(base: Any, ours: Any, theirs: Any, path: Path) -> Merged[Any]:
    if not all(isinstance(side, str) for side in (base, ours, theirs)):
        return whole(base, ours, theirs, path)
    text, overlaps = merge_text(base, ours, theirs)
    return Merged(text, [Conflict(path, base, ours, theirs)] if overlaps else [])


def mapping(
    base: Any, ours: Any, theirs: Any, path: Path, rules: Mapping[str, Rule] | None = None
) -> Merged[Any]:
    """By key, and so on into inner mappings, except for the keys that have ``rules``."""
    was = {} if base is ABSENT else base
    if not all(isinstance(side, dict) for side in (was, ours, theirs)):
        return whole(base, ours, theirs, path)
    return keyed(was, ours, theirs, lambda key: ((rules or {}).get(key, mapping), (*path, key)))


def json_text(
    base: str, ours: str, theirs: str, path: Path, rules: Mapping[str, Rule] | None = None
) -> Merged[Any]:
    """A ``mapping`` that is kept as text."""
    with suppress(FlowError):
        was, own, others = (parse_json(text or "{}") for text in (base, ours, theirs))
        merged = mapping(was, own, others, path, rules)
        return Merged(compact_json(merged.value) if merged.value else "", merged.conflicts)
    return whole(base, ours, theirs, path)


def keyed(
    base: Mapping[K, Any],
    ours: Mapping[K, Any],
    theirs: Mapping[K, Any],
    how: Callable[[K], tuple[Rule, Path]],
) -> Merged[dict[K, Any]]:
    """``how`` gives each key's rule and path."""
    values, conflicts = {}, []
    for key in merge_order(list(base), list(ours), list(theirs)):
        rule, path = how(key)
        was, own, others = (side.get(key, ABSENT) for side in (base, ours, theirs))
        merged = merge(rule, was, own, others, path)
        conflicts += merged.conflicts
        if merged.value is not ABSENT:
            values[key] = merged.value
    return Merged(values, conflicts)


def merge_order(base: Sequence[K], ours: Sequence[K], theirs: Sequence[K]) -> list[K]:
    """Both sides' keys, in the order of the side that moved any. Others follow what they did."""
    shared = set(base) & set(ours)
    we_moved = _among(ours, shared) != _among(base, shared)
    leading, other = (ours, theirs) if we_moved else (theirs, ours)
    placed, known = set(leading), set(base)
    following: dict[K | Absent, list[K]] = defaultdict(list)
    anchor: K | Absent = ABSENT
    for key in other:
        if key in placed:
            anchor = key
        else:
            following[anchor].append(key)
    order, waiting, in_other = [], following[ABSENT], set(other)
    for key in leading:
        # Where both added at one place, the leading side's additions stay together and go first.
        if key in known or key in in_other:
            order += waiting
            waiting = following[key]
        order.append(key)
    return order + waiting


def orders_clash(base: Sequence[K], ours: Sequence[K], theirs: Sequence[K]) -> bool:
    """Whether both sides moved keys, and not in the same way."""
    shared = set(base) & set(ours) & set(theirs)
    return len({tuple(_among(side, shared)) for side in (base, ours, theirs)}) == 3


def _among(keys: Sequence[K], wanted: set[K]) -> list[K]:
    return [key for key in keys if key in wanted]


def _items(
    kind: Callable[[Content], Hashable],
    identity: Callable[[Content], Hashable],
    rule: Rule,
    *sides: Any,
) -> Merged[Any]:
    """Items are paired with the base's by ``kind``. Two new ones are one if ``identity`` is."""
    *lists, path = sides
    base, ours, theirs = (list[Content]() if side is ABSENT else side for side in lists)

    def by_key(items: list[Content]) -> dict[Hashable, Content]:
        pairs, seen = paired(base, items, kind), Counter[Hashable]()
        found: dict[Hashable, Content] = {}
        for index, item in enumerate(items):
            if index in pairs:
                found[pairs[index]] = item
            else:
                seen[name := identity(item)] += 1
                found[name, seen[name]] = item
        return found

    was: dict[Hashable, Content] = dict(enumerate(base))
    own, others = by_key(ours), by_key(theirs)
    places = {key: index for side in (others, was, own) for index, key in enumerate(side)}
    merged = keyed(was, own, others, lambda key: (rule, (*path, places[key])))
    if orders_clash(list(was), list(own), list(others)):
        merged.conflicts.append(Conflict(path, base, ours, theirs))
    return Merged(list(merged.value.values()) or ABSENT, merged.conflicts)


def _part(rules: Mapping[str, Rule], first: Sequence[str], *sides: Any) -> Merged[Any]:
    """A mapping that is written with the keys ``first`` ahead of any others."""
    base, ours, theirs, path = sides
    merged = mapping(base, ours, theirs, path, rules)
    if not isinstance(part := merged.value, dict):
        return merged
    return Merged({key: part[key] for key in [*first, *part] if key in part}, merged.conflicts)


def _of_one_kind(kind: Callable[[Content], Hashable], rule: Rule, *sides: Any) -> Merged[Any]:
    """A change to a part makes no sense in what the other side turned into another kind of part."""
    kinds = {kind(side) for side in sides[:3] if isinstance(side, dict)}
    return (rule if len(kinds) == 1 else whole)(*sides)


_branch = partial(_part, {}, list(Branch.model_fields))
_function = partial(
    _of_one_kind,
    lambda function: function.get("transition_only"),
    partial(_part, {"description": prose, "transition_to": _branch}, list(Function.model_fields)),
)
_action = partial(_part, {"text": prose}, ["type", "handler"])
_message = partial(_part, {"content": prose}, [])

functions: Rule = partial(_items, function_name, function_name, _function)

_NODE_RULES: dict[str, Rule] = {
    "role_message": prose,
    "notes": prose,
    "task_messages": partial(_items, lambda message: None, to_json, _message),
    "functions": functions,
    **dict.fromkeys(ACTION_LISTS, partial(_items, action_kind, to_json, _action)),
}


def node(base: Any, ours: Any, theirs: Any, path: Path) -> Merged[Any]:
    if base is ABSENT:
        return whole(base, ours, theirs, path)
    by_field = partial(mapping, rules=_NODE_RULES)
    merged = _of_one_kind(lambda content: "flow" in content, by_field, base, ours, theirs, path)
    if merged.value is ours:
        return merged
    return Merged(in_written_order(merged.value), merged.conflicts)


def merge_node(base: Content, ours: Content, theirs: Content) -> Merged[Content]:
    """Merge one node's content. The conflicts' paths start at the node."""
    return merge(node, base, ours, theirs)
