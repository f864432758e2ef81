"""The flow list and the flow page."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from .. import editing
from ..access import Access
from ..core.changes.search import Search
from ..drafts.review import Status, status, statuses
from ..models import Flow, Label
from . import map
from .base import PageAdmin, editor
from .forms.flow import FlowForm
from .forms.page import PageForm
from .outline import Outline
from .pages import copying, finding, history, importing, mapping, rehearsing, releasing
from .places import Places

NODES_PER_PAGE = 40
PROBLEMS_SHOWN = 50

PAGES_OF_A_FLOW = {
    "map": mapping.MapPage,
    "publish": releasing.PublishPage,
    "unpublish": releasing.UnpublishPage,
    "history": history.HistoryPage,
    "version": history.VersionPage,
    "compare": history.ComparePage,
    "restore": history.RestorePage,
    "export": copying.ExportPage,
    "duplicate": copying.DuplicatePage,
    "rehearse": rehearsing.RehearsePage,
}
OTHER_PAGES = {"import": importing.ImportPage, "find": finding.FindPage}


class StatusFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "status"
    TESTS: dict[str, tuple[Any, Any]] = {
        "live": (_("Live"), lambda status: status.live),
        "draft": (_("Not live"), lambda status: not status.live),
        "changed": (_("Unpublished changes"), lambda status: status.live and status.unpublished),
        "errors": (_("Has errors"), lambda status: status.summary.errors),
        "warnings": (_("Has warnings"), lambda status: status.summary.warnings),
        "broken": (_("Live, but the bot cannot run it"), lambda status: status.broken),
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(value, title) for value, (title, _test) in self.TESTS.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Flow]) -> QuerySet[Flow]:
        if self.value() not in self.TESTS:
            return queryset
        test = self.TESTS[str(self.value())][1]
        found = statuses(list(queryset.only("bot", "revision")))
        return queryset.filter(pk__in=[pk for pk, status in found.items() if test(status)])


@admin.register(Flow)
class FlowAdmin(PageAdmin):
    form = FlowForm
    flow_lookup = "pk"
    change_form_template = "flows_cms/flow.html"
    change_list_template = "flows_cms/flow_list.html"
    list_display = ["slug", "bot", "live", "draft", "problems"]
    list_filter = [StatusFilter, "bot"]
    list_per_page = 50
    search_fields = ["slug", "bot", "notes"]
    search_help_text = _("By slug, bot or notes.")
    show_facets = admin.ShowFacets.NEVER

    def get_urls(self) -> list[URLPattern]:
        routes = {
            f"<int:object_id>/{name}/": (name, page) for name, page in PAGES_OF_A_FLOW.items()
        }
        routes |= {f"{name}/": (name, page) for name, page in OTHER_PAGES.items()}  # type: ignore[misc]
        urls = [
            path(
                route,
                self.admin_site.admin_view(page.as_view(admin=self)),
                name=f"flows_cms_flow_{name}",
            )
            for route, (name, page) in routes.items()
        ]
        return urls + super().get_urls()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"access": Access(request.user), "title": _("Flows")} | (extra_context or {})
        return super().changelist_view(request, context)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        found = statuses(changelist.result_list)
        for flow in changelist.result_list:
            flow.status = found[flow.pk]
        return changelist

    @admin.display(description=_("live"))
    def live(self, flow: Any) -> str:
        return _cell("live", flow.status)

    @admin.display(description=_("draft"))
    def draft(self, flow: Any) -> str:
        return _cell("draft", flow.status)

    @admin.display(description=_("problems"))
    def problems(self, flow: Any) -> str:
        return _cell("problems", flow.status)

    def save_model(self, request: HttpRequest, obj: Flow, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            editing.create_starter(obj, editor(request))

    def response_post_save_add(self, request: HttpRequest, obj: Flow) -> HttpResponseRedirect:
        return HttpResponseRedirect(self.url("flow_change", obj.pk))

    response_post_save_change = response_post_save_add

    def overview(self, request: HttpRequest, form: PageForm) -> dict[str, Any]:
        flow, review = Flow.objects.get(pk=form.flow.pk), form.choices.review
        state = status(flow, review)
        places = Places(self.admin_site, flow, review.draft)
        outline = Outline(review, places, state)
        form.show_problems(outline.problems.get(None, ()))
        keys = review.order
        if query := request.GET.get("q", "").strip():
            search = Search(query)
            said = {hit.node for hit in search.hits(review.draft.document)}
            keys = [key for key in keys if key in said or query.casefold() in str(key).casefold()]
        page = Paginator(keys, NODES_PER_PAGE).get_page(request.GET.get("page"))
        return {
            "title": flow.slug,
            "flow": flow,
            "status": state,
            "problems": places.linked(review.problems[:PROBLEMS_SHOWN]),
            "more_problems": max(0, len(review.problems) - PROBLEMS_SHOWN),
            "can_draw": map.can_draw(),
            "map": map.draw(outline) if review.order and map.can_draw() else None,
            "query": query,
            "page": page,
            "lines": [outline.line(key) for key in page],
            "subflows": sorted(review.draft.rows.subflows),
        }

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        flows = Flow.objects.filter(pk__in=[flow.pk for flow in objs])
        listed = [
            _("%(flow)s, with its draft and its published versions (%(count)d)")
            % {"flow": slug, "count": count}
            for slug, count in flows.values_list("slug").annotate(Count("versions"))
        ]
        live = [
            _("%(flow)s is live on %(label)s. Unpublish it first.")
            % {"flow": label.flow, "label": label}
            for label in Label.objects.filter(flow__in=flows.values("pk")).select_related("flow")
        ]
        return listed, {self.opts.verbose_name_plural: len(listed)}, set(), live


def _cell(name: str, state: Status) -> str:
    return render_to_string(f"flows_cms/status/{name}.html", {"status": state})
