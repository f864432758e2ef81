"""Which item of an old list became which of a new one, for lists whose items have no names."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from pydantic_core import to_json

from .snapshot import Content

MAX_COMPARISONS = 2500


def paired(
    old: Sequence[Content], new: Sequence[Content], kind: Callable[[Content], Hashable]
) -> dict[int, int]:
    """The old index for each new index that has one. Only items of one ``kind`` are paired.

    Equal items go together first, then those that share most words, then the rest in order.
    """
    pairs: dict[int, int] = {}
    _pair_by(to_json, old, new, pairs)
    left_old, left_new = _left(old, new, pairs)
    if len(left_old) * len(left_new) <= MAX_COMPARISONS:
        old_words = {i: _words(old[i]) for i in left_old}
        new_words = {j: _words(new[j]) for j in left_new}
        alike = sorted(
            (-len(was & now) / len(was | now), abs(i - j), i, j)
            for i, was in old_words.items()
            for j, now in new_words.items()
            if was & now and kind(old[i]) == kind(new[j])
        )
        for _likeness, _distance, i, j in alike:
            if j not in pairs and i not in pairs.values():
                pairs[j] = i
    _pair_by(kind, old, new, pairs)
    return pairs


def _pair_by(
    identity: Callable[[Content], Hashable],
    old: Sequence[Content],
    new: Sequence[Content],
    pairs: dict[int, int],
) -> None:
    left_old, left_new = _left(old, new, pairs)
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for index in left_old:
        waiting[identity(old[index])].append(index)
    for index in left_new:
        if candidates := waiting[identity(new[index])]:
            pairs[index] = candidates.popleft()


def _left(
    old: Sequence[Content], new: Sequence[Content], pairs: dict[int, int]
) -> tuple[list[int], list[int]]:
    return (
        sorted(set(range(len(old))) - set(pairs.values())),
        [index for index in range(len(new)) if index not in pairs],
    )


def _words(item: Content) -> set[str]:
    return set(re.findall(r"\w+", " ".join(map(str, item.values())).casefold()))


def function_name(function: Content) -> Hashable:
    return str(function["name"])


def action_kind(action: Content) -> Hashable:
    return action["type"], action.get("handler")
