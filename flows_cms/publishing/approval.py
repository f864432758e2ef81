"""The rule that production takes only what a second person has approved, and its record."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import ValidationError

from ..conf import plain_name, read_settings
from ..drafts.history import authors, authors_before_history
from ..drafts.values import value_authors
from ..models import PRODUCTION, Approval, ReleaseRequest, Version
from ..webhooks import announce
from .planning import Release

State = ReleaseRequest.State


def needs_approval(bot: str) -> bool:
    try:
        return plain_name(bot) in map(plain_name, read_settings().approval)
    except ValidationError:
        # A slip in the settings must not open the gate.
        return True


def makers(release: Release) -> set[str]:
    """Everyone who made one of the changes that would go live, to the wording or to values."""
    flow, version, live = release.flow, release.version, release.live
    if live and (release.is_new or live.created_at <= version.created_at):
        start: Version | None = live
        changed = (release.authors.get(change.key, ()) for change in release.changes)
        names: Iterable[Iterable[str]] = chain(changed, release.value_changes.authors.values())
    else:
        # What is live is no ancestor of this, so all work since the last one that was counts.
        before = flow.versions.filter(moves__label=PRODUCTION, created_at__lt=version.created_at)
        start = before.without_content().first() if live else None
        values_since = start.created_at if start else None
        names = chain(
            authors(flow, _worded(start), version.wording_time).values(),
            value_authors(flow.bot, values_since, version.created_at).values(),
        )
    return set(chain(*names, authors_before_history(flow, _worded(start), version.wording_time)))


def _worded(version: Version | None) -> datetime | None:
    return version.wording_time if version else None


def may_approve(release: Release) -> bool:
    """Commands, keys and code may give any name, so only a person who is logged in approves."""
    return release.actor.is_person and release.actor.name not in makers(release)


def lacking_approval(release: Release) -> str | None:
    """Why production cannot take this yet, if its bot needs approval."""
    if not needs_approval(release.flow.bot):
        return None
    made = makers(release)
    given = release.flow.approvals.filter(digest=release.version.digest).exclude(author__in=made)
    if (release.actor.is_person and release.actor.name not in made) or given.exists():
        return None
    message = _(
        "Production takes this only once a publisher who made none of the changes has approved "
        "it in the admin."
    )
    return f"{message} {_('They are by: %s.') % ', '.join(sorted(made))}" if made else message


def record_decision(release: Release, version: Version) -> None:
    """Publishing content approves it, and answers the requests for it."""
    flow, name = release.flow, release.actor.name
    if release.label == PRODUCTION and needs_approval(flow.bot) and may_approve(release):
        Approval.objects.get_or_create(flow=flow, digest=version.digest, author=name)
    asked = flow.requests.filter(
        label=release.label, version__digest=version.digest, state__in=ReleaseRequest.OPEN
    )
    for request in asked:
        decide(request, State.PUBLISHED, name)


def decide(request: ReleaseRequest, state: State, name: str, comment: str = "") -> None:
    request.state, request.comment = state, comment or request.comment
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
