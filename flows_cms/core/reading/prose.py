"""Decides whether an included ``.txt`` or ``.md`` file is taken as written, or read as YAML."""

from itertools import islice
from typing import Any, NamedTuple

import yaml

from ..format.parts import ACTION_LISTS, NodeKey
from ..problems import Path
from ..yaml_parser import INCLUDE, lenient_events
from .scalars import plain_tag

_TEXT_KEYS = ("content", "description", "role_message", "text")


class TextSlot(NamedTuple):
    """What may stand at the point in a flow where a text file is included."""

    wants_text: bool
    """Only text, as in a prompt."""

    free_form: bool
    """Any JSON, as in metadata or an action's own keys."""

    optional: bool
    """Nothing at all."""


def slot_for(name: str, path: Path) -> TextSlot | None:
    """The slot at ``path``, or None if the file ``name`` is YAML wherever it is included."""
    inside = NodeKey.split(path)[1]
    if not inside or not name.lower().endswith((".txt", ".md")):
        return None
    return TextSlot(
        wants_text=inside[-1] in _TEXT_KEYS and "metadata" not in inside,
        free_form="metadata" in inside[:-1] or (inside[0] in ACTION_LISTS and len(inside) > 2),
        optional=inside[-1] == "role_message",
    )


def spoilt_by_yaml(text: str, slot: TextSlot) -> bool:
    """Whether Pipecat, including this text in ``slot``, would fail or cut it short."""
    wants_text, free_form, optional = slot
    events: list[Any] = []
    try:
        # A lone scalar takes five events, with the starts and ends of the stream and document.
        events += islice(lenient_events(text), 6)
    except yaml.YAMLError:
        return wants_text or free_form or len(events) < 4
    if len(events) == 2:
        return "#" in text or not optional
    first = events[2]
    if isinstance(first, yaml.MappingStartEvent):
        return wants_text or (free_form and (not first.flow_style or "{{" in text))
    if isinstance(first, yaml.SequenceStartEvent):
        return wants_text
    if len(events) != 5 or isinstance(first, yaml.AliasEvent):
        return True
    if first.tag is not None:
        return first.tag != INCLUDE and not first.tag.endswith(":str")
    if "#" in text[: first.start_mark.index] + text[first.end_mark.index :]:
        return True
    # Pipecat's parser takes no tab in unquoted text.
    return not first.style and ("\t" in text or (wants_text and plain_tag(first.value) is not None))
