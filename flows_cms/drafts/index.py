"""Which drafts may hold some words, told from a stored plain copy without assembling any."""

from heapq import heappush, heappushpop

from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Lower, StrIndex

from ..core.changes.folding import folding, plain
from ..core.changes.search import LooseSearch, Search
from ..core.format.placeholders import PLACEHOLDER
from ..core.format.wording import words
from ..core.rehearsal.state import flatten
from ..models import Flow
from ..models.derived import DraftWords, code_stamp
from ..models.loading import FLOWS_PER_BATCH
from ..models.serializer import Draft
from .review import drafts_to_read
from .samples import sample_state


def update_index(flows: QuerySet[Flow]) -> None:
    """Copy the words of those of the drafts that have changed."""
    current = Q(words__revision=F("revision"), words__stamp=code_stamp())
    stale = flows.filter(Q(words=None) | ~current).order_by()
    DraftWords.keep(_copy(flow, draft) for flow, draft in drafts_to_read(stale))


def _copy(flow: Flow, draft: Draft) -> DraftWords:
    texts = [each.text for each in words(draft.document)] + [*flatten(sample_state(flow)).values()]
    texts = list(dict.fromkeys(texts))
    text = "\n".join(map(_with_keys_hidden, texts))
    cased = "\n".join(plain(each, keep_case=True) for each in texts)
    return DraftWords(flow=flow, revision=flow.revision, stamp=code_stamp(), text=text, cased=cased)


def _with_keys_hidden(text: str) -> str:
    """In plain form, but with placeholders' keys in capitals, where ordinary words miss them."""
    pieces, end = [], 0
    for start, stop in (found.span("key") for found in PLACEHOLDER.finditer(text)):
        pieces.append(text[end:start].translate(folding()) + text[start:stop].upper())
        end = stop
    return " ".join(("".join(pieces) + text[end:].translate(folding())).split())


def candidates(flows: QuerySet[Flow], search: Search) -> list[int]:
    """The ids of at least those of the flows that hold the text, by slug."""
    update_index(flows)
    sought = Value(plain(search.text, keep_case=search.match_case))
    if search.match_case:
        place = StrIndex("words__cased", sought)
    elif search.may_mean_placeholder:
        place = StrIndex(Lower("words__text"), Lower(sought))
    else:
        place = StrIndex("words__text", sought)
    found = flows.alias(place=place).filter(place__gt=0)
    return list(found.order_by("slug").values_list("pk", flat=True))


def likeliest(flows: QuerySet[Flow], search: LooseSearch, count: int) -> list[int]:
    """The ids of the flows that have the texts most like the search."""
    update_index(flows)
    best: list[tuple[int, int]] = []
    copies = DraftWords.stored.filter(flow__in=flows).values_list("pk", "text")
    for pk, text in copies.iterator(FLOWS_PER_BATCH) if search.telling else ():
        least = best[0][0] if len(best) == count else 0
        if likeness := _best_line(text, search.telling, least):
            (heappushpop if least else heappush)(best, (likeness, -pk))
    return [-pk for _likeness, pk in best]


def _best_line(text: str, telling: list[str], least: int) -> int:
    """The likeness of the text's best line, or 0 if that is not above ``least``."""
    spare = sum(map(len, telling)) - least
    present = []
    for word in telling:
        if word in text:
            present.append(word)
        elif (spare := spare - len(word)) <= 0:
            return 0
    lines = text.split("\n") if spare > 0 else ()
    best = max((sum(len(word) for word in present if word in line) for line in lines), default=0)
    return best if best > least else 0
