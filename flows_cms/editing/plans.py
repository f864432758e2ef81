"""A draft's next state: what it changes, who may make it so, and the one way to write it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID, uuid4

from django.db.models import Q
from django.utils import timezone

from ..access import Actor, Right
from ..core.changes.diff import Change, changes
from ..core.changes.renaming import Renames, inverse, possible, renamed
from ..core.changes.rewording import reworded
from ..core.changes.snapshot import Snapshot
from ..core.format.editions import Edition
from ..core.problems import FlowProblem
from ..drafts.review import Verdict, accepted_in, verdict
from ..models import Flow, KeptChange, KeptDraft, Node, load_bots, values_of
from ..models.serializer import Draft
from ..operations import seal
from .rows import rename_rows, unwatched, write_rows


@dataclass(frozen=True, kw_only=True)
class Plan:
    flow: Flow
    stored: Draft
    after: Snapshot
    renames: Renames = field(default_factory=dict)
    left_out: Sequence[Change] = ()
    """The changes of structure that were asked for, by someone who may change only wording."""

    @cached_property
    def before(self) -> Snapshot:
        return self.flow.snapshot(self.stored)

    @cached_property
    def changes(self) -> list[Change]:
        return changes(self.before, self.after, self.renames)

    @cached_property
    def verdict(self) -> Verdict:
        """On the draft as it would be."""
        return self._verdict_on(self.after)

    @cached_property
    def new_problems(self) -> list[FlowProblem]:
        if not self.verdict.problems:
            return []
        before = renamed(self.before, possible(self.before, self.renames))
        known = {problem.message for problem in self._verdict_on(before).problems}
        return [problem for problem in self.verdict.problems if problem.message not in known]

    def _verdict_on(self, snapshot: Snapshot) -> Verdict:
        flow = Flow(bot=snapshot.bot, sample_values=snapshot.settings["sample_values"])
        accepted = accepted_in([self.flow])[self.flow.pk] if self.flow.pk else {}
        manifest = load_bots([flow.bot])[flow.bot].draft_manifest
        edition = Edition.of(snapshot.document, values_of(flow.bot))
        return verdict(flow, edition, manifest, accepted)

    @property
    def token(self) -> str:
        shown = [(c.key, c.former_key, c.old, c.new) for c in self.changes]
        return seal(self.flow.slug, self.flow.bot, shown, [p.message for p in self.new_problems])


def plan_within_rights(
    actor: Actor, flow: Flow, stored: Draft, wanted: Snapshot, renames: Renames
) -> Plan:
    """A plan for as much of ``wanted`` as the actor may do: all of it, or its wording."""
    if Right.STRUCTURE in actor.on(flow.bot):
        plan = Plan(flow=flow, stored=stored, after=wanted, renames=renames)
    else:
        in_present_names = renamed(wanted, possible(wanted, inverse(renames)))
        after = reworded(flow.snapshot(stored), in_present_names)
        plan = Plan(flow=flow, stored=stored, after=after, left_out=changes(after, wanted, renames))
    require_rights(actor, plan)
    if plan.after.bot != flow.bot:
        Flow.objects.filter(pk=flow.pk).refuse_live_changes({"bot": plan.after.bot})
    return plan


def require_rights(actor: Actor, plan: Plan) -> None:
    """The rights follow from what the plan changes, whichever operation made it."""
    flow = plan.flow
    actor.require(Right.WORDING, flow.bot)
    if Right.STRUCTURE not in actor.on(flow.bot) and not all(c.only_rewords for c in plan.changes):
        actor.require(Right.STRUCTURE, flow.bot)
    if plan.after.bot != flow.bot:
        actor.require(Right.STRUCTURE, plan.after.bot)


def carry_out(actor: Actor, plan: Plan, reason: str, step: UUID | None = None) -> bool:
    """Make a locked flow's draft what the plan says. False if it already is."""
    with recorded(actor, plan, reason, step):
        if plan.changes:
            renames = {c.former_key: c.key for c in plan.changes if c.former_key and c.key}
            stored = rename_rows(plan.flow, plan.stored, renames) if renames else plan.stored
            write_rows(plan.flow, stored, plan.after)
    return bool(plan.changes)


@contextmanager
def recorded(actor: Actor, plan: Plan, reason: str, step: UUID | None = None) -> Iterator[None]:
    """Around the writing of a plan's rows: checks the rights, and keeps what it replaces."""
    require_rights(actor, plan)
    if not plan.changes:
        yield
        return
    flow, now = plan.flow, timezone.now()
    _keep(plan, KeptDraft(flow=flow, reason=reason, author=actor.name, step=step or uuid4()))
    yield
    written = {change.key for change in plan.changes if change.key and change.new}
    nodes = unwatched(Node).filter(flow=flow)
    for subflow in {key.subflow for key in written}:
        names = [key.name for key in written if key.subflow == subflow]
        scope = Q(subflow=None) if subflow is None else Q(subflow__name=subflow)
        nodes.filter(scope, name__in=names).update(edited_by=actor.name, edited_at=now)
    Flow.objects.filter(pk=flow.pk).touch(edited_by=actor.name, edited_at=now)


def _keep(plan: Plan, kept: KeptDraft) -> None:
    kept.save()
    rows = [plan.stored.nodes.get(c.former_key or c.key) if c.key else None for c in plan.changes]
    nodes = Node.objects.filter(pk__in=[row.id for row in rows if row])
    writers = {pk: rest for pk, *rest in nodes.values_list("pk", "edited_by", "edited_at")}
    columns = []
    for change, row in zip(plan.changes, rows, strict=True):
        by, at = writers[row.id] if row else ("", None)
        own = {"kept_id": kept.pk, "written_by": by, "written_at": at}
        columns.append(KeptChange.columns(change) | own)
    KeptChange.objects.bulk_create([KeptChange(**each) for each in columns], 500)
