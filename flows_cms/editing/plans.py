"""A draft's next state: what it changes, who may make it so, and the one way to write it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from uuid import UUID, uuid4

from django.db import connections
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
from ..models.loading import FLOWS_PER_BATCH
from ..models.primary import primary
from ..models.serializer import Draft
from ..operations import seal
from ..scenarios.following import follow_renames
from .inserting import BATCH, insert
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
    def only_rewords(self) -> bool:
        return all(change.only_rewords for change in self.changes)

    @cached_property
    def history(self) -> list[dict[str, object]]:
        """The columns of a ``KeptChange`` for each change."""
        return [KeptChange.columns(change) for change in self.changes]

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
        samples = snapshot.settings["sample_values"]
        flow = Flow(pk=self.flow.pk, bot=snapshot.bot, sample_values=samples)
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
    if Right.STRUCTURE not in actor.on(flow.bot) and not plan.only_rewords:
        actor.require(Right.STRUCTURE, flow.bot)
    if plan.after.bot != flow.bot:
        actor.require(Right.STRUCTURE, plan.after.bot)


def carry_out(actor: Actor, plan: Plan, reason: str, step: UUID | None = None) -> bool:
    """Make a locked flow's draft what the plan says. False if it already is."""
    with recorded(actor, plan, reason, step):
        write(plan)
    return bool(plan.changes)


def write(plan: Plan) -> None:
    """The rows alone, which is for the inside of ``recorded``."""
    if plan.changes:
        renames = {c.former_key: c.key for c in plan.changes if c.former_key and c.key}
        stored = rename_rows(plan.flow, plan.stored, renames) if renames else plan.stored
        write_rows(plan.flow, stored, plan.after)


def recorded(
    actor: Actor, plan: Plan, reason: str, step: UUID | None = None
) -> AbstractContextManager[None]:
    """Around the writing of a plan's rows: checks the rights, and keeps what it replaces."""
    return all_recorded(actor, [plan], reason, step or uuid4())


@contextmanager
def all_recorded(actor: Actor, plans: Sequence[Plan], reason: str, step: UUID) -> Iterator[None]:
    """``recorded`` for a plan each of many flows, in a few queries."""
    for plan in plans:
        require_rights(actor, plan)
    plans = [plan for plan in plans if plan.changes]
    now = timezone.now()
    edited = {"edited_by": actor.name, "edited_at": now}
    about = {"reason": reason, "author": actor.name, "step": step, "created_at": now}
    kept = [KeptDraft(flow=plan.flow, **about) for plan in plans]
    _keep(plans, KeptDraft.objects.bulk_create(kept, BATCH))
    yield
    for plan in plans:
        follow_renames(plan.flow, plan.before, plan.changes)
    for start in range(0, len(plans), FLOWS_PER_BATCH):
        batch = plans[start : start + FLOWS_PER_BATCH]
        written = {(p.flow.pk, *c.key) for p in batch for c in p.changes if c.key and c.new}
        ids = [plan.flow.pk for plan in batch]
        named = Node.objects.filter(flow__in=ids, name__in={name for *_scope, name in written})
        rows = named.order_by().values_list("pk", "flow", "subflow__name", "name")
        unwatched(Node).filter(pk__in=[r[0] for r in rows if r[1:] in written]).update(**edited)
        Flow.objects.filter(pk__in=ids).touch(**edited)


def _keep(plans: Sequence[Plan], drafts: Sequence[KeptDraft]) -> None:
    changed = [
        (columns | {"kept_id": kept.pk}, c.key and plan.stored.nodes.get(c.former_key or c.key))
        for plan, kept in zip(plans, drafts, strict=True)
        for c, columns in zip(plan.changes, plan.history, strict=True)
    ]
    adapted = cache(connections[primary()].ops.adapt_datetimefield_value)
    for start in range(0, len(changed), BATCH):
        batch = changed[start : start + BATCH]
        nodes = Node.objects.filter(pk__in=[row.id for _columns, row in batch if row]).order_by()
        writers = {
            pk: {"written_by": by, "written_at": adapted(at)}
            for pk, by, at in nodes.values_list("pk", "edited_by", "edited_at")
        }
        insert(KeptChange, [columns | (writers[row.id] if row else {}) for columns, row in batch])
