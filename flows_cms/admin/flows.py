"""The flow list, and the addresses of the pages about flows."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from .. import webhooks
from ..access import Right
from ..drafts import status
from ..models import Flow
from .base import BaseAdmin, actor_of, offers
from .calls.glances import trouble_flags
from .calls.overview import CallsPage
from .calls.singles import CallListPage, CallPage
from .designing import pages as designing
from .pages import (
    accepting,
    asking,
    copying,
    deleting,
    editors,
    finding,
    groups,
    history,
    importing,
    rehearsing,
    releasing,
    rollouts,
    session,
)
from .scenarios.chatting import ChatPage
from .scenarios.editing import DeleteScenarioPage, ScenarioPage
from .scenarios.history import RestoreScenarioPage, ScenarioHistoryPage
from .scenarios.listing import ScenariosPage

PAGES_OF_A_FLOW = {
    "change": editors.FlowEditor,
    "delete": deleting.DeleteFlowsPage,
    "map": designing.MapPage,
    "map_drawing": designing.DrawingPage,
    "map_panel": designing.PanelPage,
    "map_link": designing.LinkPage,
    "map_undo": designing.UndoPage,
    "publish": releasing.PublishPage,
    "ask": asking.AskPage,
    "rollout": rollouts.RolloutPage,
    "unpublish": releasing.UnpublishPage,
    "history": history.HistoryPage,
    "version": history.VersionPage,
    "compare": history.ComparePage,
    "edit": history.EditPage,
    "restore": history.RestorePage,
    "accept": accepting.AcceptPage,
    "export": copying.ExportPage,
    "duplicate": copying.DuplicatePage,
    "rehearse": rehearsing.RehearsePage,
    "chat": ChatPage,
    "scenarios": ScenariosPage,
    "scenario": ScenarioPage,
    "delete_scenario": DeleteScenarioPage,
    "scenario_history": ScenarioHistoryPage,
    "restore_scenario": RestoreScenarioPage,
    "calls": CallsPage,
    "call_list": CallListPage,
    "call": CallPage,
}
OTHER_PAGES = {
    "add": editors.FlowEditor,
    "import": importing.ImportPage,
    "find": finding.FindPage,
    "group": groups.GroupPage,
    "session": session.SessionPage,
}


class StatusFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "status"
    FILTERS: dict[str, tuple[Any, Any]] = {
        "live": (_("Live"), status.live_flows),
        "draft": (_("Not live"), status.flows_not_live),
        "changed": (_("Unpublished changes"), status.changed_flows),
        "errors": (_("Has errors"), status.flows_with_errors),
        "warnings": (_("Has warnings"), status.flows_with_warnings),
        "broken": (_("Live, but the bot cannot run it"), status.broken_flows),
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(value, title) for value, (title, _filter) in self.FILTERS.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Flow]) -> QuerySet[Flow]:
        if self.value() not in self.FILTERS:
            return queryset
        filtered: QuerySet[Flow] = self.FILTERS[str(self.value())][1](queryset)
        return filtered


@admin.register(Flow)
class FlowAdmin(BaseAdmin):
    pages = {
        **{f"flow_{n}": (f"<int:object_id>/{n}/", page) for n, page in PAGES_OF_A_FLOW.items()},
        **{f"flow_{n}": (f"{n}/", page) for n, page in OTHER_PAGES.items()},
    }
    actions = ["publish_selected", "delete_selected"]
    change_list_template = "flows_cms/flow_list.html"
    list_display = ["slug", "bot", "live", "draft", "problems"]
    list_filter = [StatusFilter, "bot"]
    list_per_page = 50
    search_fields = ["slug", "bot", "notes"]
    search_help_text = _("By slug, bot or notes.")
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Flow]:
        return actor_of(request).flows()

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        bots = self.get_queryset(request).order_by().values("bot").distinct()
        return list(self.list_filter) if bots.count() > 1 else [StatusFilter]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return Right.STRUCTURE in actor_of(request).anywhere

    def has_publish_permission(self, request: HttpRequest) -> bool:
        return offers(actor_of(request).anywhere)["publish"]

    @admin.action(description=_("Publish or roll back together…"), permissions=["publish"])
    def publish_selected(self, request: HttpRequest, flows: QuerySet[Flow]) -> HttpResponse:
        ids = flows.values_list("pk", flat=True)[: groups.MAX_FLOWS + 1]
        return HttpResponseRedirect(
            f"{self.url('flow_group')}?{urlencode({'flow': list(ids)}, True)}"
        )

    @admin.action(description=_("Delete selected flows"), permissions=["add"])
    def delete_selected(self, request: HttpRequest, flows: QuerySet[Flow]) -> Any:
        return deleting.DeleteFlowsPage.as_view(admin=self)(request, selected=flows)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        webhooks.keep_sending()  # What an earlier process left.
        context = {"access": offers(actor_of(request).anywhere), "title": _("Flows")}
        return super().changelist_view(request, context | (extra_context or {}))

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        found = status.statuses(changelist.result_list)
        flags = trouble_flags(list(changelist.result_list))
        for flow in changelist.result_list:
            flow.status, flow.trouble_flags = found.get(flow.pk), flags.get(flow.pk)
        return changelist

    @admin.display(description=_("live"))
    def live(self, flow: Any) -> str:
        flags = {"flow": flow, "flags": flow.trouble_flags}
        flagged = flow.trouble_flags and render_to_string("flows_cms/calls/flags.html", flags)
        return format_html("{}{}", _cell("live", flow), flagged or "")

    @admin.display(description=_("draft"))
    def draft(self, flow: Any) -> str:
        return _cell("draft", flow)

    @admin.display(description=_("problems"))
    def problems(self, flow: Any) -> str:
        return _cell("problems", flow)


def _cell(name: str, flow: Any) -> str:
    if flow.status is None:
        return str(_("Deleted"))
    return render_to_string(f"flows_cms/status/{name}.html", {"status": flow.status})
