"""What pointing a label at a draft or a version would do, and what stands in its way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from django.utils import timezone
from django.utils.translation import gettext as _

from ..access import Actor
from ..core.changes.diff import Change
from ..core.format.parts import FlowDraft, NodeKey
from ..core.problems import FlowProblem, errors
from ..core.validation import all_problems, stage_problems
from ..drafts.history import authors
from ..drafts.review import Review, Verdict, accepted_in, changes_since, review, verdict
from ..drafts.sources import find_version
from ..models import PRODUCTION, Bot, Flow, ReplacedReport, Version, load_bots
from ..models.bots import DEPLOY_TIME
from ..models.fields import validate_label
from ..operations import seal


@dataclass(frozen=True, kw_only=True)
class Release:
    flow: Flow
    bot: Bot
    label: str
    version: Version
    """Unsaved, if it is the draft."""

    draft: Review | None
    live: Version | None
    verdict: Verdict
    blocking: list[FlowProblem]
    goes_back: bool
    """Whether the version has been live on this label before."""

    @property
    def moves(self) -> bool:
        if self.live is None:
            return True
        return self.live.digest != self.version.digest if self.draft else self.live != self.version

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
        start = self.baseline.created_at if self.baseline else None
        return authors(self.flow, start, None if self.draft else self.version.created_at)

    @property
    def token(self) -> str:
        return seal(
            [self.flow.slug, self.flow.bot, self.label, self.version.digest],
            [each and each.number for each in (self.live, self.baseline)],
            [(problem.code, problem.path) for problem in self.verdict.problems],
        )


def live_version(flow: Flow, label: str) -> Version | None:
    return flow.versions.filter(labels__name=label).defer("body").first()


def preview_release(
    actor: Actor, flow_id: int, label: str, *, at: str | int | None = None, afresh: bool = False
) -> Release:
    """For the draft or, with ``at``, an existing version. ``afresh`` trusts no cached review."""
    validate_label(label)
    flow = actor.flow_to_move(flow_id, label)
    if at is None:
        draft = review(flow, afresh=afresh)
        bot, content, found = draft.bot, draft.draft.flow, draft.verdict_on(label)
        body, digest = draft.draft.served
        version = Version(flow=flow, body=body, digest=digest)
    else:
        # The draft is not read, so that nothing about it can slow a rollback down.
        draft, bot, version = None, load_bots([flow.bot])[flow.bot], find_version(flow, at)
        content, accepted = FlowDraft.model_validate_json(version.body), accepted_in([flow])
        found = verdict(flow, content, bot.manifest_for(label), accepted[flow.pk], label=label)

    blocking = errors(found.problems)
    goes_back = draft is None and version.moves.filter(label=label).exists()
    if goes_back and blocking and (manifest := bot.manifest_for(label)):
        # An emergency rollback must not be stuck behind a rule that is newer than the version.
        blocking = stage_problems(content, manifest)
    if not blocking:
        found = replace(found, problems=[*found.problems, *_during_deploy(content, bot, label)])
    return Release(
        flow=flow,
        bot=bot,
        label=label,
        version=version,
        draft=draft,
        live=live_version(flow, label),
        verdict=found,
        blocking=blocking,
        goes_back=goes_back,
    )


def _during_deploy(content: FlowDraft, bot: Bot, label: str) -> Iterator[FlowProblem]:
    """A warning if processes that still run the bot's previous code could not run the flow."""
    if (report := bot.report_for(label)) is None:
        return
    recent = ReplacedReport.objects.filter(
        bot=bot.name, label=report.label, replaced_at__gt=timezone.now() - DEPLOY_TIME
    )
    for replaced in recent.exclude(body=report.body).order_by("-replaced_at"):
        if lacking := errors(all_problems(content, replaced.manifest)):
            message = _(
                "The bot's code changed a few minutes ago, and processes that still have the "
                "earlier code cannot run this. Wait until the deployment has finished. For them: %s"
            )
            yield FlowProblem(
                "deploy_in_progress", message % lacking[0].message, severity="warning"
            )
            return
