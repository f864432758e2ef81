"""Issuing and revoking bots' keys, and forgetting what a bot reported."""

from collections.abc import Collection

from django.db import IntegrityError
from django.utils.translation import gettext as _

from .access import Actor, NotFound, Right
from .core.problems import FlowError
from .models import ApiKey, ReplacedReport, Report
from .models.primary import atomic
from .operations import confirm


def issue_key(actor: Actor, key: ApiKey) -> str:
    """Save a new key, and return its secret. Raises ``ValidationError`` for a bad field."""
    actor.require(Right.KEYS, key.bot)
    # Otherwise managing keys would be a way to every other right.
    if key.edits:
        actor.require(Right.STRUCTURE, key.bot)
    if key.publishes:
        actor.require_label(key.publishes, key.bot)
    try:
        return key.issue()
    except IntegrityError:
        raise FlowError(_("A key with this name is in use. Choose another name.")) from None


def revoke_keys(actor: Actor, ids: Collection[int]) -> int:
    """How many of the keys were still in use."""
    actor.require(Right.KEYS)
    count: int = ApiKey.objects.filter(pk__in=ids).revoke()
    return count


def preview_forget(actor: Actor, bot: str, label: str) -> Report:
    actor.require(Right.KEYS, bot)
    report: Report | None = Report.objects.filter(bot=bot, label=label).first()
    if report is None:
        raise NotFound(_("There is no such report. It may have been forgotten already."))
    return report


@atomic()
def forget_report(actor: Actor, bot: str, label: str, *, previewed: str | None) -> None:
    """Drop the report of a deployment that no longer exists."""
    Report.objects.filter(bot=bot, label=label).update(label=label)  # Locks it.
    report = preview_forget(actor, bot, label)
    confirm(report, previewed)
    report.delete()
    ReplacedReport.objects.filter(bot=bot, label=label).delete()
