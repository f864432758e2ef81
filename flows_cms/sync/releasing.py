"""Publishing after a push, without putting live what nobody chose to.

A plain import publishes every flow that it names. A folder with a lock holds all of a bot's flows
and is pushed again and again, so it must not undo a rollback, complete a rollout or carry along a
colleague's draft.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from django.db.models import Q

from ..access import Actor
from ..core.format.editions import Edition
from ..core.problems import FlowProblem, ProblemsError
from ..core.sync.exchange import FileReport, PushOptions, Remark
from ..core.sync.subjects import VALUES, Subject
from ..drafts.history import changes_of
from ..models import PRODUCTION, Flow, Label, LabelMove, ValueEdit, Version
from ..publishing.gates import Held
from ..publishing.groups import GroupRefused, release_group
from .comparing import AnyContent, Comparison
from .stored import Stored

Refusals = Mapping[str, ProblemsError | Held]


def as_remarks(problems: Iterable[FlowProblem], unchecked: str = "") -> list[Remark]:
    last = [Remark(severity="unchecked", code="unchecked", message=unchecked)] if unchecked else []
    return [*map(Remark.of, problems), *last]


def publish_flows(
    actor: Actor, flows: Mapping[Flow, FileReport], label: str, options: PushOptions
) -> Refusals:
    """Release the drafts together, and put the outcome in their reports."""
    if not flows:
        return {}
    reports = {flow.pk: report for flow, report in flows.items()}
    targets = dict.fromkeys(reports)
    try:
        released = release_group(actor, targets, label, previewed=None, note=options.note)
    except GroupRefused as error:
        if options.dry_run and all(map(_awaits_a_run, error.refusals.values())):
            for report in reports.values():
                report.release = "to be published if the scenarios pass. A dry run asks no LLM"
            return {}
        for flow, report in flows.items():
            if refusal := error.refusals.get(flow.slug):
                report.refusals = _reasons(refusal)
        return error.refusals
    for published in released:
        report = reports[published.version.flow_id]
        report.release = f"version {published.version.number} is live on {label}"
        report.remarks = as_remarks(published.warnings, published.unchecked)
        if published.moved and not report.outgoing:
            report.remarks += _undone(published.version, label)
    return {}


def _undone(version: Version, label: str) -> list[Remark]:
    """A word on undoing a rollback, which no difference between file and draft would show."""
    earlier = LabelMove.objects.filter(flow=version.flow_id, label=label, candidate=None)[1:2]
    return [
        Remark(
            severity="warning",
            code="undoes_rollback",
            message=f"This puts back what {move.author or 'someone'} took off {label}.",
        )
        for move in earlier
        if move.previous and move.previous.digest == version.digest
    ]


def _awaits_a_run(refusal: ProblemsError | Held) -> bool:
    return isinstance(refusal, Held) and all(hold.awaits_a_run for hold in refusal.holds)


def _reasons(refusal: ProblemsError | Held) -> list[Remark]:
    if isinstance(refusal, ProblemsError):
        return as_remarks(refusal.problems)
    return [Remark(code=hold.code, message=hold.message) for hold in refusal.holds]


class _Editions(NamedTuple):
    filed: Edition
    before: Edition | None
    """The draft until this push."""

    draft: Edition


class ReleaseChooser:
    """Decides, once the drafts are written, which of a folder's flows go to the label."""

    def __init__(self, label: str, stored: Stored, found: Mapping[Subject, Comparison]) -> None:
        self.label, self.bot, self.found = label, stored.bot, found
        held, values = stored.contents[VALUES], found.get(VALUES)
        self._values = (
            values.ours or held if values else held,
            held,
            values.merged or held if values else held,
        )
        labels = Label.objects.filter(flow__bot=self.bot, name__in=[label, PRODUCTION])
        self._live = {(row.flow_id, row.name): row.version for row in labels.with_versions()}
        self._rollouts = {row.flow_id: row for row in labels.filter(name=label, share__gt=0)}

    def chooses(self, flow: Flow, report: FileReport) -> bool:
        """If not, the report says why, unless the draft is live there already."""
        filed, before, draft = self._editions(self.found[report.subject])
        live = self._live.get((flow.pk, self.label))
        if live and live.digest == draft.digest:
            return False
        rollout = self._rollouts.get(flow.pk)
        if rollout and _is_worded_as(rollout.candidate, draft):
            report.release = f"not published, since it is being rolled out on {self.label}"
            return False
        if self._was_taken_off(flow, draft, live):
            report.release = f"not published, since someone took this draft off {self.label}"
            return False
        vetted = {each.digest for each in (live, self._live.get((flow.pk, PRODUCTION))) if each}
        if filed.digest == draft.digest or (before and before.digest in vetted):
            return True
        earlier = flow.moves.filter(label=self.label, version__digest=filed.digest)
        if before and before.digest == draft.digest and earlier.exists():
            report.release = "not published, since only the CMS has changed it"
        else:
            message = (
                "The draft or the values have unpublished edits that the files lack, which would "
                "go live unseen. Pull and review them, or push without publishing."
            )
            report.refusals = [Remark(code="unpulled_edits", message=message)]
        return False

    def _editions(self, each: Comparison) -> _Editions:
        def edition(flow: AnyContent, values: AnyContent) -> Edition:
            return Edition.of(flow.value.document, values.value)

        assert each.ours
        assert each.merged
        ours, theirs, merged = self._values
        before = edition(each.theirs, theirs) if each.theirs else None
        return _Editions(edition(each.ours, ours), before, edition(each.merged, merged))

    def _was_taken_off(self, flow: Flow, draft: Edition, live: Version | None) -> bool:
        """Whether it was rolled back, halted or unpublished, and has not been edited since."""
        edits = changes_of(flow).filter(served=True).order_by("-id")
        moves = flow.moves.filter(label=self.label).exclude(previous=None)
        if edited := edits.values_list("kept__created_at", flat=True).first():
            moves = moves.filter(created_at__gt=edited)
        if not _is_worded_as(live, draft):
            return any(_is_worded_as(move.candidate or move.previous, draft) for move in moves)
        if revalued := ValueEdit.objects.filter(bot=self.bot).first():
            moves = moves.filter(created_at__gt=revalued.created_at)
        left = Q(previous__digest=draft.digest) | Q(candidate__digest=draft.digest)
        return moves.filter(left).exists()


def _is_worded_as(version: Version | None, draft: Edition) -> bool:
    return version is not None and version.edition.written.digest == draft.written.digest
