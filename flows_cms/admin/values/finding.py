"""Replacing words inside values, and making a value of the words selected in a prompt."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.text import normalize_newlines
from django.utils.translation import gettext as _

from ...access import Right
from ...core.changes.search import Search
from ...core.problems import FlowError
from ...values import naming, replacing
from ...values.plans import ValuesPlan, stored_values
from ..pages.base import ConfirmPage
from ..pages.finding import FindForm
from .base import ValuesPage


class ReplaceInValuesPage(ValuesPage, ConfirmPage[ValuesPlan]):
    """Takes the query of the page that finds and replaces in drafts."""

    template = "confirm"

    def asked(self) -> tuple[Search, str]:
        stored_values(self.actor, self.bot, Right.WORDING)
        if not (form := FindForm(self.request.GET)).has_text:
            raise FlowError(_("Say which words to replace."))
        return form.to_replace()

    def preview(self) -> ValuesPlan:
        return replacing.preview_replace_in_values(self.actor, self.bot, *self.asked())

    def describe(self, preview: ValuesPlan) -> dict[str, Any]:
        title = _("Replace in the values")
        return {"title": title, "warnings": preview.warnings, **self.listed(preview.changes)}

    def confirm(self, previewed: str) -> HttpResponse:
        plan = replacing.replace_in_values(self.actor, self.bot, *self.asked(), previewed=previewed)
        message = _("Texts changed: %d. Calls get them once you publish.")
        messages.success(self.request, message % len(plan.changes))
        return self.redirect("values_history", self.bot)


class MakeValuePage(ValuesPage):
    """Answers ``make-value.js``, which then puts the name in place of the words."""

    def post(self, request: HttpRequest) -> HttpResponse:
        name, text = self.parameter("name").strip(), normalize_newlines(self.parameter("text"))
        try:
            values = naming.make_value(self.actor, self.bot, name, text)
        except FlowError as error:
            return JsonResponse({"error": self.explain(error).removeprefix("- ")})
        return JsonResponse({"name": name, "text": values.filled()[name]})
