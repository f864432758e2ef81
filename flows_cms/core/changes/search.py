"""Finding and replacing text among a flow's words."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from unicodedata import category, east_asian_width

from ..format.parts import Document
from ..format.placeholders import PLACEHOLDER
from ..format.wording import Words, words

SHORTEST_TELLING_WORD = 4
"""Shorter words are in nearly every prompt."""


@dataclass(frozen=True)
class Search:
    """Text to look for. Any run of white space matches any other, so wrapping hides nothing."""

    text: str
    match_case: bool = False

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pieces = r"\s+".join(map(re.escape, re.split(r"\s+", self.text)))
        return re.compile(pieces, 0 if self.match_case else re.IGNORECASE)

    def occurrences(self, text: str) -> Iterator[re.Match[str]]:
        """Where it is in ``text``. Empty text is found nowhere.

        A word in a placeholder is not an occurrence: replacing "name" must leave ``{{ name }}``
        and ``{{ shop_name }}`` alone. A search with a brace, or for a whole compound key, is
        taken to mean the placeholder.
        """
        if not (self.text and self._pattern.search(text)):
            return
        guarded = "{{" in text and not {"{", "}"} & set(self.text)
        compound = "_" in self.text or "." in self.text
        placeholders = list(PLACEHOLDER.finditer(text)) if guarded else []
        ends = [placeholder.end("key") for placeholder in placeholders]
        for found in self._pattern.finditer(text):
            index = bisect_right(ends, found.start())
            key = placeholders[index].span("key") if index < len(ends) else None
            if key is None or found.end() <= key[0] or (compound and found.span() == key):
                yield found

    def hits(self, document: Document) -> list[Words]:
        """The pieces of text that hold it."""
        return [found for found in words(document) if any(self.occurrences(found.text))]

    def replaced(self, document: Document, replacement: str) -> Document:
        document = deepcopy(document)
        for hit in self.hits(document):
            text, kept, end = hit.text, [], 0
            for found in self.occurrences(text):
                kept.append(text[end : found.start()])
                end = found.end()
            hit.holder[str(hit.path[-1])] = replacement.join([*kept, text[end:]])
        return document


class LooseSearch(Search):
    """Any of the text's longer words, for a sentence that the LLM put in its own way."""

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # Not \w, which leaves out the vowel signs of scripts such as Devanagari.
        letters = "".join(c if category(c)[0] in "LMN" else " " for c in self.text)
        telling: list[str] = []
        for word in dict.fromkeys(letters.split()):
            if east_asian_width(word[0]) == "W":
                # Written without spaces, where most words are two characters long.
                telling += (first + second for first, second in pairwise(word))
            elif len(word) >= SHORTEST_TELLING_WORD:
                telling.append(rf"(?<!\w){word}")
        telling.sort(key=len, reverse=True)
        return re.compile("|".join(telling) or "(?!)", re.IGNORECASE)

    def likeness(self, text: str) -> int:
        """Higher for a text that has more of the words, and longer ones."""
        return sum(map(len, {found[0].casefold() for found in self.occurrences(text)}))
