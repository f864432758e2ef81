"""Exporting and duplicating a flow."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from ... import editing
from ...access import Right
from ...drafts.exporting import FORMATS, export
from ...models import Flow
from ..forms.fields import like
from .base import FlowPage


class ExportPage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        format = "json" if self.parameter("format") == "json" else "yaml"
        text = export(self.flow, at=self.parameter("at") or None, format=format)
        disposition = content_disposition_header(True, f"{self.flow.slug}.{format}")
        return HttpResponse(
            text,
            content_type=f"{FORMATS[format]}; charset=utf-8",
            headers={"Content-Disposition": disposition},
        )


class DuplicateForm(forms.Form):
    slug = forms.SlugField(max_length=Flow._meta.get_field("slug").max_length, **like(Flow, "slug"))


class DuplicatePage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        return self._show(DuplicateForm(initial={"slug": f"{self.flow.slug}_copy"}))

    def post(self, request: HttpRequest) -> HttpResponse:
        form = DuplicateForm(request.POST)
        if not form.is_valid():
            return self._show(form)
        try:
            copy = editing.duplicate_flow(self.actor, self.flow_id, form.cleaned_data["slug"])
        except ValidationError as error:
            form.add_error("slug", self.explain(error))
            return self._show(form)
        self.admin.log_addition(request, copy, [{"added": {}}])
        messages.success(request, _("This is the copy. It is not live."))
        return self.redirect("flow_change", copy.pk)

    def _show(self, form: DuplicateForm) -> HttpResponse:
        self.actor.require(Right.STRUCTURE, self.flow.bot)
        return self.render("duplicate", title=_("Duplicate"), form=form)
