"""Saving the subject of one page together with its rows."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _

from ..access import Actor, NotFound, Right
from ..drafts.review import review
from ..models import Flow, Node, Subflow
from ..models.base import Row
from ..models.loading import table_of
from ..models.serializer import CaseRow, Draft, DraftRows, NodeRow, SubflowRow
from ..models.validation import Edit, as_row, laid_over
from ..operations import ChangedSincePreview, locked
from .creating import slug_kept_unique
from .plans import Plan, recorded


def save_edit(
    actor: Actor,
    subject: Flow | Node | Subflow,
    edit: Edit,
    *,
    renumbered: Iterable[Sequence[Row]] = (),
    step: UUID | None = None,
) -> None:
    """Write a subject, the rows that it holds, and the order of lists of those rows.

    Raises ``ChangedSincePreview`` if the draft has changed since the subject's flow was read, and
    ``ValidationError`` for a bad field or a problem that the edit would add.
    """
    held = subject if isinstance(subject, Flow) else subject.flow
    moved = [row for rows in renumbered for row in rows if row.pk and row not in edit.deleted]
    with locked(pk=held.pk):
        flow = actor.flow(held.pk, Right.WORDING)
        if held.revision != flow.revision:
            raise ChangedSincePreview
        if (held.slug, held.bot) != (flow.slug, flow.bot):
            actor.require(Right.STRUCTURE, held.bot)
        for row in edit.saved:
            row.clean_fields([field.name for field in row._meta.fields if field.is_relation])
        subject.edit = edit
        subject.full_clean()
        saved = [*edit.saved, *(row for row in moved if row not in edit.saved)]
        plan = _plan(flow, subject, Edit(list(saved), edit.deleted))
        with recorded(actor, plan, _("Before a save of '%s'") % subject, step), slug_kept_unique():
            if not isinstance(subject, Node):
                subject.edited_by, subject.edited_at = actor.name, timezone.now()
            subject.save()
            for row in edit.deleted:
                row.delete()
            for row in edit.saved:
                row.save()
            for model in {type(row) for row in moved}:
                model.objects.bulk_update(
                    [row for row in moved if type(row) is model], ["position"]
                )


def _plan(flow: Flow, subject: Flow | Node | Subflow, edit: Edit) -> Plan:
    """Compares only the subject's contents, so that its cost hardly depends on the flow's size."""
    owner = as_row(subject).id if isinstance(subject, Node) else None
    stored = review(flow).draft.rows.within([owner])
    if isinstance(subject, Flow):
        held = subject
    else:
        held, edit = flow, Edit([subject, *edit.saved], edit.deleted)
    rows = laid_over(stored, edit)
    for instance in edit.saved + edit.deleted:
        if not _belongs(instance, subject, stored, rows):
            raise NotFound
    before, after = Draft(stored), Draft(rows)
    renames = {key: after.key(row.id) for key, row in before.nodes.items()}
    return Plan(flow=flow, stored=before, after=held.snapshot(after), renames=renames)


def _belongs(instance: Model, subject: Model, stored: DraftRows, rows: DraftRows) -> bool:
    """Whether a row is the subject or one that it holds, both before the edit and after."""
    row = as_row(instance)
    if instance.pk and row.id not in (r.id for r in getattr(stored, table_of(type(instance)).name)):
        return False
    if isinstance(row, NodeRow | SubflowRow):
        return instance is subject
    if isinstance(row, CaseRow):
        return row.function_id in (function.id for function in stored.functions + rows.functions)
    if isinstance(subject, Node):
        return bool(row.node_id == as_row(subject).id)
    return isinstance(subject, Flow) and getattr(instance, "flow_id", None) == subject.pk
