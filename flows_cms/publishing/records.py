"""Recording what happens to a label, and telling the signal's receivers and the webhooks."""

from functools import partial

from django.utils.translation import gettext as _

from ..models import Flow, Label, LabelMove, Version
from ..models.primary import on_commit
from ..signals import label_moved
from ..webhooks import announce

NO_ROLLOUT = {"candidate": None, "share": 0, "rollout_started_at": None}


def move_label(
    author: str,
    flow: Flow,
    label: str,
    previous: Version | None,
    version: Version | None,
    **why: object,
) -> None:
    """Point a label at a version, or at none. Any rollout on it ends."""
    pointer = flow.labels.filter(name=label)
    if version is None:
        pointer.delete()
    elif not pointer.update(version=version, **NO_ROLLOUT):
        Label.objects.create(flow=flow, name=label, version=version)
    _signal(record_move(author, flow, label, previous, version, **why), previous)


def end_rollout(author: str, label: Label, **why: object) -> None:
    Label.objects.filter(pk=label.pk).update(**NO_ROLLOUT)
    stable, candidate = label.version, label.candidate
    move = record_move(author, label.flow, label.name, stable, stable, candidate=candidate, **why)
    _signal(move, candidate)


def record_move(
    author: str,
    flow: Flow,
    label: str,
    previous: Version | None,
    version: Version | None,
    **why: object,
) -> LabelMove:
    move: LabelMove = LabelMove.objects.create(
        author=author, flow=flow, label=label, previous=previous, version=version, **why
    )
    told = {name: getattr(move, name) for name in ("label", "note", "override", "share")}
    versions = {"previous": previous, "version": version, "candidate": move.candidate}
    told |= {name: each and each.number for name, each in versions.items()}
    kind, sentence = _event(move)
    if move.override:
        sentence += _(", overriding the checks (%(override)s)")
    announce(kind, sentence, flow, told | {"author": author or _("Somebody")})
    return move


def _event(move: LabelMove) -> tuple[str, str]:
    if move.halted:
        return "rollout.halted", _("Version %(candidate)s of %(flow)s was halted on %(label)s")
    if move.share:
        return "rollout.changed", _(
            "%(author)s gave version %(candidate)s of %(flow)s to %(share)s%% of %(label)s"
        )
    if move.candidate:
        return "rollout.stopped", _(
            "%(author)s stopped the rollout of version %(candidate)s of %(flow)s on %(label)s"
        )
    if move.version is None:
        return "label.moved", _("%(author)s unpublished %(flow)s from %(label)s")
    if move.previous and move.version.number < move.previous.number:
        return "label.moved", _(
            "%(author)s moved %(label)s of %(flow)s back to version %(version)s"
        )
    return "label.moved", _("%(author)s published version %(version)s of %(flow)s to %(label)s")


def _signal(move: LabelMove, previous: Version | None) -> None:
    told = {name: getattr(move, name) for name in ("flow", "label", "version", "author", "note")}
    # The move has been committed by then, so a failing receiver must not make it look undone.
    on_commit(partial(label_moved.send_robust, sender=Flow, previous=previous, **told))
