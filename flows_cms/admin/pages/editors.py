"""The pages on which a flow, a node or a subflow is added or changed."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from ... import editing
from ...access import NotAllowed, NotFound, Right
from ...core.changes.search import Search
from ...core.format.wording import WORDING
from ...core.graph.walks import role_sources
from ...core.problems import FlowError
from ...drafts.review import key_of
from ...drafts.status import status
from ...models import Flow, Node, Subflow
from ...models.validation import Edit
from ...operations import locked
from ..base import as_id, offers
from ..forms.flow import FlowForm
from ..forms.node import NodeForm, SubflowForm
from ..forms.page import SHOWN, PageForm
from ..forms.sending import sent_fields
from ..map.drafts import draw_draft
from ..outline import Outline
from ..places import Places, shown_problems, shown_verdict
from .base import Page
from .parts import PartPage

NODES_PER_PAGE = 40
ROLES_SHOWN = 3
TYPED = {"name", "metadata", "extras"}.union(*WORDING.values()) - {"position", "role"}


class EditorPage(Page):
    template: ClassVar[str]
    form_class: ClassVar[type[PageForm]]
    saves_with: ClassVar[Right] = Right.WORDING

    @cached_property
    def sent(self) -> Mapping[str, str]:
        return sent_fields(self.request)

    def new_subject(self) -> Any:
        """The unsaved row that the add page starts from."""
        raise NotImplementedError

    def overview(self, form: PageForm) -> dict[str, Any]:
        """What the page shows around the form."""
        return {}

    def form(self) -> PageForm:
        """With its subject as it is stored now."""
        if "object_id" in self.kwargs:
            subject = self.admin.get_queryset(self.request).get(pk=self.kwargs["object_id"])
        else:
            subject = self.new_subject()
        data = self.sent if self.request.method == "POST" else None
        return self.form_class(data, instance=subject, actor=self.actor)

    def get(self, request: HttpRequest) -> HttpResponse:
        return self.show(self.form())

    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            # The form compares the page with the rows, so they must stay as they are until saved.
            with locked(**self.flow_lookup()):
                form = self.form()
                self.actor.require(self.saves_with, form.flow.bot or None)
                adding = not form.instance.pk
                if "_redraw" in request.POST or not (form.is_valid() and self.save(form)):
                    return self.show(form)
        except (NotFound, self.admin.model.DoesNotExist):
            if SHOWN not in self.sent:
                raise
            title = _("This %s has been deleted") % self.admin.opts.verbose_name
            return self.render("deleted", title=title, typed=self.typed())
        return self.saved(form, adding=adding)

    def flow_lookup(self) -> dict[str, int]:
        if "object_id" not in self.kwargs:
            return {"pk": as_id(self.parameter("flow"))}
        model = self.admin.model
        return {"pk" if model is Flow else f"{model._meta.model_name}s": self.kwargs["object_id"]}

    def save(self, form: PageForm) -> bool:
        try:
            if isinstance(form.instance, Flow) and not form.instance.pk:
                editing.create_flow(self.actor, form.instance)
            elif form.has_edits():
                renumbered = [formset.renumbered() for formset in form.formsets.values()]
                editing.save_edit(self.actor, form.instance, form.edit, renumbered=renumbered)
        except ValidationError as error:
            form.add_error(None, error)
            return False
        return True

    def saved(self, form: PageForm, *, adding: bool) -> HttpResponse:
        request, subject = self.request, form.instance
        if adding:
            self.admin.log_addition(request, subject, [{"added": {}}])
            messages.success(request, _("“%s” was added successfully.") % subject)
        elif form.has_edits():
            self.admin.log_change(request, subject, form.summary())
            messages.success(request, _("“%s” was changed successfully.") % subject)
        else:
            messages.success(request, _("There were no changes to save."))
        if "_continue" in request.POST:
            return self.redirect(f"{self.admin.opts.model_name}_change", subject.pk)
        return self.redirect(
            "flow_publish" if "_publish" in request.POST else "flow_change", form.flow.pk
        )

    def typed(self) -> list[str]:
        sent = self.sent.items()
        texts = (str(text) for name, text in sent if name.rpartition("-")[2] in TYPED)
        return [text for text in texts if text not in ("", "[]")]

    def show(self, form: PageForm) -> HttpResponse:
        subject = form.instance
        context = {
            "title": str(subject) if subject.pk else _("Add %s") % self.admin.opts.verbose_name,
            "form": form,
            "redrawn": "_redraw" in self.request.POST,
            "original": subject if subject.pk else None,
            "access": offers(form.rights),
            "has_change_permission": self.saves_with in form.rights,
        }
        if form.formsets:
            context |= {"flow": form.flow, "script_data": form.choices.script_data()}
            context |= self.overview(form)
        return self.render(self.template, **context)


class FlowEditor(EditorPage):
    template = "flow"
    form_class = FlowForm

    def new_subject(self) -> Flow:
        self.actor.require(Right.STRUCTURE)
        return Flow()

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
        page = self.paginate(keys, NODES_PER_PAGE)
        return {
            "title": flow.slug,
            "flow": flow,
            "status": state,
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

    def overview(self, form: PageForm) -> dict[str, Any]:
        node, review = form.instance, form.choices.review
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
            **shown_problems(problems, places),
            "ways_in": outline.ways_in(key),
            "ways_out": outline.ways_out(key),
            "roles": [
                (source, places.node(source), review.graph.nodes[source].role_message)
                for source in sources[:ROLES_SHOWN]
            ],
            "more_roles": len(sources[ROLES_SHOWN:]),
        }


class QuickNodePage(NodeEditor):
    """Makes an empty node for a list of targets."""

    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            with locked(**self.flow_lookup()):
                node = self.new_subject()
                node.name = request.POST.get("name", "").strip()
                editing.save_edit(self.actor, node, Edit())
        except ValidationError as error:
            return JsonResponse({"error": self.explain(error)})
        except (NotAllowed, NotFound) as error:
            refused = 403 if isinstance(error, NotAllowed) else 404
            return JsonResponse({"error": str(error)}, status=refused)
        self.admin.log_addition(request, node, [{"added": {}}])
        return JsonResponse({"id": str(node.pk), "name": node.name})


class DuplicateNodePage(PartPage):
    def post(self, request: HttpRequest) -> HttpResponse:
        copy = editing.duplicate_node(self.actor, self.row)
        self.admin.log_addition(request, copy, [{"added": {}}])
        messages.success(request, _("This is the copy. Nothing leads to it yet."))
        return self.redirect("node_change", copy.pk)


class SubflowEditor(PartEditor):
    template = "subflow"
    form_class = SubflowForm
    saves_with = Right.STRUCTURE

    def new_subject(self) -> Subflow:
        return Subflow(flow=self.parent())

    def saved(self, form: PageForm, *, adding: bool) -> HttpResponse:
        response = super().saved(form, adding=adding)
        if not adding:
            return response
        messages.info(self.request, _("Now write its first node."))
        return self.redirect("node_add", flow=form.flow.pk, subflow=form.instance.pk)
