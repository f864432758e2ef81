"""Writing the plans of many flows, all or none, without keeping other writers waiting.

SQLite has one lock for the whole database. So the plans are made, and all that can be is worked
out from them, before it is taken. Only a flow that has changed in between is planned again.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from uuid import UUID

from ..access import Actor
from ..models import Flow
from ..operations import locked
from .inserting import update
from .plans import Plan, all_recorded, require_rights, write
from .rows import TextCells, reworded_cells


def carry_out_together(
    actor: Actor,
    plans: Sequence[Plan],
    again: Callable[[Collection[int]], Sequence[Plan]],
    reason: str,
    step: UUID,
) -> bool:
    """Lock the flows and make each draft what its plan says. False if they all are already.

    ``again`` is given the ids of flows that have changed or gone since their plans were made. It
    returns new plans for them, or raises.
    """
    ready = {plan.flow.pk: _prepared(actor, plan) for plan in plans}
    ids = list(ready)
    with locked(pk__in=ids):
        revisions = dict(Flow.objects.filter(pk__in=ids).values_list("pk", "revision"))
        if moved := {p.flow.pk for p in plans if p.flow.revision != revisions.get(p.flow.pk)}:
            ready = {pk: each for pk, each in ready.items() if pk not in moved}
            ready |= {plan.flow.pk: _prepared(actor, plan) for plan in again(moved)}
        together: TextCells = defaultdict(dict)
        with all_recorded(actor, [plan for plan, _cells in ready.values()], reason, step):
            for plan, cells in ready.values():
                if cells is None:
                    write(plan)
                for place, values in (cells or {}).items():
                    together[place] |= values
            for (model, column), values in together.items():
                update(model, column, values)
    return any(plan.changes for plan, _cells in ready.values())


def _prepared(actor: Actor, plan: Plan) -> tuple[Plan, TextCells | None]:
    require_rights(actor, plan)
    return plan, reworded_cells(plan.stored, plan.before, plan.after) if plan.history else {}
