"""Every write to a version or a label."""

import re
from dataclasses import dataclass
from functools import partial

from django.utils.translation import gettext as _

from ..core.format.parts import FlowDraft
from ..core.problems import FlowError, FlowProblem, ProblemsError, errors
from ..core.validation import all_problems, stage_problems
from ..drafts.review import Review, no_manifest
from ..models import PRODUCTION, Bot, Flow, Label, LabelMove, Version, load_bots
from ..models.fields import validate_label, validate_text
from ..models.primary import atomic, on_commit
from ..signals import label_moved


class ChangedSinceReview(FlowError):
    """The draft or the label is no longer what the publisher looked at."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Published:
    version: Version
    moved: bool
    warnings: list[FlowProblem]


def find_version(flow: Flow, at: str | int) -> Version:
    """The version with this number, or the one that this label points at."""
    at = str(at)
    numbered = re.fullmatch(r"[0-9]{1,9}", at)
    if numbered and (version := flow.versions.filter(number=at).first()):
        return version
    if at.isprintable() and (version := flow.versions.filter(labels__name=at).first()):
        return version
    if numbered:
        message = _("The flow '%(flow)s' has no version %(at)s.")
    else:
        message = _("The flow '%(flow)s' is not live on '%(at)s'.")
    raise FlowError(message % {"flow": flow, "at": at})


def live_version(flow: Flow, label: str) -> Version | None:
    return flow.versions.filter(labels__name=label).defer("body").first()


def review_token(digest: str, live: Version | None) -> str:
    """Identifies what a publisher was shown: one document, set against one live version."""
    return f"{digest}:{live.number if live else ''}"


def problems_of_move(version: Version, bot: Bot, label: str) -> list[FlowProblem]:
    """What pointing ``label`` at an existing version would find."""
    manifest = bot.manifest_for(label)
    if manifest is None:
        return [no_manifest(bot.name, label)]
    # An emergency rollback must not be stuck behind a rule that is newer than the version.
    check = stage_problems if version.moves.filter(label=label).exists() else all_problems
    return check(FlowDraft.model_validate_json(version.body), manifest)


@atomic()
def publish(
    flow: Flow,
    label: str = PRODUCTION,
    *,
    at: str | int | None = None,
    author: str = "",
    note: str = "",
    reviewed: str | None = None,
    strict: bool = False,
) -> Published:
    """Point a label at the draft or, with ``at``, at an existing version.

    Raises ``ProblemsError`` if the bot could not run it, and ``ChangedSinceReview`` if
    ``reviewed`` is not the present ``review_token``.
    """
    validate_label(label)
    validate_text(note)
    flow = Flow.objects.locked(pk=flow.pk)
    bot = load_bots([flow.bot])[flow.bot]
    live = live_version(flow, label)
    if at is None:
        draft = flow.draft()
        problems = Review(draft, bot).problems_on(label)
        body, digest = draft.served
        version = Version(flow=flow, body=body, digest=digest, author=author, note=note)
    else:
        version = find_version(flow, at)
        problems = problems_of_move(version, bot, label)

    if reviewed is not None and not _as_reviewed(reviewed, version, live):
        raise ChangedSinceReview(_("The flow has changed since you opened this page."))
    if blocking := (problems if strict else errors(problems)):
        raise ProblemsError(blocking)
    if version.pk is None:
        version = _frozen(version, live)
    if version != live:
        _move(flow, label, live, version, author, note)
    return Published(version=version, moved=version != live, warnings=problems)


@atomic()
def unpublish(
    flow: Flow, label: str = PRODUCTION, *, author: str = "", reviewed: int | None = None
) -> Version:
    """Remove a label, and return the version that it pointed at.

    Raises ``ChangedSinceReview`` if that version's number is not the ``reviewed`` one.
    """
    validate_label(label)
    flow = Flow.objects.locked(pk=flow.pk)
    live = find_version(flow, label)
    if reviewed not in (None, live.number):
        raise ChangedSinceReview(_("The flow has changed since you opened this page."))
    _move(flow, label, live, None, author, "")
    return live


def _as_reviewed(token: str, version: Version, live: Version | None) -> bool:
    if live and live.digest == version.digest:
        # Nothing would move, as when a form is sent twice.
        return token.startswith(version.digest)
    return token == review_token(version.digest, live)


def _frozen(candidate: Version, live: Version | None) -> Version:
    """The candidate, saved under the next number, unless a version in use already holds it."""
    versions = candidate.flow.versions.defer("body")
    latest = versions.first()
    for known in (live, latest, *versions.filter(labels__isnull=False)):
        if known and known.digest == candidate.digest:
            return known
    candidate.number = latest.number + 1 if latest else 1
    candidate.save()
    return candidate


def _move(
    flow: Flow,
    label: str,
    previous: Version | None,
    version: Version | None,
    author: str,
    note: str,
) -> None:
    pointer = flow.labels.filter(name=label)
    if version is None:
        pointer.delete()
    elif not pointer.update(version=version):
        Label.objects.create(flow=flow, name=label, version=version)
    move = {
        "flow": flow,
        "label": label,
        "previous": previous,
        "version": version,
        "author": author,
    }
    LabelMove.objects.create(note=note, **move)
    # The move has been committed by then, so a failing receiver must not make it look undone.
    on_commit(partial(label_moved.send_robust, sender=Flow, **move))
