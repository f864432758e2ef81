"""The pages on which a flow, a node or a subflow is added or changed."""

from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.utils.translation import gettext as _

from ... import editing
from ...access import NotFound, Right
from ...core.changes.search import Search
from ...core.graph.walks import role_sources
from ...core.problems import FlowError
from ...drafts.review import key_of
from ...drafts.status import status
from ...models import Flow, Node, Subflow
from ..base import as_id
from ..calls.glances import node_calls, trouble_flags
from ..forms.flow import FlowForm
from ..forms.node import NodeForm, SubflowForm
from ..forms.page import PageForm
from ..map.drafts import draw_draft
from ..outline import Outline
from ..places import Places, shown_problems, shown_verdict
from .saving import EditorPage

NODES_PER_PAGE = 40
ROLES_SHOWN = 3


class FlowEditor(EditorPage):
    template = "flow"
    form_class = FlowForm

    def new_subject(self) -> Flow:
        self.actor.require(Right.STRUCTURE)
        return Flow()

    def save(self, form: PageForm) -> HttpResponse:
        if not self.adding:
            return super().save(form)
        flow = form.instance
        try:
            if form.is_valid():
                editing.create_flow(self.actor, flow)
                self.added(flow)
                return self.redirect("flow_change", flow.pk)
            flow.full_clean()
        except ValidationError as error:
            form.add_refusals(error.error_dict)
        return self.show(form)

    def outline_query(self, form: PageForm) -> dict[str, object]:
        return {name: self.request.GET.get(name) for name in ("q", "page", "around")}

    def overview(self, form: PageForm) -> dict[str, Any]:
        review = form.choices.review
        flow, state = review.flow, status(review)
        places = Places(self.admin.admin_site, flow, review.draft)
        outline = Outline(review, places, state)
        form.show_problems(outline.problems.get(None, ()))
        keys = review.order
        if query := self.request.GET.get("q", "").strip():
            said = {hit.node for hit in Search(query).texts(review.draft.document)}
            keys = [key for key in keys if key in said or query.casefold() in str(key).casefold()]
        around = as_id(self.request.GET.get("around", ""))
        at = next((i for i, key in enumerate(keys) if review.draft.nodes[key].id == around), 0)
        pages = Paginator(keys, NODES_PER_PAGE)
        page = pages.get_page(self.page_number or at // NODES_PER_PAGE + 1)
        return {
            "title": flow.slug,
            "flow": flow,
            "status": state,
            "flags": trouble_flags([flow]).get(flow.pk),
            **shown_verdict(review.verdict, places),
            "drawing": draw_draft(outline),
            "query": query,
            "page": page,
            "lines": [outline.line(key) for key in page],
            "subflows": sorted(review.draft.rows.subflows),
        }


class PartEditor(EditorPage):
    def parent(self) -> Flow:
        if not self.parameter("flow"):
            self.actor.require(Right.STRUCTURE)
            raise FlowError(_("Open the flow that you want to add to."))
        return self.actor.flow(as_id(self.parameter("flow")), Right.STRUCTURE)

    def back(self) -> HttpResponse:
        return self.redirect("flow_changelist")


class NodeEditor(PartEditor):
    template = "node"
    form_class = NodeForm

    def new_subject(self) -> Node:
        node = Node(flow=self.parent())
        if subflow_id := self.parameter("subflow"):
            node.subflow = node.flow.subflows.filter(pk=as_id(subflow_id)).first()
            if node.subflow is None:
                raise NotFound
        node.is_initial = not node.siblings().filter(is_initial=True).exists()
        return node

    def outline_query(self, form: PageForm) -> dict[str, object]:
        is_paged = len(form.choices.review.draft.nodes) + self.adding > NODES_PER_PAGE
        return {"around": form.instance.pk if is_paged else None}

    def overview(self, form: PageForm) -> dict[str, Any]:
        node, review = form.subject, form.choices.review
        if not node.pk:
            return {}
        key = key_of(review.draft, node)
        places = Places(self.admin.admin_site, form.flow, review.draft)
        outline = Outline(review, places)
        problems = outline.problems.get(key, [])
        form.show_problems(problems)
        sources = role_sources(review.graph, key)
        return {
            "title": str(key),
            "key": key,
            "step": uuid4(),
            **shown_problems(problems, places),
            "calls": node_calls(places, review.graph, key),
            "ways_in": outline.ways_in(key),
            "ways_out": outline.ways_out(key),
            "roles": [
                (source, places.node(source), review.graph.nodes[source].role_message)
                for source in sources[:ROLES_SHOWN]
            ],
            "more_roles": len(sources[ROLES_SHOWN:]),
        }


class SubflowEditor(PartEditor):
    template = "subflow"
    form_class = SubflowForm
    saves_with = Right.STRUCTURE

    def new_subject(self) -> Subflow:
        return Subflow(flow=self.parent())

    def saved(self, form: PageForm, save: editing.SheetSave | None) -> HttpResponse:
        response = super().saved(form, save)
        if not (self.adding and save):
            return response
        messages.info(self.request, _("Now write its first node."))
        return self.redirect("node_add", flow=form.flow.pk, subflow=form.instance.pk)
