"""Deleting single calls once they have expired. Their daily counts stay."""

from ..models import Call
from ..models.calls import kept_since

CALLS_PER_PRUNING = 1000
"""More than a batch brings, so a backlog shrinks, and few enough that no writer waits long."""


def prune_some() -> int:
    """Delete the oldest expired calls, and say how many."""
    expired = Call.objects.filter(started_at__lt=kept_since()).order_by("started_at")
    ids = list(expired.values_list("pk", flat=True)[:CALLS_PER_PRUNING])
    return Call.objects.filter(pk__in=ids).delete()[0] if ids else 0


def prune_all() -> int:
    return sum(iter(prune_some, 0))
