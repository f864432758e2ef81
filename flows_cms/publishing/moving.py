"""Moving and removing labels, on the record."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _

from ..access import Actor
from ..core.problems import FlowProblem, ProblemsError
from ..drafts.sources import find_version
from ..models import Flow, Label, LabelMove, Version
from ..models.fields import validate_label, validate_text
from ..models.primary import on_commit
from ..operations import confirm, locked, seal
from ..signals import label_moved
from ..webhooks import announce
from .gates import Held, holds_on
from .planning import Release, preview_release


@dataclass(frozen=True, slots=True, kw_only=True)
class Published:
    version: Version
    moved: bool
    """False if the label was there already, in which case nothing was recorded."""

    warnings: list[FlowProblem]
    """What did not stop it. On a rollback that can include errors."""

    unchecked: str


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
    version = plan.version
    if version.pk is None:
        version.author, version.note = actor.name, note
        version = _frozen(version, plan.live)
    if plan.moves:
        why = {"note": note, "override": override, "step": step}
        _move(actor, plan.flow, plan.label, plan.live, version, **why)
    found = plan.verdict
    return Published(
        version=version, moved=plan.moves, warnings=found.problems, unchecked=found.unchecked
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
        _move(actor, plan.flow, label, plan.live, None)
    return plan.live


def _frozen(candidate: Version, live: Version | None) -> Version:
    """The candidate, saved under the next number, unless a version in use already holds it."""
    versions = candidate.flow.versions.without_content()
    latest = versions.first()
    for known in (live, latest, *versions.filter(labels__isnull=False)):
        if known and known.digest == candidate.digest:
            return known
    candidate.number = latest.number + 1 if latest else 1
    candidate.body = candidate.edition.body().decode()
    candidate.save()
    return candidate


def _move(
    actor: Actor,
    flow: Flow,
    label: str,
    previous: Version | None,
    version: Version | None,
    **why: object,
) -> None:
    pointer = flow.labels.filter(name=label)
    if version is None:
        pointer.delete()
    elif not pointer.update(version=version):
        Label.objects.create(flow=flow, name=label, version=version)
    move = {
        "flow": flow,
        "label": label,
        "previous": previous,
        "version": version,
        "author": actor.name,
    }
    recorded = LabelMove.objects.create(**why, **move)
    _announce(recorded)
    # The move has been committed by then, so a failing receiver must not make it look undone.
    on_commit(partial(label_moved.send_robust, sender=Flow, note=recorded.note, **move))


def _announce(move: LabelMove) -> None:
    previous, version = (each and each.number for each in (move.previous, move.version))
    if not version:
        sentence = _("%(author)s unpublished %(flow)s from %(label)s")
    elif previous and version < previous:
        sentence = _("%(author)s moved %(label)s of %(flow)s back to version %(version)s")
    else:
        sentence = _("%(author)s published version %(version)s of %(flow)s to %(label)s")
    if move.override:
        sentence += _(", overriding the checks (%(override)s)")
    told = {name: getattr(move, name) for name in ("label", "note", "override")}
    told |= {"author": move.author or _("Somebody"), "version": version, "previous": previous}
    announce("label.moved", sentence, move.flow, told)
