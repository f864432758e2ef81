"""Draws any flow's graph, with marks on its nodes and links.

    drawing = draw(FlowGraph(flow), nodes={key: Mark("12 calls")}, links={link.path: Mark("9")})

    {% include "flows_cms/map/drawing.html" with drawing=drawing %}

``choosing`` decides which nodes are drawn and which links are arrows, ``pieces`` what each says
and how much room it needs, ``layout`` has Graphviz place them, and ``svg`` writes the markup.
"""

from .drawing import Drawing, draw, node_called
from .pieces import Mark

__all__ = ["Drawing", "Mark", "draw", "node_called"]
