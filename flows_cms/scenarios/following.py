"""Carries a draft's renames into its scenarios."""

from collections.abc import Sequence

from ..core.changes.diff import Change
from ..core.changes.snapshot import Snapshot
from ..core.rehearsal.following import Renaming
from ..models import Flow
from .saving import rewrite_scenarios


def follow_renames(flow: Flow, before: Snapshot, changes: Sequence[Change]) -> None:
    """For the operation that makes ``changes``, under its lock."""
    if renaming := Renaming.made_by(changes, before):
        rewrite_scenarios(list(flow.scenarios.all()), renaming.of)
