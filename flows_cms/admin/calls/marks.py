"""Figures, which go by run-time names, laid over a version's nodes and links as written."""

from collections import Counter, defaultdict

from django.utils.formats import number_format
from django.utils.translation import gettext as _

from ...core.calls.figures import Figures, NodeFigures
from ...core.format.parts import NodeKey
from ...core.graph.links import FlowGraph
from ...core.problems import Path
from ..map import Mark

OFTEN_HUNG_UP = 0.2


def node_marks(graph: FlowGraph, figures: Figures) -> dict[NodeKey, Mark]:
    sums: dict[NodeKey, NodeFigures] = defaultdict(NodeFigures)
    for name, counted in figures.nodes().items():
        if at := graph.runtime_nodes.get(name):
            sums[at.key] += counted
    return {key: _mark(sums[key]) for key, node in graph.nodes.items() if not node.flow}


def link_marks(graph: FlowGraph, figures: Figures) -> dict[Path, Mark]:
    paths = {
        (link.source, link.function.name, link.case): link.path
        for link in graph.links
        if link.function
    }
    counts: Counter[Path] = Counter()
    for taken, calls in figures.links().items():
        if at := graph.runtime_nodes.get(taken.node):
            way = taken.function, taken.case
            if path := paths.get((at.key, *way)) or paths.get((None, *way)):
                counts[path] += calls
    return {
        path: Mark(_figure(counts[path]), "" if counts[path] else "quiet")
        for path in paths.values()
    }


def _mark(node: NodeFigures) -> Mark:
    parts = [_figure(node.entered)]
    if node.hung_up:
        parts.append(_("%s hung up") % _figure(node.hung_up))
    if node.troubled:
        return Mark(" · ".join([*parts, _("%s trouble") % _figure(node.troubled)]), "error")
    if node.hung_up > OFTEN_HUNG_UP * node.entered:
        return Mark(" · ".join(parts), "warning")
    return Mark(" · ".join(parts), "" if node.entered else "quiet")


def _figure(number: int) -> str:
    return number_format(number, force_grouping=True)
