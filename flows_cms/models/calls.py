"""Single calls, which expire, and their daily counts, which stay."""

from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import ClassVar, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from ..conf import read_settings
from ..core.calls.records import REFERENCE_LENGTH, VARIANT_LENGTH, CallRecord
from .fields import LABEL_LENGTH
from .flow import Flow
from .primary import PrimaryModel, PrimaryQuerySet

FALLBACK = 0
"""In place of a version's number, for a call that ran a bot's fallback file."""


def kept_since() -> datetime:
    """Calls that started before this have expired."""
    return timezone.now() - timedelta(days=read_settings().keep_calls_days)


def day_of(moment: datetime) -> date:
    """Days are those of the site's time zone, whoever is looking."""
    return moment.astimezone(timezone.get_default_timezone()).date()


def storable(moment: datetime) -> datetime:
    """An aware time, as this site stores times."""
    return moment if settings.USE_TZ else timezone.make_naive(moment)


def start_of(day: date) -> datetime:
    return storable(datetime.combine(day, time(), timezone.get_default_timezone()))


class CallQuerySet(PrimaryQuerySet["Call"]):
    def kept(self) -> Self:
        return self.filter(started_at__gte=kept_since())

    def troubled(self) -> Self:
        return self.filter(troubles__gt="")


class Call(PrimaryModel):
    flow = models.ForeignKey(Flow, models.CASCADE, related_name="calls", db_index=False)
    uuid = models.UUIDField()
    number = models.PositiveIntegerField()
    label = models.CharField(max_length=LABEL_LENGTH)
    variant = models.CharField(max_length=VARIANT_LENGTH, blank=True)
    reference = models.CharField(max_length=REFERENCE_LENGTH, blank=True)
    started_at = models.DateTimeField(db_index=True)
    stale = models.BooleanField(default=False)
    troubles = models.TextField(blank=True)
    """The mark of each kind of trouble in it, with spaces between."""

    body = models.TextField()

    objects: ClassVar = CallQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["flow", "uuid"], name="flows_cms_call_once")]
        indexes = [
            # "stale" lets a rollout count from the index. It also makes SQLite prefer the others.
            models.Index(
                fields=["flow", "number", "label", "started_at", "stale"], name="flows_cms_calls"
            ),
            models.Index(
                fields=["flow", "number", "label", "started_at"],
                condition=models.Q(troubles__gt=""),
                name="flows_cms_calls_troubled",
            ),
            models.Index(
                fields=["variant", "flow", "number", "label", "started_at"],
                condition=models.Q(variant__gt=""),
                name="flows_cms_calls_variant",
            ),
            models.Index(
                fields=["flow", "reference", "started_at"],
                # Not "> ''", which SQLite would take as the range of the index to read.
                condition=~models.Q(reference=""),
                name="flows_cms_calls_reference",
            ),
        ]

    def __str__(self) -> str:
        return self.reference or str(self.uuid)

    @cached_property
    def record(self) -> CallRecord:
        return CallRecord.model_validate_json(self.body)


class CallDay(PrimaryModel):
    """One day's calls to a version on a label.

    The row with no ``variant`` counts all of them, and each variant has a row of its own too. So
    what a page reads grows with its days, and with neither calls nor variants.
    """

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="call_days", db_index=False)
    variant = models.CharField(max_length=VARIANT_LENGTH, blank=True)
    day = models.DateField()
    label = models.CharField(max_length=LABEL_LENGTH)
    number = models.PositiveIntegerField()
    calls = models.PositiveIntegerField(default=0)
    troubled = models.PositiveIntegerField(default=0)
    stale = models.PositiveIntegerField(default=0)
    """The part of ``troubled`` that ran on a stale copy."""

    figures = models.TextField(default="[]")

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["flow", "variant", "day", "label", "number"], name="flows_cms_call_day"
            )
        ]

    def __str__(self) -> str:
        return f"{self.day} ({self.label})"
