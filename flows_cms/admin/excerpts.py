"""How Find shows a text: its hits among the words around them, and a link that selects one."""

from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

from ..core.changes.folding import Span
from ..core.changes.words import Piece
from ..core.format.wording import Words
from .places import Places

CONTEXT = 90
LONGEST_HIT = 1200
QUOTED = 30
"""How much of a hit a link repeats, so that the page can tell whether it is still there."""


def marked(text: str, spans: Sequence[Span]) -> Iterator[Piece]:
    end = 0
    for span in spans:
        yield Piece("same", _shortened(text, end, span.start, head=end > 0, tail=True))
        yield Piece("found", _hit(text, span))
        end = span.end
    yield Piece("same", _shortened(text, end, len(text), head=True, tail=False))


def struck(text: str, span: Span, becomes: str) -> list[Piece]:
    before, _found, after = marked(text, [span])
    return [before, Piece("removed", _hit(text, span)), Piece("added", becomes), after]


def link_to(places: Places, words: Words, span: Span) -> str:
    """To the text's field, where ``hit.js`` selects the span."""
    page, _sep, anchor = places.field(words.path).partition("#")
    before, found = (_as_in_a_browser(words.text[slice(*part)]) for part in ((span.start,), span))
    query = {"found": found[:QUOTED], "at": _units(before), "length": _units(found)}
    return f"{page}?{urlencode(query)}#{anchor}"


def _as_in_a_browser(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _units(text: str) -> int:
    """The text's length to JavaScript."""
    return len(text.encode("utf-16-le")) // 2


def _hit(text: str, span: Span) -> str:
    if span.end - span.start <= LONGEST_HIT:
        return text[span.start : span.end]
    return _shortened(text, *span, head=True, tail=True)


def _shortened(text: str, start: int, end: int, *, head: bool, tail: bool) -> str:
    """The start or the end of a stretch, or both, each up to the nearest line break."""
    if end - start <= 2 * CONTEXT and text.count("\n", start, end) <= 2:
        return text[start:end]
    first = text[start : min(end, start + CONTEXT)].partition("\n")[0] if head else ""
    last = text[max(start, end - CONTEXT) : end].rpartition("\n")[2] if tail else ""
    return f"{first}{' ' * head}…{' ' * tail}{last}"
