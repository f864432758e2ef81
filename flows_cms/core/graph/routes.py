"""The links between a flow's nodes as they are written, for showing the flow to people."""

from collections import defaultdict, deque
from typing import NamedTuple

from ..format.parts import RETURN, Branch, FlowDraft, NodeKey


class Link(NamedTuple):
    """One way on. No ``source`` means any node, and no ``target`` means leaving the subflow."""

    source: NodeKey | None
    target: NodeKey | None
    function: str | None
    """None for the way into a subflow and the way on after it."""

    case: str | None = None
    otherwise: bool = False


class Routes:
    def __init__(self, flow: FlowDraft) -> None:
        self.flow = flow
        self.nodes = dict(flow.all_nodes())
        self.start = NodeKey(None, flow.initial_node)
        self.outgoing: dict[NodeKey | None, list[Link]] = defaultdict(list)
        self.incoming: dict[NodeKey | None, list[Link]] = defaultdict(list)
        for key, node in self.nodes.items():
            if node.flow in flow.flows:
                self._add(Link(key, NodeKey(node.flow, flow.flows[node.flow].initial_node), None))
            if node.return_to is not None:
                self._add(Link(key, NodeKey(None, node.return_to), None))
        for owner, _position, function in flow.offers():
            subflow = owner.subflow if owner else None
            branches = isinstance(function.transition_to, Branch)
            for case, name in function.exits():
                target = None if subflow is not None and name == RETURN else NodeKey(subflow, name)
                self._add(Link(owner, target, function.name, case, branches and case is None))

    def _add(self, link: Link) -> None:
        if link.target is None or link.target in self.nodes:
            self.outgoing[link.source].append(link)
            self.incoming[link.target].append(link)

    def is_start(self, key: NodeKey) -> bool:
        scope = self.flow if key.subflow is None else self.flow.flows[key.subflow]
        return scope.initial_node == key.name

    def in_order(self) -> list[NodeKey]:
        """Nearest to the start first, then the endings, then whatever no route reaches."""
        reached: dict[NodeKey, None] = {}
        for first in [self.start, *(link.target for link in self.outgoing.get(None, ()))]:
            waiting = deque([first])
            while waiting:
                key = waiting.popleft()
                if key in self.nodes and key not in reached:
                    reached[key] = None
                    waiting += (link.target for link in self.outgoing.get(key, ()))
        ordered = sorted(reached, key=lambda key: key != self.start and key not in self.outgoing)
        return ordered + [key for key in self.nodes if key not in reached]

    def around(self, centre: NodeKey, limit: int) -> list[NodeKey]:
        """Up to ``limit`` nodes, nearest to ``centre`` first, in either direction."""
        found, seen = [centre], {centre}
        for key in found:
            ahead = [link.target for link in self.outgoing.get(key, ())]
            for near in ahead + [link.source for link in self.incoming.get(key, ())]:
                if len(found) == limit:
                    return found
                if near is not None and near not in seen:
                    seen.add(near)
                    found.append(near)
        return found

    def role_sources(self, key: NodeKey) -> list[NodeKey]:
        """The nodes whose role message can be in force on arriving at ``key``."""
        sources: list[NodeKey] = []
        waiting, seen = [key], {key}
        for later in waiting:
            for earlier in self._before(later):
                if earlier not in seen:
                    seen.add(earlier)
                    (sources if self.nodes[earlier].role_message else waiting).append(earlier)
        return sources

    def _before(self, key: NodeKey) -> list[NodeKey]:
        earlier: list[NodeKey] = []
        for link in self.incoming.get(key, ()):
            if link.source is None:
                return list(self.nodes)
            subflow = self.nodes[link.source].flow
            if subflow is not None and key.subflow is None:
                leaving = (way.source for way in self.incoming.get(None, ()))
                earlier += (inner for inner in leaving if inner and inner.subflow == subflow)
            else:
                earlier.append(link.source)
        return earlier
