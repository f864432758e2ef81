"""Finding words in drafts, and the placeholders whose sample values they are."""

from collections.abc import Callable, Iterator
from heapq import merge, nlargest
from typing import NamedTuple

from django.db.models import QuerySet

from ..core.changes.folding import Span
from ..core.changes.search import LooseSearch, Search, sample_spans
from ..core.format.wording import Words, words
from ..core.rehearsal.state import flatten
from ..models import Flow
from ..models.flow import each_draft
from ..models.loading import FLOWS_PER_BATCH
from ..models.serializer import Draft
from .index import candidates, likeliest
from .review import drafts_to_read
from .samples import sample_state

FIRST_BATCH = 10

Reader = Callable[[QuerySet[Flow]], Iterator[tuple[Flow, Draft]]]


class FoundText(NamedTuple):
    flow: Flow
    draft: Draft
    words: Words
    samples: dict[str, str]
    """The sample values that hold what was searched for and fill a placeholder here, by key."""

    def spans(self, search: Search) -> Iterator[Span]:
        """Where the text has the search or such a placeholder, in order."""
        text, end = self.words.text, 0
        placeholders = (span for span, _key in sample_spans(text, self.samples))
        for span in merge(search.spans(text), placeholders):
            if span.start >= end:
                yield span
                end = span.end


def drafts_with(flows: QuerySet[Flow], search: Search) -> Iterator[tuple[Flow, Draft]]:
    """At least those of the drafts that hold the text, by slug."""
    return _drafts(flows, candidates(flows, search), each_draft)


def _drafts(flows: QuerySet[Flow], ids: list[int], read: Reader) -> Iterator[tuple[Flow, Draft]]:
    # In batches that grow, since the first few drafts often fill a page.
    start = 0
    while batch := ids[start : start + min(start + FIRST_BATCH, FLOWS_PER_BATCH)]:
        start += len(batch)
        yield from read(flows.filter(pk__in=batch).order_by("slug"))


def find(flows: QuerySet[Flow], search: Search) -> Iterator[FoundText]:
    """Each text that holds the search, by flow. Drafts are read as the results are."""
    for flow, draft in _drafts(flows, candidates(flows, search), drafts_to_read):
        yield from _found_in(flow, draft, search)


def nearest(flows: QuerySet[Flow], search: LooseSearch, count: int) -> list[FoundText]:
    """The texts that share most with the search."""

    def likeness(found: FoundText) -> int:
        return search.likeness(" ".join([found.words.text, *found.samples.values()]))

    drafts = _drafts(flows, likeliest(flows, search, count), drafts_to_read)
    found = (each for flow, draft in drafts for each in _found_in(flow, draft, search))
    return nlargest(count, found, key=likeness)


def _found_in(flow: Flow, draft: Draft, search: Search) -> Iterator[FoundText]:
    samples = {key: text for key, text in flatten(sample_state(flow)).items() if search.is_in(text)}
    for each in words(draft.document):
        used = {key: samples[key] for _span, key in sample_spans(each.text, samples)}
        if used or search.is_in(each.text):
            yield FoundText(flow, draft, each, used)
