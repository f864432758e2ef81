"""Decides whether an included ``.txt`` or ``.md`` file is taken as written, or read as YAML."""

from itertools import islice
from typing import Any

import yaml

from ..fast_yaml import INCLUDE
from ..parts import ACTION_LISTS, NodeKey
from ..problems import Path
from .scalars import plain_tag

_TEXT_KEYS = ("content", "description", "role_message", "text")


def spoilt_by_yaml(name: str, text: str, path: Path) -> bool:
    """Whether Pipecat, including this file at ``path``, would fail or cut its text short."""
    if not name.lower().endswith((".txt", ".md")):
        return False
    inside = NodeKey.split(path)[1]
    if inside[:1] == ("flows",) or len(inside) < 1:
        return False
    wants_text = inside[-1] in _TEXT_KEYS and "metadata" not in inside
    free_form = "metadata" in inside[:-1] or (inside[0] in ACTION_LISTS and len(inside) > 2)

    events: list[Any] = []
    try:
        # A lone scalar takes five events, with the starts and ends of the stream and document.
        events += islice(yaml.parse(text, yaml.CSafeLoader), 6)
    except yaml.YAMLError:
        return wants_text or free_form or len(events) < 4
    if len(events) == 2:
        return "#" in text or inside[-1] != "role_message"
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
