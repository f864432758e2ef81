"""Saving the subject of one page together with its rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _

from ..access import Actor, NotFound, Right
from ..core.changes.merge import ABSENT, Conflict
from ..core.changes.snapshot import same
from ..core.problems import FlowError
from ..drafts.review import review
from ..models import Case, Flow, Node, Subflow
from ..models.loading import table_of
from ..models.serializer import CaseRow, Draft, DraftRows, NodeRow, SubflowRow
from ..models.validation import Edit, as_row, laid_over
from ..operations import ChangedSincePreview, locked
from .creating import slug_kept_unique
from .merging import Lists, merge_contents, place_of
from .plans import Plan, recorded
from .refusals import edit_errors
from .sheets import OWN, Contents, Sheet, Subject


@dataclass(frozen=True, kw_only=True)
class Overtaken:
    """What others saved after a page was opened."""

    seen: Contents
    now: Contents
    by: str
    """Empty if it was done by code, which leaves no name."""

    conflicts: list[Conflict]
    must_yield: set[str]
    """The places of the conflicts where the actor's side would change structure, without right."""

    is_settled: bool


@dataclass(frozen=True, kw_only=True)
class SheetSave:
    """The rows that a save would write, and what stands in its way."""

    flow: Flow
    subject: Subject
    edit: Edit
    moved: list[Model]
    changed: list[str]
    """The subject's own columns that change."""

    overtaken: Overtaken | None
    errors: dict[str, list[ValidationError]]

    @property
    def writes(self) -> bool:
        return bool(self.changed or self.edit.saved or self.edit.deleted or self.moved)


class SaveRefused(FlowError):
    def __init__(self, preview: SheetSave) -> None:
        super().__init__(_("Nothing was saved."))
        self.preview = preview


def preview_save_sheet(
    actor: Actor, seen: Contents, sheet: Sheet, *, accepted: str = "", yielded: Collection[str] = ()
) -> SheetSave:
    """Merge a sheet, which was edited from ``seen``, with what is stored, and check the result.

    The sheet's rows become the merged ones, so that an error can name the caller's own row.
    ``accepted`` is the token of the others' changes, once the actor has been shown them, and
    ``yielded`` has the places of the conflicts where those changes are to stand.
    """
    subject = sheet.own.row
    flow = actor.flow(_flow_of(subject).pk, Right.WORDING)
    current: Any
    if isinstance(subject, Flow):
        current = flow
    elif subject.pk:
        if not (current := type(subject).objects.filter(flow=flow, pk=subject.pk).first()):
            raise NotFound
    else:
        current = Sheet.as_seen(subject, seen).own.row
    stored = Sheet.stored(current)
    now = stored.contents()
    yielded = yielded if accepted == now.token else ()
    merged = merge_contents(seen, sheet.contents(), now, yielded)

    own, was = merged.value[OWN][OWN], now.lists[OWN][OWN]
    sheet.own.fill(own)
    if not isinstance(subject, Flow):
        subject.flow, subject.position = flow, current.position
    edit, moved = _difference(stored, sheet, merged.value)
    changed = [name for name in own if own[name] != was[name] or not subject.pk]

    overtaken = None
    if subject.pk and (seen.token != now.token or not seen.edited_at):
        must_yield = {
            place_of(conflict)
            for conflict in merged.conflicts
            if Right.STRUCTURE not in actor.on(flow.bot) and _restructures(conflict)
        }
        overtaken = Overtaken(
            seen=seen,
            now=now,
            by="" if seen.edited_at == now.edited_at else current.edited_by,
            conflicts=merged.conflicts,
            must_yield=must_yield,
            is_settled=accepted == now.token and must_yield <= set(yielded),
        )
    writes = changed or edit.saved or edit.deleted
    return SheetSave(
        flow=flow,
        subject=subject,
        edit=edit,
        moved=moved,
        changed=changed,
        overtaken=overtaken,
        errors=edit_errors(actor, flow, subject, edit, was) if writes else {},
    )


