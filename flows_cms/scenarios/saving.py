"""Every write to a flow's scenarios. Whoever may change wording may change them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from django.utils import timezone

from ..access import Actor, NotFound, Right
from ..core.format.served import compact_json
from ..core.problems import FlowError
from ..core.rehearsal.scenario import Scenario, collection_fault
from ..models import Flow, StoredScenario
from ..operations import ChangedSincePreview, confirm, locked, seal


def scenarios_of(flow: Flow) -> list[Scenario]:
    return [row.scenario for row in StoredScenario.objects.filter(flow_id=flow.pk)]


def free_name(flow: Flow, wanted: str) -> str:
    """``wanted``, with a number after it if the flow has a scenario of that name."""
    taken = set(flow.scenarios.values_list("name", flat=True))
    names = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
    return next(name for name in names if name not in taken)


def scenario_token(scenario: Scenario) -> str:
    """Stands for one state of a scenario."""
    return seal(scenario.data())


@dataclass(frozen=True, slots=True)
class ScenarioChanges:
    """A flow's scenarios before and after an operation."""

    before: Sequence[Scenario]
    after: Sequence[Scenario]

    def __bool__(self) -> bool:
        return [*map(_body, self.before)] != [*map(_body, self.after)]

    @property
    def added(self) -> list[str]:
        known = {scenario.name for scenario in self.before}
        return [scenario.name for scenario in self.after if scenario.name not in known]

    @property
    def removed(self) -> list[str]:
        return ScenarioChanges(self.after, self.before).added

    @property
    def changed(self) -> list[str]:
        old = {scenario.name: _body(scenario) for scenario in self.before}
        return [new.name for new in self.after if old.get(new.name, _body(new)) != _body(new)]

    @property
    def token(self) -> str:
        return seal([*map(_body, self.before)], [*map(_body, self.after)])


def preview_replace_scenarios(
    actor: Actor, flow_id: int, scenarios: Sequence[Scenario]
) -> ScenarioChanges:
    return ScenarioChanges(scenarios_of(actor.flow(flow_id, Right.WORDING)), scenarios)


def replace_scenarios(
    actor: Actor, flow_id: int, scenarios: Sequence[Scenario], *, previewed: str | None
) -> ScenarioChanges:
    """Make these the flow's scenarios, in this order."""
    with locked(pk=flow_id):
        found = preview_replace_scenarios(actor, flow_id, scenarios)
        if found:
            confirm(found, previewed)
            write_scenarios(actor, flow_id, scenarios)
    return found


def save_scenario(
    actor: Actor, flow_id: int, scenario: Scenario, *, row_id: int | None = None, seen: str = ""
) -> StoredScenario:
    """Add a scenario, or replace the one whose ``scenario_token`` the actor has ``seen``."""
    with locked(pk=flow_id):
        rows = list(actor.flow(flow_id, Right.WORDING).scenarios.all())
        row = next((each for each in rows if each.pk == row_id), None)
        repeated = [each for each in rows if each.body == _body(scenario)]
        if repeated and row in (None, repeated[0]):
            return repeated[0]
        if row_id is not None and row is None:
            raise NotFound
        if row and scenario_token(row.scenario) != seen:
            raise ChangedSincePreview
        _refuse_clashes([*(each.scenario for each in rows if each is not row), scenario])
        row = row or StoredScenario(flow_id=flow_id, position=rows[-1].position + 1 if rows else 0)
        _fill(actor, row, scenario).save()
    return row


@dataclass(frozen=True, slots=True)
class ScenarioDeletion:
    row: StoredScenario

    @property
    def token(self) -> str:
        return scenario_token(self.row.scenario)


def preview_delete_scenario(actor: Actor, flow_id: int, row_id: int) -> ScenarioDeletion:
    row = actor.flow(flow_id, Right.WORDING).scenarios.filter(pk=row_id).first()
    if row is None:
        raise NotFound
    return ScenarioDeletion(row)


def delete_scenario(actor: Actor, flow_id: int, row_id: int, *, previewed: str | None) -> Scenario:
    with locked(pk=flow_id):
        deletion = preview_delete_scenario(actor, flow_id, row_id)
        confirm(deletion, previewed)
        deletion.row.delete()
    return deletion.row.scenario


def write_scenarios(actor: Actor, flow_id: int, scenarios: Sequence[Scenario]) -> None:
    """For an operation that holds the flow's lock. A scenario's row goes with its name."""
    _refuse_clashes(scenarios)
    rows = {row.name: row for row in actor.flow(flow_id, Right.WORDING).scenarios.all()}
    for position, scenario in enumerate(scenarios):
        row = rows.pop(scenario.name, None) or StoredScenario(flow_id=flow_id)
        if (row.body, row.position) != (_body(scenario), position):
            row.position = position
            _fill(actor, row, scenario).save()
    StoredScenario.objects.filter(pk__in=[row.pk for row in rows.values()]).delete()


def rewrite_scenarios(
    rows: Sequence[StoredScenario], rewrite: Callable[[Scenario], Scenario]
) -> None:
    """For an operation that renames what scenarios refer to. Their authors stay as they are."""
    for row in rows:
        if (body := _body(rewrite(row.scenario))) != row.body:
            StoredScenario.objects.filter(pk=row.pk).update(body=body)


def _refuse_clashes(scenarios: Sequence[Scenario]) -> None:
    if fault := collection_fault(scenarios):
        raise FlowError(fault[1])


def _body(scenario: Scenario) -> str:
    return compact_json(scenario.data())


def _fill(actor: Actor, row: StoredScenario, scenario: Scenario) -> StoredScenario:
    if row.body != _body(scenario):
        row.name, row.body = scenario.name, _body(scenario)
        row.edited_by, row.edited_at = actor.name, timezone.now()
    return row
