"""A layout as SVG. Colours come from the style sheet, and scripts read the ``data-`` attributes."""

from collections.abc import Callable
from math import atan2, degrees
from xml.etree.ElementTree import Element, SubElement, tostring

from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from ...core.format.parts import NodeKey
from ..outline import link_sentence
from .choosing import end_of
from .layout import Course, Layout, Point
from .pieces import LINE, TITLE, Arrow, Box, Caption

MARGIN = 16
TONES = ("error", "warning", "good", "changed", "", "quiet")
"""An arrow takes the first of these that one of its links has."""


def markup(layout: Layout, href: Callable[[NodeKey], str | None]) -> str:
    (left, top), (right, bottom) = layout.corners
    frame = left - MARGIN, top - MARGIN, right - left + 2 * MARGIN, bottom - top + 2 * MARGIN
    svg = Element("svg", viewBox=" ".join(map(_number, frame)))
    for name, (left, top), (right, bottom) in layout.subflows:
        group = _add(svg, "g", class_="subflow")
        _add(group, "rect", x=left, y=top, width=right - left, height=bottom - top, rx=8)
        _add(group, "text", _("Subflow %s") % name[:40], x=left + 10, y=top + 16)
    for arrow, course in layout.arrows:
        _arrow(svg, arrow, course)
    for box, middle in layout.boxes:
        _box(svg, box, middle, href(box.key) if box.key and "step" in box.classes else None)
    return mark_safe(tostring(svg, encoding="unicode"))


def _box(svg: Element, box: Box, middle: Point, href: str | None) -> None:
    width, height = box.size
    corner = f"translate({_number(middle[0] - width / 2)} {_number(middle[1] - height / 2)})"
    group = _add(
        svg,
        "g",
        class_=" ".join(["node", *box.classes]),
        transform=corner,
        data_node=str(box.key or ""),
    )
    if box.stubs:
        _add(group, "rect", class_="tray", width=width, height=height, rx=7)
    name = ", ".join([str(box.key) if "step" in box.classes else box.title, *box.notes])
    role = None if href else "img"
    body = _add(group, "a" if href else "g", class_="body", href=href, role=role, aria_label=name)
    _add(body, "rect", width=width, height=box.body_height, rx=7)
    _add(body, "text", box.title, class_="name", x=width / 2, y=20)
    for index, note in enumerate(box.notes):
        _add(body, "text", note, x=width / 2, y=TITLE + 7 + LINE * index)
    for index, stub in enumerate(box.stubs):
        _caption(group, stub, 4, box.body_height + 3 + LINE * index, width - 8)


def _arrow(svg: Element, arrow: Arrow, course: Course) -> None:
    tone = min((caption.mark.tone for caption in arrow.captions), key=TONES.index)
    classes = ["arrow", "global" * (arrow.source is None), tone and f"fc-{tone}"]
    group = _add(svg, "g", class_=" ".join(filter(None, classes)))
    start, *rest = (f"{_number(x)},{_number(y)}" for x, y in course.line)
    for kind in ("reach", "line"):
        _add(group, "path", class_=kind, d=f"M{start}C{' '.join(rest)}")
    (base_x, base_y), (x, y) = course.line[-1], course.tip
    angle = degrees(atan2(y - base_y, x - base_x))
    place = f"translate({_number(x)} {_number(y)}) rotate({_number(angle)})"
    head = _add(group, "g", class_="head", transform=place)
    _add(head, "circle", cx=-9, r=11)
    _add(head, "path", d="M0,0L-10,4V-4Z")
    width, height = arrow.size
    left, top = course.captions[0] - width / 2, course.captions[1] - height / 2
    for index, caption in enumerate(arrow.captions):
        _caption(group, caption, left, top + LINE * index, width)


def _caption(parent: Element, caption: Caption, x: float, y: float, width: float) -> None:
    link, mark = caption.link, caption.mark
    classes = ["link", "runs" * link.runs, mark.tone and f"fc-{mark.tone}"]
    group = _add(
        parent,
        "g",
        class_=" ".join(filter(None, classes)),
        role="img",
        aria_label=", ".join(filter(None, [link_sentence(link), mark.text])),
        data_link=link.fingerprint,
        data_source=str(link.source or ""),
        data_target=str(end_of(link)),
    )
    _add(group, "rect", x=x, y=y, width=width, height=LINE, rx=4)
    _add(group, "text", caption.text, x=x + 5, y=y + 12.5)


def _add(parent: Element, tag: str, text: str = "", **attributes: str | float | None) -> Element:
    element = SubElement(parent, tag)
    element.text = text
    for name, value in attributes.items():
        if value is not None:
            written = value if isinstance(value, str) else _number(value)
            element.set(name.rstrip("_").replace("_", "-"), written)
    return element


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")
