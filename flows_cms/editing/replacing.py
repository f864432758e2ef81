"""Find and replace across the words of many flows, as one step that can be undone."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.changes.search import Search
from ..core.format.storable import value_fault
from ..core.format.wording import Words
from ..core.problems import FlowError
from ..core.reading import MAX_BYTES
from ..core.validation.structure import structure_problems
from ..models import Flow
from ..models.loading import load_each
from ..models.serializer import Draft
from ..operations import confirm, locked, seal
from .plans import Plan, carry_out


class Match(NamedTuple):
    flow: Flow
    draft: Draft
    hits: list[Words]


def find(flows: QuerySet[Flow], search: Search) -> list[Match]:
    """The flows whose drafts hold the text."""
    drafts = ((flow, Draft(rows)) for flow, rows in load_each(flows))
    matches = (Match(flow, draft, search.hits(draft.document)) for flow, draft in drafts)
    return [match for match in matches if match.hits]


@dataclass(frozen=True, slots=True)
class Replacement:
    search: Search
    text: str
    matches: list[Match]

    @property
    def token(self) -> str:
        hits = [(m.flow.slug, m.flow.bot, h.path, h.text) for m in self.matches for h in m.hits]
        return seal(repr(self.search), self.text, hits)


def preview_replace(actor: Actor, flows: QuerySet[Flow], search: Search, text: str) -> Replacement:
    """In those of the flows whose wording the actor may change."""
    actor.require(Right.WORDING)
    if fault := value_fault([search.text, text]):
        raise FlowError(fault)
    matches = find(flows & actor.flows(Right.WORDING), search)
    hits = (found[0] for m in matches for hit in m.hits for found in search.occurrences(hit.text))
    size = len(text.encode())
    added = sum(size - len(hit.encode()) for hit in hits)
    if added > 0 and added + max(len(match.draft.served.body) for match in matches) > MAX_BYTES:
        message = _("This would make more than %d MB of text. Search for something rarer.")
        raise FlowError(message % (MAX_BYTES // 10**6))
    return Replacement(search, text, matches)


def replace(
    actor: Actor, flows: QuerySet[Flow], search: Search, text: str, *, previewed: str | None
) -> UUID:
    """Replace every hit, or none, and return the step to give to ``undo``."""
    # Searched twice, so that only the flows with hits are locked.
    ids = [match.flow.pk for match in preview_replace(actor, flows, search, text).matches]
    step = uuid4()
    reason = _("Before replacing '%(old)s' with '%(new)s'") % {"old": search.text, "new": text}
    with locked(pk__in=ids):
        replacement = preview_replace(actor, Flow.objects.filter(pk__in=ids), search, text)
        confirm(replacement, previewed)
        for match in replacement.matches:
            carry_out(actor, _plan(match, search, text), reason, step)
    return step


def _plan(match: Match, search: Search, text: str) -> Plan:
    flow, draft, _hits = match
    after = flow.snapshot(draft).with_document(search.replaced(draft.document, text))
    # Words name no tools, so only stage one can change its verdict.
    known = set(structure_problems(draft.flow))
    if introduced := [
        problem for problem in structure_problems(after.flow) if problem not in known
    ]:
        message = _("In the flow '%(flow)s': %(problem)s")
        raise FlowError(message % {"flow": flow, "problem": introduced[0].message})
    return Plan(flow=flow, stored=draft, after=after)
