"""Replacing a draft, and keeping the one that it replaces."""

from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from ..core.changes.diff import changes
from ..core.format.parts import NO_NOTES, Document, Notes
from ..core.format.served import to_served
from ..core.format.wording import structure
from ..core.problems import FlowError
from ..models import Flow, KeptDraft, Version
from ..models.primary import atomic
from ..models.serializer import Draft
from .rows import write_rows


class Editor(NamedTuple):
    """Who makes a change, and whether they may change more than words."""

    name: str
    structure: bool

    def require_structure(self) -> None:
        if not self.structure:
            raise FlowError(_("You may change only wording. Ask a flow designer to do this."))


def keep(flow: Flow, draft: Draft, reason: str, editor: Editor, **fields: Any) -> KeptDraft:
    kept = KeptDraft(flow=flow, body=draft.served.body, reason=reason, author=editor.name, **fields)
    kept.notes = draft.notes(flow.notes)
    kept.save()
    return kept


def replace_draft(
    flow: Flow,
    stored: Draft,
    document: Document,
    notes: Notes,
    *,
    reason: str,
    editor: Editor,
    **kept_fields: Any,
) -> bool:
    """Put a document in place of a locked flow's draft, which is kept. False if nothing differs.

    Nodes that remain keep their ids and their notes, to which any new ``notes`` are added.
    """
    if not editor.structure:
        _refuse_structure_changes(stored.document, document)
    old_notes = stored.notes(flow.notes)
    notes = Notes(
        flow=_merged(old_notes.flow, notes.flow),
        nodes={
            key: _merged(old_notes.nodes.get(key, ""), notes.nodes.get(key, ""))
            for key in {**old_notes.nodes, **notes.nodes}
        },
    )
    digest = to_served(document).digest
    if digest == stored.served.digest and notes == old_notes:
        return False
    keep(flow, stored, reason, editor, replaced_by=digest, **kept_fields)
    write_rows(flow, stored, document, notes, editor.name)
    return True


@atomic()
def restore(source: Version | KeptDraft, editor: Editor) -> bool:
    """Make a version or a kept draft the draft. False if it already is."""
    flow = Flow.objects.locked(pk=source.flow_id)
    if isinstance(source, Version):
        notes, reason = NO_NOTES, _("Before restoring version %d") % source.number
    else:
        notes, reason = source.notes, _("Before bringing back a kept draft")
    return replace_draft(flow, flow.draft(), source.document(), notes, reason=reason, editor=editor)


def _refuse_structure_changes(old: Document, new: Document) -> None:
    if found := changes(structure(old), structure(new)):
        places = [str(change.key or _("the flow's settings")) for change in found[:10]]
        message = _(
            "You may change only wording, and this also changes the structure of: %s. "
            "Ask a flow designer to do it."
        )
        raise FlowError(message % ", ".join(places))


def _merged(old: str, new: str) -> str:
    old_words, new_words = (f" {' '.join(text.split())} " for text in (old, new))
    if not new.strip() or new_words in old_words:
        return old
    return new if not old.strip() or old_words in new_words else f"{old}\n\n{new}"
