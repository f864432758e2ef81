"""What the map's pages share: the drawing of the draft, and answers for the page's script."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from ... import editing
from ...access import NotAllowed, NotFound
from ...core.changes.snapshot import Snapshot
from ...core.designing.refusals import DesignError, Overlap, node_is_gone
from ...core.format.parts import RETURN, NodeKey
from ...core.format.served import compact_json
from ...core.problems import FlowError, ProblemsError
from ...drafts.status import Status, status
from ..base import offers
from ..forms.sending import sent_fields
from ..keeping import KEPT
from ..map import node_called
from ..map.drafts import draw_draft
from ..outline import Outline
from ..pages.base import FlowPage
from ..places import shown_problems


class DesignPage(FlowPage):
    @cached_property
    def status(self) -> Status:
        return status(self.review)

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.review, self.places, self.status)

    def overview(self) -> dict[str, Any]:
        """The drawing, around the ``node`` that the URL names, and the flow's problems."""
        centre = node_called(self.review.graph, self.parameter("node"))
        return {
            "drawing": draw_draft(self.outline, centre),
            "status": self.status,
            **shown_problems(self.review.problems, self.places),
        }


class ScriptPage(DesignPage):
    """Answers in JSON. A refusal has ``errors``, each a message and the name of its field."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            return super().dispatch(request)
        except (NotAllowed, NotFound) as error:
            refused = 403 if isinstance(error, NotAllowed) else 404
            return JsonResponse({"errors": [[str(error), ""]]}, status=refused)

    def answer_error(self, error: FlowError | ValidationError) -> HttpResponse:
        """``judged`` tells the script that the draft may no longer be as it was drawn."""
        errors = [[self.explain(error), error.field if isinstance(error, DesignError) else ""]]
        if isinstance(error, ProblemsError):
            errors = [[problem.message, ""] for problem in error.problems]
        overlap = isinstance(error, Overlap) and self.html("overlap", overlap=error)
        return self.answer(errors=errors, overlap=overlap, judged=True)

    def answer(self, **answer: Any) -> HttpResponse:
        return JsonResponse(answer)

    def html(self, template: str, **context: Any) -> str:
        self.request.current_app = self.admin.admin_site.name
        shared = {"flow": self.flow, "access": offers(self.rights)}
        return render_to_string(f"flows_cms/map/{template}.html", shared | context, self.request)

    @cached_property
    def sent(self) -> Mapping[str, str]:
        return sent_fields(self.request)

    def key(self, name: str) -> NodeKey:
        """The node, or the way out of a subflow, that the map calls ``name``."""
        graph = self.review.graph
        for key in [*graph.nodes, *(NodeKey(subflow, RETURN) for subflow in graph.flow.flows)]:
            if str(key) == name:
                return key
        raise node_is_gone(name)

    def node(self, name: str) -> NodeKey | None:
        """With no name it is any node, which the global functions lead from."""
        key = self.key(name) if name else None
        if key and key not in self.review.graph.nodes:
            raise node_is_gone(name)
        return key

    def invalid(self, form: forms.Form) -> HttpResponse:
        errors = [
            [f"{form[name].label}: {message}" if name in form.fields else message, name]
            for name, messages in form.errors.items()
            for message in messages
        ]
        return self.answer(errors=errors)

    def design(self, edit: Callable[[Snapshot], Snapshot], done: str, **more: Any) -> HttpResponse:
        """The same fields sent again are the same step. With any of them changed, it is another."""
        if not self.sent.get("attempt"):
            raise BadRequest
        fields = {k: v for k, v in self.sent.items() if k not in (KEPT, "csrfmiddlewaretoken")}
        step = uuid5(NAMESPACE_URL, compact_json([self.request.path, self.actor.name, fields]))
        if not editing.design(self.actor, self.flow_id, edit, step=step):
            return self.answer(done=_("There were no changes to save."), **more)
        self.admin.log_change(self.request, self.flow, done)
        return self.answer(done=done, step=step, **more)
