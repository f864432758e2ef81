"""Releasing several flows together, all or none."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from uuid import uuid4

from django.utils.translation import gettext as _

from ..access import Actor
from ..core.problems import FlowError, ProblemsError
from ..models.fields import validate_text
from ..operations import confirm, locked, seal
from .gates import Held
from .moving import Published, carry_out, let_through
from .planning import Release, preview_release, rollout_on

Targets = Mapping[int, str | int | None]
"""For each flow's id, the label or number of a version, or None for its draft."""


class GroupRefused(FlowError):
    """Nothing was published, because of what ``refusals`` holds for these slugs."""

    def __init__(self, refusals: Mapping[str, ProblemsError | Held]) -> None:
        super().__init__(_("These cannot go live: %s.") % ", ".join(refusals))
        self.refusals = refusals


@dataclass(frozen=True)
class ReleaseGroup:
    releases: list[Release]
    """By slug."""

    @property
    def moving(self) -> list[Release]:
        return [each for each in self.releases if each.moves]

    @property
    def token(self) -> str:
        return seal([each.token for each in self.releases])


def preview_group(
    actor: Actor, targets: Targets, label: str, *, values_only: bool = False, afresh: bool = False
) -> ReleaseGroup:
    if not targets:
        raise FlowError(_("There are no flows to publish."))
    releases = [
        preview_release(actor, flow_id, label, at=at, values_only=values_only, afresh=afresh)
        for flow_id, at in targets.items()
    ]
    return ReleaseGroup(sorted(releases, key=lambda each: each.flow.slug))


def release_group(
    actor: Actor,
    targets: Targets,
    label: str,
    *,
    previewed: str | None,
    values_only: bool = False,
    note: str = "",
    strict: bool = False,
    override: str = "",
) -> list[Published]:
    """``release()`` for each flow, in one transaction, or else ``GroupRefused``."""
    validate_text([note, override])
    with locked(pk__in=list(targets)):
        group = preview_group(actor, targets, label, values_only=values_only, afresh=True)
        if group.moving:
            confirm(group, previewed)
        reasons, refusals = [], {}
        for plan in group.releases:
            try:
                reasons.append(let_through(plan, strict=strict, override=override))
            except (ProblemsError, Held) as refusal:
                refusals[plan.flow.slug] = refusal
        if refusals:
            raise GroupRefused(refusals)
        step = uuid4() if len(group.moving) > 1 else None
        return [
            carry_out(actor, plan, note=note, override=reason, step=step)
            for plan, reason in zip(group.releases, reasons, strict=True)
        ]


def previous_versions(actor: Actor, flow_ids: Collection[int], label: str) -> Targets:
    """For each flow, what the label pointed at before its last move.

    Raises ``FlowError`` if that move went back, or a repeated rollback would undo the first.
    """
    targets: dict[int, str | int | None] = {}
    for flow in (actor.flow_to_move(flow_id, label) for flow_id in flow_ids):
        moves = flow.moves.filter(label=label, candidate=None)
        before, now = moves.values_list("previous__number", "version__number").first() or (0, 0)
        about = {"flow": flow, "label": label, "number": before}
        if rollout_on(flow.pk, label):
            # The last thing that callers were given is the candidate.
            targets[flow.pk] = label
        elif not before:
            message = _("The flow '%(flow)s' has no earlier version on '%(label)s' to go back to.")
            raise FlowError(message % about)
        elif now and now < before:
            message = _(
                "The flow '%(flow)s' has already gone back from version %(number)d on "
                "'%(label)s'. To move it again, choose a version."
            )
            raise FlowError(message % about)
        else:
            targets[flow.pk] = before
    return targets
