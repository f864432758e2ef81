"""Drawing the map with nothing cached, against Graphviz drawing every link as an arrow."""

from functools import partial
from unittest.mock import patch

import pygraphviz

from flows_cms.admin.map import draw, layout
from flows_cms.caching import BoundedCache
from flows_cms.core import FlowConfig
from flows_cms.core.graph.links import FlowGraph

from ..admin.test_map import with_a_hub
from . import flows
from .timing import at_most, race, table

SHAPES = {
    "10 nodes": flows.document(10),
    "40 nodes": flows.document(40),
    "150 nodes": flows.document(150),
    "150, all leading to one hub": with_a_hub(149),
    "100, dense branches": flows.document(100, cases=30),
    "1,000 nodes": flows.document(1000),
}
PLAIN_UP_TO = 40
COLUMNS = ["Flow", "Nodes drawn", "Ours, ms", "÷ 10 nodes", "Every link an arrow ÷ ours"]


def every_arrow(graph):
    plain = pygraphviz.AGraph(directed=True, strict=False)
    for link in graph.links:
        plain.add_edge(str(link.source), str(link.target), label=link.function.name)
    plain.draw(format="svg", prog="dot")


def measure(engine):
    graphs = {name: FlowGraph(FlowConfig.model_validate(each)) for name, each in SHAPES.items()}
    rows = []
    with patch.object(layout, "_answers", BoundedCache(0)):
        for name, graph in graphs.items():
            runners = [partial(draw, graph), partial(draw, graphs["10 nodes"])]
            if len(graph.nodes) <= PLAIN_UP_TO:
                runners.append(partial(every_arrow, graph))
            ours, small, *plain = race(*runners, rounds=3)
            gain = plain[0] / ours if plain else "not run"
            rows.append([name, draw(graph).shown, at_most(ours, 1000), ours / small, gain])
    table("Drawing the map", COLUMNS, rows)
