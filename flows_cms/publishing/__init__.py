"""Every write to a version or a label."""

from functools import partial

from ..access import Actor
from ..models import PRODUCTION, Flow, Version
from .groups import (
    GroupRefused,
    ReleaseGroup,
    Targets,
    preview_group,
    previous_versions,
    release_group,
)
from .moving import Published, Withdrawal, preview_withdrawal, release, withdraw
from .planning import Release, preview_release
from .testing import with_scenarios_run

__all__ = [
    "GroupRefused",
    "Published",
    "Release",
    "ReleaseGroup",
    "Targets",
    "Withdrawal",
    "preview_group",
    "preview_release",
    "preview_withdrawal",
    "previous_versions",
    "publish",
    "release",
    "release_group",
    "unpublish",
    "with_scenarios_run",
    "withdraw",
]


def publish(
    flow: Flow,
    label: str = PRODUCTION,
    *,
    at: str | int | None = None,
    values_only: bool = False,
    author: str = "",
    note: str = "",
    strict: bool = False,
    override: str = "",
) -> Published:
    """``release()`` for a site's own code, with every right. It runs outstanding scenarios."""
    actor = Actor.trusted(author)
    operation = partial(
        release,
        actor,
        flow.pk,
        label,
        at=at,
        values_only=values_only,
        note=note,
        strict=strict,
        override=override,
        previewed=None,
    )
    return with_scenarios_run(operation)


def unpublish(flow: Flow, label: str = PRODUCTION, *, author: str = "") -> Version:
    """``withdraw()`` for a site's own code."""
    return withdraw(Actor.trusted(author), flow.pk, label, previewed=None)
