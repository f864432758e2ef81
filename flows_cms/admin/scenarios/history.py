"""Each edit of a flow's scenarios, and bringing back what one replaced."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from ...core.changes.words import Piece, word_diff
from ...core.rehearsal.scenario import Scenario
from ...core.writing import to_yaml
from ...scenarios import saving
from ..base import as_id
from ..pages.base import ConfirmPage, FlowPage


def _difference(old: Scenario | None, new: Scenario | None) -> list[Piece]:
    return word_diff(*(to_yaml(each.data()) if each else "" for each in (old, new)))


class ScenarioHistoryPage(FlowPage):
    def get(self, request: HttpRequest) -> HttpResponse:
        page = self.paginate(self.flow.scenario_edits.all())
        edits = [(edit, _difference(edit.before, edit.after)) for edit in page]
        title = _("History of the scenarios")
        return self.render("scenarios/history", title=title, page=page, edits=edits)


class RestoreScenarioPage(FlowPage, ConfirmPage[saving.ScenarioRestoration]):
    template = "scenarios/restore"

    @property
    def edit_id(self) -> int:
        return as_id(self.parameter("edit"))

    def preview(self) -> saving.ScenarioRestoration:
        return saving.preview_restore_scenario(self.actor, self.flow_id, self.edit_id)

    def describe(self, preview: saving.ScenarioRestoration) -> dict[str, Any]:
        return {
            "title": _("Bring back the scenario '%s'") % preview.earlier.name,
            "restoration": preview,
            "pieces": _difference(preview.present, preview.earlier),
        }

    def confirm(self, previewed: str) -> HttpResponse:
        row = saving.restore_scenario(self.actor, self.flow_id, self.edit_id, previewed=previewed)
        messages.success(self.request, _("The scenario '%s' is as it was.") % row)
        return self.redirect("flow_scenario", self.flow_id, id=row.pk)
