"""What the rules share while they look at one flow."""

from collections.abc import Collection, Iterable, Set
from copy import copy
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

from ...format.parts import BUILT_IN_ACTIONS, Node, NodeKey, Offer
from ...format.placeholders import keys
from ...graph.entry import filled_texts
from ...graph.links import FlowGraph
from ...manifest import Manifest
from ...problems import Hints

MAX_NAMES_LISTED = 8


class Mentions(NamedTuple):
    """The words of a prompt that may name a function."""

    names: tuple[str, ...]
    """Those written like code, or that are among the ``function_names``."""

    called: tuple[str, ...]
    """Plain words that follow "call"."""


class _NodeParts:
    """One node's share of a survey's lists."""

    __slots__ = ("actions", "filled", "last_words", "node", "offers")

    def __init__(self, key: NodeKey, node: Node) -> None:
        self.node = node
        self.offers = [Offer(key, *each) for each in enumerate(node.functions)]
        prompts = node.flow is None
        self.actions = [(key, *each) for each in node.actions()] if prompts else []
        self.filled = [(key, *each) for each in filled_texts(node)] if prompts else []
        self.last_words = [
            (key, (*path, "text"), text)
            for _key, path, action in self.actions
            if action.type == "end_conversation"
            and isinstance(text := action.extras.get("text"), str)
        ]


class FlowSurvey:
    """A flow's parts, listed once for all the rules. An ``earlier`` survey only saves work."""

    def __init__(
        self,
        graph: FlowGraph,
        manifest: Manifest | None,
        samples: Iterable[str] = (),
        earlier: "FlowSurvey | None" = None,
    ) -> None:
        self.graph, self.flow = graph, graph.flow
        self.samples = list(samples)
        self.manifest = manifest or Manifest()
        self.start = self.graph.enter(self.graph.start)
        self.nodes = {key: node for key, node in graph.nodes.items() if node.flow is None}
        """The nodes that prompt the LLM."""

        self.unchanged: set[NodeKey] = set()
        """The nodes that are the very ones that the earlier survey had."""

        self._parts: dict[NodeKey, _NodeParts] = {}
        for key, node in graph.nodes.items():
            if earlier and (held := earlier._parts.get(key)) and held.node is node:
                self.unchanged.add(key)
                self._parts[key] = held
            else:
                self._parts[key] = _NodeParts(key, node)
        parts = self._parts.values()
        self.offers = [each for part in parts for each in part.offers] + self.flow.offers_of(None)
        self.actions = [each for part in parts for each in part.actions]
        filled = [each for part in parts for each in part.filled]
        self.templates = [each for each in filled if "{{" in each[2]]
        self.texts = filled + [each for part in parts for each in part.last_words]
        """Every prompt and every spoken line."""

        self.type_handlers: dict[str, str] = {}
        """The first handler that the flow names for each custom action type."""

        for _key, _path, action in self.actions:
            if action.handler and action.type not in BUILT_IN_ACTIONS:
                self.type_handlers.setdefault(action.type, action.handler)
        self.hints = Hints()
        self.mentions: dict[str, Mentions] = {}
        """For each prompt that has been read so far."""

        if earlier and earlier.function_names == self.function_names:
            read = earlier.mentions
            self.mentions = {text: read[text] for _key, _path, text in self.texts if text in read}

    @cached_property
    def function_names(self) -> set[str]:
        """Every function that the flow or the bot has."""
        in_flow = {offer.function.name for offer in self.offers}
        return in_flow.union(self.manifest.global_tools or (), self.manifest.tools)

    @cached_property
    def state_names(self) -> set[str]:
        """The top-level keys of the state that the flow or the bot is known to use."""
        manifest = self.manifest
        written = (key for handler in manifest.handlers.values() for key in handler.writes.keys)
        used = (key for _node, _path, text in self.templates for key in keys(text))
        known = [*manifest.session_facts, *self.samples, *written, *used]
        return {key.partition(".")[0] for key in known}

    def without(self, keys: Set[NodeKey]) -> Self:
        """The same flow, but with these nodes' parts left out of the lists."""
        rest = copy(self)
        rest.state_names = self.state_names
        rest.nodes = {key: node for key, node in self.nodes.items() if key not in keys}
        rest.offers = [offer for offer in self.offers if offer.owner not in keys]
        rest.actions = [each for each in self.actions if each[0] not in keys]
        rest.texts = [each for each in self.texts if each[0] not in keys]
        rest.templates = [each for each in self.templates if each[0] not in keys]
        return rest

    def first_name(self, name: str) -> str:
        """The same for every name of one handler, as far as the manifest shows."""
        handler = self.manifest.handlers.get(name)
        return handler.same_as if handler and handler.same_as else name


def listed(names: Collection[str]) -> str:
    """The first few names, quoted, for use in a sentence."""
    text = ", ".join(f"'{name}'" for name in islice(names, MAX_NAMES_LISTED))
    return text + ", …" if len(names) > MAX_NAMES_LISTED else text
