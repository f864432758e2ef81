"""What pointing a label at a draft or a version would do, and what stands in its way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.changes.diff import Change
from ..core.format.editions import Edition, with_values_renamed
from ..core.format.parts import NodeKey
from ..core.problems import FlowError, FlowProblem, errors
from ..core.validation import stage_problems
from ..core.validation.preflight.survey import listed
from ..core.validation.variants import check_edition
from ..drafts.history import authors, with_this_bot_since
from ..drafts.review import Review, Verdict, accepted_in, changes_since, review, verdict
from ..drafts.sources import find_version
from ..drafts.values import ValueChanges, value_changes, value_renames
from ..models import (
    PRODUCTION,
    Bot,
    Flow,
    Label,
    LabelMove,
    ReleaseRequest,
    ReplacedReport,
    Version,
    load_bots,
    values_of,
)
from ..models.bots import DEPLOY_TIME
from ..models.fields import validate_label
from ..operations import seal
from ..scenarios.history import AlteredScenario, altered_since
from ..scenarios.trials import Testbed, Trial


@dataclass(frozen=True, kw_only=True)
class Release:
    actor: Actor
    flow: Flow
    bot: Bot
    label: str
    version: Version
    """Unsaved, if it is the draft or the live wording with today's values."""

    draft: Review | None
    """None unless the draft's wording is being released."""

    live: Version | None
    rollout: Label | None
    """The label, if it has a candidate."""

    verdict: Verdict
    blocking: list[FlowProblem]
    goes_back: bool
    """Whether the version has been live on this label before."""

    @property
    def edition(self) -> Edition:
        """What would be live. Its ``digest`` stands for all of it, values included."""
        return self.version.edition

    @property
    def is_new(self) -> bool:
        return self.version.pk is None

    @property
    def values_only(self) -> bool:
        return self.is_new and self.draft is None

    @property
    def is_candidate(self) -> bool:
        candidate = self.rollout.candidate if self.rollout else None
        return candidate is not None and candidate.digest == self.version.digest

    def retreats_to(self, share: int) -> bool:
        """Whether that gives the candidate to fewer callers, which nothing may hold up."""
        return self.rollout is not None and self.is_candidate and 0 < share < self.rollout.share

    @property
    def moves(self) -> bool:
        """Whether any caller would get something else. Publishing ends a rollout."""
        return self.differs or (self.rollout is not None and not self.values_only)

    @property
    def differs(self) -> bool:
        if self.live is None:
            return True
        return self.live.digest != self.version.digest if self.is_new else self.live != self.version

    @cached_property
    def baseline(self) -> Version | None:
        """What the changes are measured from."""
        return self.live or live_version(self.flow, PRODUCTION)

    @cached_property
    def changes(self) -> list[Change]:
        if self.draft:
            return self.draft.changes_from(self.baseline)
        return changes_since(self.baseline, self.version)

    @cached_property
    def authors(self) -> dict[NodeKey | None, list[str]]:
        start = self.baseline.wording_time if self.baseline else None
        return authors(self.flow, start, None if self.draft else self.version.wording_time)

    @cached_property
    def value_changes(self) -> ValueChanges:
        return value_changes(self.flow.bot, self.baseline, self.version)

    @cached_property
    def requests(self) -> list[ReleaseRequest]:
        """The open requests for exactly this."""
        return self._asked(*ReleaseRequest.OPEN)

    @cached_property
    def sent_back(self) -> list[ReleaseRequest]:
        return [] if self.goes_back else self._asked(ReleaseRequest.State.SENT_BACK)

    def _asked(self, *states: str) -> list[ReleaseRequest]:
        asked = self.flow.requests.with_versions().filter(label=self.label, state__in=states)
        return list(asked.filter(version__digest=self.version.digest))

    @property
    def is_gated(self) -> bool:
        return self.label == PRODUCTION and self.differs and not self.goes_back

    @cached_property
    def altered_scenarios(self) -> list[AlteredScenario]:
        """Counted from the live wording, so that publishing values alone hides none of them."""
        since = self.live.wording_time if self.live else None
        return altered_since(self.flow, since) if self.is_gated else []

    @cached_property
    def testbed(self) -> Testbed:
        written = None if self.draft else self.version.wording_time
        return Testbed(self.flow, self.edition, self.label, written)

    @cached_property
    def trials(self) -> list[Trial]:
        """The flow's scenarios, as they stand on this content."""
        return self.testbed.trials()

    @property
    def token(self) -> str:
        return seal(
            [self.flow.slug, self.flow.bot, self.label, self.version.digest],
            [each and each.number for each in (self.live, self.baseline)],
            self.rollout and [self.rollout.candidate_id, self.rollout.share],
            [[request.pk for request in asked] for asked in (self.requests, self.sent_back)],
            [(problem.code, problem.path) for problem in self.verdict.problems],
            self.altered_scenarios,
        )


def live_version(flow: Flow, label: str) -> Version | None:
    return flow.versions.filter(labels__name=label).without_content().first()


