"""Find and replace across the words of many flows, as one step that can be undone."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple
from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from ..core.changes.search import Search
from ..core.format.parts import NO_NOTES, FlowDraft
from ..core.format.storable import value_fault
from ..core.format.wording import Words
from ..core.problems import FlowError
from ..core.reading import MAX_BYTES
from ..core.validation.structure import structure_problems
from ..models import Flow, KeptDraft
from ..models.loading import load_each
from ..models.primary import atomic
from ..models.serializer import Draft
from .drafts import Editor, replace_draft


class Match(NamedTuple):
    flow: Flow
    draft: Draft
    hits: list[Words]


def find(flows: QuerySet[Flow], search: Search) -> list[Match]:
    """The flows whose drafts hold the text."""
    drafts = ((flow, Draft(rows)) for flow, rows in load_each(flows))
    matches = (Match(flow, draft, search.hits(draft.document)) for flow, draft in drafts)
    return [match for match in matches if match.hits]


def preview_token(matches: Sequence[Match], search: Search, replacement: str) -> str:
    """Identifies the hits that a preview shows. Raises ``FlowError`` if they cannot be replaced."""
    if fault := value_fault([search.text, replacement]):
        raise FlowError(fault)
    shown = [(match.flow.pk, hit.path, hit.text) for match in matches for hit in match.hits]
    hits = (found[0] for _pk, _path, text in shown for found in search.occurrences(text))
    size = len(replacement.encode())
    added = sum(size - len(hit.encode()) for hit in hits)
    if added > 0 and added + max(len(match.draft.served.body) for match in matches) > MAX_BYTES:
        message = _("This would make more than %d MB of text. Search for something rarer.")
        raise FlowError(message % (MAX_BYTES // 10**6))
    return sha256(repr(shown).encode()).hexdigest()


def replace(
    flows: QuerySet[Flow], search: Search, replacement: str, *, previewed: str, editor: Editor
) -> UUID:
    """Replace every hit, or none, and return the step to give to ``undo``."""
    # Searched twice, so that only the flows with hits are locked.
    flows = Flow.objects.filter(pk__in=[match.flow.pk for match in find(flows, search)])
    with atomic():
        _lock(flows)
        matches = find(flows, search)
        if preview_token(matches, search, replacement) != previewed:
            raise FlowError(_("The text has changed since this preview. Look again, then confirm."))
        return _replace(matches, search, replacement, editor)


def _replace(matches: list[Match], search: Search, replacement: str, editor: Editor) -> UUID:
    step = uuid4()
    reason = _("Before replacing '%(old)s' with '%(new)s'") % {
        "old": search.text,
        "new": replacement,
    }
    for flow, draft, _hits in matches:
        document = search.replaced(draft.document, replacement)
        # Words name no tools, so only stage one can change its verdict.
        known = set(structure_problems(draft.flow))
        problems = structure_problems(FlowDraft.model_validate(document))
        if introduced := [problem for problem in problems if problem not in known]:
            message = _("In the flow '%(flow)s': %(problem)s")
            raise FlowError(message % {"flow": flow, "problem": introduced[0].message})
        replace_draft(flow, draft, document, NO_NOTES, reason=reason, editor=editor, step=step)
    return step


@atomic()
def undo(step: UUID, editor: Editor) -> None:
    """Bring back every draft that a step replaced, unless one has been edited since."""
    _lock(Flow.objects.filter(kept_drafts__step=step))
    for kept in KeptDraft.objects.filter(step=step).select_related("flow"):
        draft = kept.flow.draft()
        if draft.served.digest != kept.replaced_by:
            message = _(
                "'%s' has been edited since, so nothing was undone. Its history page can still "
                "bring back the earlier draft."
            )
            raise FlowError(message % kept.flow)
        reason = _("Before undoing a replacement")
        replace_draft(kept.flow, draft, kept.document(), NO_NOTES, reason=reason, editor=editor)


def _lock(flows: QuerySet[Flow]) -> None:
    # Taking the locks in one order keeps two such steps from waiting on each other.
    ordered = flows.order_by("pk").select_for_update(of=["self"]).values("pk")
    Flow.objects.filter(pk__in=ordered).lock()
