"""Renaming and deleting a value or a variant."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _

from ...access import NotFound, Right
from ...core.changes.values import text_in
from ...core.problems import FlowError
from ...values import naming
from ...values.plans import ValuesPlan, stored_values
from ..pages.base import ConfirmPage
from .base import ValuesPage


class RenamePage(ValuesPage):
    """Nothing is lost by a rename, so it has no preview."""

    def get(self, request: HttpRequest, error: str = "") -> HttpResponse:
        cell = self.subject
        if text_in(stored_values(self.actor, self.bot, Right.STRUCTURE), cell) is None:
            raise NotFound
        old = cell.name or cell.variant
        new = self.parameter("new") or old
        return self.render("rename", title=_("Rename %s") % old, cell=cell, new=new, error=error)

    def post(self, request: HttpRequest) -> HttpResponse:
        cell, new = self.subject, self.parameter("new").strip()
        try:
            if cell.name:
                naming.rename_value(self.actor, self.bot, cell.name, new)
                cell = cell._replace(name=new)
            else:
                naming.rename_variant(self.actor, self.bot, cell.variant, new)
                cell = cell._replace(variant=new)
        except FlowError as error:
            return self.get(request, self.explain(error).removeprefix("- "))
        messages.success(request, _("Renamed. Bots see the new name once you publish."))
        return HttpResponseRedirect(self.page_of(cell))


class DeletePage(ValuesPage, ConfirmPage[ValuesPlan]):
    template = "confirm"

    def preview(self) -> ValuesPlan:
        return naming.preview_delete_cell(self.actor, self.bot, self.subject)

    def describe(self, preview: ValuesPlan) -> dict[str, Any]:
        cell = self.subject
        if cell.name:
            warning = _(
                "No draft uses it. If the bot's code reads it, that will fail once published."
            )
        else:
            warning = _("Once this is published, calls to this variant and its aliases will fail.")
        title = _("Delete %s") % (cell.name or cell.variant)
        return {
            "title": title,
            "warnings": [warning],
            "danger": True,
            **self.listed(preview.changes),
        }

    def confirm(self, previewed: str) -> HttpResponse:
        naming.delete_cell(self.actor, self.bot, self.subject, previewed=previewed)
        messages.success(self.request, _("Deleted. The history can bring it back."))
        return self.back()
