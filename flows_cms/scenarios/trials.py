"""A scenario set against one content, and how it stands there. Nothing here asks an LLM."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from typing import Literal, Self

from django.utils.translation import gettext as _

from .. import registry
from ..conf import LLMSettings
from ..core.changes.renaming import inverse
from ..core.changes.snapshot import Snapshot
from ..core.format.editions import Edition
from ..core.manifest import Manifest
from ..core.problems import FlowError
from ..core.rehearsal.following import Renaming
from ..core.rehearsal.outcome import ScenarioFailure, ScenarioResult
from ..core.rehearsal.playing import Stage
from ..core.rehearsal.scenario import Scenario
from ..core.rehearsal.walking import Walk, names_what_is_absent, walk
from ..drafts.history import renames_between
from ..drafts.review import review
from ..drafts.samples import sample_state
from ..drafts.sources import find_version
from ..models import PRODUCTION, Flow, ScenarioEdit, StoredResult, load_bots
from ..operations import seal
from .history import earlier_states, edits_since
from .llm import identity, llm_for
from .saving import scenarios_of

TrialStatus = Literal["passed", "walked", "failed", "error", "outstanding", "skipped"]
"""``walked``: the route holds, and the wording cannot be tested. ``error``: no answer came.

``skipped``: it was written after this content, for something that only the draft has.
"""


@dataclass(kw_only=True)
class Trial:
    slug: str
    scenario: Scenario
    walk: Walk
    stage: Stage | None = None
    llm: LLMSettings | None = None
    digest: str = ""
    """Stands for all that an LLM's result depends on. Empty if no LLM is to be asked."""

    result: ScenarioResult | None = None
    is_skipped: bool = False
    is_earlier: bool = False
    """Whether ``scenario`` is as it was before it came to need the draft."""

    @property
    def failure(self) -> ScenarioFailure | None:
        if self.is_skipped:
            return None
        return self.result.failure if self.result else self.walk.failure

    @property
    def status(self) -> TrialStatus:
        if self.is_skipped:
            return "skipped"
        if self.failure:
            return self.failure.kind
        return "passed" if self.result else "outstanding" if self.digest else "walked"

    @property
    def verdict(self) -> str:
        """The status in a word or two, with the pass rate of several runs."""
        words = {
            "passed": _("passed"),
            "walked": _("route holds, wording not tested"),
            "failed": _("failed"),
            "error": _("no answer"),
            "outstanding": _("not run yet"),
            "skipped": _("skipped, since it needs what only the draft has"),
        }[self.status]
        if self.is_earlier:
            words = _("%s, as it was before it needed the draft") % words
        if self.result and self.result.runs > 1:
            rate = {"passes": self.result.passes, "runs": self.result.runs}
            return f"{words} ({_('%(passes)d of %(runs)d runs passed') % rate})"
        return words

    @property
    def summary(self) -> str:
        return f"{self.verdict}. {self.failure or ''}".strip()

    @property
    def is_clear(self) -> bool:
        return self.status in ("passed", "walked", "skipped")

    @property
    def needs_run(self) -> bool:
        return self.status in ("outstanding", "error")


