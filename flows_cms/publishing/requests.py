"""Asking for a release, and answering short of publishing it."""

from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from ..access import Actor, NotAllowed, NotFound, Right, whom_to_ask
from ..core.problems import FlowError, ProblemsError
from ..models import PRODUCTION, Approval, ReleaseRequest
from ..models.fields import validate_text
from ..operations import confirm, locked
from ..webhooks import announce
from .approval import State, decide, may_approve
from .makers import makers
from .moving import freeze
from .planning import preview_release


class Asked(NamedTuple):
    request: ReleaseRequest
    is_new: bool


def ask_for_release(
    actor: Actor,
    flow_id: int,
    label: str,
    *,
    previewed: str | None,
    at: str | int | None = None,
    values_only: bool = False,
    note: str = "",
) -> Asked:
    """Freeze the content and put it before the publishers, in place of one's earlier request."""
    validate_text(note)
    with locked(pk=flow_id):
        plan = preview_release(
            actor, flow_id, label, at=at, values_only=values_only, afresh=True, asking=True
        )
        if not plan.differs:
            raise FlowError(_("That is live on %s already.") % label)
        if plan.requests:
            return Asked(plan.requests[0], is_new=False)
        confirm(plan, previewed)
        if plan.blocking:
            raise ProblemsError(plan.blocking)
        own = plan.flow.requests.filter(label=label, author=actor.name)
        for earlier in own.filter(state__in=ReleaseRequest.OPEN):
            decide(earlier, State.WITHDRAWN, actor.name, _("Replaced by a newer request."))
        version = freeze(actor, plan, note)
        request = plan.flow.requests.create(
            label=label, version=version, author=actor.name, note=note
        )
        sentence = _("%(author)s asks for %(flow)s to be released to %(label)s")
        told = {"author": actor.name, "label": label, "version": version.number, "note": note}
        announce("release.requested", sentence, plan.flow, told, page="change")
    return Asked(request, is_new=True)


def requests_for(actor: Actor) -> QuerySet[ReleaseRequest]:
    """The requests for the flows that the actor may see."""
    found: QuerySet[ReleaseRequest] = ReleaseRequest.objects.with_versions()
    return found.filter(flow__in=actor.flows()).select_related("flow")


def waiting_for(actor: Actor) -> QuerySet[ReleaseRequest]:
    """The open requests that the actor may grant, oldest first."""
    waiting = requests_for(actor).filter(state__in=ReleaseRequest.OPEN).order_by("pk")
    production = waiting.filter(label=PRODUCTION, flow__in=actor.flows(Right.PRODUCTION))
    others = waiting.exclude(label=PRODUCTION).filter(flow__in=actor.flows(Right.OTHER_LABELS))
    return production | others


def answer_request(actor: Actor, request_id: int, state: State, comment: str = "") -> None:
    """Approve a request, send it back or, as the one who asked, withdraw it."""
    validate_text(comment)
    with locked(requests=request_id):
        request = requests_for(actor).filter(pk=request_id).first()
        if request is None:
            raise NotFound
        flow = request.flow
        if state != State.WITHDRAWN:
            actor.require_label(request.label, flow.bot)
        elif actor.name != request.author:
            raise NotAllowed(_("Only who asked can withdraw a request. Ask %s.") % request.author)
        if not request.is_open or request.state == state:
            message = _("This request was %(state)s by %(who)s already.")
            names = {"state": request.get_state_display(), "who": request.decided_by}
            raise FlowError(message % names)
        if state == State.APPROVED and request.label == PRODUCTION:
            plan = preview_release(actor, flow.pk, PRODUCTION, at=request.version.number)
            if not may_approve(plan):
                others = whom_to_ask(Right.PRODUCTION, flow.bot, besides=makers(plan))
                raise FlowError(_("You made some of these changes, so ask %s.") % others)
            Approval.objects.create(flow=flow, digest=plan.version.digest, author=actor.name)
        elif state == State.SENT_BACK:
            if not comment.strip():
                raise FlowError(_("Say what should change."))
            if request.label == PRODUCTION:
                flow.approvals.filter(digest=request.version.digest).delete()
        elif state != State.WITHDRAWN:
            raise FlowError(_("A request is granted by publishing it."))
        decide(request, state, actor.name, comment)
