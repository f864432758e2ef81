"""Who made the changes that a release would put on production."""

from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import chain
from typing import TypeVar

from django.db.models import F, Max
from django.db.models.functions import Coalesce
from django.db.models.lookups import LessThanOrEqual

from ..core.changes.values import Cell
from ..drafts.history import authors, authors_before_history, former_bots
from ..drafts.values import value_authors
from ..models import PRODUCTION
from .planning import Release, moves_with_this_bot

Part = TypeVar("Part")


def makers(release: Release) -> set[str]:
    """Wording and values have a history each, since a version may join old words to new values."""
    return _of_wording(release) | _of_values(release)


def _of_wording(release: Release) -> set[str]:
    flow, live, end = release.flow, release.live, release.version.wording_time
    if live and live.wording_time <= end:
        start: datetime | None = live.wording_time
        names = _behind({change.key for change in release.changes}, release.authors)
    else:
        start = _last_live(release, Coalesce("worded_at", "created_at"), end)
        names = set(chain(*authors(flow, start, end).values()))
    return names | authors_before_history(flow, start, end)


def _of_values(release: Release) -> set[str]:
    flow, live, end = release.flow, release.live, release.version.created_at
    follows = live is not None and live.created_at <= end
    start = live.created_at if live and follows else _last_live(release, F("created_at"), end)
    left = former_bots(flow)
    if start and any(until > start for until, _name in left):
        start = None  # The values of that time were another bot's.
    bot = next((name for until, name in left if until > end), flow.bot)
    found = value_authors(bot, start, end)
    if not (start and follows):
        return set(chain(*found.values()))
    changes = release.value_changes
    renamed = {Cell("default", name) for name in changes.renames.values()}
    return _behind({change.cell for change in changes.cells} | renamed, found)


def _last_live(release: Release, time: F | Coalesce, until: datetime) -> datetime | None:
    """When to count from, if nothing is live or what is live is newer than the release."""
    moves = moves_with_this_bot(release.flow, PRODUCTION)
    versions = release.flow.versions.filter(LessThanOrEqual(time, until), moves__in=moves)
    found: datetime | None = versions.aggregate(last=Max(time))["last"]
    return found


def _behind(changed: Collection[Part], editors: Mapping[Part, list[str]]) -> set[str]:
    """A change that has no known author may be by anyone who edited in that time."""
    traced = all(part in editors for part in changed)
    return {name for part in (changed if traced else editors) for name in editors[part]}
