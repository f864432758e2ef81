"""New flows and nodes: a starter, and copies."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.utils import timezone
from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.changes.renaming import renamed
from ..core.changes.snapshot import Snapshot
from ..core.format.parts import Document
from ..core.format.storable import MAX_NAME_LENGTH
from ..drafts.review import key_of
from ..models import Flow, KeptChange, Node
from ..models.primary import atomic
from ..models.serializer import Draft, DraftRows
from ..operations import locked
from ..scenarios.saving import scenarios_of, write_scenarios
from .plans import Plan, carry_out
from .rows import unwatched, write_rows


def create_flow(actor: Actor, flow: Flow) -> None:
    """Save a new flow, with a greeting and an ending. Raises ``ValidationError``."""
    actor.require(Right.STRUCTURE, flow.bot)
    flow.full_clean()
    add_flow(actor, flow, flow.snapshot(Draft(DraftRows())).with_document(_starter()))


def duplicate_flow(actor: Actor, flow_id: int, slug: str) -> Flow:
    """A new flow with the same draft and scenarios, and no versions. Raises ``ValidationError``."""
    with locked(pk=flow_id):
        flow = actor.flow(flow_id, Right.STRUCTURE)
        copy = Flow(slug=slug, bot=flow.bot)
        copy.clean_fields(["bot"])
        add_flow(actor, copy, flow.snapshot(flow.draft()))
        write_scenarios(actor, copy.pk, scenarios_of(flow))
    return copy


def add_flow(actor: Actor, flow: Flow, snapshot: Snapshot) -> None:
    actor.require(Right.STRUCTURE, flow.bot)
    edited = {"edited_by": actor.name, "edited_at": timezone.now()}
    with atomic(), slug_kept_unique():
        flow.edited_by = actor.name
        flow.save(force_insert=True)
        write_rows(flow, Draft(DraftRows()), snapshot)
        unwatched(Node).filter(flow=flow).update(**edited)
    flow.refresh_from_db()


@contextmanager
def slug_kept_unique() -> Iterator[None]:
    """No lock covers a slug that is still free, so the database has the last word."""
    try:
        yield
    except IntegrityError as error:
        if "slug" not in str(error):
            raise
        raise ValidationError({"slug": slug_taken()}) from None


def slug_taken() -> str:
    return _("There is already a flow with this slug. Choose another.")


def duplicate_node(actor: Actor, node: Node, step: UUID | None = None) -> Node:
    """A copy beside the original, which leads where it leads and which nothing leads to yet.

    A ``step`` that has made its copy gets that one again.
    """
    with locked(pk=node.flow_id):
        flow = actor.flow(node.flow_id, Right.STRUCTURE)
        for earlier in KeptChange.objects.filter(kept__flow=flow, kept__step=step or uuid4()):
            if made := earlier.change.key:
                return flow.nodes.get(subflow__name=made.subflow, name=made.name)
        stored = flow.draft()
        before, key = flow.snapshot(stored), key_of(stored, node)
        stem = key.name[: MAX_NAME_LENGTH - 12]
        keys = (key._replace(name=f"{stem}_copy{n if n > 1 else ''}") for n in count(1))
        copy = next(free for free in keys if free not in before.nodes)
        # Through a rename, so that the copy of a node that loops leads to itself.
        alone = renamed(Snapshot(before.settings, {key: before.nodes[key]}), {key: copy})
        plan = Plan(flow=flow, stored=stored, after=before.with_node(copy, alone.nodes[copy]))
        carry_out(actor, plan, _("Before duplicating '%s'") % str(key), step)
        return flow.nodes.get(subflow__name=key.subflow, name=copy.name)


def _starter() -> Document:
    return {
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
