"""What production asks of new content beyond the checks. A rollback meets no gate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _

from ..core.problems import FlowError
from ..scenarios.trials import Trial
from .approval import lacking_approval
from .planning import Release

SCENARIOS_NAMED = 10


class Hold(NamedTuple):
    """Why a gate is shut."""

    code: str
    message: str
    overridable: bool
    trials: Sequence[Trial] = ()
    """The scenarios that have not passed, if those are why."""

    @property
    def awaits_a_run(self) -> bool:
        """Whether running scenarios may be all that it takes."""
        return bool(self.trials) and all(trial.needs_run for trial in self.trials)


class Held(FlowError):
    def __init__(self, holds: list[Hold]) -> None:
        super().__init__(" ".join(hold.message for hold in holds))
        self.holds = holds


def _approval(release: Release) -> Hold | None:
    reason = lacking_approval(release)
    return Hold("needs_approval", reason, overridable=False) if reason else None


def _scenarios(release: Release) -> Hold | None:
    lacking = [trial for trial in release.trials if not trial.is_clear]
    if not lacking:
        return None
    lines = [f"'{trial.scenario.name}': {trial.summary}" for trial in lacking[:SCENARIOS_NAMED]]
    message = _("%(lacking)d of %(all)d scenarios have not passed on this content.")
    counts = {"lacking": len(lacking), "all": len(release.trials)}
    return Hold("scenarios", "\n".join([message % counts, *lines]), True, lacking)


GATES: list[Callable[[Release], Hold | None]] = [_scenarios, _approval]
"""Each runs under the flow's lock, so it only reads what has been recorded."""


def holds_on(release: Release) -> list[Hold]:
    return [hold for gate in GATES if (hold := gate(release))] if release.is_gated else []
