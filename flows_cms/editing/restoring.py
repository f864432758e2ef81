"""Putting earlier states back: a version, a kept draft, one node, or all that a step changed."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID, uuid4

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.changes.diff import Change, still_stands, undone
from ..core.changes.renaming import Renames, inverse, with_evident_renames, without_loose_ends
from ..core.changes.snapshot import Snapshot, noted
from ..core.problems import FlowError
from ..drafts import history
from ..drafts.sources import Source, find_source
from ..drafts.values import in_present_names
from ..models import Flow, KeptChange, KeptDraft, Version
from ..models.flow import each_draft
from ..models.serializer import Draft
from ..operations import confirm, locked
from .plans import Plan, carry_out, plan_within_rights
from .together import carry_out_together


def preview_restore(actor: Actor, flow_id: int, at: str | int) -> Plan:
    """``at`` is whatever ``find_source`` takes."""
    flow = actor.flow(flow_id, Right.WORDING)
    stored = flow.draft()
    wanted, renames = _earlier(flow, flow.snapshot(stored), find_source(flow, at))
    if Right.STRUCTURE not in actor.on(wanted.bot) or flow.labels.exists():
        wanted = wanted.with_settings(bot=flow.bot)
    return plan_within_rights(actor, flow, stored, _storable(wanted), renames)


def restore(actor: Actor, flow_id: int, at: str | int, *, previewed: str | None) -> bool:
    """False if the draft is already so."""
    with locked(pk=flow_id):
        plan = preview_restore(actor, flow_id, at)
        if plan.changes:
            confirm(plan, previewed)
        source = find_source(plan.flow, at)
        if isinstance(source, Version):
            return carry_out(actor, plan, _("Before restoring version %d") % source.number)
        return carry_out(actor, plan, _("Before bringing back an earlier state"))


def _earlier(flow: Flow, now: Snapshot, source: Source) -> tuple[Snapshot, Renames]:
    """What to restore, and what today's nodes are called in it."""
    if isinstance(source, Version):
        return _version(flow, now, source)
    if isinstance(source, KeptDraft):
        then = _in_present_values(now, history.draft_before(source, now), source)
        known = inverse(history.renames(flow, kept__gte=source.pk))
        return then, with_evident_renames(now, then, known)
    return _in_present_values(now, history.part_before(source, now), source.kept), {}


def _in_present_values(now: Snapshot, then: Snapshot, kept: KeptDraft) -> Snapshot:
    """With the values that were renamed since then carried along, in the parts that come back."""
    carried = then.with_document(in_present_names(then.document, now.bot, kept.created_at))
    nodes = {k: n if n == now.nodes.get(k) else carried.nodes[k] for k, n in then.nodes.items()}
    stays = then.settings["global_functions"] == now.settings["global_functions"]
    return Snapshot(then.settings if stays else carried.settings, nodes)


def _version(flow: Flow, now: Snapshot, version: Version) -> tuple[Snapshot, Renames]:
    """A version holds no notes, so each node keeps those that it has or last had."""
    then = now.with_document(in_present_names(version.document(), flow.bot, version.created_at))
    known = inverse(history.renames_between(flow, version.wording_time))
    renames = with_evident_renames(now, then, known)
    notes = history.last_notes(flow, [key for key in then.nodes if key not in now.nodes])
    notes |= {renames.get(key, key): node.get("notes", "") for key, node in now.nodes.items()}
    nodes = {key: noted(node, notes.get(key)) for key, node in then.nodes.items()}
    return Snapshot(then.settings, nodes), renames


def _storable(snapshot: Snapshot) -> Snapshot:
    """As the rows would give it back, so that a preview shows each link that cannot be kept."""
    return without_loose_ends(snapshot.with_document(snapshot.document))


def undo(actor: Actor, step: UUID) -> bool:
    """Take back all that a step changed, or nothing. False if that has been done already.

    Later edits to other nodes are left alone.
    """
    edits = KeptDraft.objects.filter(step=step, body="", flow__in=actor.flows())
    plans = _undoings(edits)
    if not plans:
        raise FlowError(_("There is nothing to undo."))

    def again(ids: Collection[int]) -> list[Plan]:
        return _undoings(edits.filter(flow__in=ids))

    return carry_out_together(actor, plans, again, _("Before an undo"), uuid4())


def _undoings(edits: QuerySet[KeptDraft]) -> list[Plan]:
    found = defaultdict(list)
    for row in KeptChange.objects.filter(kept__in=edits).annotate(flow_id=F("kept__flow")):
        found[row.flow_id].append(row.change)
    flows = Flow.objects.filter(pk__in=edits.values("flow"))
    return [_undoing(flow, draft, found[flow.pk]) for flow, draft in each_draft(flows)]


def _undoing(flow: Flow, stored: Draft, found: list[Change]) -> Plan:
    now = flow.snapshot(stored)
    renames = {c.key: c.former_key for c in found if c.key and c.former_key}
    after = undone(now, found)
    plan = Plan(flow=flow, stored=stored, after=_storable(after), renames=renames)
    if plan.changes and not (all(still_stands(now, c) for c in found) and plan.after == after):
        message = _(
            "'%s' has been edited since, so nothing was undone. Its history page can still "
            "bring back the earlier draft."
        )
        raise FlowError(message % flow)
    return plan
