"""What the rules share while they look at one flow."""

from collections.abc import Collection, Iterable
from itertools import islice

from ...format.parts import BUILT_IN_ACTIONS, FlowDraft
from ...graph.entry import filled_texts
from ...graph.links import FlowGraph
from ...manifest import Manifest
from ...problems import Hints

MAX_NAMES_LISTED = 8


class FlowSurvey:
    """A flow's parts, listed once for all the rules."""

    def __init__(
        self, flow: FlowDraft, manifest: Manifest | None, samples: Iterable[str] = ()
    ) -> None:
        self.flow = flow
        self.samples = list(samples)
        self._handlers = manifest.handlers if manifest else {}
        self.graph = FlowGraph(flow)
        self.start = self.graph.enter(self.graph.start)
        self.nodes = {key: node for key, node in flow.all_nodes() if node.flow is None}
        """The nodes that prompt the LLM."""

        self.offers = list(flow.offers())
        self.actions = [
            (key, path, action)
            for key, node in self.nodes.items()
            for path, action in node.actions()
        ]
        self.templates = [
            (key, path, text)
            for key, node in self.nodes.items()
            for path, text in filled_texts(node)
            if "{{" in text
        ]
        self.type_handlers: dict[str, str] = {}
        """The first handler that the flow names for each custom action type."""

        for _key, _path, action in self.actions:
            if action.handler and action.type not in BUILT_IN_ACTIONS:
                self.type_handlers.setdefault(action.type, action.handler)
        self.hints = Hints()

    def first_name(self, name: str) -> str:
        """The same for every name of one handler, as far as the manifest shows."""
        handler = self._handlers.get(name)
        return handler.same_as if handler and handler.same_as else name


def listed(names: Collection[str]) -> str:
    """The first few names, quoted, for use in a sentence."""
    text = ", ".join(f"'{name}'" for name in islice(names, MAX_NAMES_LISTED))
    return text + ", …" if len(names) > MAX_NAMES_LISTED else text
