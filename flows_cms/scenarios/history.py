"""Reading the history of a flow's scenarios: who changed which, and what each was before."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from ..core.rehearsal.scenario import Scenario
from ..models import Flow, ScenarioEdit


class AlteredScenario(NamedTuple):
    name: str
    is_deleted: bool
    authors: list[str]
    last_edit: int


def edits_since(flow: Flow, start: datetime | None) -> list[ScenarioEdit]:
    """Newest first."""
    edits = ScenarioEdit.objects.filter(flow_id=flow.pk)
    return list(edits.filter(created_at__gt=start) if start else edits)


def altered_since(flow: Flow, start: datetime | None) -> list[AlteredScenario]:
    """The scenarios that were changed or deleted, even if they were only added in that time."""
    found: dict[str, AlteredScenario] = {}
    for edit in reversed(edits_since(flow, start)):
        if edit.former_name or edit.name in found:
            earlier = [found.pop(name) for name in (edit.former_name, edit.name) if name in found]
            names = [*(name for each in earlier for name in each.authors), edit.author]
            authors = list(dict.fromkeys(filter(None, names)))
            found[edit.name] = AlteredScenario(edit.name, not edit.new, authors, edit.pk)
    return list(found.values())


def earlier_states(name: str, edits: Iterable[ScenarioEdit]) -> Iterator[Scenario | None]:
    """What a scenario was before each of those edits of it. None where it did not exist."""
    for edit in edits:
        if edit.name == name:
            name = edit.former_name or name
            yield edit.before
