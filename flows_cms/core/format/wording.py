"""The line between a flow's words and its structure."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from ..i18n import gettext as _
from ..problems import Path
from .parts import ACTION_LISTS, SPEECH_ACTIONS, Document, NodeKey, document_nodes


class Words(NamedTuple):
    """A piece of text in a document, as ``holder[path[-1]]``."""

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
    for key, node in document_nodes(document):
        if "role_message" in node:
            yield Words(key, (*key.path, "role_message"), node)
        for index, message in enumerate(node.get("task_messages", ())):
            yield Words(key, (*key.path, "task_messages", index, "content"), message)
        for when in ACTION_LISTS:
            for index, action in enumerate(node.get(when, ())):
                if action["type"] in SPEECH_ACTIONS and isinstance(action.get("text"), str):
                    yield Words(key, (*key.path, when, index, "text"), action)
        yield from _descriptions(key, (*key.path, "functions"), node.get("functions", []))
    yield from _descriptions(None, ("global_functions",), document.get("global_functions", []))


def _descriptions(key: NodeKey | None, path: Path, functions: list[Any]) -> Iterator[Words]:
    for index, function in enumerate(functions):
        if "description" in function:
            yield Words(key, (*path, index, "description"), function)


def structure(document: Document) -> Document:
    """A copy without what a prompt writer may change."""
    document = deepcopy(document)
    for found in list(words(document)):
        del found.holder[str(found.path[-1])]
    for _key, node in document_nodes(document):
        node.pop("task_messages", None)
    return document
