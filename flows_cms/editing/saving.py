"""Saving and deleting the subject of one page."""

from collections.abc import Iterable, Sequence

from django.utils import timezone
from django.utils.translation import gettext as _

from ..core.problems import FlowError
from ..models import Case, Flow, Message, Node, Subflow
from ..models.base import Row
from ..models.primary import atomic
from ..models.validation import Edit
from .drafts import Editor, keep


@atomic()
def save_edit(
    subject: Flow | Node | Subflow,
    edit: Edit,
    editor: Editor,
    *,
    renumbered: Iterable[Sequence[Row]] = (),
    overwrites: bool = False,
) -> None:
    """Write a subject, the rows that were validated with it, and the order of lists of rows.

    The draft is kept if the edit removes a row, or ``overwrites`` text that nobody cleared.
    """
    if any(not isinstance(row, Message) for row in edit.deleted):
        editor.require_structure()
    # A function's cases are written anew whenever one of them changes, and hold no prose.
    if overwrites or any(not isinstance(row, Case) for row in edit.deleted):
        flow = Flow.objects.locked(pk=subject.pk if isinstance(subject, Flow) else subject.flow_id)
        keep(flow, flow.draft(), _("Before a save of '%s'") % subject, editor)
    subject.edited_by, subject.edited_at = editor.name, timezone.now()
    subject.save()
    for row in edit.deleted:
        row.delete()
    for row in edit.saved:
        row.save()
    for rows in renumbered:
        if remaining := [row for row in rows if row.pk]:
            type(rows[0]).objects.bulk_update(remaining, ["position"])


def start_in_the_way(row: Node | Subflow) -> str | None:
    """Why the row cannot be deleted, if that would leave other nodes with no start."""
    if isinstance(row, Node) and row.is_initial and row.siblings().exists():
        return _("It is the start. Mark another node as the start.")
    return None


@atomic()
def delete_row(row: Node | Subflow, editor: Editor) -> None:
    """Delete a node or a subflow, keeping the draft that had it.

    Raises Django's ``RestrictedError``, which holds the rows, if anything else leads to it.
    """
    editor.require_structure()
    flow = Flow.objects.locked(pk=row.flow_id)
    if reason := start_in_the_way(row):
        raise FlowError(reason)
    keep(flow, flow.draft(), _("Before deleting '%s'") % row, editor)
    row.delete()
    Flow.objects.filter(pk=flow.pk).update(edited_by=editor.name, edited_at=timezone.now())
