"""The rule that production takes only what a second person has approved, and its record."""

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import ValidationError

from ..conf import plain_name, read_settings
from ..drafts.history import with_this_bot_since
from ..models import PRODUCTION, Approval, ReleaseRequest
from ..webhooks import announce
from .makers import makers
from .planning import Release

State = ReleaseRequest.State


def needs_approval(bot: str) -> bool:
    try:
        return plain_name(bot) in map(plain_name, read_settings().approval)
    except ValidationError:
        # A slip in the settings must not open the gate.
        return True


def may_approve(release: Release) -> bool:
    """Commands, keys and code may give any name, so only a person who is logged in approves."""
    return release.actor.is_person and release.actor.name not in makers(release)


def lacking_approval(release: Release) -> str | None:
    """Why production cannot take this yet, if its bot needs approval."""
    if not needs_approval(release.flow.bot):
        return None
    made = makers(release)
    given = release.flow.approvals.filter(digest=release.version.digest).exclude(author__in=made)
    if since := with_this_bot_since(release.flow):
        given = given.filter(created_at__gt=since)
    if (release.actor.is_person and release.actor.name not in made) or given.exists():
        return None
    message = _(
        "Production takes this only once a publisher who made none of the changes has approved "
        "it in the admin."
    )
    return f"{message} {_('They are by: %s.') % ', '.join(sorted(made))}" if made else message


def record_decision(release: Release) -> None:
    """Publishing content approves it, and answers the requests for it."""
    flow, name = release.flow, release.actor.name
    is_guarded = release.label == PRODUCTION and needs_approval(flow.bot) and not release.goes_back
    if is_guarded and may_approve(release):
        Approval.objects.create(flow=flow, digest=release.version.digest, author=name)
    for request in release.requests:
        decide(request, State.PUBLISHED, name)


def decide(request: ReleaseRequest, state: State, name: str, comment: str = "") -> None:
    """An earlier answer stays, below this one."""
    earlier = f"{request.answer} {request.comment}" if request.decided_at else ""
    request.state, request.comment = state, f"{comment}\n{earlier}".strip()
    request.decided_by, request.decided_at = name, timezone.now()
    request.save()
    sentence = {
        State.APPROVED: _("%(author)s approved %(asker)s's request to release %(flow)s"),
        State.PUBLISHED: _("%(author)s granted %(asker)s's request to release %(flow)s"),
        State.SENT_BACK: _("%(author)s sent back %(asker)s's request to release %(flow)s"),
        State.WITHDRAWN: _("%(author)s withdrew the request to release %(flow)s"),
    }[state]
    told = {"author": name or _("Somebody"), "asker": request.author, "note": comment}
    what = {"label": request.label, "version": request.version.number}
    announce(f"release.{state}", sentence, request.flow, told | what, page="change")
