"""Which calls a page is about: those of a label, a version, a variant and a period."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Self

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from ...calls.counting import VersionFigures, by_version
from ...core.calls.figures import Figures, Tally
from ...core.format.parts import FlowDraft
from ...core.graph.links import FlowGraph
from ...models import PRODUCTION, CallDay, Flow, Version
from ...models.calls import FALLBACK, day_of
from ..base import as_id

PERIODS = (1, 7, 30, 90, 365)
USUAL_PERIOD = 30


def version_name(number: int) -> str:
    return _("a fallback file") if number == FALLBACK else _("version %d") % number


def graph_of(flow: Flow, number: int) -> FlowGraph | None:
    """What bots were served, which the CMS does not know for a fallback file."""
    body = Version.objects.filter(flow=flow, number=number).values_list("body", flat=True).first()
    return FlowGraph(FlowDraft.model_validate_json(body)) if body else None


@dataclass(frozen=True)
class CallChoice:
    flow: Flow
    label: str
    number: int
    variant: str
    days: int
    called: dict[str, list[int]]
    """For each label, the versions that have ever had a call on it, the newest first."""

    @classmethod
    def of(
        cls, flow: Flow, label: str = "", version: str = "", variant: str = "", days: str = ""
    ) -> Self | None:
        """None if the flow has had no calls. By default it is what is live on production."""
        called: dict[str, list[int]] = {}
        rows = flow.call_days.filter(variant="").order_by("label", "-number").distinct()
        for name, number in rows.values_list("label", "number"):
            called.setdefault(name, []).append(number)
        if not called:
            return None
        if label not in called:
            label = PRODUCTION if PRODUCTION in called else next(iter(called))
        number = as_id(version)
        if not version or number not in called[label]:
            live = flow.labels.filter(name=label).values_list("version__number", flat=True).first()
            number = live if live in called[label] else called[label][0]
        period = as_id(days) if as_id(days) in PERIODS else USUAL_PERIOD
        return cls(flow, label, number, variant, period, called)

    @cached_property
    def first_day(self) -> date:
        return day_of(timezone.now()) - timedelta(days=self.days - 1)

    @property
    def name(self) -> str:
        return version_name(self.number)

    @property
    def query(self) -> dict[str, object]:
        chosen = {"label": self.label, "version": self.number, "days": self.days}
        return chosen | {"variant": self.variant or None}

    @cached_property
    def graph(self) -> FlowGraph | None:
        return graph_of(self.flow, self.number)

    def rows(self) -> QuerySet[CallDay]:
        """The period's counts, for every version."""
        return self.flow.call_days.filter(
            variant=self.variant, label=self.label, day__gte=self.first_day
        )

    def counted(self, number: int) -> VersionFigures:
        found = by_version(self.rows().filter(number=number))
        return found.get(number) or VersionFigures(Tally(), Figures())

    def variants(self) -> list[str]:
        rows = self.flow.call_days.filter(variant__gt="").order_by("variant").distinct()
        return list(rows.values_list("variant", flat=True))
