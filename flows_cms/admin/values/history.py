"""Who changed which value, and taking an edit back."""

from functools import reduce
from itertools import groupby
from operator import or_
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from ...access import NotFound, Right
from ...core.changes.values import CellChange
from ...drafts.values import cells_named
from ...models import KeptCell, ValueEdit
from ...values import restoring
from ...values.plans import ValuesPlan
from ..base import as_id
from ..pages.base import ConfirmPage
from .base import ValuesPage


class ValueHistoryPage(ValuesPage):
    """Of all values, of one, or of one variant. A site's manager sees their own cells."""

    def get(self, request: HttpRequest) -> HttpResponse:
        _kind, name, variant = self.subject
        rows = KeptCell.objects.filter(edit__bot=self.bot)
        rows = rows.filter(cells_named(self.bot, "name", name)) if name else rows
        rows = rows.filter(cells_named(self.bot, "variant", variant)) if variant else rows
        if not self.sees_all:
            if not (own := [cell for cell in self.managed if cell.variant == variant]):
                raise NotFound
            names = reduce(or_, (cells_named(self.bot, "name", cell.name) for cell in own))
            rows = rows.filter(names, kind="override")
        page = self.paginate(rows.select_related("edit").order_by("-edit_id", "id"), 100)
        edits = []
        for edit, group in groupby(page, lambda row: row.edit):
            changes = [row.change for row in group]
            may_undo = not edit.rename and self._may_undo(changes)
            edits.append((edit, [(each, None) for each in changes], may_undo))
        if not (name or variant) and page.number == 1:
            # Confirmations and the renames of values change no cell.
            others = ValueEdit.objects.filter(bot=self.bot, cells=None)
            edits += ((edit, [], False) for edit in others[:100])
            edits.sort(key=lambda entry: -entry[0].pk)
        title = _("History of %s") % (name or variant) if name or variant else _("History")
        return self.render("history", title=title, page=page, edits=edits)

    def _may_undo(self, changes: list[CellChange]) -> bool:
        rights = self.actor.on(self.bot)
        if Right.WORDING not in rights:
            return any(change.cell in self.managed for change in changes)
        return Right.STRUCTURE in rights or all(
            (c.cell.kind == "override" or (c.cell.kind == "default" and c.old is not None))
            and c.cell.name not in self.structural
            for c in changes
        )


class TakeBackPage(ValuesPage, ConfirmPage[ValuesPlan]):
    template = "confirm"

    def preview(self) -> ValuesPlan:
        return restoring.preview_take_back(self.actor, self.bot, as_id(self.parameter("edit")))

    def describe(self, preview: ValuesPlan) -> dict[str, Any]:
        title = _("Take back this edit")
        return {"title": title, "warnings": self.warnings(preview), **self.listed(preview.changes)}

    def confirm(self, previewed: str) -> HttpResponse:
        edit_id = as_id(self.parameter("edit"))
        if restoring.take_back(self.actor, self.bot, edit_id, previewed=previewed):
            messages.success(self.request, _("Taken back. Callers get it once you publish."))
        else:
            messages.info(self.request, _("Nothing was changed, as the values are already so."))
        return self.back()
