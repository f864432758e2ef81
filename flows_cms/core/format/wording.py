"""The line between a flow's words, which a prompt writer may change, and its structure."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..i18n import gettext as _
from ..problems import Path
from .parts import ACTION_LISTS, SPEECH_ACTIONS, Document, NodeKey, document_nodes

WORDING = {
    "flow": ("notes", "sample_values"),
    "node": ("notes", "role_message", "task_messages"),
    "message": ("position", "role", "content"),
    "function": ("description",),
    "action": ("text",),
}
"""The fields of each part that are wording. An action's text counts only if it is spoken."""

FUNCTION_LISTS = ("functions", "global_functions")


def speaks(action: dict[str, Any]) -> bool:
    return action["type"] in SPEECH_ACTIONS and isinstance(action.get("text", ""), str)


def structure(part: dict[str, Any], kind: str) -> dict[str, Any]:
    """A flow's settings, a node, a function or an action, without its wording."""
    if kind == "action" and not speaks(part):
        return part
    kept = {name: value for name, value in part.items() if name not in WORDING[kind]}
    for names, inner in ((FUNCTION_LISTS, "function"), (ACTION_LISTS, "action")):
        for name in names if kind in ("flow", "node") else ():
            if name in kept:
                kept[name] = [structure(item, inner) for item in kept[name]]
    return kept


class Words(NamedTuple):
    """A piece of wording that the LLM or the caller gets, as ``holder[path[-1]]``."""

    node: NodeKey | None
    path: Path
    holder: dict[str, Any]

    @property
    def text(self) -> str:
        return str(self.holder[str(self.path[-1])])

    def describe(self) -> str:
        match self.path[-1]:
            case "role_message":
                return _("Role message")
            case "content":
                return _("Message %d") % (int(self.path[-2]) + 1)
            case "description":
                return _("When to use '%s'") % str(self.holder["name"])
        return _("Spoken text")


def words(document: Document) -> Iterator[Words]:
    """Every role message, message, spoken text and function description."""
    for key, path, kind, part in _parts(document):
        for name in WORDING[kind]:
            if name != "role" and isinstance(part.get(name), str):
                yield Words(key, (*path, name), part)


def _parts(document: Document) -> Iterator[tuple[NodeKey | None, Path, str, dict[str, Any]]]:
    for key, node in document_nodes(document):
        path = key.path
        yield key, path, "node", node
        for index, message in enumerate(node.get("task_messages", ())):
            yield key, (*path, "task_messages", index), "message", message
        for when in ACTION_LISTS:
            for index, action in enumerate(node.get(when, ())):
                if speaks(action):
                    yield key, (*path, when, index), "action", action
        for index, function in enumerate(node.get("functions", ())):
            yield key, (*path, "functions", index), "function", function
    for index, function in enumerate(document.get("global_functions", ())):
        yield None, ("global_functions", index), "function", function
