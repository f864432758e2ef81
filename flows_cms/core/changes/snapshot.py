"""All that staff can edit in a draft, cut into the pieces that history and comparisons use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic_core import to_json

from ..format.parts import NO_NOTES, Document, FlowDraft, Node, NodeKey, Notes, document_nodes

Content = dict[str, Any]
"""A node as a document holds it, with its ``notes`` if it has any, or a flow's settings."""

STAFF_ONLY = ("notes", "sample_values", "bot")
"""What a snapshot holds beside the document."""


@dataclass(frozen=True)
class Snapshot:
    """One state of a draft. Snapshots share their contents, so never change one in place."""

    settings: Content
    """All that is outside the nodes. Its ``flows`` maps each subflow to its start."""

    nodes: dict[NodeKey, Content]

    @classmethod
    def of(
        cls, document: Document, notes: Notes = NO_NOTES, sample_values: str = "", bot: str = ""
    ) -> Self:
        settings = {
            "initial_node": document["initial_node"],
            "global_functions": document.get("global_functions", []),
            "flows": {name: sub["initial_node"] for name, sub in document.get("flows", {}).items()},
            "notes": notes.flow,
            "sample_values": sample_values,
            "bot": bot,
        }
        nodes = {key: noted(node, notes.nodes.get(key)) for key, node in document_nodes(document)}
        return cls(settings, nodes)

    @cached_property
    def document(self) -> Document:
        starts = {None: self.settings["initial_node"], **self.settings["flows"]}
        scopes = {name: {"initial_node": start, "nodes": {}} for name, start in starts.items()}
        for key, node in self.nodes.items():
            scope = scopes.setdefault(key.subflow, {"initial_node": "", "nodes": {}})
            scope["nodes"][key.name] = noted(node, None)
        document = scopes.pop(None)
        if functions := self.settings["global_functions"]:
            document["global_functions"] = functions
        return document | {"flows": scopes} if scopes else document

    @cached_property
    def flow(self) -> FlowDraft:
        return FlowDraft.model_validate(self.document)

    @property
    def notes(self) -> Notes:
        nodes = {key: node["notes"] for key, node in self.nodes.items() if "notes" in node}
        return Notes(flow=self.settings["notes"], nodes=nodes)

    @property
    def bot(self) -> str:
        return str(self.settings["bot"])

    def with_settings(self, **settings: Any) -> "Snapshot":
        return Snapshot(self.settings | settings, self.nodes)

    def with_node(self, key: NodeKey, node: Content) -> "Snapshot":
        return Snapshot(self.settings, self.nodes | {key: node})

    def with_document(self, document: Document) -> "Snapshot":
        """The same notes, sample values and bot, around another document."""
        return Snapshot.of(document, self.notes, self.settings["sample_values"], self.bot)


def noted(node: Content, notes: str | None) -> Content:
    """The node with these notes in place of its own."""
    if "notes" in node:
        node = {name: value for name, value in node.items() if name != "notes"}
    return node | {"notes": notes} if notes else node


def in_written_order(node: Content) -> Content:
    """With its keys as the serializer writes them, which puts an empty list of messages last."""
    held = {key: node[key] for key in Node.model_fields if key in node}
    if "flow" not in node and not held.get("task_messages"):
        held.pop("task_messages", None)
        held["task_messages"] = []
    return noted(held, node.get("notes"))


def same(one: object, other: object) -> bool:
    """Stricter than ``==``, which misses the order of keys and takes 1 for 1.0 or true."""
    return one is other or to_json(one) == to_json(other)
