"""How two texts differ, word by word."""

import re
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

# Matching takes time in proportion to the product of the two lengths.
MAX_COMPARISONS = 2_000_000

_UNSEEN = r"\s\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\x00-\x1f\x7f"
_TOKEN = re.compile(rf"[{_UNSEEN}]+|[.,;:!?]|[^{_UNSEEN}.,;:!?]+")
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


def word_diff(old: str, new: str) -> list[Piece]:
    """Pieces that make ``old`` without those added, and ``new`` without those removed."""
    before, after = tokens(old), tokens(new)
    start = _shared_length(before, after)
    end = _shared_length(before[start:][::-1], after[start:][::-1])
    removed, added = before[start : len(before) - end], after[start : len(after) - end]
    runs: list[tuple[Any, list[str]]] = [("same", before[:start])]
    if len(removed) * len(added) > MAX_COMPARISONS:
        runs += [("removed", removed), ("added", added)]
    else:
        matcher = SequenceMatcher(str.isspace, removed, added)
        for tag, i, j, k, m in matcher.get_opcodes():
            if tag == "equal":
                runs.append(("same", removed[i:j]))
            else:
                runs += [("removed", removed[i:j]), ("added", added[k:m])]
    runs.append(("same", before[len(before) - end :]))
    return [Piece(kind, "".join(run)) for kind, run in runs if run]


def tokens(text: str) -> list[str]:
    """Words, punctuation and white space, which join to make the text."""
    return _TOKEN.findall(text)


def _shared_length(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
