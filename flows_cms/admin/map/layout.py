"""Where Graphviz puts boxes and arrows. It is told only their sizes, and never anyone's text."""

import json
from collections import defaultdict
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple

from ...caching import BoundedCache
from .pieces import Arrow, Box

POINTS_PER_INCH = 72

_STYLE = """
    graph [nodesep=0.35 ranksep=0.28 nslimit=4 mclimit=0.7]
    node [shape=box fixedsize=true label=""]
    edge [arrowsize=0.9]
"""
_ROOM = '<<table border="0" fixedsize="true" width="{}" height="{}"><tr><td></td></tr></table>>'

_answers: BoundedCache[str] = BoundedCache(8_000_000)
_graphviz = Lock()  # Graphviz keeps its state in globals.

Point = tuple[float, float]


class Course(NamedTuple):
    """An arrow's line as the points of Bézier curves, its tip, and the middle of its captions."""

    line: list[Point]
    tip: Point
    captions: Point


@dataclass(frozen=True, slots=True)
class Layout:
    corners: tuple[Point, Point]
    """The top left and the bottom right."""

    boxes: list[tuple[Box, Point]]
    """Each with its middle."""

    arrows: list[tuple[Arrow, Course]]
    subflows: list[tuple[str, Point, Point]]
    """Each with its corners."""


def lay_out(boxes: list[Box], arrows: list[Arrow]) -> Layout:
    scopes = defaultdict(list)
    for index, box in enumerate(boxes):
        scopes[box.key and box.key.subflow].append(index)
    answer = json.loads(_ask(_dot(boxes, arrows, scopes)))
    named = {each["name"]: each for each in answer["objects"]}
    edges = {int(edge["id"]): edge for edge in answer.get("edges", ())}
    frames = [
        (subflow, *_corners(named[f"cluster{index}"]))
        for index, subflow in enumerate(scopes)
        if subflow is not None
    ]
    return Layout(
        corners=_corners(answer),
        boxes=[(box, _point(named[f"n{index}"]["pos"])) for index, box in enumerate(boxes)],
        arrows=[(arrow, _course(edges[index])) for index, arrow in enumerate(arrows)],
        subflows=frames,
    )


def _dot(boxes: list[Box], arrows: list[Arrow], scopes: dict[Any, list[int]]) -> str:
    lines = ["digraph {", _STYLE]
    for number, (subflow, indexes) in enumerate(scopes.items()):
        title = _ROOM.format(70 + 7 * len(str(subflow)[:40]), 14)
        lines.append("{" if subflow is None else f"subgraph cluster{number} {{ label={title}")
        for index in indexes:
            width, height = (side / POINTS_PER_INCH for side in boxes[index].size)
            lines.append(f"n{index} [width={width:.3f} height={height:.3f}]")
        lines.append("}")
    ids = {box.key: f"n{index}" for index, box in enumerate(boxes)}
    for index, arrow in enumerate(arrows):
        upper, lower, direction = ids[arrow.source], ids[arrow.target], "forward"
        if arrow.points_up:
            upper, lower, direction = lower, upper, "back"
        room = _ROOM.format(*arrow.size)
        lines.append(f"{upper} -> {lower} [id={index} dir={direction} label={room}]")
    return "\n".join([*lines, "}"])


def _ask(source: str) -> str:
    import pygraphviz  # An optional extra, and slow to import.

    if (answer := _answers.get(source)) is None:
        with _graphviz:
            answer = pygraphviz.AGraph(string=source).draw(format="json0", prog="dot").decode()
        _answers.put(source, answer, len(source) + len(answer))
    return answer


def _course(edge: dict[str, str]) -> Course:
    tip, *line = edge["pos"].split()
    points = [_point(each) for each in line]
    return Course(points[:: -1 if tip[0] == "s" else 1], _point(tip[2:]), _point(edge["lp"]))


def _point(text: str) -> Point:
    """Graphviz counts upwards, and SVG downwards. So the drawing lies above the origin."""
    x, y = map(float, text.split(","))
    return x, -y


def _corners(part: dict[str, str]) -> tuple[Point, Point]:
    left, bottom, right, top = map(float, part["bb"].split(","))
    return (left, -top), (right, -bottom)
