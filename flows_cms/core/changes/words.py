"""How two texts differ, word by word."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, Literal, NamedTuple

# Matching takes time in proportion to the product of the two lengths.
MAX_COMPARISONS = 2_000_000

_UNSEEN = r"\s\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\x00-\x1f\x7f"
_STOPS = ".!?。！？"
_MARKS = f"{_STOPS},;:、，"
_TOKEN = re.compile(rf"[{_UNSEEN}]+|[{_MARKS}]|[^{_UNSEEN}{_MARKS}]+")
_BLANK = re.compile(rf"[{_UNSEEN}]+")
_SIGNS = {" ": "·", "\n": "↵\n", "\t": "→"}


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added", "found"]
    text: str

    @property
    def shown(self) -> str:
        """The text or, for a change that would look like none, signs that stand for it."""
        if self.kind == "same" or not _BLANK.fullmatch(self.text):
            return self.text
        return "".join(_SIGNS.get(c) or f"[U+{ord(c):04X}]" for c in self.text)


class WordEdit(NamedTuple):
    """``words`` take the place of the old tokens from ``start`` up to ``end``."""

    start: int
    end: int
    words: list[str]


def word_diff(old: str, new: str) -> list[Piece]:
    """Pieces that make ``old`` without those added, and ``new`` without those removed."""
    before, done = tokens(old), 0
    runs: list[tuple[Any, list[str]]] = []
    for start, end, words in word_edits(before, tokens(new)):
        runs += [("same", before[done:start]), ("removed", before[start:end]), ("added", words)]
        done = end
    runs.append(("same", before[done:]))
    return [Piece(kind, "".join(run)) for kind, run in runs if run]


def word_edits(before: list[str], after: list[str]) -> list[WordEdit]:
    """What turns one list of tokens into the other, in order.

    A long stretch is first cut at the sentences that both sides have once. If a piece is still too
    long to compare, all of it counts as replaced.
    """
    start, removed, added = _trimmed(before, after)
    if len(removed) * len(added) <= MAX_COMPARISONS:
        return _compared(removed, added, start, MAX_COMPARISONS)
    edits, i, k = [], 0, 0
    for j, m, length in [*_shared_sentences(removed, added), (len(removed), len(added), 0)]:
        if j >= i and m >= k:
            skipped, old, new = _trimmed(removed[i:j], added[k:m])
            share = MAX_COMPARISONS * (j - i) // len(removed)
            edits += _compared(old, new, start + i + skipped, share)
            i, k = j + length, m + length
    return edits


def _trimmed(before: list[str], after: list[str]) -> tuple[int, list[str], list[str]]:
    start = _shared_length(before, after)
    end = _shared_length(before[start:][::-1], after[start:][::-1])
    return start, before[start : len(before) - end], after[start : len(after) - end]


def _compared(removed: list[str], added: list[str], at: int, limit: int) -> list[WordEdit]:
    if not (removed and added) or len(removed) * len(added) > limit:
        return [WordEdit(at, at + len(removed), added)] if removed or added else []
    opcodes = SequenceMatcher(str.isspace, removed, added).get_opcodes()
    return [WordEdit(at + i, at + j, added[k:m]) for tag, i, j, k, m in opcodes if tag != "equal"]


def _shared_sentences(one: list[str], other: list[str]) -> list[tuple[int, int, int]]:
    """Where each starts on both sides, and its length."""
    first, second = _single_sentences(one), _single_sentences(other)
    return [(at, second[words], len(words)) for words, at in first.items() if words in second]


def _single_sentences(words: list[str]) -> dict[tuple[str, ...], int]:
    ends = [at for at, word in enumerate(words, 1) if word in _STOPS or "\n" in word]
    found = [(tuple(words[start:end]), start) for start, end in pairwise([0, *ends])]
    counts = Counter(sentence for sentence, _start in found)
    return {sentence: start for sentence, start in found if counts[sentence] == 1}


def tokens(text: str) -> list[str]:
    """Words, punctuation and white space, which join to make the text."""
    return _TOKEN.findall(text)


def _shared_length(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
