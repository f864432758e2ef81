"""From a graph to its drawing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from django.utils.http import urlencode

from ...core.format.parts import NodeKey
from ...core.graph.links import FlowGraph
from ...core.problems import Path
from .choosing import choose
from .layout import lay_out
from .pieces import Mark, pieces
from .svg import markup


@dataclass(frozen=True, slots=True, kw_only=True)
class Drawing:
    svg: str = ""
    """Empty if the flow has no nodes, or if Graphviz is missing."""

    lacks_graphviz: bool = False
    centre: NodeKey | None = None
    shown: int = 0
    total: int = 0
    page: str = ""

    @property
    def is_partial(self) -> bool:
        return self.shown < self.total


def draw(
    graph: FlowGraph,
    *,
    nodes: Mapping[NodeKey, Mark] | None = None,
    links: Mapping[Path, Mark] | None = None,
    url: Callable[[NodeKey], str | None] = lambda key: None,
    centre: NodeKey | None = None,
    page: str = "",
) -> Drawing:
    """Draw a draft or a version. ``links`` are marked by their ``Link.path``.

    A click on a node leads to its ``url``. The view opens on ``centre``, and a flow that is too
    large to draw whole is drawn around it. There a click on another node leads to ``page`` with
    ``node=NAME`` added, which ``node_called`` turns into the next centre.
    """
    if find_spec("pygraphviz") is None:
        return Drawing(lacks_graphviz=True)
    if not graph.nodes:
        return Drawing()
    choice = choose(graph, centre)
    partial = len(choice.keys) < len(graph.nodes)

    def href(key: NodeKey) -> str | None:
        if page and partial and key != choice.centre:
            return f"{page}{'&' if '?' in page else '?'}{urlencode({'node': str(key)})}"
        return url(key)

    boxes, arrows = pieces(graph, choice, nodes or {}, links or {})
    return Drawing(
        svg=markup(lay_out(boxes, arrows), href),
        centre=choice.centre,
        shown=len(choice.keys),
        total=len(graph.nodes),
        page=page,
    )


def node_called(graph: FlowGraph, text: str) -> NodeKey | None:
    """The node with that name, or else with the shortest name that contains it."""
    wanted = text.strip().casefold()
    matches = [key for key in graph.nodes if wanted and wanted in str(key).casefold()]
    return min(matches, key=lambda key: (str(key) != text, len(str(key))), default=None)