class Testbed:
    """A draft or a version, with the LLM and the bot's tools that its scenarios are played with.

    ``written`` is when the wording was the draft's. It is None for the draft.
    """

    __test__ = False

    def __init__(
        self, flow: Flow, edition: Edition, label: str = PRODUCTION, written: datetime | None = None
    ) -> None:
        self.flow, self.edition, self._label, self._written = flow, edition, label, written
        self.llm = llm_for(flow.bot)
        self._stages: dict[str, tuple[Stage, str]] = {}

    @classmethod
    def at(cls, flow: Flow, at: str | None) -> Self:
        """The draft, or the version at a label or number."""
        if not at:
            return cls(flow, review(flow).edition)
        version = find_version(flow, at)
        return cls(flow, version.edition, PRODUCTION if at.isdigit() else at, version.wording_time)

    @cached_property
    def manifest(self) -> Manifest:
        """The label's own, with the tools that only other deployments have yet."""
        bot = load_bots([self.flow.bot])[self.flow.bot]
        offered = bot.draft_manifest or Manifest()
        own = bot.manifest_for(self._label) or offered
        if self.llm and own is bot.registered:
            own = registry.with_schemas(bot.name)
        return own.model_copy(update={"handlers": offered.handlers | own.handlers})

    @property
    def caveats(self) -> list[str]:
        """What a pass does not prove."""
        if self.llm is None:
            return [_("No LLM is set up, so routes were walked, but the wording was not tested.")]
        return self.stage().toolbox.gaps

    def stage(self, variant: str = "") -> Stage:
        """Raises ``FlowError`` for a variant that the content lacks."""
        if variant not in self._stages:
            stage = Stage.of(
                self.edition.flow(variant or None), sample_state(self.flow), self.manifest
            )
            served = sha256(self.edition.body(variant or None)).hexdigest()
            self._stages[variant] = stage, seal(served, stage.samples, asdict(stage.toolbox))
        return self._stages[variant][0]

    def digest(self, variant: str = "") -> str:
        """Stands for all that a scenario is played on."""
        self.stage(variant)
        return self._stages[variant][1]

    def trials(self, scenarios: Sequence[Scenario] | None = None) -> list[Trial]:
        """The flow's scenarios, each walked, with the result that is on record for it."""
        scenarios = scenarios_of(self.flow) if scenarios is None else scenarios
        trials = [self._fitting_trial(scenario) for scenario in scenarios]
        stored = StoredResult.stored.in_bulk([trial.digest for trial in trials if trial.digest])
        for trial in trials:
            if row := stored.get(trial.digest):
                trial.result = ScenarioResult.model_validate_json(row.body)
        return trials

    def _fitting_trial(self, scenario: Scenario) -> Trial:
        """A scenario that has moved on with the draft is tried as it last fitted this content.

        It is skipped only if it never did, and did not exist when the content was worded. So
        neither editing a scenario nor taking a node out of a version gets anything past it.
        """
        trial = self._trial(scenario)
        if not (self._written and trial.walk.failure and self._needs_the_draft(scenario)):
            return trial
        then: Scenario | None = scenario
        for then in earlier_states(scenario.name, self._later_edits):
            if then and not self._predates(then):
                earlier = self._trial(then.model_copy(update={"name": scenario.name}))
                return replace(earlier, is_earlier=True)
        return replace(trial, is_skipped=then is None)

    def _needs_the_draft(self, scenario: Scenario) -> bool:
        if not self._predates(scenario):
            return False
        if self._lacks_part_of(scenario):
            return not self._draft._lacks_part_of(scenario)
        return self._draft._trial(scenario).walk.failure is None

    def _predates(self, scenario: Scenario) -> bool:
        """Whether neither this content nor the live one has what the scenario is about."""
        live, own = self._live, self.edition
        is_live_wording = live and live.edition.written.digest == own.written.digest
        if live and is_live_wording and live.edition.digest != own.digest:
            # Only the values differ, and they cannot break a route that is not there now.
            # A variant that the live version lacks has no stage there, and is new with them.
            tried = live._trial(scenario)
            if tried.stage:
                return tried.walk.failure is not None
        return self._lacks_part_of(scenario) and (live is None or live._lacks_part_of(scenario))

    def _lacks_part_of(self, scenario: Scenario) -> bool:
        try:
            stage = self.stage(scenario.variant)
        except FlowError:
            return True
        return names_what_is_absent(stage.flow, self.in_its_names(scenario))

    @cached_property
    def _draft(self) -> "Testbed":
        return Testbed.at(self.flow, None)

    @cached_property
    def _live(self) -> "Testbed | None":
        is_live = self.flow.labels.filter(name=PRODUCTION).exists()
        return Testbed.at(self.flow, PRODUCTION) if is_live else None

    @cached_property
    def _later_edits(self) -> list[ScenarioEdit]:
        return edits_since(self.flow, self._written)

    def _trial(self, scenario: Scenario) -> Trial:
        scenario = self.in_its_names(scenario)
        try:
            stage = self.stage(scenario.variant)
        except FlowError as error:
            failed = Walk(ScenarioFailure.at(1, None, str(error)), [])
            return Trial(slug=self.flow.slug, scenario=scenario, walk=failed)
        walked = walk(stage.flow, stage.samples, scenario)
        trial = Trial(slug=self.flow.slug, scenario=scenario, walk=walked, stage=stage)
        if self.llm and not walked.failure and not scenario.is_route_only:
            played = scenario.data() | {"name": ""}
            content = self.digest(scenario.variant)
            trial.llm, trial.digest = self.llm, seal(content, played, identity(self.llm))
        return trial

    def in_its_names(self, scenario: Scenario) -> Scenario:
        """Scenarios use the draft's names, which may have changed since a version was made."""
        return self._from_draft.of(scenario) if self._from_draft else scenario

    @cached_property
    def _from_draft(self) -> Renaming | None:
        if self._written is None:
            return None
        back = inverse(renames_between(self.flow, self._written))
        then = Snapshot.of(self.edition.editable())
        return Renaming.between(review(self.flow).snapshot, then, back)
