"""The files beside the flows."""

import pytest

from flows_cms.core.format.values import ValueSet
from flows_cms.core.rehearsal.scenario import parse_scenario
from flows_cms.core.sync.contents import ValuesContent
from flows_cms.models import Flow, values_of
from flows_cms.publishing import publish
from flows_cms.scenarios.saving import replace_scenarios, scenarios_of
from flows_cms.values.importing import import_values

from .conftest import ADA, live, steps

PUBLISH = ("push", "--publish", "production")


def values(name="Smiles", hours="9 to 5", **variants):
    own = {variant: {"values": overrides} for variant, overrides in variants.items()}
    return {"values": {"name": name, "hours": hours}, **({"variants": own} if own else {})}


def set_values(data):
    import_values(ADA, "shop", ValueSet.from_data(data), previewed=None)


def scenario(first="Hello.", second="Bye.", name="Short"):
    return {"name": name, "turns": [{"caller": first}, {"caller": second}]}


def set_scenarios(*listed):
    replace_scenarios(ADA, Flow.objects.get().pk, [*map(parse_scenario, listed)], previewed=None)


def test_values_merge_by_cell_and_a_clash_names_its_author(clone):
    set_values(values())
    clone.ok("pull")
    set_values(values(hours="all day"))
    clone.write(values(leeds={"name": "Leeds"}), "values.yaml")
    clone.ok("push")
    assert values_of("shop").as_data() == values(hours="all day", leeds={"name": "Leeds"})
    clone.write(values(hours="never", leeds={"name": "Leeds"}), "values.yaml")
    assert "(edited by ada):\n    | all day" in clone.run("push").text
    clone.write("# Ours\n" + (clone / "values.yaml").read_text(), "values.yaml")
    assert "lost its comments" in clone.ok("pull", "--prefer", "cms")
    clone.write({"variants": {"leeds": {"values": {"name": "Leeds"}}}} | {
        "values": {"hours": "all day", "name": "Smiles"}
    }, "values.yaml")  # fmt: skip
    clone.ok("diff")


@pytest.mark.parametrize("order", [1, -1])
def test_an_override_for_what_the_other_side_deleted_is_a_conflict(order):
    base, added, deleted = (
        ValuesContent(ValueSet.from_data(data))
        for data in (values(leeds={}), values(leeds={"name": "Leeds"}), values())
    )
    ours, theirs = [added, deleted][::order]
    joined = base.join(ours, theirs, {}, {})
    assert [conflict.place for conflict in joined.conflicts] == ["'name' for 'leeds'"]
    assert joined.content.matches(ours)


def test_a_value_and_its_use_come_and_go_in_one_push(clone):
    clone.write(values(), "values.yaml")
    clone.write(steps("Welcome to {{ name }}."))
    clone.ok(*PUBLISH)
    assert live() == steps("Welcome to Smiles.")
    clone.write({"values": {}}, "values.yaml")
    assert "cannot be deleted" in clone.run("push").text
    clone.write(steps())
    clone.ok(*PUBLISH)
    assert (live(), bool(values_of("shop"))) == (steps(), False)


def test_values_neither_ride_along_nor_undo_a_rollback(clone):
    clone.write(steps("Welcome to {{ name }}."))
    for name in ("Good", "Bad"):
        clone.write(values(name), "values.yaml")
        clone.ok(*PUBLISH)
    publish(Flow.objects.get(), at=1)
    assert "took this draft off" in clone.ok(*PUBLISH)
    set_values(values("Unfinished"))
    clone.write(steps("Hello from {{ name }}."))
    assert "[unpulled_edits]" in clone.run(*PUBLISH).text
    assert live() == steps("Welcome to Good.")


def test_scenarios_merge_by_name_and_turn(clone):
    name = "steps.scenarios.yaml"
    set_scenarios(scenario())
    clone.ok("pull")
    set_scenarios(scenario(first="Hers."), scenario(name="Added"))
    clone.write({"scenarios": [scenario(second="Mine.")]}, name)
    clone.ok("push")
    clone.ok("pull")
    assert clone.holds({"scenarios": [scenario("Hers.", "Mine."), scenario(name="Added")]}, name)
    set_scenarios(scenario("Hers again.", "Mine."))
    clone.write({"scenarios": []}, name)
    assert "edited by ada" in clone.run("push").text
    (clone / name).unlink()
    clone.ok("push")
    assert len(scenarios_of(Flow.objects.get())) == 1


def test_scenarios_come_and_go_with_their_flow(clone):
    clone.write({"scenarios": [scenario()]}, "new.scenarios.yaml")
    assert "no flow called 'new'" in clone.run("push").text
    clone.write(steps(), "new.yaml")
    clone.ok("push")
    clone.commit()
    assert len(scenarios_of(Flow.objects.get(slug="new"))) == 1
    Flow.objects.filter(slug="new").delete()
    clone.ok("pull")
    assert sorted(clone.files()) == ["flows.lock", "steps.yaml"]