def save_sheet(
    actor: Actor,
    seen: Contents,
    sheet: Sheet,
    *,
    accepted: str = "",
    yielded: Collection[str] = (),
    step: UUID | None = None,
) -> SheetSave | None:
    """Write what ``preview_save_sheet`` works out. None if this ``step`` was already written.

    Raises ``SaveRefused`` for errors, or for others' changes that the actor has not accepted.
    """
    flow_id = _flow_of(sheet.own.row).pk
    with locked(pk=flow_id):
        if step and actor.flow(flow_id, Right.WORDING).kept_drafts.filter(step=step).exists():
            return None
        save = preview_save_sheet(actor, seen, sheet, accepted=accepted, yielded=yielded)
        if save.writes:
            if save.errors or (save.overtaken and not save.overtaken.is_settled):
                raise SaveRefused(save)
            _write(actor, save.flow, save.subject, save.edit, save.moved, step)
    return save


def save_edit(actor: Actor, subject: Subject, edit: Edit, *, step: UUID | None = None) -> None:
    """Write a subject and rows that it holds, all just read, with no merge.

    Raises ``ChangedSincePreview`` if the draft has changed since the subject's flow was read, and
    ``ValidationError`` for a bad field or a problem that the edit would add.
    """
    held = _flow_of(subject)
    with locked(pk=held.pk):
        flow = actor.flow(held.pk, Right.WORDING)
        if held.revision != flow.revision:
            raise ChangedSincePreview
        if errors := edit_errors(actor, flow, subject, edit, {}):
            raise ValidationError(errors)
        _write(actor, flow, subject, edit, [], step)


def _flow_of(subject: Subject) -> Flow:
    return subject if isinstance(subject, Flow) else subject.flow


def _restructures(conflict: Conflict) -> bool:
    """Whether our side brings back a function or action that was removed or changed in kind."""
    return (
        len(conflict.path) == 2 and conflict.path[0] != "messages" and conflict.ours is not ABSENT
    )


def _difference(stored: Sheet, sheet: Sheet, wanted: Lists) -> tuple[Edit, list[Model]]:
    """The edit that makes the stored lists the wanted ones, and the rows that only move."""
    edit, moved = Edit(), []
    all_stored, all_ours = stored.entries(), sheet.entries()
    for name in stored.lists:
        had, ours, rows = all_stored[name], all_ours[name], wanted[name]
        edit.deleted += (entry.row for key, entry in had.items() if key not in rows)
        keeps_order = list(rows) == [key for key in had if key in rows]
        for index, (key, columns) in enumerate(rows.items()):
            old = had.get(key)
            position = old.row.position if old and keeps_order else index
            if old and same(old.columns(), columns):
                if position != old.row.position:
                    old.row.position = position
                    moved.append(old.row)
                continue
            entry = (ours.get(key) or sheet.blank(name)).fill(columns)
            entry.row.pk, entry.row.position = old and old.row.pk, position
            edit.saved.append(entry.row)
            if entry.cases != (old.cases if old else []):
                edit.deleted += old.row.cases.all() if old else ()
                edit.saved += (
                    Case(function=entry.row, position=number, value=value, target_id=target)
                    for number, (value, target) in enumerate(entry.cases)
                )
    return edit, moved


def _write(
    actor: Actor,
    flow: Flow,
    subject: Subject,
    edit: Edit,
    moved: Sequence[Model],
    step: UUID | None,
) -> None:
    plan = _plan(flow, subject, Edit([*edit.saved, *moved], edit.deleted))
    with recorded(actor, plan, _("Before a save of '%s'") % subject, step), slug_kept_unique():
        if not isinstance(subject, Node):
            subject.edited_by, subject.edited_at = actor.name, timezone.now()
        subject.save()
        for row in edit.deleted:
            row.delete()
        for row in edit.saved:
            row.save()
        for model in {type(row) for row in moved}:
            rows = [row for row in moved if type(row) is model]
            model._default_manager.bulk_update(rows, ["position"])


def _plan(flow: Flow, subject: Subject, edit: Edit) -> Plan:
    """Compares only the subject's contents, so that its cost hardly depends on the flow's size."""
    stored = review(flow).draft.rows
    owners = {as_row(subject).id if isinstance(subject, Node) else None}
    if isinstance(subject, Subflow) and subject.pk:
        # Renaming it renames its nodes, and history keeps a renamed node whole.
        owners |= {node.id for node in stored.nodes if node.subflow_id == subject.pk}
    stored = stored.within(owners)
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
