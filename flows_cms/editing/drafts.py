"""Replacing, keeping, copying and deleting parts of a draft."""

from copy import deepcopy
from itertools import count
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ..core.diff import changes
from ..core.parts import NO_NOTES, Document, NodeKey, Notes
from ..core.problems import FlowError
from ..core.served import to_served
from ..core.storable import MAX_NAME_LENGTH
from ..core.wording import structure
from ..models import Flow, KeptDraft, Node, Subflow, Version
from ..serializer import Draft, Rows
from .rows import write_rows


class Editor(NamedTuple):
    """Who makes a change, and whether they may change more than words."""

    name: str = ""
    structure: bool = True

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


@transaction.atomic
def restore(source: Version | KeptDraft, editor: Editor) -> bool:
    """Make a version or a kept draft the draft. False if it already is."""
    flow = Flow.objects.locked(pk=source.flow_id)
    if isinstance(source, Version):
        notes, reason = NO_NOTES, _("Before restoring version %d") % source.number
    else:
        notes, reason = source.notes, _("Before bringing back a kept draft")
    return replace_draft(flow, flow.draft(), source.document(), notes, reason=reason, editor=editor)


@transaction.atomic
def delete_row(row: Node | Subflow, editor: Editor) -> None:
    """Delete a node or a subflow, keeping the draft that had it.

    Raises Django's ``RestrictedError``, which holds the rows, if anything else leads to it.
    """
    editor.require_structure()
    flow = Flow.objects.locked(pk=row.flow_id)
    keep(flow, flow.draft(), _("Before deleting '%s'") % row, editor)
    row.delete()
    Flow.objects.filter(pk=flow.pk).update(edited_by=editor.name, edited_at=timezone.now())


def create_starter(flow: Flow, editor: Editor) -> None:
    """Give a new flow a greeting and an ending."""
    document = {
        "initial_node": "greeting",
        "nodes": {
            "greeting": {
                "role_message": _(
                    "You are a friendly assistant on a phone call. Everything you write is spoken "
                    "aloud, so use short, plain sentences."
                ),
                "task_messages": [
                    {"role": "developer", "content": _("Say hello and ask how you can help.")}
                ],
                "functions": [
                    {
                        "name": "caller_is_done",
                        "transition_only": True,
                        "description": _("The caller needs nothing more."),
                        "transition_to": "ending",
                    }
                ],
            },
            "ending": {
                "task_messages": [
                    {"role": "developer", "content": _("Wish the caller a good day.")}
                ],
                "post_actions": [{"type": "end_conversation"}],
            },
        },
    }
    write_rows(flow, Draft(Rows()), document, Notes(flow=flow.notes, nodes={}), editor.name)


@transaction.atomic
def duplicate_flow(flow: Flow, slug: str, editor: Editor) -> Flow:
    """A new flow with the same draft and notes, and no versions."""
    editor.require_structure()
    check_field("slug", slug)
    flow = Flow.objects.locked(pk=flow.pk)
    copy, created = Flow.objects.get_or_create(
        slug=slug, defaults={"bot": flow.bot, "sample_values": flow.sample_values}
    )
    if not created:
        raise FlowError(_("There is already a flow called '%s'.") % slug)
    draft = flow.draft()
    write_rows(copy, Draft(Rows()), draft.document, draft.notes(flow.notes), editor.name)
    return copy


@transaction.atomic
def duplicate_node(node: Node, editor: Editor) -> Node:
    """A copy beside the original, which leads where it leads and which nothing leads to yet."""
    editor.require_structure()
    flow = Flow.objects.locked(pk=node.flow_id)
    stored = flow.draft()
    if node.pk not in (row.id for row in stored.rows.nodes):
        raise FlowError(_("This node has been deleted."))
    key = stored.key(node.pk)
    document = deepcopy(stored.document)
    nodes = (document if key.subflow is None else document["flows"][key.subflow])["nodes"]
    stem = key.name[: MAX_NAME_LENGTH - 12]
    names = (f"{stem}_copy{number if number > 1 else ''}" for number in count(1))
    name = next(name for name in names if name not in nodes)
    nodes[name] = nodes[key.name]
    notes = stored.notes(flow.notes)
    copied = {**notes.nodes, NodeKey(key.subflow, name): notes.nodes.get(key, "")}
    write_rows(flow, stored, document, Notes(flow=notes.flow, nodes=copied), editor.name)
    return flow.nodes.get(subflow__name=key.subflow, name=name)


def check_field(field: str, value: str) -> None:
    """Raise ``FlowError`` unless the value can be a flow's slug or bot."""
    others = [other.name for other in Flow._meta.fields if other.name != field]
    try:
        Flow(**{field: value}).clean_fields(exclude=others)
    except ValidationError as error:
        message = _("'%(value)s' cannot be a flow's %(field)s. %(reason)s")
        reason = " ".join(error.messages)
        raise FlowError(message % {"value": value, "field": field, "reason": reason}) from None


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
