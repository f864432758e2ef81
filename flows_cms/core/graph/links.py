"""The table of a flow's links. Only this module knows what a target means.

A node has two kinds of name. As written it is a ``NodeKey``, shown as ``subflow.node``, which is
what people and problems use. In a call it is a ``RuntimeNode``: Pipecat gives a subflow's nodes one
copy for each node that runs the subflow, called ``runner.node``. The table holds each link once, as
written, and works out run-time names on request, so it grows no faster than the document.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from ..format.parts import RETURN, Branch, FlowDraft, Function, Node, NodeKey, Offer
from ..problems import Path


class Link(NamedTuple):
    """One way on. No ``source`` means any node, and no ``target`` means leaving the subflow."""

    source: NodeKey | None
    target: NodeKey | None
    path: Path
    """The field of the document that makes the link."""

    function: Function | None = None
    """None for the two links of a node that runs a subflow: into it, and on after it."""

    case: str | None = None

    @property
    def otherwise(self) -> bool:
        """Whether this is a branch's default."""
        return self.path[-1] == "default" and self.case is None

    @property
    def runs(self) -> bool:
        """Whether this is the way into a subflow."""
        return self.function is None and self.path[-1] == "flow"

    @property
    def resumes(self) -> bool:
        """Whether this is the way on after a subflow."""
        return self.function is None and self.path[-1] == "return_to"

    @property
    def fingerprint(self) -> str:
        """Stands for the link as a person sees it, wherever its function is in its list."""
        to = self.function and self.function.transition_to
        via = self.function and (self.function.name, to.field if isinstance(to, Branch) else None)
        seen = self.source, via, self.path[-1], self.case, self.target
        return sha256(repr(seen).encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class RuntimeNode:
    """A node under its name in a call. ``runner`` is the node that runs its subflow."""

    name: str
    key: NodeKey
    node: Node
    runner: str | None = None


def function_links(offer: Offer) -> list[Link]:
    """A function's links: one for a plain target, or a branch's cases and then its default."""
    owner, _position, function = offer
    subflow = owner.subflow if owner else None
    path = (*offer.path, "transition_to")
    links = []
    for case, name in function.exits():
        within: Path = ()
        if isinstance(function.transition_to, Branch):
            within = ("default",) if case is None else ("cases", case)
        target = None if subflow is not None and name == RETURN else NodeKey(subflow, name)
        links.append(Link(owner, target, path + within, function, case))
    return links


class FlowGraph:
    """A flow's nodes and links. The flow may be half built. Each table is made on first use.

    ``known_links`` are some of ``links_of_functions``, from a graph that has the same nodes.
    """

    def __init__(
        self, flow: FlowDraft, *, known_links: Mapping[NodeKey, list[Link]] | None = None
    ) -> None:
        self.flow, self._known_links = flow, known_links or {}
        self.start = self.start_of(None)

    @cached_property
    def nodes(self) -> dict[NodeKey, Node]:
        return dict(self.flow.all_nodes())

    @cached_property
    def links_of_functions(self) -> dict[NodeKey, list[Link]]:
        """The links that each node's own functions make."""
        return {key: self._known_links.get(key) or self._links_of(key) for key in self.nodes}

    def _links_of(self, owner: NodeKey | None) -> list[Link]:
        return [link for offer in self.flow.offers_of(owner) for link in function_links(offer)]

    @cached_property
    def links(self) -> list[Link]:
        """Every link as written, loose ones included."""
        links = []
        for key, node in self.nodes.items():
            if node.flow in self.flow.flows:
                links.append(Link(key, self.start_of(node.flow), (*key.path, "flow")))
            if node.return_to is not None:
                links.append(Link(key, NodeKey(None, node.return_to), (*key.path, "return_to")))
        for made in self.links_of_functions.values():
            links += made
        return links + self._links_of(None)

    @cached_property
    def loose_links(self) -> list[Link]:
        ends = {None, *self.nodes}
        return [link for link in self.links if link.target not in ends]

    @cached_property
    def _sound_links(self) -> list[Link]:
        if not self.loose_links:
            return self.links
        return [link for link in self.links if not self.is_loose(link)]

    @cached_property
    def outgoing(self) -> dict[NodeKey | None, list[Link]]:
        """The links that lead somewhere, by source."""
        found = defaultdict(list)
        for link in self._sound_links:
            found[link.source].append(link)
        return dict(found)

    @cached_property
    def incoming(self) -> dict[NodeKey | None, list[Link]]:
        """The links that lead somewhere, by target."""
        found = defaultdict(list)
        for link in self._sound_links:
            found[link.target].append(link)
        return dict(found)

    @cached_property
    def runners(self) -> dict[str, list[str]]:
        """The names of the nodes that run each subflow that is in use."""
        found = defaultdict(list)
        for name, node in self.flow.nodes.items():
            if node.flow is not None:
                found[node.flow].append(name)
        return dict(found)

    @cached_property
    def returns(self) -> dict[str | None, list[Link]]:
        """The links that leave each subflow that can return."""
        found = defaultdict(list)
        for link in self.links if self.flow.flows else ():
            if link.source and link.target is None:
                found[link.source.subflow].append(link)
        return dict(found)

    @cached_property
    def runtime_nodes(self) -> dict[str, RuntimeNode]:
        """Every node that a call can be in, by its run-time name."""
        found: list[RuntimeNode | None] = []
        for name, node in self.flow.nodes.items():
            if node.flow in self.flow.flows:
                inner = self.flow.flows[node.flow].nodes
                found += [self.enter(NodeKey(node.flow, each), name) for each in inner]
            else:
                found.append(self.enter(NodeKey(None, name)))
        return {each.name: each for each in found if each}

    def start_of(self, subflow: str | None) -> NodeKey:
        """Where a subflow starts, or with None the main flow. There may be no such node."""
        scope = self.flow if subflow is None else self.flow.flows[subflow]
        return NodeKey(subflow, scope.initial_node)

    def is_start(self, key: NodeKey) -> bool:
        return key == self.start_of(key.subflow)

    def is_loose(self, link: Link) -> bool:
        """Whether the link names a node that does not exist."""
        return link.target is not None and link.target not in self.nodes

    def enter(self, key: NodeKey, runner: str | None = None) -> RuntimeNode | None:
        """Where a call is after going to ``key``. A subflow's node needs its ``runner``."""
        node = self.nodes.get(key)
        if node is None:
            return None
        if key.subflow is not None:
            return RuntimeNode(f"{runner}.{key.name}", key, node, runner)
        if node.flow is None:
            return RuntimeNode(key.name, key, node)
        if node.flow not in self.flow.flows:
            return None
        return self.enter(self.start_of(node.flow), key.name)

    def follow(self, link: Link, runner: str | None = None) -> RuntimeNode | None:
        """Where a call is after taking ``link``, while ``runner`` runs the subflow it is in."""
        if link.source and link.source.subflow is None:
            runner = link.source.name
        if link.target is not None:
            return self.enter(link.target, runner)
        return_to = None if runner is None else self.flow.nodes[runner].return_to
        return None if return_to is None else self.enter(NodeKey(None, return_to))

    def runtime_names(self, key: NodeKey) -> list[str]:
        """What a call knows a node as: one name, or in a subflow one for each runner."""
        copies = (self.enter(key, runner) for runner in self._runners_around(key))
        return [copy.name for copy in copies if copy]

    def runtime_ends(self, link: Link) -> list[tuple[str | None, str]]:
        """The run-time names at both ends of a function's link, once for each runner."""
        ends = []
        for runner in self._runners_around(link.source) if link.function else ():
            source = link.source and self.enter(link.source, runner)
            if target := self.follow(link, runner):
                ends.append((source.name if source else None, target.name))
        return ends

    def _runners_around(self, key: NodeKey | None) -> list[str] | list[None]:
        return [None] if key is None or key.subflow is None else self.runners.get(key.subflow, [])
