import pytest

from flows_cms.access import NotAllowed
from flows_cms.core import FlowError
from flows_cms.core.rehearsal.scenario import Scenario
from flows_cms.operations import ChangedSincePreview
from flows_cms.scenarios.saving import (
    replace_scenarios,
    restore_scenario,
    save_scenario,
    scenario_token,
    scenarios_of,
)
from tests.drafts import PUBLISHER, WRITER


def named(name, caller="Hello."):
    return Scenario(name=name, turns=[{"caller": caller}])


def test_replacing_says_what_changed_and_keeps_the_rows_that_stay(flow):
    replace_scenarios(WRITER, flow.pk, [named("a"), named("b")], previewed=None)
    kept = flow.scenarios.get(name="b").pk
    found = replace_scenarios(WRITER, flow.pk, [named("c"), named("b", "Hi.")], previewed=None)
    assert (found.added, found.changed, found.removed) == (["c"], ["b"], ["a"])
    assert scenarios_of(flow) == found.after
    assert flow.scenarios.get(name="b").pk == kept
    with pytest.raises(NotAllowed):
        replace_scenarios(PUBLISHER, flow.pk, [], previewed=None)


def test_what_was_replaced_comes_back_in_place_of_what_it_became(flow):
    replace_scenarios(WRITER, flow.pk, [named("a"), named("b")], previewed=None)
    replace_scenarios(WRITER, flow.pk, [named("a", "Hi.")], previewed=None)
    edits = list(flow.scenario_edits.exclude(old=""))
    row = flow.scenarios.get()
    save_scenario(WRITER, flow.pk, named("c"), row_id=row.pk, seen=scenario_token(row.scenario))
    for edit in edits:
        restore_scenario(WRITER, flow.pk, edit.pk, previewed=None)
    assert scenarios_of(flow) == [named("a"), named("b")]


def test_saving_twice_adds_one_and_a_stale_save_is_refused(flow):
    row = save_scenario(WRITER, flow.pk, named("a"))
    assert save_scenario(WRITER, flow.pk, named("a")) == row
    with pytest.raises(FlowError, match="already a scenario called 'a'"):
        save_scenario(WRITER, flow.pk, named("a", "Other."))
    seen = {"row_id": row.pk, "seen": scenario_token(row.scenario)}
    save_scenario(WRITER, flow.pk, named("a", "Mine."), **seen)
    with pytest.raises(ChangedSincePreview):
        save_scenario(WRITER, flow.pk, named("a", "Theirs."), **seen)
    assert scenarios_of(flow) == [named("a", "Mine.")]
