"""One state of a draft, and what the checks say about it.

A review is cached under the flow's revision and its bot's manifests, so a page that shows a large
flow again costs about as much as one that shows a small flow.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from ..access import NotFound
from ..caching import BoundedCache
from ..core.changes.diff import Change, changes
from ..core.changes.renaming import with_evident_renames
from ..core.changes.snapshot import Snapshot
from ..core.format.editions import Edition
from ..core.format.parts import NodeKey
from ..core.format.values import ValueSet
from ..core.graph.links import FlowGraph
from ..core.graph.walks import reading_order
from ..core.manifest import Manifest
from ..core.problems import FlowProblem
from ..core.validation import unchecked_line
from ..models import AcceptedWarning, Bot, Flow, Node, Version, load_bots, values_of
from ..models.accepted import warning_digest
from ..models.flow import each_draft
from ..models.loading import load_each
from ..models.serializer import Draft
from .checking import MEMORY_PER_CHARACTER, check_flow, graph_of
from .history import renames_between
from .samples import sample_keys

Accepted = Mapping[str, AcceptedWarning]


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    problems: list[FlowProblem]
    """Errors first, and without the warnings that were accepted."""

    accepted: list[tuple[FlowProblem, AcceptedWarning]]
    unchecked: str
    """One line on what could not be verified, if anything."""


def verdict(
    flow: Flow,
    content: Edition,
    manifest: Manifest | None,
    accepted: Accepted,
    *,
    label: str = "LABEL",
    known: Iterable[FlowProblem] = (),
) -> Verdict:
    """What the checks find in a flow's draft or version, together with the ``known`` problems."""
    findings = check_flow(flow.pk, content, manifest, sample_keys(flow))
    found = [*known, *findings.problems, *([] if manifest else [no_manifest(flow.bot, label)])]
    problems, passed = [], []
    for problem in sorted(found, key=lambda problem: problem.severity):
        if accepted and problem.severity == "warning" and warning_digest(problem) in accepted:
            passed.append((problem, accepted[warning_digest(problem)]))
        else:
            problems.append(problem)
    return Verdict(problems=problems, accepted=passed, unchecked=unchecked_line(findings.unchecked))


def no_manifest(bot: str, label: str = "LABEL") -> FlowProblem:
    message = _(
        "Nothing is known about the tools of the bot '%(bot)s', so the flow cannot be checked. "
        "An engineer can add the bot to the FLOWS_CMS setting, or make a key with 'manage.py "
        "flows_key create NAME --bot %(bot)s --reports %(label)s' and run 'flows-cms report' "
        "with it."
    )
    return FlowProblem("unknown_bot", message % {"bot": bot, "label": label})


class Review:
    """A draft, checked against whatever any deployment of its bot offers."""

    def __init__(
        self, flow: Flow, draft: Draft, bot: Bot, accepted: Accepted, values: ValueSet
    ) -> None:
        self.flow, self.draft, self.bot, self.accepted = flow, draft, bot, accepted
        self.edition = Edition(draft.served, values)
        self._changes: tuple[int | None, list[Change]] | None = None

    @cached_property
    def verdict(self) -> Verdict:
        return self._verdict(self.bot.draft_manifest)

    @property
    def problems(self) -> list[FlowProblem]:
        return self.verdict.problems

    def verdict_on(self, label: str) -> Verdict:
        """What publishing the draft to ``label`` would find."""
        manifest = self.bot.manifest_for(label)
        if manifest and manifest == self.bot.draft_manifest:
            return self.verdict
        return self._verdict(manifest, label)

    def _verdict(self, manifest: Manifest | None, label: str = "LABEL") -> Verdict:
        known = self.draft.problems
        return verdict(self.flow, self.edition, manifest, self.accepted, label=label, known=known)

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.flow.snapshot(self.draft)

    @cached_property
    def graph(self) -> FlowGraph:
        return graph_of(self.flow.pk, self.draft)

    @cached_property
    def order(self) -> list[NodeKey]:
        return reading_order(self.graph)

    def changes_from(self, version: Version | None) -> list[Change]:
        """How what bots would be given differs from a version."""
        known, version_id = self._changes, version.pk if version else None
        if known is None or known[0] != version_id:
            new = Snapshot.of(self.draft.document)
            known = self._changes = version_id, changes_since(version, new)
        return known[1]


def changes_since(old: Version | None, new: Snapshot | Version) -> list[Change]:
    """From a version to another, or to the draft, with renames shown as such."""
    end = None
    if isinstance(new, Version):
        end, new = new.wording_time, Snapshot.of(new.document())
    if old is None:
        return changes(None, new)
    return changes_of_version(old, Snapshot.of(old.document()), new, end)


def changes_of_version(
    old: Version, before: Snapshot, new: Snapshot, end: datetime | None
) -> list[Change]:
    """``changes_since``, for documents that are already read. ``new`` was written at ``end``."""
    known = renames_between(old.flow, old.wording_time, end)
    return changes(before, new, with_evident_renames(before, new, known))


_reviews: BoundedCache[tuple[Hashable, Review]] = BoundedCache(96_000_000)


def review(flow: Flow, *, afresh: bool = False) -> Review:
    """The review of a flow's draft as it is now, however long ago ``flow`` was read.

    An instance's own revision would file an edit under the state that a rollback returns to.
    """
    stored = Flow.objects.filter(pk=flow.pk).first()
    if stored is None:
        raise NotFound
    bot = load_bots([stored.bot])[stored.bot]
    # One entry for each flow, so that editing a large one does not push the others out.
    key = stored.pk, get_language()
    stamp = stored.revision, stored.slug, stored.notes, stored.sample_values, bot.fingerprint
    held = _reviews.get(key)
    if afresh or held is None or held[0] != stamp:
        accepted = accepted_in([stored])[stored.pk]
        found = Review(stored, stored.draft(), bot, accepted, values_of(stored.bot))
        held = _reviews.put(key, (stamp, found), _size(found))
    return held[1]


def fresh_reviews(flows: Collection[Flow]) -> Iterable[Review]:
    """Reviews of many flows, uncached."""
    bots, accepted = load_bots({flow.bot for flow in flows}), accepted_in(flows)
    values = {name: values_of(name) for name in bots}
    for flow, rows in load_each(flows):
        yield Review(flow, Draft(rows), bots[flow.bot], accepted[flow.pk], values[flow.bot])


def drafts_to_read(flows: Iterable[Flow]) -> Iterator[tuple[Flow, Draft]]:
    """``each_draft``, except that a single flow, as after an edit, shares its review's draft."""
    listed = list(flows)
    if len(listed) != 1:
        yield from each_draft(listed)
        return
    with suppress(NotFound):
        found = review(listed[0])
        yield found.flow, found.draft


def key_of(draft: Draft, node: Node) -> NodeKey:
    """Raises ``NotFound`` if the node has been deleted since it was read."""
    try:
        return draft.key(node.pk)
    except KeyError:
        raise NotFound from None


def accepted_in(flows: Collection[Flow]) -> Mapping[int, Accepted]:
    found: dict[int, dict[str, AcceptedWarning]] = defaultdict(dict)
    for row in AcceptedWarning.objects.filter(flow__in=[flow.pk for flow in flows]):
        found[row.flow_id][row.digest] = row
    return found


def _size(found: Review) -> int:
    notes = sum(len(node.notes) for node in found.draft.rows.nodes)
    reports = sum(len(report.body) for report in found.bot.reports.values())
    content = len(found.draft.served.body) + len(found.edition.values.text) // 2
    return MEMORY_PER_CHARACTER * content + notes + 2 * reports
