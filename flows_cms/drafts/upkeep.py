"""Doing ahead of time what the flow list and Find would otherwise do while someone waits."""

from django.db.models import QuerySet

from ..models import Flow
from .index import update_index
from .status import update_statuses


def catch_up(flows: QuerySet[Flow]) -> None:
    update_statuses(flows)
    update_index(flows)
