"""One scenario: how it went, its form, and deleting it."""

from functools import cached_property
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.translation import gettext as _

from ...access import NotFound, Right
from ...core.problems import FlowError
from ...core.rehearsal.scenario import Scenario, scenarios_to_yaml
from ...models import StoredScenario
from ...operations import ChangedSincePreview
from ...scenarios import saving
from ...scenarios.following import in_the_drafts_names
from ...scenarios.running import MAX_TIMES
from ..base import as_id
from ..pages.base import ConfirmPage, FlowPage
from ..pages.history import SourcePage
from .base import TestbedPage
from .forms import ScenarioForm


def save_recording(page: SourcePage, scenario: Scenario) -> HttpResponse:
    """Keep a chat or a rehearsal of what ``at`` names, and go on to its form."""
    source = page.source("at")
    scenario = in_the_drafts_names(scenario, page.flow, source.snapshot, source.row)
    row = saving.save_scenario(page.actor, page.flow_id, scenario)
    message = _("Saved as a scenario. From now on, production takes only what passes it.")
    messages.success(page.request, message)
    return page.redirect("flow_scenario", page.flow_id, id=row.pk)


class ScenarioPage(TestbedPage):
    """With no ``id``, a new one."""

    @cached_property
    def row(self) -> StoredScenario | None:
        row_id = as_id(self.request.GET.get("id", ""))
        return self.flow.scenarios.filter(pk=row_id).first()

    def get(self, request: HttpRequest) -> HttpResponse:
        if self.row is None and "id" in request.GET:
            raise NotFound
        if self.row is None:
            self.actor.require(Right.WORDING, self.flow.bot)
        return self._show(ScenarioForm(None, self.row.scenario if self.row else None))

    def post(self, request: HttpRequest) -> HttpResponseBase:
        row = self.row
        if "run" in request.POST:
            return self.run(self.testbed.trials([row.scenario] if row else []))
        self.actor.flow(self.flow_id, Right.WORDING)
        form, seen = ScenarioForm(request.POST, None), self.parameter("seen")
        if "_redraw" in request.POST or not (scenario := form.scenario()):
            return self._show(form, seen)
        try:
            saved = saving.save_scenario(
                self.actor, self.flow_id, scenario, row_id=row.pk if row else None, seen=seen
            )
        except ChangedSincePreview:
            return self._show(form, theirs=row and scenarios_to_yaml([row.scenario]))
        except FlowError as error:
            form.add_error(None, self.explain(error))
            return self._show(form, seen)
        if row is None and "id" in request.GET:
            messages.warning(request, _("Somebody had deleted this scenario. Now it is back."))
        messages.success(request, _("The scenario has been saved."))
        return self.redirect("flow_scenario", self.flow_id, id=saved.pk, at=self.at)

    def _show(self, form: ScenarioForm, seen: str = "", **context: Any) -> HttpResponse:
        row = self.row
        trials = self.testbed.trials([row.scenario] if row else [])
        return self.render(
            "scenario",
            title=row.name if row else _("Add a scenario"),
            row=row,
            form=form,
            seen=seen or (saving.scenario_token(row.scenario) if row else ""),
            nodes=self.review.graph.runtime_nodes,
            has_variants=self.review.edition.values.variants,
            times=range(1, MAX_TIMES + 1),
            **self.standing(self.testbed, trials, self.at),
            **context,
        )


class DeleteScenarioPage(FlowPage, ConfirmPage[saving.ScenarioDeletion]):
    template = "scenarios/delete"

    def preview(self) -> saving.ScenarioDeletion:
        return saving.preview_delete_scenario(self.actor, self.flow_id, as_id(self.parameter("id")))

    def describe(self, preview: saving.ScenarioDeletion) -> dict[str, Any]:
        text = scenarios_to_yaml([preview.row.scenario])
        return {"title": _("Delete the scenario '%s'") % preview.row, "text": text}

    def confirm(self, previewed: str) -> HttpResponse:
        row_id = as_id(self.parameter("id"))
        gone = saving.delete_scenario(self.actor, self.flow_id, row_id, previewed=previewed)
        self.admin.log_change(self.request, self.flow, _("Deleted the scenario '%s'.") % gone.name)
        messages.success(self.request, _("The scenario '%s' has been deleted.") % gone.name)
        return self.redirect("flow_scenarios", self.flow_id)
