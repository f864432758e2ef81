"""Joining two people's changes to one text, word by word."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .words import WordEdit, tokens, word_edits


class MergedText(NamedTuple):
    text: str
    """Has both sides' changes, and ours where they overlap."""

    overlaps: bool


def merge_text(base: str, ours: str, theirs: str) -> MergedText:
    """Changes overlap if they differ and no word, mark or space of ``base`` lies between them."""
    if theirs in (base, ours) or ours == base:
        return MergedText(theirs if ours == base else ours, False)
    words = tokens(base)
    edits = [
        (edit, is_ours)
        for is_ours, text in ((True, ours), (False, theirs))
        for edit in _settled(words, word_edits(words, tokens(text)))
    ]
    chosen, overlaps = [], False
    for start, end, group in _touching(sorted(edits)):
        own = [edit for edit, is_ours in group if is_ours]
        others = [edit for edit, is_ours in group if not is_ours]
        if own and others:
            overlaps |= _applied(words, own, start, end) != _applied(words, others, start, end)
        chosen += own or others
    return MergedText(_applied(words, chosen, 0, len(words)), overlaps)


def _settled(words: list[str], edits: list[WordEdit]) -> Iterator[WordEdit]:
    """The edits in one form, so that a change which both sides made is seen to be the same.

    Neighbouring words that changed make one edit. An insertion or removal that could be read as
    lying in several places, as of one sentence among others, is put in the last of them.
    """
    joined: list[WordEdit] = []
    for edit in edits:
        if joined and "".join(between := words[joined[-1].end : edit.start]).isspace():
            last = joined.pop()
            last.words.extend([*between, *edit.words])
            edit = WordEdit(last.start, edit.end, last.words)
        joined.append(edit)
    limits = [*(edit.start - 1 for edit in joined[1:]), len(words)]
    for (start, end, new), limit in zip(joined, limits, strict=False):
        by = 0
        if start == end:
            while end + by < limit and words[end + by] == new[by % len(new)]:
                by += 1
            new = new[by % len(new) :] + new[: by % len(new)]
        elif not new:
            while end + by < limit and words[end + by] == words[start + by]:
                by += 1
        yield WordEdit(start + by, end + by, new)


Sided = list[tuple[WordEdit, bool]]


def _touching(edits: Sided) -> Iterator[tuple[int, int, Sided]]:
    group: Sided = []
    end = 0
    for edit, is_ours in edits:
        if group and edit.start > end and not _echoes(group[-1][0], edit):
            yield group[0][0].start, end, group
            group = []
        group.append((edit, is_ours))
        end = max(end, edit.end)
    if group:
        yield group[0][0].start, end, group


def _echoes(first: WordEdit, second: WordEdit) -> bool:
    """Whether one inserts what the other, only a mark and a space away, also brings in."""
    one, two = ({word for word in edit.words if word[0].isalnum()} for edit in (first, second))
    return second.start - first.end <= 2 and any(
        edit.start == edit.end and own and own <= other
        for edit, own, other in ((first, one, two), (second, two, one))
    )


def _applied(words: list[str], edits: Iterable[WordEdit], start: int, end: int) -> str:
    result = []
    for edit in edits:
        result += words[start : edit.start] + edit.words
        start = edit.end
    return "".join(result + words[start:end])
