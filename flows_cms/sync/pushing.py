"""Bringing files into the drafts, all or none, through the operations that the admin uses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from .. import editing
from ..access import Actor, Right
from ..core.format.parts import Document
from ..core.problems import FlowError, ProblemsError
from ..core.sync.contents import FlowContent
from ..core.sync.exchange import FieldDifference, PushOptions, Remark, SyncAnswer, Update
from ..core.sync.subjects import VALUES, Subject
from ..models import Flow
from ..models.fields import validate_label
from ..models.primary import atomic
from ..operations import locked
from ..publishing import GroupRefused, with_scenarios_run
from ..scenarios.running import run_all
from ..scenarios.saving import replace_scenarios
from ..scenarios.trials import Trial
from ..values.importing import import_values
from ..values.plans import lock_values
from .comparing import Comparer, Comparison, Filing
from .releasing import Refusals, ReleaseChooser, as_remarks, publish_flows
from .stored import Stored


class _Refused(Exception):
    """Rolls the push back."""


def push(
    actor: Actor,
    filings: Sequence[Filing],
    options: PushOptions,
    *,
    run: Callable[[Sequence[Trial]], None] = run_all,
    progress: Callable[[str], None] = lambda _text: None,
) -> list[SyncAnswer]:
    """Merge the files into the drafts, then delete and publish as ``options`` ask.

    If an answer has an ``error``, nothing of any filing was written. Scenarios that a release
    waits for are ``run`` between two attempts, while nothing is locked.
    """
    for filing in filings:
        _check(actor, filing, options)
    every_flow = Flow.objects.none()
    for filing in filings:
        every_flow |= _flows_of(filing)
    pushes: list[_Push] = []

    def attempt() -> None:
        with atomic(rollback=options.dry_run), locked(pk__in=every_flow.values("pk")):
            pushes[:] = [_Push(actor, filing, options) for filing in filings]
            _carry_out(pushes, progress)

    with suppress(_Refused, GroupRefused):
        with_scenarios_run(attempt, (lambda _trials: None) if options.dry_run else run)
    return [each.answer() for each in pushes]


def _check(actor: Actor, filing: Filing, options: PushOptions) -> None:
    actor.require(Right.STRUCTURE, filing.bot)
    if filing.bot is not None:
        editing.check_field("bot", filing.bot)
    if options.publish is not None:
        validate_label(options.publish)
        actor.require_label(options.publish, filing.bot or "")
    for subject, filed in filing.files.items():
        if subject.slug in options.delete and filed.content:
            raise FlowError(f"To delete the flow '{subject.slug}', first remove its files.")


def _flows_of(filing: Filing) -> QuerySet[Flow]:
    """Only a plain import reaches the flows of another bot, which it may be moving."""
    which = Q(slug__in={each.slug for each in filing.files}) if filing.overwrites else Q()
    if VALUES in filing.files or not filing.overwrites:
        which |= Q(bot=filing.bot)
    flows: QuerySet[Flow] = Flow.objects.filter(which)
    return flows


def _carry_out(pushes: Sequence["_Push"], progress: Callable[[str], None]) -> None:
    if any(each.answer().error for each in pushes):
        raise _Refused
    drafts = {slug: document for each in pushes for slug, document in each.drafts()}
    for each in pushes:
        each.delete()
        each.save_values(drafts)
    # A refusal stops no step, so that one run shows all that there is to mend.
    for each in pushes:
        each.save_flows(progress)
    held = {slug: why for each in pushes for slug, why in each.publish(progress).items()}
    refused = [each for one in pushes for each in one.reports.values() if each.refusals]
    if refused:
        raise GroupRefused(held) if len(held) == len(refused) else _Refused
    for each in pushes:
        each.record()


class _Push:
    """One filing on its way in. What stops a file is put in its report."""

    def __init__(self, actor: Actor, filing: Filing, options: PushOptions) -> None:
        self.actor, self.filing, self.options = actor, filing, options
        if filing.bot and VALUES in filing.files:
            lock_values(filing.bot)
        self.stored = Stored(actor.flows() & _flows_of(filing), filing.bot)
        self.flows = dict(self.stored.flows)
        comparer = Comparer(actor, filing, self.stored)
        doomed = [Subject(kind, slug) for slug in options.delete for kind in ("flow", "scenarios")]
        self.found = comparer.compare([*filing.files, *doomed], options.delete)
        self.reports = {subject: comparer.report(each) for subject, each in self.found.items()}
        self.bases = comparer.bases

    def answer(self) -> SyncAnswer:
        answer = SyncAnswer(bot=self.filing.bot, files=list(self.reports.values()))
        absent = (slug for slug in self.options.delete if slug not in self.stored.flows)
        answer.notes = [f"There is no flow called '{slug}' to delete." for slug in absent]
        if any(report.conflicts for report in answer.files):
            answer.error = "conflict"
        elif any(report.refusals for report in answer.files):
            answer.error = "refused"
        return answer

    def _flow_files(self) -> Iterator[Comparison]:
        return (each for each in self.found.values() if each.subject.kind == "flow")

    def drafts(self) -> Iterator[tuple[str, Document]]:
        """Those that are about to be written."""
        for each in self._flow_files():
            if each.merged and each.goes_out:
                yield each.subject.slug, each.merged.value.document

    def delete(self) -> None:
        for each in self._flow_files():
            if each.merged is None and each.goes_out:
                with self._reporting(each):
                    flow = self.flows[each.subject.slug]
                    editing.delete_flows(self.actor, [flow.pk], previewed=None)

    def save_values(self, drafts: Mapping[str, Document]) -> None:
        if (each := self.found.get(VALUES)) and each.merged and each.goes_out:
            with self._reporting(each):
                self._require_replacing(each)
                bot, values = self.stored.bot, each.merged.value
                plan = import_values(self.actor, bot, values, previewed=None, drafts=drafts)
                self.reports[VALUES].remarks = [
                    Remark(severity="warning", code="values", message=warning)
                    for warning in plan.warnings
                ]

    def save_flows(self, progress: Callable[[str], None]) -> None:
        for (kind, slug), each in self.found.items():
            with self._reporting(each):
                if kind == "flow" and (each.goes_out or self.filing.overwrites):
                    progress(f"Saving {slug}")
                    self._save_draft(each)
                elif kind == "scenarios" and each.goes_out:
                    self._save_scenarios(each)

    def _save_draft(self, each: Comparison) -> None:
        if not isinstance(each.merged, FlowContent):
            return
        file = editing.FlowFile(
            config=each.merged.flow,
            notes=each.merged.value.notes,
            slug=each.subject.slug,
            bot=self.filing.bot,
            renames=each.their_renames,
            has_every_note=each.has_notes,
        )
        imported = editing.import_flow(
            self.actor,
            file,
            previewed=None,
            # A flow that was not compared is another bot's, or was made a moment ago.
            replace=self.filing.replaces and each.is_stored,
            allow_missing=self.options.allow_missing,
        )
        self.flows[file.slug] = imported.flow
        plan, report = imported.plan, self.reports[each.subject]
        if not imported.creates and plan.before.bot != plan.after.bot:
            moved = FieldDifference(place="The flow: Bot", old=plan.before.bot, new=plan.after.bot)
            differences = [moved, *report.outgoing.differences]
            report.outgoing = Update(effect="changed", differences=differences)
        if self.options.publish is None:
            report.remarks = as_remarks(plan.verdict.problems, plan.verdict.unchecked)

    def _save_scenarios(self, each: Comparison) -> None:
        slug, of_flow = each.subject.slug, self.reports.get(each.subject.flow)
        if each.merged is None or (of_flow and of_flow.refusals):
            return
        if slug not in self.flows:
            raise FlowError(f"There is no flow called '{slug}' for these scenarios.")
        self._require_replacing(each)
        replace_scenarios(self.actor, self.flows[slug].pk, each.merged.value, previewed=None)

    def _require_replacing(self, each: Comparison) -> None:
        if not self.filing.replaces and each.theirs and each.theirs.value:
            raise FlowError(f"The CMS has other {each.subject.kind}. Add --replace.")

    def publish(self, progress: Callable[[str], None]) -> Refusals:
        """Gives what the checks and the gates refused."""
        if (label := self.options.publish) is None:
            return {}
        progress("Publishing")
        flows = {
            self.flows[each.subject.slug]: self.reports[each.subject]
            for each in self._flow_files()
            if each.ours and each.merged and not self.reports[each.subject].refusals
        }
        if not self.filing.overwrites:
            chooser = ReleaseChooser(label, self.stored, self.found)
            flows = {flow: each for flow, each in flows.items() if chooser.chooses(flow, each)}
        return publish_flows(self.actor, flows, label, self.options)

    def record(self) -> None:
        """A file's base is now the file itself, so what it lacks is still the CMS's change."""
        if self.filing.overwrites:
            return
        for subject, each in self.found.items():
            report = self.reports[subject]
            if subject.slug in self.options.delete and each.merged is None:
                report.base = None
            elif each.ours and each.base and each.ours.matches(each.was):
                self.bases.pushed_again(each.base)
            elif each.ours and each.merged:
                base = self.bases.pushed(subject, each.ours, each.base, behind=each.comes_in)
                report.base = base.token
        self.bases.save()

    @contextmanager
    def _reporting(self, each: Comparison) -> Iterator[None]:
        report = self.reports[each.subject]
        try:
            yield
        except ProblemsError as error:
            report.refusals = as_remarks(error.problems)
        except ValidationError as error:
            report.refusals = [Remark(code="refused", message=" ".join(error.messages))]
        except FlowError as error:
            report.refusals = [Remark(code="refused", message=str(error))]
