"""Accepting a warning as intended, under one's own name, and taking that back."""

from typing import NamedTuple

from django.utils.translation import gettext as _

from ..access import Actor, Right, refusal
from ..core.problems import FlowError, FlowProblem
from ..drafts.review import review
from ..models import PRODUCTION, AcceptedWarning
from ..models.accepted import can_be_accepted, warning_digest
from ..operations import locked

ACCEPTORS = {Right.WORDING, Right.OTHER_LABELS, Right.PRODUCTION}


class Acceptance(NamedTuple):
    warning: FlowProblem
    accepted: AcceptedWarning | None


def preview_acceptance(actor: Actor, flow_id: int, digest: str) -> Acceptance:
    """The digest stands for the warning's words, so no other warning can be accepted unseen."""
    flow = actor.flow(flow_id)
    if not ACCEPTORS & actor.on(flow.bot):
        raise refusal(Right.WORDING, flow.bot)
    draft = review(flow)
    for found in [draft.verdict, *map(draft.verdict_on, {PRODUCTION, *draft.bot.reports})]:
        for problem in [*found.problems, *(problem for problem, _row in found.accepted)]:
            if can_be_accepted(problem) and warning_digest(problem) == digest:
                return Acceptance(problem, draft.accepted.get(digest))
    raise FlowError(_("The draft no longer has that warning."))


def set_accepted(actor: Actor, flow_id: int, digest: str, *, accepted: bool) -> bool:
    """False if it already was as asked."""
    with locked(pk=flow_id):
        row = preview_acceptance(actor, flow_id, digest).accepted
        if accepted == bool(row):
            return False
        if row:
            AcceptedWarning.objects.filter(pk=row.pk).delete()
        else:
            AcceptedWarning.objects.create(flow_id=flow_id, digest=digest, author=actor.name)
    return True
