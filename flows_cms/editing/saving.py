"""Saving and deleting the subject of one page."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ..core.problems import FlowError
from ..models import Case, Flow, Node, Subflow
from ..models.validation import Edit
from .drafts import Editor, keep


@transaction.atomic
def save_edit(
    subject: Flow | Node | Subflow, edit: Edit, editor: Editor, *, overwrites: bool = False
) -> None:
    """Write a subject and the rows that were validated with it, under its flow's lock.

    The draft is kept if the edit removes a row, or ``overwrites`` text that nobody cleared.
    """
    # A function's cases are written anew whenever one of them changes, and hold no prose.
    if overwrites or any(not isinstance(row, Case) for row in edit.deleted):
        flow = Flow.objects.get(pk=subject.pk if isinstance(subject, Flow) else subject.flow_id)
        keep(flow, flow.draft(), _("Before a save of '%s'") % subject, editor)
    subject.edited_by, subject.edited_at = editor.name, timezone.now()
    subject.save()
    for row in edit.deleted:
        row.delete()
    for row in edit.saved:
        row.save()


def is_needed_start(row: Node | Subflow) -> bool:
    """Whether deleting the row would leave other nodes with no start."""
    return isinstance(row, Node) and row.is_initial and row.siblings().exists()


@transaction.atomic
def delete_row(row: Node | Subflow, editor: Editor) -> None:
    """Delete a node or a subflow, keeping the draft that had it.

    Raises Django's ``RestrictedError``, which holds the rows, if anything else leads to it.
    """
    editor.require_structure()
    flow = Flow.objects.locked(pk=row.flow_id)
    if is_needed_start(row):
        raise FlowError(_("It is the start. Mark another node as the start."))
    keep(flow, flow.draft(), _("Before deleting '%s'") % row, editor)
    row.delete()
    Flow.objects.filter(pk=flow.pk).update(edited_by=editor.name, edited_at=timezone.now())
