"""Which spellings a search takes for the same, and where a word ends, in any script."""

import re
from array import array
from bisect import bisect_left, bisect_right
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple
from unicodedata import category, name, normalize

_QUOTES = str.maketrans(
    "\u2018\u2019\u201a\u201b\u02bc\u00b4\u201c\u201d\u201e\u201f", "'" * 6 + '"' * 4
)
# Letters whose accent Unicode does not take apart.
_STROKED = str.maketrans("øØłŁđĐħĦ\u0131", "oOlLdDhHi")
# Marks that writers often leave out: accents, Hebrew and Arabic vowel points, the nukta and
# variation selectors. The vowel signs of Devanagari or Thai are letters, and are not among them.
_ACCENT = re.compile(
    r"[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670"
    r"\u093c\u09bc\u0a3c\u0abc\u0b3c\u0cbc\ufe00-\ufe0f]"
)
_KANA_VOICING = "\u3099\u309a"
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "THAI", "LAO", "KHMER", "MYANMAR")


class Span(NamedTuple):
    start: int
    end: int


class Folding(dict[int, str]):
    """A table for ``str.translate`` that gives like spellings one form. It fills as it is used."""

    def __init__(self, keep_case: bool, keep_accents: bool) -> None:
        self.keep_case, self.keep_accents = keep_case, keep_accents

    def __missing__(self, code: int) -> str:
        text = normalize("NFD", chr(code).translate(_QUOTES))
        if not self.keep_accents:
            text = normalize("NFKD", text).translate(_QUOTES)
        if not self.keep_case:
            text = normalize("NFD", text.casefold())
        if not self.keep_accents:
            seen = (each for each in _ACCENT.sub("", text) if category(each) != "Cf")
            text = "".join(seen).translate(_STROKED)
        self[code] = text
        return text


@cache
def folding(keep_case: bool = False, keep_accents: bool = False) -> Folding:
    return Folding(keep_case, keep_accents)


def plain(text: str, *, keep_case: bool = False) -> str:
    """With all that a search may overlook taken out.

    If a search finds one text in another, the plain form of the first is in that of the second.
    """
    return " ".join(text.translate(folding(keep_case)).split())


class FoldedText:
    """A text as a search compares it, and the way back to the text as it was written."""

    def __init__(self, written: str, table: Folding) -> None:
        self.written, self.table, self.text = written, table, written.translate(table)

    @cached_property
    def _offsets(self) -> "array[int]":
        """Where each written character starts in the folded text, and then its length."""
        lengths = map(len, map(self.table.__getitem__, map(ord, self.written)))
        return array("I", accumulate(lengths, initial=0))

    def written_span(self, start: int, end: int) -> Span | None:
        """None if it would cut a letter in two, or part a letter from its accent."""
        if self.written.isascii():
            return Span(start, end)
        following = self.text[end : end + 1]
        if following and (following in _KANA_VOICING or _ACCENT.match(following)):
            return None
        first, last = bisect_right(self._offsets, start) - 1, bisect_left(self._offsets, end)
        if (self._offsets[first], self._offsets[last]) != (start, end):
            return None
        while _ACCENT.match(self.written, last) and self._offsets[last + 1] == end:
            last += 1
        return Span(first, last)


def is_word_edge(text: str, index: int) -> bool:
    """Whether a word may start or end before ``text[index]``.

    Chinese, Thai and most of Japanese show no edges, so there a word may end after any letter. A
    run of katakana is one word, and so is a Latin word in the middle of such text.
    """
    if not 0 < index < len(text):
        return True
    if category(text[index])[0] == "M":
        return False
    before = index - 1
    while before and category(text[before])[0] == "M":
        before -= 1
    kind = word_kind(text[index])
    return kind in (None, "unspaced") or kind != word_kind(text[before])


@lru_cache(4096)
def word_kind(character: str) -> str | None:
    """Neighbours of one kind belong to one word. None for what is not part of a word."""
    if category(character)[0] not in "LMN" and character != "_":
        return None
    called = name(character, "")
    if called.startswith(_UNSPACED):
        return "unspaced"
    return next((script for script in ("KATAKANA", "HANGUL") if script in called), "spaced")
