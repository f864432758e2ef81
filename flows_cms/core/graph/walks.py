"""Questions that are answered by following a flow's links, whatever its tools return."""

from collections import deque
from collections.abc import Iterable

from ..format.parts import NodeKey
from .links import FlowGraph, Link

HUB_SOURCES = 8


def reading_order(graph: FlowGraph) -> list[NodeKey]:
    """Nearest to the start first, then the endings, then whatever no route reaches."""
    reached: dict[NodeKey, None] = {}
    for first in [graph.start, *(link.target for link in graph.outgoing.get(None, ()))]:
        waiting = deque([first])
        while waiting:
            key = waiting.popleft()
            if key in graph.nodes and key not in reached:
                reached[key] = None
                waiting += (link.target for link in graph.outgoing.get(key, ()))
    ordered = sorted(reached, key=lambda key: key != graph.start and key not in graph.outgoing)
    return ordered + [key for key in graph.nodes if key not in reached]


def is_hub(graph: FlowGraph, key: NodeKey) -> bool:
    """Whether so many nodes lead here that they have little else in common."""
    return len({link.source for link in graph.incoming.get(key, ())} - {key}) >= HUB_SOURCES


def nodes_around(graph: FlowGraph, centre: NodeKey, limit: int) -> list[NodeKey]:
    """Up to ``limit`` nodes, nearest to ``centre`` first, in either direction.

    The walk stops at any other hub, so that it finds the centre's own routes.
    """
    found, seen = [centre], {centre}
    for key in found:
        if key != centre and is_hub(graph, key):
            continue
        ahead = [link.target for link in graph.outgoing.get(key, ())]
        for near in ahead + [link.source for link in graph.incoming.get(key, ())]:
            if len(found) == limit:
                return found
            if near is not None and near not in seen:
                seen.add(near)
                found.append(near)
    return found


def stranded_nodes(graph: FlowGraph) -> list[NodeKey]:
    """The nodes that no link leads to from the start of their own flow or subflow.

    Where a route has a loose end, the nodes left over there do not count: it may be meant for them.
    """
    unfinished = {link.source for link in graph.loose_links if link.function}
    waiting: list[NodeKey | None] = [None, *map(graph.start_of, [None, *graph.flow.flows])]
    reached, excused = set(waiting), set()
    for key in waiting:
        links = [
            way for way in graph.outgoing.get(key, ()) if way.function or _is_taken(graph, way)
        ]
        if key in unfinished or (key and _lacks_way_on(graph, key, links)):
            excused.add(key.subflow if key else None)
        for link in links:
            if link.target not in reached:
                reached.add(link.target)
                waiting.append(link.target)
    return [key for key in graph.nodes if key not in reached and key.subflow not in excused]


def _is_taken(graph: FlowGraph, link: Link) -> bool:
    return not (link.source and link.resumes) or _may_return(graph, link.source)


def _lacks_way_on(graph: FlowGraph, key: NodeKey, links: list[Link]) -> bool:
    if key not in graph.nodes:
        return True
    return _may_return(graph, key) and not any(link.resumes for link in links)


def _may_return(graph: FlowGraph, runner: NodeKey) -> bool:
    """Whether the node runs a subflow that returns, or that has yet to be written."""
    name = graph.nodes[runner].flow
    if name is None:
        return False
    subflow = graph.flow.flows.get(name)
    return name in graph.returns or subflow is None or not subflow.nodes


def role_sources(graph: FlowGraph, key: NodeKey) -> list[NodeKey]:
    """The nodes whose role message can be in force on arriving at ``key``."""
    sources: list[NodeKey] = []
    waiting, seen = [key], {key}
    for later in waiting:
        for earlier in _nodes_before(graph, later):
            if earlier not in seen:
                seen.add(earlier)
                (sources if graph.nodes[earlier].role_message else waiting).append(earlier)
    return sources


def nodes_leading_to(graph: FlowGraph, ends: Iterable[NodeKey]) -> set[NodeKey]:
    """The nodes from which a call can get to one of ``ends`` in one move or more."""
    waiting = list(ends)
    found: set[NodeKey] = set()
    for later in waiting:
        if len(found) == len(graph.nodes):
            break
        for earlier in _nodes_before(graph, later):
            if earlier not in found:
                found.add(earlier)
                waiting.append(earlier)
    return found


def _nodes_before(graph: FlowGraph, key: NodeKey) -> list[NodeKey]:
    earlier: list[NodeKey] = []
    for link in graph.incoming.get(key, ()):
        if link.source is None:
            return list(graph.nodes)
        if link.function is None and link.resumes:
            leaving = graph.returns.get(graph.nodes[link.source].flow, ())
            earlier += (each.source for each in leaving if each.source)
        else:
            earlier.append(link.source)
    return earlier
