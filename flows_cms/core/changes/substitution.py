"""Putting new text where a search has found some."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from difflib import SequenceMatcher
from typing import Any

from ..format.parts import Document
from ..problems import Path
from .folding import Span


def keeping_breaks(found: str, replacement: str) -> str:
    """The replacement, with the line breaks of the text that it replaces.

    A space in a search matches a break, and nobody means to join two paragraphs by that. Each
    break takes the place of the space that follows the same word, or the nearest one. If no space
    is left, a paragraph break goes at the edge and a mere wrap is dropped.
    """
    if "\n" not in found or "\n" in replacement:
        return replacement
    old, new = re.split(r"(\s+)", found), re.split(r"(\s+)", replacement)
    # The words are at the even indexes, and gap n follows word n.
    places: list[int] = []
    for _tag, i, j, k, m in SequenceMatcher(None, old[::2], new[::2]).get_opcodes():
        places += (min(k + offset, m - 1) for offset in range(j - i))
    before, after, free, gaps = "", "", 0, len(new) // 2
    for index, gap in enumerate(old[1::2]):
        is_paragraph = gap.count("\n") > 1
        if "\n" not in gap:
            continue
        if index == 0 and not old[0] and new[0]:
            before = gap
        elif index == len(old) // 2 - 1 and not old[-1] and new[-1]:
            after = gap
        elif free < gaps:
            place = min(max(places[index], free), gaps - 1)
            new[2 * place + 1], free = gap, place + 1
        elif is_paragraph:
            after = gap
    return before + "".join(new) + after


def spliced(text: str, edits: Iterable[tuple[Span, str]]) -> str:
    """``text`` with each span, in order, replaced."""
    pieces: list[str] = []
    end = 0
    for span, new in edits:
        pieces += text[end : span.start], new
        end = span.end
    return "".join(pieces) + text[end:]


def with_texts(document: Document, texts: Mapping[Path, str]) -> Document:
    """A document with these texts at their paths. It shares all else with the one given."""
    result = dict(document)
    for path, text in texts.items():
        old: Any = document
        new: Any = result
        for step in path[:-1]:
            if new[step] is old[step]:
                new[step] = copy(old[step])
            old, new = old[step], new[step]
        new[path[-1]] = text
    return result
