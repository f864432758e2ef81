"""What the pages of chats and scenarios share."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.http import HttpResponse, HttpResponseBase, HttpResponseRedirect

from ...models.fields import DRAFT
from ...scenarios.running import LLM_USERS, require_llm_user, run_in_request
from ...scenarios.trials import Testbed, Trial
from ..base import as_id
from ..pages.base import FlowPage, Page
from .streaming import run_updates, stream, wants_stream

TONES = {"passed": "good", "failed": "error", "error": "warning"}


def answer_run(page: Page, trials: Sequence[Trial]) -> HttpResponseBase:
    """To a button of ``scenarios/run.html``, which the actor has been found fit to press."""
    afresh = as_id(page.parameter("times")) or 1 if page.parameter("run") == "afresh" else 0
    if wants_stream(page.request):
        return stream(page.request, run_updates(trials, afresh))
    page.failed = True  # No typed text was saved.
    run_in_request(trials, afresh=afresh)
    return HttpResponseRedirect(page.request.get_full_path())


def run_buttons(trials: Sequence[Trial]) -> dict[str, Any]:
    """What ``scenarios/run.html`` needs."""
    return {
        "to_run": sum(trial.needs_run for trial in trials),
        "never_run": any(trial.status == "outstanding" for trial in trials),
        "may_run": any(trial.llm for trial in trials),
    }


class RunningPage(FlowPage):
    """A page that shows how a flow's scenarios stand, and has a button that runs them."""

    def run(self, trials: Sequence[Trial]) -> HttpResponseBase:
        require_llm_user(self.actor, self.flow.bot)
        return answer_run(self, trials)

    def standing(self, testbed: Testbed, trials: Sequence[Trial], at: object) -> dict[str, Any]:
        """What the templates in ``scenarios/`` need."""
        ids = dict(self.flow.scenarios.values_list("name", "pk"))
        rows = [
            {
                "trial": trial,
                "tone": TONES.get(trial.status, ""),
                "url": self.admin.url(
                    "flow_scenario", self.flow_id, id=ids.get(trial.scenario.name), at=at or None
                ),
                "prompt": trial.failure and self.places.node(trial.failure.node),
            }
            for trial in trials
        ]
        return {
            "rows": rows,
            "unclear": [row for row, trial in zip(rows, trials, strict=True) if not trial.is_clear],
            "passed": sum(trial.status == "passed" for trial in trials),
            "walked": sum(trial.status == "walked" for trial in trials),
            "unfitting": [
                row
                for row, trial in zip(rows, trials, strict=True)
                if trial.is_clear and (trial.is_skipped or trial.is_earlier)
            ],
            **run_buttons(trials if LLM_USERS & self.rights else []),
            "caveats": testbed.caveats if trials else [],
        }


class TestbedPage(RunningPage):
    """About the draft or, with ``at``, a version."""

    __test__ = False

    @cached_property
    def at(self) -> str | None:
        at = self.request.GET.get("at", "").strip()
        return None if at in ("", DRAFT) else at

    @cached_property
    def testbed(self) -> Testbed:
        return Testbed.at(self.flow, self.at)

    def render(self, template: str, **context: Any) -> HttpResponse:
        shared = {
            "at": self.at,
            "may_chat": self.testbed.llm and bool(LLM_USERS & self.rights),
            "list_url": self.admin.url("flow_scenarios", self.flow_id, at=self.at),
            "chat_url": self.admin.url("flow_chat", self.flow_id, at=self.at),
        }
        return super().render(f"scenarios/{template}", **shared | context)
