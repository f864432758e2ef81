"""Every write to a flow's scenarios. Whoever may change wording may change them.

Each is kept as a ``ScenarioEdit``, which can be brought back and which publishers are shown.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from django.utils import timezone

from ..access import Actor, NotFound, Right
from ..core.format.served import compact_json
from ..core.problems import FlowError
from ..core.rehearsal.scenario import Scenario, collection_fault
from ..models import Flow, ScenarioEdit, StoredScenario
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
        _write(actor, row, scenario)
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
        _write(actor, deletion.row, None)
    return deletion.row.scenario


@dataclass(frozen=True, slots=True)
class ScenarioRestoration:
    earlier: Scenario
    row: StoredScenario | None
    """What the scenario has become, unless it has been deleted."""

    @property
    def present(self) -> Scenario | None:
        return self.row.scenario if self.row else None

    @property
    def changes(self) -> bool:
        return _body(self.present) != _body(self.earlier)

    @property
    def token(self) -> str:
        return seal(_body(self.earlier), _body(self.present))


def preview_restore_scenario(actor: Actor, flow_id: int, edit_id: int) -> ScenarioRestoration:
    flow = actor.flow(flow_id, Right.WORDING)
    edit = flow.scenario_edits.filter(pk=edit_id).first()
    if edit is None or (earlier := edit.before) is None:
        raise NotFound
    name = edit.name
    later = flow.scenario_edits.filter(pk__gt=edit_id).order_by("pk")
    for former_name, new_name in later.values_list("former_name", "name"):
        name = new_name if former_name == name else name
    rows = {row.name: row for row in flow.scenarios.filter(name__in=[earlier.name, name])}
    return ScenarioRestoration(earlier, rows.get(earlier.name) or rows.get(name))


def restore_scenario(
    actor: Actor, flow_id: int, edit_id: int, *, previewed: str | None
) -> StoredScenario:
    """Make a scenario what it was before that edit."""
    with locked(pk=flow_id):
        found = preview_restore_scenario(actor, flow_id, edit_id)
        if found.changes:
            confirm(found, previewed)
        if found.row is None:
            return save_scenario(actor, flow_id, found.earlier)
        _write(actor, found.row, found.earlier)
    return found.row


def write_scenarios(actor: Actor, flow_id: int, scenarios: Sequence[Scenario]) -> None:
    """For an operation that holds the flow's lock. A scenario's row goes with its name."""
    _refuse_clashes(scenarios)
    rows = {row.name: row for row in actor.flow(flow_id, Right.WORDING).scenarios.all()}
    for position, scenario in enumerate(scenarios):
        row = rows.pop(scenario.name, None) or StoredScenario(flow_id=flow_id)
        if (row.body, row.position) != (_body(scenario), position):
            row.position = position
            _write(actor, row, scenario)
    for row in rows.values():
        _write(actor, row, None)


def rewrite_scenarios(flow: Flow, rewrite: Callable[[Scenario], Scenario]) -> None:
    """For an operation that renames what scenarios refer to. It is no edit of theirs.

    The history is rewritten too, so that whatever is brought back fits the draft.
    """
    for row in flow.scenarios.all():
        if (body := _body(rewrite(row.scenario))) != row.body:
            StoredScenario.objects.filter(pk=row.pk).update(body=body)
    for edit in flow.scenario_edits.all():
        old, new = (_body(each and rewrite(each)) for each in (edit.before, edit.after))
        if (old, new) != (edit.old, edit.new):
            ScenarioEdit.objects.filter(pk=edit.pk).update(old=old, new=new)


def _refuse_clashes(scenarios: Sequence[Scenario]) -> None:
    if fault := collection_fault(scenarios):
        raise FlowError(fault[1])


def _body(scenario: Scenario | None) -> str:
    return compact_json(scenario.data()) if scenario else ""


def _write(actor: Actor, row: StoredScenario, scenario: Scenario | None) -> None:
    """Save the row with that scenario in it, or delete it, and keep what it held."""
    old, new = _body(row.scenario if row.pk else None), _body(scenario)
    if old != new:
        former_name, row.name = row.name, scenario.name if scenario else row.name
        ScenarioEdit.objects.create(
            flow_id=row.flow_id,
            author=actor.name,
            name=row.name,
            former_name=former_name,
            old=old,
            new=new,
        )
        row.edited_by, row.edited_at = actor.name, timezone.now()
    if scenario:
        row.body = new
        row.save()
    else:
        row.delete()
