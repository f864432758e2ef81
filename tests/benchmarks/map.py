"""Drawing the map with nothing cached."""

from functools import partial
from unittest.mock import patch

from flows_cms.admin.map import draw, layout
from flows_cms.caching import BoundedCache
from flows_cms.core import FlowConfig
from flows_cms.core.graph.links import FlowGraph

from ..admin.test_map import with_a_hub
from . import flows
from .report import within
from .timing import race

SHAPES = {
    "150 nodes": flows.document(150),
    "150 nodes that all lead to one": with_a_hub(149),
    "100 dense branches": flows.document(100, cases=30),
}


def measure(engine):
    with patch.object(layout, "_answers", BoundedCache(0)):
        for name, document in SHAPES.items():
            graph = FlowGraph(FlowConfig.model_validate(document))
            assert draw(graph).shown == len(document["nodes"])
            (ms,) = race(partial(draw, graph), seconds=0, rounds=3)
            within(f"Drawing all of {name}", ms, limit_ms=1000)
