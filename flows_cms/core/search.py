"""Finding and replacing text among a flow's words."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

from .parts import Document
from .placeholders import PLACEHOLDER
from .wording import Words, words

# Shorter words are in nearly every prompt.
_TELLING_WORD = re.compile(r"\w{4,}")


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

        Part of a placeholder's key is not an occurrence, unless the search has a brace in it:
        replacing "name" must not turn ``{{ shop_name }}`` into a key that has no value.
        """
        if not (self.text and self._pattern.search(text)):
            return
        guarded = "{{" in text and not {"{", "}"} & set(self.text)
        placeholders = list(PLACEHOLDER.finditer(text)) if guarded else []
        ends = [placeholder.end("key") for placeholder in placeholders]
        for found in self._pattern.finditer(text):
            index = bisect_right(ends, found.start())
            key = placeholders[index].span("key") if index < len(ends) else None
            if key is None or found.end() <= key[0] or found.span() == key:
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
        telling = sorted(set(_TELLING_WORD.findall(self.text)), key=len, reverse=True)
        return re.compile(rf"\b(?:{'|'.join(telling) or '(?!)'})", re.IGNORECASE)

    def likeness(self, text: str) -> int:
        """Higher for a text that has more of the words, and longer ones."""
        return sum(map(len, {found[0].casefold() for found in self.occurrences(text)}))
