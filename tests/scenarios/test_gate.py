import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from flows_cms import editing, publishing
from flows_cms.core.format.values import ValueSet
from flows_cms.core.rehearsal.scenario import Scenario
from flows_cms.models import Flow, Function, Node
from flows_cms.models.validation import Edit
from flows_cms.publishing import publish
from flows_cms.publishing.gates import Held
from flows_cms.scenarios import asking
from flows_cms.scenarios.saving import restore_scenario, scenarios_of
from flows_cms.values.importing import import_values
from tests.drafts import DESIGNER, PUBLISHER, exported, reword, saying, store
from tests.llm import Raw

from .samples import TURNS, keep, ordering, played


def command(*args, **options):
    call_command(*args, stdout=(out := StringIO()), stderr=StringIO(), **options)
    return out.getvalue()


def test_production_takes_only_what_has_passed_and_a_rollback_is_free(flow, llm):
    keep(flow)
    with pytest.raises(Held, match="not run yet"):
        publishing.release(PUBLISHER, flow.pk, "production", previewed=None)
    assert llm.requests == []
    publish(flow)
    reword(flow, "We are closed.")
    publish(flow, "staging")
    for options in ({}, {"at": "staging"}):
        with pytest.raises(Held, match="Expected: The bot never says “closed”"):
            publish(flow, **options)
    with pytest.raises(CommandError, match="never says “closed”"):
        command("flows_publish", "orders")
    command("flows_publish", "orders", override="It is true today.")
    assert flow.moves.first().override == "It is true today."
    keep(flow, ordering(expect={"node": "sorry"}))
    assert publish(flow, at=1).moved


def test_an_outage_holds_a_release_until_it_is_overridden(flow, llm):
    keep(flow)
    llm.reply = lambda request: Raw(503, "{}")
    with pytest.raises(Held, match="error 503"):
        publish(flow)
    llm.requests.clear()
    assert publish(flow, override="The provider is down.").moved
    assert llm.requests == []


def test_with_no_llm_the_route_is_the_gate(flow):
    keep(flow, ordering(expect={"node": "sorry"}))
    with pytest.raises(Held):
        publish(flow)
    keep(flow)
    assert publish(flow).moved


def test_an_edit_during_the_run_does_not_go_live(flow, llm):
    keep(flow)

    def run_and_edit(trials):
        played(flow)
        reword(flow, "We are closed.")

    with pytest.raises(Held, match="not run yet"):
        publishing.with_scenarios_run(
            lambda: publishing.release(PUBLISHER, flow.pk, "production", previewed=None),
            run_and_edit,
        )


def test_scenarios_travel_in_files_and_are_run_outside_the_import(flow, llm, tmp_path, monkeypatch):
    keep(flow)
    command("flows_export", "orders", output=str(tmp_path / "copy.yaml"))
    outside, depths, catch_up = len(connection.atomic_blocks), set(), asking.Take.catch_up
    monkeypatch.setattr(
        asking.Take,
        "catch_up",
        lambda take: (depths.add(len(connection.atomic_blocks)), catch_up(take)),
    )
    assert "asks no LLM" in command("flows_import", tmp_path, "--publish", "--dry-run")
    assert "1 scenarios, version 1 is live" in command("flows_import", tmp_path, "--publish")
    assert depths == {outside}
    copy = Flow.objects.get(slug="copy")
    assert scenarios_of(copy) == [ordering()]

    file = tmp_path / "copy.yaml"
    file.write_text(file.read_text().replace("Thank the caller.", "We are closed."))
    with pytest.raises(CommandError, match=r"(?s)Nothing was imported.*never says"):
        command("flows_import", file, "--publish", "--replace")
    assert exported(copy) == exported(flow)


def test_flows_test_reports_each_scenario_and_fails_if_one_does(flow, llm):
    keep(flow)
    assert command("flows_test") == "orders: Tea is ordered: passed.\n"
    publish(flow)
    reword(flow, "We are closed.")
    with pytest.raises(CommandError, match="1 of 1 scenarios did not pass"):
        call_command("flows_test", "--json", stdout=(out := StringIO()), stderr=StringIO())
    [listed] = json.loads(out.getvalue())
    assert (listed["passed"], listed["failure"]["node"]) == (False, "goodbye")
    assert "2 of 2 runs" in command("flows_test", "orders", at="production", times=2)


def test_renames_are_carried_along_and_back_to_a_version(flow):
    keep(flow)
    publish(flow)
    for old, new in ("delivery", "shipping"), ("check", "verify"), ("goodbye", "farewell"):
        node = Node.objects.get(name=old)
        node.name = new
        editing.save_edit(DESIGNER, node, Edit())
    function = Function.objects.get(name="address_is_right")
    function.name = "agree"
    editing.save_edit(DESIGNER, function.node, Edit(saved=[function]))
    turns = scenarios_of(flow)[0].turns
    nodes = ["shipping.ask", "address.verify", "confirm", "farewell"]
    assert [turn.expect.node for turn in turns] == nodes
    assert turns[2].expect.calls == ["agree"]
    assert [played(flow, at)[0].status for at in (None, "1")] == ["walked", "walked"]


