"""Changing a node's words, on top of whatever a colleague has changed since they were shown."""

from collections.abc import Mapping
from copy import deepcopy
from hashlib import sha256
from typing import Any, TypeVar

from pydantic_core import to_json

from ..changes.merge import ABSENT, Merged, merge, merge_node, prose
from ..changes.snapshot import Content, Snapshot, in_written_order
from ..format.parts import NodeKey
from ..format.wording import Words, words
from ..problems import Path
from .refusals import Overlap, existing, storable_text

T = TypeVar("T")

BLANK_MESSAGE = {"role": "developer", "content": ""}


def places_for_words(node: Content) -> dict[Path, Words]:
    """A node's words by their paths from it, with a blank role and first message if it has none."""
    if "flow" not in node:
        node = {"role_message": ""} | node | {"task_messages": _messages(node)}
    return {NodeKey.split(each.path)[1]: each for each in words({"nodes": {"": node}})}


def reword(
    snapshot: Snapshot,
    key: NodeKey,
    shown: Content,
    typed: Mapping[Path, str],
    overruling: str = "",
) -> Snapshot:
    """Put the texts that were ``typed`` into the node as it was ``shown``, and merge that in.

    Raises ``Overlap`` if that would undo a colleague's change, unless given that error's token.
    """
    ours = deepcopy(shown)
    for path, text in typed.items():
        if is_message := path[0] == "task_messages":
            ours["task_messages"] = _messages(ours)
        holder: Any = ours
        for step in path[:-1]:
            holder = holder[step]
        holder[path[-1]] = storable_text(text, "")
        if not (text or is_message):
            del holder[path[-1]]
    merged = merge_node(shown, in_written_order(ours), existing(snapshot, key))
    return snapshot.with_node(key, _unless_it_overlaps(merged, overruling))


def _messages(node: Content) -> list[Content]:
    return node.get("task_messages") or [dict(BLANK_MESSAGE)]


def merged_text(shown: str, typed: str, stored: str, overruling: str) -> str:
    return str(_unless_it_overlaps(merge(prose, shown, typed, stored), overruling))


def _unless_it_overlaps(merged: Merged[T], overruling: str) -> T:
    theirs = [None if each.theirs is ABSENT else each.theirs for each in merged.conflicts]
    token = sha256(to_json(theirs)).hexdigest()
    if merged.conflicts and overruling != token:
        raise Overlap(merged.conflicts, token)
    return merged.value
