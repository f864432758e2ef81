"""The map of a flow, as SVG from Graphviz."""

import re
from collections import defaultdict
from dataclasses import dataclass
from html import escape
from importlib.util import find_spec
from threading import Lock
from xml.etree import ElementTree

from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from ..caching import BoundedCache
from ..core.format.parts import NodeKey
from ..core.graph.walks import nodes_around, reading_order
from .outline import Outline, OutlineLine, link_label

# Layout time grows steeply with the number of edges, so a flow past either of the first two
# limits is drawn as the neighbourhood of one node, within the other two.
MAX_NODES, MAX_EDGES = 40, 70
NEAR_NODES, NEAR_EDGES = 14, 24
MAX_LABELS = 4

_STYLE = """
    graph [bgcolor=transparent fontname=Helvetica fontsize=11 nodesep=0.4 ranksep=0.3 pad=0.2]
    node [shape=box style="rounded,filled" fontname=Helvetica fontsize=13 margin="0.15,0.06"]
    edge [fontname=Helvetica fontsize=12 arrowsize=0.7]
"""

_drawings: BoundedCache[SafeString] = BoundedCache(8_000_000)
_graphviz = Lock()  # Graphviz keeps its state in globals.

Edges = dict[tuple[NodeKey | None, NodeKey | None], list[str]]


@dataclass(frozen=True, slots=True)
class Map:
    svg: SafeString
    centre: NodeKey | None
    """Set if only the neighbourhood of this node is drawn."""

    shown: int
    total: int


def can_draw() -> bool:
    return find_spec("pygraphviz") is not None


def draw(outline: Outline, centre: NodeKey | None = None) -> Map:
    graph = outline.graph
    keys = list(graph.nodes)
    edges = _edges(outline, keys) if len(keys) <= MAX_NODES else None
    if edges is not None and len(edges) <= MAX_EDGES:
        centre, keys = None, reading_order(graph)
    else:
        centre = next(key for key in (centre, graph.start, keys[0]) if key in graph.nodes)
        keys = nodes_around(graph, centre, NEAR_NODES)
        edges = _nearest(_edges(outline, keys), keys)
    source = _dot(outline, keys, edges, centre)
    if (svg := _drawings.get(source)) is None:
        svg = _render(source)
        _drawings.put(source, svg, len(source) + len(svg))
    return Map(svg, centre, len(keys), len(graph.nodes))


def _edges(outline: Outline, keys: list[NodeKey]) -> Edges:
    """One edge for all the links between two nodes."""
    edges: Edges = defaultdict(list)
    drawn = {None, *keys}
    for source in [*keys, None]:
        for link in outline.graph.outgoing.get(source, ()):
            if link.target in drawn and link.target != source:
                edges[source, link.target].append(link_label(link))
    return edges


def _nearest(edges: Edges, keys: list[NodeKey]) -> Edges:
    """First one edge for each node, so that none is cut off, and then those nearest the centre."""
    rank: dict[NodeKey | None, int] = {key: index for index, key in enumerate(keys)}
    ranks = {ends: sorted(rank.get(end, len(keys)) for end in ends) for ends in edges}
    by_nearness = sorted(edges, key=ranks.__getitem__)
    anchors = {ranks[ends][1]: ends for ends in reversed(by_nearness)}
    kept = set(list(dict.fromkeys([*anchors.values(), *by_nearness]))[:NEAR_EDGES])
    return {ends: labels for ends, labels in edges.items() if ends in kept}


def _dot(outline: Outline, keys: list[NodeKey], edges: Edges, centre: NodeKey | None) -> str:
    ids: dict[NodeKey | None, str] = {key: f"n{index}" for index, key in enumerate(keys)}
    scopes: dict[str | None, list[str]] = defaultdict(list)
    for key in keys:
        scopes[key.subflow].append(f"{ids[key]} {_node(outline, outline.line(key), edges, centre)}")
    if functions := outline.graph.flow.global_functions:
        label = _label([_("From any node"), *_few([function.name for function in functions])])
        scopes[None].append(f'anywhere [class="marker global" label={label}]')
    arrows = []
    for (source, target), labels in edges.items():
        end = ids.get(target)
        if source and not end:
            end = f"exit{list(scopes).index(source.subflow)}"
            scopes[source.subflow].append(f"{end} [class=marker label={_label([_('return')])}]")
        start, kind = (ids[source], "link") if source else ("anywhere", "global")
        arrows.append(f"{start} -> {end} [class={kind} label={_label(_few(labels))}]")
    body = scopes.pop(None, [])
    for index, (subflow, nodes) in enumerate(scopes.items()):
        title = _label([_("Subflow %s") % subflow])
        body += [f"subgraph cluster{index} {{ style=rounded labeljust=l label={title}", *nodes, "}"]
    return "\n".join(["digraph {", _STYLE, *body, *arrows, "}"])


def _node(outline: Outline, line: OutlineLine, edges: Edges, centre: NodeKey | None) -> str:
    key, graph = line.key, outline.graph
    marks = {
        "start": line.starts and _("start"),
        "end": line.ends and _("ends the call"),
        "changed": line.changed and _("changed"),
        "fc-error": line.severity == "error" and _("error"),
        "fc-warning": line.severity == "warning" and _("warning"),
    }
    links = graph.outgoing.get(key, [])
    pairs = {(link.source, link.target) for link in links + graph.incoming.get(key, [])}
    hidden = sum(source != target and (source, target) not in edges for source, target in pairs)
    lines = [
        key.name,
        " · ".join(str(mark) for mark in marks.values() if mark),
        *_few([f"↻ {link_label(link)}" for link in links if link.target == key]),
        _("links not shown: %d") % hidden if hidden else "",
    ]
    classes = ["step", *(name for name, mark in marks.items() if mark)]
    if key == centre:
        classes.append("centre")
    return f'[label={_label(lines)} href="{line.url}" class="{" ".join(classes)}"]'


def _few(texts: list[str]) -> list[str]:
    if len(texts) <= MAX_LABELS:
        return texts
    return [*texts[: MAX_LABELS - 1], _("and %d more") % (len(texts) - MAX_LABELS + 1)]


def _label(lines: list[str]) -> str:
    """A quoted label. Graphviz reads both entities and backslashes in one."""
    short = (Truncator(line[:100]).chars(42) for line in lines if line)
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in short)
    return '"{}"'.format("\\n".join(escape(line).replace("\\", "\\\\") for line in printable))


def _render(source: str) -> SafeString:
    import pygraphviz  # An optional extra, and slow to import.

    with _graphviz:
        drawing = pygraphviz.AGraph(string=source).draw(format="svg", prog="dot")
    # Going through a parser guarantees that the page gets well-formed markup and no comments.
    svg = ElementTree.fromstring(drawing)
    for element in svg.iter():
        element.tag = _local(element.tag)
        element.attrib = {_local(name): value for name, value in element.attrib.items()}
        for name in ("id", "title"):
            element.attrib.pop(name, None)
        element[:] = [child for child in element if _local(child.tag) != "title"]
    return mark_safe(ElementTree.tostring(svg, encoding="unicode"))


def _local(name: str) -> str:
    return re.sub(r"^\{.*\}", "", name)