def test_what_is_brought_back_has_followed_the_renames(flow):
    keep(flow)
    keep(flow, ordering("Other"))
    node = Node.objects.get(name="goodbye")
    node.name = "farewell"
    editing.save_edit(DESIGNER, node, Edit())
    row = restore_scenario(DESIGNER, flow.pk, flow.scenario_edits.get(new="").pk, previewed=None)
    assert row.scenario.turns[-1].expect.node == "farewell"


def offer_a_survey(flow):
    """Add a node to the draft, and give a scenario that needs it."""
    document = exported(flow)
    document["nodes"]["survey"] = saying("Ask how it went.")["nodes"]["only"]
    function = {"name": "rate", "description": "Rate.", "transition_only": True}
    document["nodes"]["greet"]["functions"].append(function | {"transition_to": "survey"})
    store(document)
    turns = [{"caller": "rate", "expect": {"calls": ["rate"], "node": "survey"}}]
    return Scenario(name="Survey", state={"shop_name": "Leaf"}, turns=turns)


def test_a_scenario_for_an_unpublished_node_holds_up_neither_values_nor_a_promotion(flow, llm):
    keep(flow)
    publish(flow)
    reword(flow, "Bye.")
    publish(flow, "staging")
    keep(flow, ordering(), offer_a_survey(flow))
    import_values(DESIGNER, "shop", ValueSet({"hours": "9 to 5"}, (), {}), previewed=None)
    assert publish(flow, values_only=True).moved
    assert publish(flow, at="staging").moved
    assert "Survey: skipped" in command("flows_test", at="production")
    assert [trial.status for trial in played(flow)] == ["passed", "passed"]


def test_values_alone_are_not_held_to_a_route_that_only_the_draft_has(flow):
    keep(flow)
    publish(flow)
    document = exported(flow)
    document["nodes"]["greet"]["functions"][0]["transition_to"]["cases"]["in_stock"] = "sorry"
    store(document)
    turns = [TURNS[0] | {"expect": {"calls": ["check_stock"], "node": "sorry"}}]
    keep(flow, Scenario(name="Tea is ordered", state={"shop_name": "Leaf"}, turns=turns))
    import_values(DESIGNER, "shop", ValueSet({"hours": "9 to 5"}, (), {}), previewed=None)
    [trial] = publishing.preview_release(PUBLISHER, flow.pk, "production", values_only=True).trials
    assert (trial.status, trial.scenario) == ("walked", ordering())
    assert played(flow, "production")[0].status == "failed"


def test_a_scenario_that_has_moved_on_still_guards_as_it_was(flow, llm):
    publish(flow)
    reword(flow, "We are closed.")
    publish(flow, "staging")
    keep(flow, ordering("Survey"))
    keep(flow, offer_a_survey(flow))
    with pytest.raises(Held, match=r"before it needed the draft.*never says “closed”"):
        publish(flow, at="staging")


@pytest.mark.parametrize("why", ["published", "taken out", "mistyped"])
def test_no_other_scenario_is_skipped(flow, why):
    without = exported(flow)
    publish(flow, "staging")
    survey = offer_a_survey(flow)
    if why == "published":
        publish(flow)
    keep(flow, survey)
    if why == "mistyped":
        keep(flow, survey.model_copy(update={"start": "nowhere"}))
    if why == "taken out":
        store(without)
        reword(flow, "Bye.")
        publish(flow, "staging")
        keep(flow, offer_a_survey(flow).model_copy(update={"resets": True}))
    with pytest.raises(Held, match="'Survey': failed"):
        publish(flow, at="staging")


@pytest.mark.parametrize(("old", "new"), [("never_says", "never"), ("Tea is ordered", "Tea")])
def test_a_fixture_with_a_spoilt_scenario_is_refused(flow, tmp_path, old, new):
    keep(flow)
    fixture = tmp_path / "all.json"
    fixture.write_text(command("dumpdata", "flows_cms").replace(f'\\"{old}', f'\\"{new}'))
    editing.delete_flows(DESIGNER, [flow.pk], previewed=None)
    with pytest.raises(CommandError, match="The scenario 'Tea is ordered' cannot be read"):
        command("loaddata", fixture)
    assert not Flow.objects.exists()


def test_a_function_is_renamed_only_where_it_was(flow):
    document = exported(flow)
    document["nodes"]["sorry"]["functions"][0]["name"] = "address_is_right"
    store(document)
    keep(flow)
    document["nodes"]["sorry"]["functions"][0]["name"] = "give_up"
    store(document)
    assert scenarios_of(flow) == [ordering()]


def test_a_duplicate_has_the_scenarios(flow):
    keep(flow)
    assert scenarios_of(editing.duplicate_flow(DESIGNER, flow.pk, "copy")) == [ordering()]


@pytest.mark.parametrize("natural", [False, True])
def test_a_fixture_has_the_scenarios_and_no_stored_answer(flow, llm, tmp_path, natural):
    keep(flow)
    played(flow)
    keys = {"use_natural_foreign_keys": natural, "use_natural_primary_keys": natural}
    fixture = tmp_path / "all.json"
    fixture.write_text(command("dumpdata", "flows_cms", **keys))
    assert "storedanswer" not in fixture.read_text()
    editing.delete_flows(DESIGNER, [flow.pk], previewed=None)
    command("loaddata", fixture)
    assert scenarios_of(Flow.objects.get()) == [ordering()]
