"""Replacing words across many flows, as one step that can be undone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple
from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.changes.folding import Span
from ..core.changes.search import Search
from ..core.changes.substitution import keeping_breaks, spliced, with_texts
from ..core.format.placeholders import keys
from ..core.format.storable import value_fault
from ..core.format.wording import Words
from ..core.problems import FlowError, FlowProblem, Path, errors
from ..core.reading import MAX_BYTES
from ..core.validation.structure import structure_problems
from ..drafts.finding import drafts_with
from ..models import Flow
from ..models.serializer import Draft
from ..operations import confirm, seal
from .plans import Plan
from .together import carry_out_together

MAX_HITS = 200_000


@dataclass(frozen=True, eq=False)
class Passage:
    """A piece of a draft's wording that has hits."""

    flow: Flow
    draft: Draft
    words: Words

    @cached_property
    def digest(self) -> str:
        named = repr((self.flow.slug, self.flow.bot, self.words.path, self.words.text))
        return blake2b(named.encode(), digest_size=8).hexdigest()


class Hit(NamedTuple):
    passage: Passage
    span: Span
    becomes: str

    @property
    def id(self) -> str:
        """Stays the same for as long as its passage does, whatever happens to other hits."""
        return f"{self.passage.digest}-{self.span.start}"


class Rewording(NamedTuple):
    """What a replacement does to one flow."""

    plan: Plan
    is_risky: bool
    """Words can add an error only by changing placeholders or by leaving a text blank."""


@dataclass(frozen=True)
class Replacement:
    search: Search
    text: str
    hits: list[Hit]
    skipped: Collection[str]
    """The ids of the hits to leave as they are."""

    step: UUID = field(default_factory=uuid4)
    """What to give to ``undo``, once it has been carried out."""

    @property
    def token(self) -> str:
        """Stands for every hit. Which are skipped is said together with the confirmation."""
        passages = dict.fromkeys(hit.passage for hit in self.hits)
        return seal(repr(self.search), self.text, [passage.digest for passage in passages])

    @cached_property
    def chosen(self) -> list[Hit]:
        return [hit for hit in self.hits if not self.skipped or hit.id not in self.skipped]

    @cached_property
    def rewordings(self) -> list[Rewording]:
        return [_reword(list(hits)) for _flow, hits in groupby(self.chosen, _FLOW)]

    @cached_property
    def new_errors(self) -> list[tuple[Flow, FlowProblem]]:
        risky = (plan for plan, is_risky in self.rewordings if is_risky)
        return [(plan.flow, error) for plan in risky for error in errors(plan.new_problems)]


_FLOW = attrgetter("passage.flow.pk")


def preview_replace(
    actor: Actor, flows: QuerySet[Flow], search: Search, text: str, skipped: Collection[str] = ()
) -> Replacement:
    """In those of the flows whose wording the actor may change."""
    actor.require(Right.WORDING)
    if fault := value_fault([search.text, text]):
        raise FlowError(fault)
    hits: list[Hit] = []
    added = 0
    for hit in _hits(flows & actor.flows(Right.WORDING), search, text):
        hits.append(hit)
        added += len(hit.becomes.encode()) - len(hit.passage.words.text[slice(*hit.span)].encode())
        if len(hits) > MAX_HITS:
            message = _("That is more than %s hits. Search for something rarer, or in one flow.")
            raise FlowError(message % f"{MAX_HITS:,}")
    drafts = {hit.passage.draft for hit in hits}
    if added > 0 and added + max(len(draft.served.body) for draft in drafts) > MAX_BYTES:
        message = _("This would make more than %d MB of text. Search for something rarer.")
        raise FlowError(message % (MAX_BYTES // 10**6))
    return Replacement(search, text, hits, skipped)


def replace(
    actor: Actor,
    flows: QuerySet[Flow],
    search: Search,
    text: str,
    skipped: Collection[str] = (),
    *,
    previewed: str | None,
) -> Replacement:
    """Replace every hit that is not skipped, or none."""
    found = preview_replace(actor, flows, search, text, skipped)
    confirm(found, previewed)

    def again(ids: Collection[int]) -> list[Plan]:
        now = preview_replace(actor, flows.filter(pk__in=ids), search, text, skipped)
        shown = Replacement(search, text, [hit for hit in found.hits if _FLOW(hit) in ids], skipped)
        confirm(now, shown.token)
        return _plans(now)

    reason = _("Before replacing '%(old)s' with '%(new)s'") % {"old": search.text, "new": text}
    carry_out_together(actor, _plans(found), again, reason, found.step)
    return found


def _plans(replacement: Replacement) -> list[Plan]:
    for plan, is_risky in replacement.rewordings:
        if is_risky:
            _refuse_if_broken(plan)
    return [plan for plan, _is_risky in replacement.rewordings]


def _hits(flows: QuerySet[Flow], search: Search, text: str) -> Iterator[Hit]:
    for flow, draft in drafts_with(flows, search):
        for words in search.texts(draft.document):
            passage, written = Passage(flow, draft, words), words.text
            for span in search.spans(written):
                found = written[span.start : span.end]
                if (becomes := keeping_breaks(found, text)) != found:
                    yield Hit(passage, span, becomes)


def _reword(hits: list[Hit]) -> Rewording:
    flow, draft = hits[0].passage.flow, hits[0].passage.draft
    texts: dict[Path, str] = {}
    is_risky = False
    for passage, inside in groupby(hits, attrgetter("passage")):
        old = passage.words.text
        new = texts[passage.words.path] = spliced(old, (hit[1:] for hit in inside))
        is_risky |= not new.strip() or keys(new) != keys(old)
    after = flow.snapshot(draft).with_document(with_texts(draft.document, texts))
    return Rewording(Plan(flow=flow, stored=draft, after=after), is_risky)


def _refuse_if_broken(plan: Plan) -> None:
    """Refuse what a node's own page would not save."""
    # Words name no tools, so only stage one can change its verdict.
    known = set(structure_problems(plan.stored.flow))
    for problem in structure_problems(plan.after.flow):
        if problem not in known:
            message = _("In the flow '%(flow)s': %(problem)s")
            raise FlowError(message % {"flow": plan.flow, "problem": problem.message})
