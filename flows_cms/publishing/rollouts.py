"""Giving a label's next version to a share of callers first."""

from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from ..access import Actor
from ..core.problems import FlowError
from ..models import Label
from ..models.fields import validate_label, validate_text
from ..operations import confirm, locked, seal
from .approval import record_decision
from .moving import Published, freeze, let_through, published
from .planning import preview_release, rollout_on
from .records import end_rollout, record_move


def roll_out(
    actor: Actor,
    flow_id: int,
    label: str,
    share: int,
    *,
    previewed: str | None,
    at: str | int | None = None,
    values_only: bool = False,
    note: str = "",
    strict: bool = False,
    override: str = "",
) -> Published:
    """Start or change a rollout. It takes and raises what ``release()`` does."""
    validate_text([note, override])
    if not 0 < share < 100:
        raise FlowError(_("A share is from 1 to 99 percent. For all callers, publish with none."))
    with locked(pk=flow_id):
        plan = preview_release(actor, flow_id, label, at=at, values_only=values_only, afresh=True)
        if plan.live is None:
            raise FlowError(
                _("Nothing is live on %s for the other callers. Publish first.") % label
            )
        if plan.live.digest == plan.version.digest:
            raise FlowError(_("That is what all callers get already, so there is nothing to try."))
        running = plan.rollout if plan.is_candidate else None
        if running and running.share == share:
            return published(plan, freeze(actor, plan, note), moved=False)
        confirm(plan, previewed)
        retreats = plan.retreats_to(share)
        reason = "" if retreats else let_through(plan, strict=strict, override=override)
        version = freeze(actor, plan, note)
        started = running.rollout_started_at if running else timezone.now()
        pointer = plan.flow.labels.filter(name=label)
        pointer.update(candidate=version, share=share, rollout_started_at=started)
        if not retreats:
            record_decision(plan)
        why = {"note": note, "override": reason, "candidate": version, "share": share}
        record_move(actor.name, plan.flow, label, plan.live, plan.live, **why)
        return published(plan, version, moved=True)


class Rollout(NamedTuple):
    label: Label

    @property
    def token(self) -> str:
        return seal(self.label.candidate_id)


def preview_rollout(actor: Actor, flow_id: int, label: str) -> Rollout:
    validate_label(label)
    flow = actor.flow(flow_id)
    if found := rollout_on(flow_id, label):
        return Rollout(found)
    message = _("The flow '%(flow)s' has no rollout on '%(label)s'.")
    raise FlowError(message % {"flow": flow, "label": label})


def stop_rollout(
    actor: Actor, flow_id: int, label: str, *, previewed: str | None, note: str = ""
) -> Label:
    """Give every caller the stable version again. Returns the label as it was."""
    validate_text(note)
    with locked(pk=flow_id):
        actor.flow_to_move(flow_id, label)
        rollout = preview_rollout(actor, flow_id, label)
        confirm(rollout, previewed)
        end_rollout(actor.name, rollout.label, note=note)
    return rollout.label


def halt(label: Label, reason: str) -> None:
    end_rollout("automatic halt", label, note=reason, halted=True)
