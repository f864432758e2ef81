"""Nodes that are made with one button: an empty one, and a copy."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from ... import editing
from ...access import NotAllowed, NotFound
from ...models.validation import Edit
from ...operations import locked
from ..base import as_id
from .editors import NodeEditor
from .parts import PartPage


class QuickNodePage(NodeEditor):
    """Makes an empty node for a list of targets."""

    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponse:
        try:
            with locked(pk=as_id(self.parameter("flow"))):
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
        step = forms.UUIDField(required=False).clean(request.POST.get("step"))
        copy = editing.duplicate_node(self.actor, self.row, step)
        self.admin.log_addition(request, copy, [{"added": {}}])
        messages.success(request, _("This is the copy. Nothing leads to it yet."))
        return self.redirect("node_change", copy.pk)
