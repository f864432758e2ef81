"""New flows and nodes: a starter, an empty node, and copies."""

from copy import deepcopy
from itertools import count

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ..core.format.parts import NodeKey, Notes
from ..core.format.storable import MAX_NAME_LENGTH
from ..core.problems import FlowError
from ..models import Flow, Node
from ..models.primary import atomic
from ..models.serializer import Draft, Rows
from .drafts import Editor
from .rows import write_rows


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


@atomic()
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


@atomic()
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


@atomic()
def add_empty_node(node: Node, editor: Editor) -> None:
    """Save a new node that has only a name. Raises ``ValidationError``."""
    editor.require_structure()
    Flow.objects.locked(pk=node.flow_id)
    node.edited_by = editor.name
    node.clean_fields()
    node.clean()
    node.save()


def check_field(field: str, value: str) -> None:
    """Raise ``FlowError`` unless the value can be a flow's slug or bot."""
    others = [other.name for other in Flow._meta.fields if other.name != field]
    try:
        Flow(**{field: value}).clean_fields(exclude=others)
    except ValidationError as error:
        message = _("'%(value)s' cannot be a flow's %(field)s. %(reason)s")
        reason = " ".join(error.messages)
        raise FlowError(message % {"value": value, "field": field, "reason": reason}) from None
