"""Nodes and subflows, which are reached from the flow page and lead back to it."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from ..models import Node, Subflow
from .base import BaseAdmin, actor_of
from .pages import deleting, editors, history, new_nodes, parts


class FlowPartAdmin(BaseAdmin):
    actions = None

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {}

    def get_queryset(self, request: HttpRequest) -> Any:
        rows = super().get_queryset(request).filter(flow__in=actor_of(request).flows())
        return rows.select_related(*self.list_select_related)  # type: ignore[misc]


@admin.register(Node)
class NodeAdmin(FlowPartAdmin):
    pages = {
        "node_add": ("add/", editors.NodeEditor),
        "node_quick_add": ("quick-add/", new_nodes.QuickNodePage),
        "node_change": ("<int:object_id>/change/", editors.NodeEditor),
        "node_duplicate": ("<int:object_id>/duplicate/", new_nodes.DuplicateNodePage),
        "node_delete": ("<int:object_id>/delete/", deleting.DeletePartPage),
        "node_history": ("<int:object_id>/history/", history.NodeHistoryPage),
    }
    list_display = ["name", "flow", "subflow"]
    list_select_related = ["flow", "subflow"]
    ordering = ["flow", "position"]
    search_fields = ["name", "flow__slug"]


@admin.register(Subflow)
class SubflowAdmin(FlowPartAdmin):
    pages = {
        "subflow_add": ("add/", editors.SubflowEditor),
        "subflow_change": ("<int:object_id>/change/", editors.SubflowEditor),
        "subflow_delete": ("<int:object_id>/delete/", deleting.DeletePartPage),
        "subflow_history": ("<int:object_id>/history/", parts.SubflowHistoryPage),
    }
    list_select_related = ["flow"]
