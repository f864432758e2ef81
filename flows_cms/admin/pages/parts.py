"""The base of the pages about one node or subflow."""

from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse

from ...access import NotFound
from .base import FlowPage


class PartPage(FlowPage):
    def read_row(self) -> Any:
        rows = self.admin.get_queryset(self.request).filter(pk=self.kwargs["object_id"])
        if row := rows.first():
            return row
        raise NotFound

    @cached_property
    def row(self) -> Any:
        return self.read_row()

    @cached_property
    def flow_id(self) -> int:
        return int(self.row.flow_id)


class SubflowHistoryPage(PartPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        return self.redirect("flow_history", self.flow_id, tab="kept")
