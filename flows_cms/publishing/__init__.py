"""Every write to a version or a label."""

from ..access import Actor
from ..models import PRODUCTION, Flow, Version
from .moving import Published, Withdrawal, preview_withdrawal, release, withdraw
from .planning import Release, preview_release

__all__ = [
    "Published",
    "Release",
    "Withdrawal",
    "preview_release",
    "preview_withdrawal",
    "publish",
    "release",
    "unpublish",
    "withdraw",
]


def publish(
    flow: Flow,
    label: str = PRODUCTION,
    *,
    at: str | int | None = None,
    author: str = "",
    note: str = "",
    strict: bool = False,
    override: str = "",
) -> Published:
    """``release()`` for a site's own code, which has every right and sees no preview."""
    actor = Actor.trusted(author)
    return release(
        actor, flow.pk, label, at=at, note=note, strict=strict, override=override, previewed=None
    )


def unpublish(flow: Flow, label: str = PRODUCTION, *, author: str = "") -> Version:
    """``withdraw()`` for a site's own code."""
    return withdraw(Actor.trusted(author), flow.pk, label, previewed=None)