def rollout_on(flow_id: int, label: str) -> Label | None:
    labels = Label.objects.with_versions().filter(flow=flow_id, name=label)
    found: Label | None = labels.exclude(candidate=None).first()
    return found


def preview_release(
    actor: Actor,
    flow_id: int,
    label: str,
    *,
    at: str | int | None = None,
    values_only: bool = False,
    afresh: bool = False,
    asking: bool = False,
) -> Release:
    """For the draft, the version ``at``, or the live wording with today's values.

    ``afresh`` trusts no cached review. ``asking`` is for an editor who will not publish it.
    """
    validate_label(label)
    flow = actor.flow(flow_id, Right.WORDING) if asking else actor.flow_to_move(flow_id, label)
    if at is not None and values_only:
        raise FlowError(_("A version has its own values. Publish either it or the values only."))
    if at is None and not values_only:
        draft = review(flow, afresh=afresh)
        bot, version, found = draft.bot, Version.of(flow, draft.edition), draft.verdict_on(label)
    else:
        # The draft is not read, so that nothing about it can slow a rollback down.
        draft, bot = None, load_bots([flow.bot])[flow.bot]
        version, known = find_version(flow, label if at is None else at), list[FlowProblem]()
        if values_only:
            version, known = _with_present_values(version)
        accepted, manifest = accepted_in([flow])[flow.pk], bot.manifest_for(label)
        found = verdict(flow, version.edition, manifest, accepted, label=label, known=known)

    content, live = version.edition, live_version(flow, label)
    blocking = errors(found.problems)
    goes_back = at is not None and moves_with_this_bot(flow, label).filter(version=version).exists()
    if goes_back and blocking and (manifest := bot.manifest_for(label)):
        # An emergency rollback must not be stuck behind a rule that is newer than the version.
        blocking = stage_problems(content.flow(), manifest)
    if not blocking:
        warnings = [*_during_deploy(content, bot, label), *_withdrawn_values(live, content)]
        found = replace(found, problems=[*found.problems, *warnings])
    return Release(
        actor=actor,
        rollout=rollout_on(flow.pk, label),
        flow=flow,
        bot=bot,
        label=label,
        version=version,
        draft=draft,
        live=live,
        verdict=found,
        blocking=blocking,
        goes_back=goes_back,
    )


def moves_with_this_bot(flow: Flow, label: str) -> QuerySet[LabelMove]:
    """What another bot ran has passed none of this one's gates."""
    moves, since = flow.moves.filter(label=label), with_this_bot_since(flow)
    return moves.filter(created_at__gt=since) if since else moves


def _with_present_values(live: Version) -> tuple[Version, list[FlowProblem]]:
    """The live wording with today's values, and an error for each that it needs and is gone."""
    flow, values = live.flow, values_of(live.flow.bot)
    edition = Edition(live.edition.written, values)
    if renames := value_renames(flow.bot, live.created_at):
        edition = Edition.of(with_values_renamed(live.document(), renames), values)
    needed = {name for _path, text in live.edition.uses for name in live.edition.names_in(text)}
    message = _(
        "The live wording uses the value '%s', which has been deleted. Publish the draft, or add "
        "the value again."
    )
    gone = sorted(name for name in needed if renames.get(name, name) not in values.defaults)
    problems = [FlowProblem("deleted_value", message % name) for name in gone]
    return Version.of(flow, edition, live.wording_time), problems


def _withdrawn_values(live: Version | None, content: Edition) -> Iterator[FlowProblem]:
    """Warnings on what bots can ask for now, and then could not."""
    if live is None or live.digest == content.digest or not live.values_json:
        return
    old, new = live.edition.values, content.values
    if gone := [name for name in old.answers_to if name not in new.answers_to]:
        message = _("These variants or aliases are live now, and calls to them will fail: %s.")
        yield FlowProblem("withdrawn_variant", message % listed(gone), severity="warning")
    if gone := [name for name in old.defaults if name not in new.defaults]:
        message = _(
            "The bot will no longer be given these values. If its code reads one, it can fail: %s."
        )
        yield FlowProblem("withdrawn_value", message % listed(gone), severity="warning")


def _during_deploy(content: Edition, bot: Bot, label: str) -> Iterator[FlowProblem]:
    """A warning if processes that still run the bot's previous code could not run the flow."""
    if (report := bot.report_for(label)) is None:
        return
    recent = ReplacedReport.objects.filter(
        bot=bot.name, label=report.label, replaced_at__gt=timezone.now() - DEPLOY_TIME
    )
    for replaced in recent.exclude(body=report.body).order_by("-replaced_at"):
        if lacking := errors(check_edition(content, replaced.manifest).problems):
            message = _(
                "The bot's code changed a few minutes ago, and processes that still have the "
                "earlier code cannot run this. Wait until the deployment has finished. For them: %s"
            )
            yield FlowProblem(
                "deploy_in_progress", message % lacking[0].message, severity="warning"
            )
            return
