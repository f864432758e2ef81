"""Carrying out an edit that was made on the map."""

from collections.abc import Callable
from uuid import UUID

from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.changes.snapshot import Snapshot
from ..core.problems import FlowProblem, ProblemsError
from ..core.validation import stage_problems
from ..models import load_bots
from ..models.validation import HALF_BUILT
from ..operations import locked
from .plans import Plan, carry_out, require_rights


def design(actor: Actor, flow_id: int, edit: Callable[[Snapshot], Snapshot], *, step: UUID) -> bool:
    """Apply one of the edits in ``core.designing`` to the draft as it is now.

    A ``step`` is carried out once, however often it is asked for, and ``undo`` takes it back.
    False if the edit changes nothing. Raises ``ProblemsError`` for the problems that it would add.
    """
    with locked(pk=flow_id):
        flow = actor.flow(flow_id, Right.WORDING)
        if flow.kept_drafts.filter(step=step).exists():
            return True
        stored = flow.draft()
        plan = Plan(flow=flow, stored=stored, after=edit(flow.snapshot(stored)))
        require_rights(actor, plan)
        if problems := _new_stage_problems(plan):
            raise ProblemsError(problems)
        return carry_out(actor, plan, _("Before a change on the map"), step)


def _new_stage_problems(plan: Plan) -> list[FlowProblem]:
    manifest = load_bots([plan.flow.bot])[plan.flow.bot].draft_manifest
    found = [p for p in stage_problems(plan.after.flow, manifest) if p.code not in HALF_BUILT]
    if not found:
        return []
    known = {(p.code, p.node, p.function) for p in stage_problems(plan.stored.flow, manifest)}
    return [p for p in found if (p.code, p.node, p.function) not in known]
