"""Finding text among a flow's words."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from unicodedata import normalize

from ..format.parts import Document
from ..format.placeholders import KEY, PLACEHOLDER
from ..format.wording import Words, words
from .folding import FoldedText, Folding, Span, folding, is_word_edge, plain, word_kind

SHORTEST_TELLING_WORD = 4
"""Shorter words are in nearly every prompt."""

MOST_TELLING_WORDS = 12


@dataclass(frozen=True)
class Search:
    """Text to look for. Any run of white space matches any other, so wrapping hides nothing."""

    text: str
    match_case: bool = False
    match_accents: bool = False
    whole_words: bool = False

    @property
    def _table(self) -> Folding:
        return folding(self.match_case, self.match_accents)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pieces = re.split(r"\s+", self.text.translate(self._table))
        if not any(pieces):
            return re.compile("(?!)")
        return re.compile(("" if pieces[0] else r"(?<!\s)") + r"\s++".join(map(re.escape, pieces)))

    def _fits(self, text: str, span: Span) -> bool:
        return not self.whole_words or all(is_word_edge(text, index) for index in span)

    def spans(self, text: str) -> Iterator[Span]:
        """Where it is in ``text``. Blank text is found nowhere.

        A word in a placeholder is not a hit: replacing "name" must leave ``{{ name }}`` and
        ``{{ shop_name }}`` alone. A search with a brace, or for a whole compound key, is taken to
        mean the placeholder.
        """
        folded = FoldedText(text, self._table)
        found = self._pattern.search(folded.text)
        guarded = found and "{{" in text and not self._has_brace
        keys = [Span(*each.span("key")) for each in PLACEHOLDER.finditer(text)] if guarded else []
        while found:
            span, onward = folded.written_span(*found.span()), found.start() + 1
            if span and self._fits(text, span) and not (keys and self._cuts_into(keys, span)):
                yield span
                onward = found.end()
            found = self._pattern.search(folded.text, onward)

    @property
    def may_mean_placeholder(self) -> bool:
        return self._has_brace or self._is_compound_key

    @cached_property
    def _has_brace(self) -> bool:
        return "{" in self.text or "}" in self.text

    @cached_property
    def _is_compound_key(self) -> bool:
        return ("_" in self.text or "." in self.text) and bool(re.fullmatch(KEY, self.text))

    def _cuts_into(self, keys: list[Span], span: Span) -> bool:
        index = bisect_right(keys, span.start, key=lambda key: key.end)
        if index == len(keys) or span.end <= keys[index].start:
            return False
        return span != keys[index] or not self._is_compound_key

    def is_in(self, text: str) -> bool:
        return any(self.spans(text))

    def texts(self, document: Document) -> list[Words]:
        """The pieces of wording that hold it."""
        return [found for found in words(document) if self.is_in(found.text)]


class LooseSearch(Search):
    """Any of the text's longer words, for a sentence that the LLM put in its own way."""

    @cached_property
    def telling(self) -> list[str]:
        """The words to look for, in their plain form, longest first."""
        text = normalize("NFC", plain(self.text))
        found: list[str] = []
        for word in "".join(each if word_kind(each) else " " for each in text).split():
            if word_kind(word[0]) != "spaced":
                # In scripts that show no edges, and in Korean, most words have two characters.
                found += (plain(first + second) for first, second in pairwise(word))
            elif len(word) >= SHORTEST_TELLING_WORD:
                found.append(plain(word))
        return sorted(dict.fromkeys(found), key=len, reverse=True)[:MOST_TELLING_WORDS]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, self.telling)) or "(?!)")

    def _fits(self, text: str, span: Span) -> bool:
        return word_kind(text[span.start]) != "spaced" or is_word_edge(text, span.start)

    def likeness(self, text: str) -> int:
        """Higher for a text that has more of the words, and longer ones."""
        text = plain(text)
        return sum(len(word) for word in self.telling if word in text)


def sample_spans(text: str, samples: Mapping[str, str]) -> Iterator[tuple[Span, str]]:
    """Where the text has a placeholder that one of ``samples`` fills, and its key."""
    for found in PLACEHOLDER.finditer(text) if samples else ():
        if not found["escape"] and found["key"] in samples:
            yield Span(*found.span()), found["key"]
