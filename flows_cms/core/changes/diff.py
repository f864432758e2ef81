"""How two documents differ, by node, field and word."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from pydantic_core import to_json

from ..format.parts import Document, NodeKey, document_nodes
from ..i18n import gettext as _

# Matching takes time in proportion to the product of the two lengths.
MAX_COMPARISONS = 2_000_000


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


class FieldChange(NamedTuple):
    """``old`` or ``new`` is None where the field is absent."""

    label: str
    old: str | None
    new: str | None

    def pieces(self) -> list[Piece]:
        return word_diff(self.old or "", self.new or "")


@dataclass(frozen=True, slots=True)
class Change:
    """A node that differs or, with no ``key``, the flow's own settings."""

    key: NodeKey | None
    old: dict[str, Any] | None
    new: dict[str, Any] | None

    @property
    def kind(self) -> Literal["added", "removed", "changed"]:
        return "added" if self.old is None else "removed" if self.new is None else "changed"

    def fields(self) -> list[FieldChange]:
        outline = _node_fields if self.key else _flow_fields
        old, new = (dict(outline(part)) if part else {} for part in (self.old, self.new))
        changes = [
            FieldChange(label, old.get(label), new.get(label))
            for label in {**new, **old}
            if old.get(label) != new.get(label)
        ]
        if self.old is None or self.new is None:
            return changes
        changes += _order("functions", _("Order of functions"), self.old, self.new)
        changes += _order("global_functions", _("Order of functions"), self.old, self.new)
        changes += _order("order", _("Order of nodes"), self.old, self.new)
        # The outline is for reading, and two things that differ can read the same.
        return changes or [FieldChange(_("Details"), _json(self.old), _json(self.new))]


def changes(old: Document | None, new: Document) -> list[Change]:
    """What differs, in the new document's order. With no old document, everything is added."""
    before, after = dict(document_nodes(old)) if old else {}, dict(document_nodes(new))
    shared = before.keys() & after.keys()
    pairs = [
        Change(None, _settings(old, shared) if old else None, _settings(new, shared)),
        *(Change(key, before.get(key), after.get(key)) for key in {**after, **before}),
    ]
    # == would miss a change of key order, and take 1 for 1.0 or true.
    return [pair for pair in pairs if to_json(pair.old) != to_json(pair.new)]


def word_diff(old: str, new: str) -> list[Piece]:
    """Pieces that make ``old`` without those added, and ``new`` without those removed."""
    before, after = _tokens(old), _tokens(new)
    start = _shared_length(before, after)
    end = _shared_length(before[start:][::-1], after[start:][::-1])
    removed, added = before[start : len(before) - end], after[start : len(after) - end]
    runs: list[tuple[Any, list[str]]] = [("same", before[:start])]
    if len(removed) * len(added) > MAX_COMPARISONS:
        runs += [("removed", removed), ("added", added)]
    else:
        matcher = SequenceMatcher(str.isspace, removed, added)
        for tag, i, j, k, m in matcher.get_opcodes():
            if tag == "equal":
                runs.append(("same", removed[i:j]))
            else:
                runs += [("removed", removed[i:j]), ("added", added[k:m])]
    runs.append(("same", before[len(before) - end :]))
    return [Piece(kind, "".join(tokens)) for kind, tokens in runs if tokens]


def _tokens(text: str) -> list[str]:
    return re.findall(r"\s+|[.,;:!?]|[^\s.,;:!?]+", text)


def _shared_length(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _settings(document: Document, shared: set[NodeKey]) -> dict[str, Any]:
    """All that is not inside a node, and the order of the nodes that both documents have."""
    subflows = document.get("flows", {})
    return {
        "initial_node": document["initial_node"],
        "global_functions": document.get("global_functions", []),
        "flows": {name: subflow["initial_node"] for name, subflow in subflows.items()},
        "order": [{"name": str(key)} for key, _node in document_nodes(document) if key in shared],
    }


def _order(key: str, label: str, old: dict[str, Any], new: dict[str, Any]) -> list[FieldChange]:
    before, after = ([item["name"] for item in part.get(key, ())] for part in (old, new))
    shared = set(before) & set(after)
    was, now = (", ".join(name for name in names if name in shared) for names in (before, after))
    return [] if was == now else [FieldChange(label, was, now)]


Fields = Iterator[tuple[str, str]]


def _flow_fields(settings: dict[str, Any]) -> Fields:
    yield _("Starts at"), settings["initial_node"]
    for name, start in settings["flows"].items():
        yield _("Subflow '%s' starts at") % name, start
    for function in settings["global_functions"]:
        yield _("Global function '%s'") % function["name"], _function(function)


def _node_fields(node: dict[str, Any]) -> Fields:
    if "role_message" in node:
        yield _("Role message"), node["role_message"]
    for number, message in enumerate(node.get("task_messages", ()), 1):
        label = _("Message %d") % number
        if message["role"] != "developer":
            label += f" ({message['role']})"
        yield label, message["content"]
    for number, action in enumerate(node.get("pre_actions", ()), 1):
        yield _("Action %d before responding") % number, _action(action)
    for function in node.get("functions", ()):
        yield _("Function '%s'") % function["name"], _function(function)
    for number, action in enumerate(node.get("post_actions", ()), 1):
        yield _("Action %d after responding") % number, _action(action)
    if "context_strategy" in node:
        remembers = node["context_strategy"] == "append"
        yield (
            _("Memory"),
            _("Remember the call so far") if remembers else _("Forget the call so far"),
        )
    if "respond_immediately" in node:
        yield _("Who speaks first"), _("The caller")
    if "flow" in node:
        yield _("Runs the subflow"), node["flow"]
    if "return_to" in node:
        yield _("Returns to"), node["return_to"]
    if "metadata" in node:
        yield _("Metadata"), _json(node["metadata"])


def _function(function: dict[str, Any]) -> str:
    lines = [] if function.get("transition_only") else [_("Runs the tool.")]
    if "description" in function:
        lines.append(function["description"])
    match function.get("transition_to"):
        case {"field": field, "cases": cases, **branch}:
            lines += (f"{field} = {value} → {target}" for value, target in cases.items())
            if "default" in branch:
                lines.append(_("otherwise → %s") % branch["default"])
        case str(target):
            lines.append(f"→ {target}")
    if "metadata" in function:
        lines.append(f"{_('Metadata')}: {_json(function['metadata'])}")
    return "\n".join(lines)


def _action(action: dict[str, Any]) -> str:
    heading = {"tts_say": _("Say"), "end_conversation": _("End the call"), "function": _("Run")}
    lines = [f"{heading.get(action['type'], action['type'])} {action.get('handler', '')}".strip()]
    for key, value in action.items():
        if key == "text" and isinstance(value, str):
            lines.append(f"“{value}”")
        elif key not in ("type", "handler"):
            lines.append(f"{key}: {_json(value)}")
    return "\n".join(lines)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
