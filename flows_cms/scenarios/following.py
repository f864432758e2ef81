"""Carries a draft's renames into its scenarios."""

from collections.abc import Sequence

from ..core.changes.diff import Change
from ..core.changes.snapshot import Snapshot
from ..core.rehearsal.following import Renaming
from ..core.rehearsal.scenario import Scenario
from ..drafts.history import renames, renames_between
from ..drafts.review import review
from ..models import Flow, KeptChange, KeptDraft, Version
from .saving import rewrite_scenarios


def follow_renames(flow: Flow, before: Snapshot, changes: Sequence[Change]) -> None:
    """For the operation that makes ``changes``, under its lock."""
    if renaming := Renaming.made_by(changes, before):
        rewrite_scenarios(flow, renaming.of)


def in_the_drafts_names(
    scenario: Scenario, flow: Flow, then: Snapshot, source: Version | KeptDraft | KeptChange | None
) -> Scenario:
    """For a scenario that was recorded on ``then``, the content of ``source``."""
    if isinstance(source, Version):
        since = renames_between(flow, source.wording_time)
    else:
        # A single change is shown among today's names already.
        since = renames(flow, kept__gte=source.pk) if isinstance(source, KeptDraft) else {}
    renaming = Renaming.between(then, review(flow).snapshot, since)
    return renaming.of(scenario) if renaming else scenario
