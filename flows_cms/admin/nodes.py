"""The node page, and the small page of a subflow."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from .. import editing
from ..core.graph.walks import role_sources
from ..core.problems import FlowError
from ..drafts.review import review
from ..models import Flow, Node, Subflow
from .base import PageAdmin, as_id, editor, parameter
from .forms.node import NodeForm, SubflowForm
from .forms.page import PageForm
from .outline import Outline, link_label
from .places import Places

ROLES_SHOWN = 3


class FlowPartAdmin(PageAdmin):
    """Is reached from the flow page, and leads back to it."""

    actions = None

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {}

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        if self.has_add_permission(request) and not parameter(request, "flow"):
            messages.info(request, _("Open the flow that you want to add to."))
            return HttpResponseRedirect(self.url("flow_changelist"))
        return super().add_view(request, form_url, extra_context)

    def new_row(self, request: HttpRequest) -> Any:
        """The unsaved row that the add page starts from, already in its flow."""
        raise NotImplementedError

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kw: Any
    ) -> Any:
        form: Any = super().get_form(request, obj, change, **kw)
        row = obj or self.new_row(request)
        return lambda *args, **options: form(*args, **options | {"instance": row})

    def response_post_save_add(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        if "_publish" in request.POST:
            return HttpResponseRedirect(self.url("flow_publish", obj.flow_id))
        return HttpResponseRedirect(self.url("flow_change", obj.flow_id))

    response_post_save_change = response_post_save_add

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        (row,) = objs
        return [row], {}, set(), self.in_the_way(row)

    def in_the_way(self, row: Any) -> list[str]:
        """What has to change before the row can be deleted."""
        raise NotImplementedError

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        editing.delete_row(obj, editor(request))
        request.deleted_from = obj.flow_id  # type: ignore[attr-defined]

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: int) -> HttpResponse:
        super().response_delete(request, obj_display, obj_id)
        return HttpResponseRedirect(self.url("flow_change", request.deleted_from))  # type: ignore[attr-defined]


@admin.register(Node)
class NodeAdmin(FlowPartAdmin):
    form = NodeForm
    flow_lookup = "nodes"
    change_form_template = "flows_cms/node.html"
    delete_confirmation_template = "flows_cms/delete_part.html"
    list_display = ["name", "flow", "subflow"]
    list_select_related = ["flow", "subflow"]
    ordering = ["flow", "position"]
    search_fields = ["name", "flow__slug"]

    def get_urls(self) -> list[URLPattern]:
        def posted(view: Any) -> Any:
            return self.admin_site.admin_view(require_POST(view))

        return [
            path("quick-add/", posted(self.quick_add), name="flows_cms_node_quick_add"),
            path("<int:pk>/duplicate/", posted(self.duplicate), name="flows_cms_node_duplicate"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related("flow", "subflow")

    def new_row(self, request: HttpRequest) -> Node:
        flow = get_object_or_404(Flow, pk=as_id(parameter(request, "flow")))
        subflow_id = parameter(request, "subflow")
        subflow = get_object_or_404(flow.subflows, pk=as_id(subflow_id)) if subflow_id else None
        node = Node(flow=flow, subflow=subflow)
        node.is_initial = not node.siblings().filter(is_initial=True).exists()
        return node

    def overview(self, request: HttpRequest, form: PageForm) -> dict[str, Any]:
        node, draft = form.instance, form.choices.review
        if not node.pk:
            return {}
        key = draft.draft.key(node.pk)
        places = Places(self.admin_site, form.flow, draft.draft)
        outline = Outline(draft, places)
        problems = outline.problems.get(key, [])
        form.show_problems(problems)
        sources = role_sources(draft.graph, key)
        return {
            "title": str(key),
            "key": key,
            "problems": places.linked(problems),
            "ways_in": outline.ways_in(key),
            "ways_out": outline.ways_out(key),
            "roles": [
                (source, places.node(source), draft.graph.nodes[source].role_message)
                for source in sources[:ROLES_SHOWN]
            ],
            "more_roles": len(sources[ROLES_SHOWN:]),
        }

    def in_the_way(self, row: Node) -> list[str]:
        draft = review(row.flow)
        key = draft.draft.key(row.pk)
        places = Places(self.admin_site, row.flow, draft.draft)
        reasons: list[str] = [
            format_html(
                '<a href="{}">{}</a>',
                places.node(link.source) or self.url("flow_change", row.flow_id),
                _("'%(source)s' leads here (%(via)s).")
                % {"source": link.source or _("any node"), "via": link_label(link)},
            )
            for link in draft.graph.incoming.get(key, ())
            if link.source != key and (link.function or key.subflow is None)
        ]
        if start := editing.start_in_the_way(row):
            reasons.append(start)
        return reasons

    def quick_add(self, request: HttpRequest) -> HttpResponse:
        """Make an empty node for a list of targets."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        node = self.new_row(request)
        node.name = request.POST.get("name", "").strip()
        try:
            editing.add_empty_node(node, editor(request))
        except ValidationError as error:
            return JsonResponse({"error": " ".join(error.messages)})
        except FlowError as error:
            return JsonResponse({"error": str(error)})
        self.log_addition(request, node, [{"added": {}}])
        return JsonResponse({"id": str(node.pk), "name": node.name})

    def duplicate(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        try:
            copy = editing.duplicate_node(get_object_or_404(Node, pk=pk), editor(request))
        except FlowError as error:
            messages.error(request, str(error))
            return HttpResponseRedirect(self.url("flow_changelist"))
        self.log_addition(request, copy, [{"added": {}}])
        messages.success(request, _("This is the copy. Nothing leads to it yet."))
        return HttpResponseRedirect(self.url("node_change", copy.pk))


@admin.register(Subflow)
class SubflowAdmin(FlowPartAdmin):
    form = SubflowForm
    flow_lookup = "subflows"
    change_form_template = "flows_cms/subflow.html"
    delete_confirmation_template = "flows_cms/delete_part.html"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_add_permission(request)

    def new_row(self, request: HttpRequest) -> Subflow:
        return Subflow(flow=get_object_or_404(Flow, pk=as_id(parameter(request, "flow"))))

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        messages.info(request, _("The subflow has been added. Now write its first node."))
        return HttpResponseRedirect(self.url("node_add", flow=obj.flow_id, subflow=obj.pk))

    def in_the_way(self, row: Subflow) -> list[str]:
        return [_("'%s' runs it.") % node.name for node in row.runners.all()]
