"""Reading one state of a flow after another, at the cost of what differs."""

from typing import NamedTuple

from pydantic_core import from_json, to_json

from ..format.parts import FlowDraft, NodeKey, document_nodes
from .links import FlowGraph


class _Reading(NamedTuple):
    body: bytes
    node_texts: dict[NodeKey, bytes]
    graph: FlowGraph


class GraphReader:
    """Gives graphs that share the last one's ``Node`` and links wherever the JSON is the same."""

    def __init__(self) -> None:
        self._last: _Reading | None = None

    def read(self, body: bytes) -> FlowGraph:
        last = self._last
        if last and last.body == body:
            return last.graph
        document = from_json(body)
        texts = {key: to_json(node) for key, node in document_nodes(document)}
        links = {}
        for key, text in texts.items():
            if last and last.node_texts.get(key) == text:
                scope = document if key.subflow is None else document["flows"][key.subflow]
                scope["nodes"][key.name] = last.graph.nodes[key]
                links[key] = last.graph.links_of_functions[key]
        graph = FlowGraph(FlowDraft.model_validate(document), known_links=links)
        self._last = _Reading(body, texts, graph)
        return graph
