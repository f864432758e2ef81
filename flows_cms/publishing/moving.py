"""Moving and removing labels, on the record."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from ..access import Actor
from ..core.problems import FlowProblem, ProblemsError
from ..drafts.sources import find_version
from ..models import Flow, ReleaseRequest, Version
from ..models.fields import validate_label, validate_text
from ..operations import confirm, locked, seal
from .approval import record_decision
from .gates import Held, holds_on
from .planning import Release, preview_release
from .records import end_rollout, move_label


@dataclass(frozen=True, slots=True, kw_only=True)
class Published:
    version: Version
    moved: bool
    """False if the label was there already, in which case nothing was recorded."""

    warnings: list[FlowProblem]
    """What did not stop it. On a rollback that can include errors."""

    unchecked: str
    displaced: Version | None = None
    """The candidate of another rollout, which this ended."""


def release(
    actor: Actor,
    flow_id: int,
    label: str,
    *,
    previewed: str | None,
    at: str | int | None = None,
    values_only: bool = False,
    note: str = "",
    strict: bool = False,
    override: str = "",
) -> Published:
    """Point a label at the draft, or at what ``preview_release`` makes of the other choices.

    Raises ``ProblemsError`` if the bot could not run it, and ``Held`` if a gate is shut.
    ``override`` is a reason for going past the checks on a rollback, or a gate that allows it.
    """
    validate_text([note, override])
    with locked(pk=flow_id):
        plan = preview_release(actor, flow_id, label, at=at, values_only=values_only, afresh=True)
        if plan.moves:
            confirm(plan, previewed)
        reason = let_through(plan, strict=strict, override=override)
        return carry_out(actor, plan, note=note, override=reason)


def let_through(plan: Release, *, strict: bool, override: str) -> str:
    """Raise unless the release may go ahead. Gives the override back if it took that."""
    overriding = bool(override.strip())
    blocking = plan.verdict.problems if strict else plan.blocking
    if blocking and not (overriding and plan.goes_back):
        raise ProblemsError(blocking)
    holds = holds_on(plan)
    if shut := [hold for hold in holds if not (overriding and hold.overridable)]:
        raise Held(shut)
    return override if blocking or holds else ""


def carry_out(
    actor: Actor, plan: Release, *, note: str, override: str, step: UUID | None = None
) -> Published:
    """Write a release that was planned under the flow's lock, and has been let through."""
    version = freeze(actor, plan, note)
    if plan.differs:
        record_decision(plan)
        why = {"note": note, "override": override, "step": step}
        move_label(actor.name, plan.flow, plan.label, plan.live, version, **why)
    elif plan.moves and plan.rollout:
        end_rollout(actor.name, plan.rollout, note=note)
    return published(plan, version, moved=plan.moves)


def published(plan: Release, version: Version, *, moved: bool) -> Published:
    found = plan.verdict
    ended = plan.rollout if moved and not plan.is_candidate else None
    return Published(
        version=version,
        moved=moved,
        warnings=found.problems,
        unchecked=found.unchecked,
        displaced=ended.candidate if ended else None,
    )


class Withdrawal(NamedTuple):
    flow: Flow
    label: str
    live: Version

    @property
    def token(self) -> str:
        return seal(self.flow.slug, self.label, self.live.number)


def preview_withdrawal(actor: Actor, flow_id: int, label: str) -> Withdrawal:
    validate_label(label)
    flow = actor.flow_to_move(flow_id, label)
    return Withdrawal(flow, label, find_version(flow, label))


def withdraw(actor: Actor, flow_id: int, label: str, *, previewed: str | None) -> Version:
    """Remove a label, and return the version that it pointed at."""
    with locked(pk=flow_id):
        plan = preview_withdrawal(actor, flow_id, label)
        confirm(plan, previewed)
        move_label(actor.name, plan.flow, label, plan.live, None)
    return plan.live


def freeze(actor: Actor, plan: Release, note: str) -> Version:
    """The release's version, saved under the next number unless one in use holds the same."""
    version = plan.version
    if version.pk is not None:
        return version
    versions = plan.flow.versions.without_content()
    latest, candidate = versions.first(), plan.rollout and plan.rollout.candidate
    in_use = versions.filter(Q(labels__isnull=False) | Q(requests__state__in=ReleaseRequest.OPEN))
    for known in (plan.live, candidate, latest, *in_use):
        if known and known.digest == version.digest:
            return known
    version.author, version.note = actor.name, note
    version.number = latest.number + 1 if latest else 1
    version.body = version.edition.body().decode()
    version.save()
    return version
