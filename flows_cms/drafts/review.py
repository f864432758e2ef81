"""What there is to say about flows: their problems, and how each draft stands to what is live.

Results are cached under the flow's revision and its bot's manifests, so a page that shows a
large flow again costs about as much as one that shows a small flow.
"""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from uuid import UUID, uuid4

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from ..caching import BoundedCache
from ..core.changes.diff import Change, changes
from ..core.format.parts import FlowDraft, NodeKey
from ..core.graph.links import FlowGraph
from ..core.graph.walks import reading_order
from ..core.manifest import Manifest
from ..core.problems import FlowProblem, errors
from ..core.validation import all_problems
from ..models import PRODUCTION, Bot, Flow, Label, Version, load_bots
from ..models.loading import load_each
from ..models.serializer import Draft

MEMORY_PER_CHARACTER = 20
"""About how many bytes a review holds for each character of its document."""


class Review:
    """One state of a draft, checked against whatever any deployment of its bot offers."""

    def __init__(self, draft: Draft, bot: Bot) -> None:
        self.draft, self.bot = draft, bot
        self._changes: tuple[str, list[Change]] | None = None

    @cached_property
    def problems(self) -> list[FlowProblem]:
        """Errors first."""
        found = self.draft.problems + all_problems(self.draft.flow, self.bot.draft_manifest)
        if self.bot.draft_manifest is None:
            found.append(no_manifest(self.bot.name))
        return sorted(found, key=lambda problem: problem.severity)

    @cached_property
    def graph(self) -> FlowGraph:
        return FlowGraph(self.draft.flow)

    @cached_property
    def order(self) -> list[NodeKey]:
        return reading_order(self.graph)

    def problems_on(self, label: str) -> list[FlowProblem]:
        """What publishing the draft to ``label`` would find."""
        manifest = self.bot.manifest_for(label)
        if manifest is None:
            return [no_manifest(self.bot.name, label)]
        if manifest == self.bot.draft_manifest:
            return self.problems
        return self.draft.problems + all_problems(self.draft.flow, manifest)

    def changes_from(self, version: Version | None) -> list[Change]:
        digest = version.digest if version else ""
        known = self._changes
        if known is None or known[0] != digest:
            old = version.document() if version else None
            known = self._changes = digest, changes(old, self.draft.document)
        return known[1]


class Summary(NamedTuple):
    digest: str
    errors: int
    warnings: int


class Live(NamedTuple):
    """A label, whether the draft differs from it, and why its bot can no longer run it."""

    label: Label
    differs: bool
    broken: list[FlowProblem]


@dataclass(frozen=True, slots=True)
class Status:
    summary: Summary
    live: list[Live]
    """Production first."""

    @property
    def unpublished(self) -> bool:
        return not self.live or self.live[0].differs

    @property
    def broken(self) -> list[Live]:
        return [live for live in self.live if live.broken]


_reviews: BoundedCache[tuple[Hashable, Review]] = BoundedCache(96_000_000)
_summaries: BoundedCache[Summary] = BoundedCache(8_000_000)
_verdicts: BoundedCache[list[FlowProblem]] = BoundedCache(8_000_000)


def no_manifest(bot: str, label: str = "LABEL") -> FlowProblem:
    message = _(
        "Nothing is known about the tools of the bot '%(bot)s', so the flow cannot be checked. "
        "An engineer can add the bot to the FLOWS_CMS setting, or make a key with 'manage.py "
        "flows_key create NAME --bot %(bot)s --reports %(label)s' and run 'flows-cms report' "
        "with it."
    )
    return FlowProblem("unknown_bot", message % {"bot": bot, "label": label})


def review(flow: Flow) -> Review:
    """The review of a flow's draft as it is now, however long ago ``flow`` was read."""
    revision, name = _stamps([flow])[flow.pk]
    bot = load_bots([name])[name]
    # One entry for each flow, so that editing a large one does not push the others out.
    key, stamp = (flow.pk, get_language()), (revision, bot.fingerprint)
    held = _reviews.get(key)
    if held is None or held[0] != stamp:
        found = Review(flow.draft(), bot)
        held = _reviews.put(key, (stamp, found), _size(found))
    return held[1]


def fresh_reviews(flows: Collection[Flow]) -> Iterable[tuple[Flow, Review]]:
    """Reviews of many flows, uncached."""
    bots = load_bots({flow.bot for flow in flows})
    for flow, rows in load_each(flows):
        yield flow, Review(Draft(rows), bots[flow.bot])


def status(flow: Flow, draft: Review) -> Status:
    return _statuses([flow], {flow.pk: _summary(draft)}, {flow.bot: draft.bot})[flow.pk]


def statuses(flows: Collection[Flow]) -> dict[int, Status]:
    """The status of many flows by id."""
    bots = load_bots({flow.bot for flow in flows})
    stamps = _stamps(flows)
    keys = {flow.pk: (stamps[flow.pk][0], bots[flow.bot].fingerprint) for flow in flows}
    summaries = {pk: found for pk, key in keys.items() if (found := _summaries.get(key))}
    for flow, fresh in fresh_reviews([flow for flow in flows if flow.pk not in summaries]):
        summaries[flow.pk] = _summaries.put(keys[flow.pk], _summary(fresh), 0)
    return _statuses(flows, summaries, bots)


def version_problems(body: str, manifest: Manifest) -> list[FlowProblem]:
    return all_problems(FlowDraft.model_validate_json(body), manifest)


def _stamps(flows: Collection[Flow]) -> dict[int, tuple[UUID, str]]:
    """Each flow's revision and bot as they are stored now. A deleted flow gets a new revision.

    An instance's own revision would file an edit under the state that a rollback returns to.
    """
    stamps = {flow.pk: (uuid4(), flow.bot) for flow in flows}
    stored = Flow.objects.filter(pk__in=list(stamps)).values_list("pk", "revision", "bot")
    return stamps | {pk: (revision, bot) for pk, revision, bot in stored}


def _size(found: Review) -> int:
    notes = sum(len(node.notes) for node in found.draft.rows.nodes)
    reports = sum(len(report.body) for report in found.bot.reports.values())
    return MEMORY_PER_CHARACTER * len(found.draft.served.body) + notes + 2 * reports


def _summary(draft: Review) -> Summary:
    count = len(errors(draft.problems))
    return Summary(draft.draft.served.digest, count, len(draft.problems) - count)


def _statuses(
    flows: Collection[Flow], summaries: dict[int, Summary], bots: dict[str, Bot]
) -> dict[int, Status]:
    bot_of = {flow.pk: bots[flow.bot] for flow in flows}
    labels = list(Label.objects.with_versions().filter(flow__in=list(bot_of)))
    labels.sort(key=lambda label: label.name != PRODUCTION)

    def key(label: Label) -> Hashable:
        return label.version.digest, label.name, bot_of[label.flow_id].fingerprint, get_language()

    verdicts = {label: _verdicts.get(key(label)) for label in labels}
    unchecked = [label.version_id for label, verdict in verdicts.items() if verdict is None]
    bodies = dict(Version.objects.filter(pk__in=unchecked).values_list("pk", "body"))
    found = {pk: Status(summary, []) for pk, summary in summaries.items()}
    for label, broken in verdicts.items():
        if broken is None:
            manifest = bot_of[label.flow_id].manifest_for(label.name)
            broken = (
                errors(version_problems(bodies[label.version_id], manifest)) if manifest else []
            )
            _verdicts.put(key(label), broken, sum(500 + len(p.message) for p in broken))
        differs = label.version.digest != summaries[label.flow_id].digest
        found[label.flow_id].live.append(Live(label, differs, broken))
    return found
