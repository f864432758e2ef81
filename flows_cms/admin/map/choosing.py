"""Which nodes are drawn, and which links are arrows. Any other link is a stub under its node.

Graphviz puts nodes in rows, and its time grows steeply with the number of rows that arrows pass.
So the rows are estimated here first, and the longest links are left as stubs until the rest fit a
budget. Links into a hub are stubs too, since they would cross everything.
"""

from collections import defaultdict
from dataclasses import dataclass

from ...core.format.parts import RETURN, NodeKey
from ...core.graph.links import FlowGraph, Link
from ...core.graph.walks import is_hub, nodes_around, reading_order

MAX_NODES, MAX_LINKS = 200, 4000
"""A flow within both is drawn whole."""

NEAR_NODES = 40
LINKS_PER_NODE = 40
ROWS_PASSED = 300
"""The budget for all arrows together, beyond the one that holds each node in place."""

Ends = tuple[NodeKey | None, NodeKey]


@dataclass(frozen=True, slots=True)
class DrawnNodes:
    keys: list[NodeKey]
    centre: NodeKey | None
    links: dict[NodeKey | None, list[Link]]
    """The links that are shown, by source."""

    arrows: dict[Ends, bool]
    """The ends that an arrow joins, and whether it points up the page."""


def end_of(link: Link) -> NodeKey:
    """A link's target. The way out of a subflow is drawn as a node too."""
    return link.target or NodeKey(link.source and link.source.subflow, RETURN)


def choose(graph: FlowGraph, centre: NodeKey | None) -> DrawnNodes:
    keys = reading_order(graph)
    centre = centre if centre in graph.nodes else None
    favoured = None
    if len(keys) > MAX_NODES or len(graph.links) > MAX_LINKS:
        favoured = centre = centre or keys[0]
        near = set(nodes_around(graph, centre, NEAR_NODES))
        keys = [key for key in keys if key in near]
    drawn = {None, *keys}
    links = {key: graph.outgoing.get(key, [])[:LINKS_PER_NODE] for key in [*keys, None]}
    pairs = dict.fromkeys(
        (source, end_of(link))
        for source in links
        for link in links[source]
        if link.target in drawn and end_of(link) != source
    )
    arrows = _within_budget(_sparing_hubs(graph, list(pairs), favoured), favoured)
    return DrawnNodes(keys, centre, links, arrows)


def _sparing_hubs(graph: FlowGraph, pairs: list[Ends], favoured: NodeKey | None) -> list[Ends]:
    """A hub keeps one arrow: the first if the call goes on from there, and otherwise the last."""
    sources = defaultdict(list)
    for source, target in pairs:
        sources[target].append(source)
    kept = {
        hub: [] if hub == graph.start else [found[0 if hub in graph.outgoing else -1]]
        for hub, found in sources.items()
        if is_hub(graph, hub)
    }
    return [
        (source, target)
        for source, target in pairs
        if target not in kept or source in kept[target] or (favoured and source == favoured)
    ]


def _within_budget(pairs: list[Ends], favoured: NodeKey | None) -> dict[Ends, bool]:
    row = _rows(pairs)
    spans = {(source, target): row[target] - row[source] for source, target in pairs}
    kept = set({ends[1]: ends for ends in reversed(pairs) if spans[ends] == 1}.values())
    left = ROWS_PASSED
    for ends in sorted(pairs, key=lambda e: (not (favoured and favoured in e), abs(spans[e]))):
        if ends not in kept and abs(spans[ends]) <= left:
            left -= abs(spans[ends])
            kept.add(ends)
    return {ends: spans[ends] < 0 for ends in pairs if ends in kept}


def _rows(pairs: list[Ends]) -> dict[NodeKey | None, int]:
    """Each node's row: one below the lowest node that leads to it, not counting ways back."""
    ahead = defaultdict(list)
    for source, target in pairs:
        ahead[source].append(target)
    seen: set[NodeKey | None] = set()
    finished: list[NodeKey | None] = []

    def visit(key: NodeKey | None) -> None:
        if key not in seen:
            seen.add(key)
            for target in ahead[key]:
                visit(target)
            finished.append(key)

    for source, _target in pairs:
        visit(source)
    rows: dict[NodeKey | None, int] = {}
    lowest: dict[NodeKey | None, int] = defaultdict(int)
    for key in reversed(finished):
        rows[key] = lowest[key]
        for target in ahead[key]:
            lowest[target] = max(lowest[target], rows[key] + 1)
    return rows
