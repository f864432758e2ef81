"""Reading the daily counts."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import F, QuerySet, Sum

from ..core.calls.figures import Figures, Tally
from ..models import Call, CallDay
from ..models.calls import day_of, start_of


class VersionFigures(NamedTuple):
    tally: Tally
    figures: Figures


def tally_since(flow_id: int, number: int, label: str, since: datetime) -> Tally:
    """The calls to a version on a label that started at ``since`` or later.

    Calls on a stale copy are left out, since their trouble is an outage's and not the version's.
    """
    own = {"flow": flow_id, "number": number, "label": label}
    next_day = day_of(since) + timedelta(days=1)
    first = Call.objects.filter(
        **own, stale=False, started_at__gte=since, started_at__lt=start_of(next_day)
    )
    later = CallDay.objects.filter(**own, variant="", day__gte=next_day).aggregate(
        fresh=Sum(F("calls") - F("stale"), default=0),
        failed=Sum(F("troubled") - F("stale"), default=0),
    )
    return Tally(first.count() + later["fresh"], first.troubled().count() + later["failed"])


def by_version(days: QuerySet[CallDay]) -> dict[int, VersionFigures]:
    """The sum of the days for each version, the newest first."""
    rows = defaultdict(list)
    for number, *row in days.values_list("number", "calls", "troubled", "figures"):
        rows[number].append(row)
    found = {}
    for number in sorted(rows, reverse=True):
        calls, troubled, texts = zip(*rows[number], strict=True)
        found[number] = VersionFigures(Tally(sum(calls), sum(troubled)), Figures.from_json(*texts))
    return found
