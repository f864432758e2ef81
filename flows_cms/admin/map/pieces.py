"""The boxes and arrows of a map: what each says, and how much room that takes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import ceil
from typing import Literal, NamedTuple
from unicodedata import category, east_asian_width

from django.utils.translation import gettext as _

from ...core.format.parts import NodeKey
from ...core.graph.links import FlowGraph, Link
from ...core.problems import Path
from ..outline import link_label
from .choosing import DrawnNodes, end_of

LINE = 17
"""The height of a line of small text. Sizes are in pixels at full scale."""

TITLE = 30
MAX_CHARACTERS = 36


class Mark(NamedTuple):
    """A few words or a figure on a node or a link, a colour, or both. ``quiet`` fades it."""

    text: str = ""
    tone: Literal["", "good", "warning", "error", "changed", "quiet"] = ""


class Caption(NamedTuple):
    """The line that stands for one link, beside its arrow or as a stub."""

    link: Link
    text: str
    mark: Mark


@dataclass(slots=True, kw_only=True)
class Box:
    key: NodeKey | None
    title: str
    classes: list[str]
    notes: list[str] = field(default_factory=list)
    stubs: list[Caption] = field(default_factory=list)

    @property
    def body_height(self) -> int:
        return TITLE + LINE * len(self.notes)

    @property
    def size(self) -> tuple[int, int]:
        small = [*self.notes, *(stub.text for stub in self.stubs)]
        width = max([_width(self.title, 14.2), *(_width(text, 11) for text in small)]) + 24
        return width, self.body_height + LINE * len(self.stubs) + (6 if self.stubs else 0)


@dataclass(slots=True)
class Arrow:
    """All the links from one node to another."""

    source: NodeKey | None
    target: NodeKey
    points_up: bool
    captions: list[Caption] = field(default_factory=list)

    @property
    def size(self) -> tuple[int, int]:
        return max(_width(each.text, 11) for each in self.captions) + 8, LINE * len(self.captions)


def pieces(
    graph: FlowGraph, choice: DrawnNodes, nodes: Mapping[NodeKey, Mark], links: Mapping[Path, Mark]
) -> tuple[list[Box], list[Arrow]]:
    arrows = {ends: Arrow(*ends, points_up) for ends, points_up in choice.arrows.items()}
    arriving = defaultdict(set)
    for source, target in arrows:
        arriving[target].add(source)
    boxes = [_box(graph, key, nodes.get(key, Mark()), arriving[key]) for key in choice.keys]
    for box in boxes:
        box.classes += ["centre"] * (box.key == choice.centre)
    if functions := graph.flow.global_functions:
        staying = [function.name for function in functions if not function.exits()]
        notes = [_short(", ".join(staying))] if staying else []
        boxes.append(Box(key=None, title=_("From any node"), classes=["marker"], notes=notes))
    for box in boxes:
        shown = choice.links[box.key]
        for link in shown:
            mark = links.get(link.path, Mark())
            if arrow := arrows.get((link.source, end_of(link))):
                arrow.captions.append(_caption(link, mark))
            else:
                box.stubs.append(_stub(link, mark))
        if more := len(graph.outgoing.get(box.key, ())) - len(shown):
            box.notes.append(_("links not shown: %d") % more)
    exits = dict.fromkeys(target for _source, target in arrows if target not in graph.nodes)
    boxes += (
        Box(key=key, title=_("leave the subflow"), classes=["marker", "exit"]) for key in exits
    )
    return boxes, list(arrows.values())


def _box(graph: FlowGraph, key: NodeKey, mark: Mark, arriving: set[NodeKey | None]) -> Box:
    starts, ends = graph.is_start(key), graph.nodes[key].ends_call
    facts = [_("start") if starts else "", _("ends the call") if ends else "", _short(mark.text)]
    notes = [" · ".join(filter(None, facts))]
    if others := {link.source for link in graph.incoming.get(key, ())} - arriving - {key}:
        notes.append(_("other ways in: %d") % len(others))
    classes = ["step", "start" * starts, "end" * ends, mark.tone and f"fc-{mark.tone}"]
    return Box(
        key=key,
        title=_short(key.name),
        classes=list(filter(None, classes)),
        notes=list(filter(None, notes)),
    )


def _stub(link: Link, mark: Mark) -> Caption:
    if link.target == link.source:
        return _caption(link, mark, before="↻ ")
    return _caption(link, mark, after=f" → {_short(end_of(link).name)}")


def _caption(link: Link, mark: Mark, before: str = "", after: str = "") -> Caption:
    figure = mark.text and f" · {_short(mark.text)}"
    return Caption(link, f"{before}{_short(link_label(link))}{after}{figure}", mark)


def _short(text: str) -> str:
    """Cut in the middle, since names and cases tend to differ at the end."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]}…{text[1 - half :]}"


def _width(text: str, font_size: float) -> int:
    """An estimate for Helvetica, in steps, so that a changed figure seldom moves anything."""
    return 8 * ceil(font_size * sum(map(_ems, text)) / 8)


def _ems(character: str) -> float:
    if character in "ijlftrI.,:;'!| ·":
        return 0.32
    if character in "mwMW→↻…" or east_asian_width(character) in "WF":
        return 1.0
    return {"Mn": 0.0, "Lu": 0.72, "Lo": 0.7}.get(category(character), 0.57)
