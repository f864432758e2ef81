"""Calls and trouble by day, with the releases, laid out for ``calls/chart.html``."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Sum
from django.utils.translation import gettext as _

from ...models.calls import day_of, start_of
from .choosing import CallChoice

BASELINE = 150
TALLEST = 120
DATES_SHOWN = 6
NARROWEST_CHART = 7


@dataclass(frozen=True, kw_only=True)
class Column:
    """One day. Distances across are percentages, and heights are in pixels."""

    day: date
    calls: int
    troubled: int
    left: float
    width: float
    scale: float
    dated: bool
    releases: list[str]
    names_release: bool

    @property
    def middle(self) -> float:
        return self.left + self.width / 2

    @property
    def bars(self) -> list[tuple[str, float, float]]:
        """The class, top and height of each. One call in a million still shows."""
        counts = {"calls": self.calls, "troubled": self.troubled}
        heights = {name: max(2, round(n * self.scale, 1)) for name, n in counts.items() if n}
        return [(name, BASELINE - height, height) for name, height in heights.items()]


def columns(choice: CallChoice) -> list[Column]:
    sums = choice.rows().values("day").annotate(all=Sum("calls"), bad=Sum("troubled"))
    counts = {row["day"]: (row["all"], row["bad"]) for row in sums}
    releases = _releases(choice)
    scale = TALLEST / max((calls for calls, _troubled in counts.values()), default=1)
    step = 100 / max(choice.days, NARROWEST_CHART)
    found, last_named = [], 200.0
    for back in range(choice.days):
        position = choice.days - 1 - back
        day, left = choice.first_day + timedelta(days=position), step * position
        calls, troubled = counts.get(day, (0, 0))
        # Releases that are close together all get a line, and the latest of them a name.
        if names_release := day in releases and last_named - left > 10:
            last_named = left
        found.append(
            Column(
                day=day,
                calls=calls,
                troubled=troubled,
                left=round(left + step / 10, 2),
                width=round(step * 0.8, 2),
                scale=scale,
                dated=back % max(1, choice.days // DATES_SHOWN) == 0,
                releases=releases.get(day, []),
                names_release=names_release,
            )
        )
    return found[::-1]


def _releases(choice: CallChoice) -> dict[date, list[str]]:
    moves = choice.flow.moves.filter(label=choice.label, created_at__gte=start_of(choice.first_day))
    parts = ("created_at", "version__number", "candidate__number", "share")
    found = defaultdict(list)
    for moment, number, candidate, share in moves.order_by("pk").values_list(*parts):
        text = f"v{number}" if number else _("unpublished")
        found[day_of(moment)].append(f"v{candidate}: {share}%" if candidate else text)
    return dict(found)
