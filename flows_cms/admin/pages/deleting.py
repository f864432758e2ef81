"""Deleting flows, nodes and subflows."""

from functools import cached_property
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ... import editing
from ..base import as_id
from ..places import Places, shown_problems
from .base import ConfirmPage
from .parts import PartPage

OBSTACLES_SHOWN = 100
NOTHING_DELETED = gettext_lazy("Nothing was deleted.")


class DeletePartPage(PartPage, ConfirmPage[editing.PartDeletion]):
    template = "delete_part"
    nothing_done = NOTHING_DELETED

    def preview(self) -> editing.PartDeletion:
        return editing.preview_delete_part(self.actor, self.row)

    def describe(self, preview: editing.PartDeletion) -> dict[str, Any]:
        plan, obstacles = preview.plan, preview.obstacles
        places = Places(self.admin.admin_site, plan.flow, plan.stored)
        shown = obstacles[:OBSTACLES_SHOWN]
        return {
            "title": _("Delete “%s”") % self.row,
            "obstacles": [(text, path and places.field(path)) for text, path in shown],
            "more_obstacles": len(obstacles) - len(shown),
            **({} if obstacles else shown_problems(plan.new_problems) | self.paged(plan.changes)),
        }

    def confirm(self, previewed: str) -> HttpResponse:
        name = str(self.row)
        editing.delete_part(self.actor, self.row, previewed=previewed)
        self.admin.log_change(self.request, self.flow, _("Deleted “%s”.") % name)
        messages.success(self.request, _("Deleted “%s”. The history can bring it back.") % name)
        return self.back()


class DeleteFlowsPage(ConfirmPage[editing.FlowsDeletion]):
    """For one flow, or for those that were selected in the list."""

    template = "delete_flows"
    nothing_done = NOTHING_DELETED

    @cached_property
    def ids(self) -> list[int]:
        if "object_id" in self.kwargs:
            return [self.kwargs["object_id"]]
        # As one field, since Django limits their number.
        if listed := self.parameter("ids"):
            return [as_id(each) for each in listed.split(",")]
        return list(self.kwargs["selected"].values_list("pk", flat=True))

    def preview(self) -> editing.FlowsDeletion:
        return editing.preview_delete_flows(self.actor, self.ids)

    def describe(self, preview: editing.FlowsDeletion) -> dict[str, Any]:
        flows = preview.flows
        return {
            "title": _("Delete “%s”") % flows[0] if len(flows) == 1 else _("Delete flows"),
            "flows": [(flow, preview.versions[flow.pk]) for flow in flows],
            "ids": [str(flow.pk) for flow in flows],
            "obstacles": preview.obstacles,
        }

    def confirm(self, previewed: str) -> HttpResponse | None:
        if not previewed:
            return None
        flows = editing.delete_flows(self.actor, self.ids, previewed=previewed)
        self.admin.log_deletions(self.request, flows)  # type: ignore[arg-type]
        messages.success(self.request, _("Flows deleted: %d.") % len(flows))
        return self.back()
