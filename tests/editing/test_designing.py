"""The edits that are made on the map."""

from contextlib import suppress
from functools import partial
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms import editing
from flows_cms.access import NotAllowed
from flows_cms.core.changes.snapshot import same
from flows_cms.core.designing.linking import (
    NewNode,
    Via,
    change_link,
    connect,
    disconnect,
    retarget,
)
from flows_cms.core.designing.refusals import DesignError, Overlap
from flows_cms.core.designing.wording import places_for_words, reword
from flows_cms.core.format.parts import NodeKey
from flows_cms.core.graph.links import FlowGraph
from flows_cms.core.problems import ProblemsError
from flows_cms.models import Function, Message

from ..drafts import DESIGNER, WRITER, exported, rolled_back, snapshot, store
from ..strategies import documents

GREET, SORRY, CONFIRM, DELIVERY, GOODBYE = (
    NodeKey(None, name) for name in ("greet", "sorry", "confirm", "delivery", "goodbye")
)
ASK, LEAVE = NodeKey("address", "ask"), NodeKey("address", "return")
MOVE = Via("move", "go_on", "The caller is ready.")
FIRST = ("task_messages", 0, "content")


def design(flow, edit, *args, actor=DESIGNER, step=None, **options):
    step = step or uuid4()
    editing.design(actor, flow.pk, lambda now: edit(now, *args, **options), step=step)
    return step


def link(flow, source, *path):
    links = FlowGraph(snapshot(flow).flow).outgoing[source]
    return next(each.fingerprint for each in links if each.path[-len(path) :] == path)


def functions(flow, name):
    found = exported(flow)["nodes"][name].get("functions", [])
    return {function["name"]: function.get("transition_to") for function in found}


def test_a_first_case_keeps_the_tools_target_as_the_default(flow):
    design(flow, connect, CONFIRM, Via("case", "place_order", field="placed", case="FALSE"), SORRY)
    branch = {"field": "placed", "cases": {"false": "sorry"}, "default": "goodbye"}
    assert functions(flow, "confirm")["place_order"] == branch
    design(flow, disconnect, [link(flow, CONFIRM, "false")])
    assert functions(flow, "confirm")["place_order"] == "goodbye"


def test_removing_a_link_takes_a_plain_transition_and_leaves_a_tool(flow):
    design(flow, disconnect, [link(flow, CONFIRM, n, "transition_to") for n in (0, 1)])
    assert functions(flow, "confirm") == {"place_order": None}


def test_a_case_is_renamed_in_its_place(flow):
    design(flow, change_link, link(flow, GREET, "in_stock"), Via("case", case="unknown"), CONFIRM)
    cases = functions(flow, "greet")["check_stock"]["cases"]
    assert list(cases.items()) == [("unknown", "confirm"), ("sold_out", "sorry")]


def test_subflows_and_global_functions_are_linked_too(flow):
    design(flow, connect, ASK, MOVE, LEAVE)
    design(flow, connect, ASK, Via("tool", "place_order"), NewNode("done", "Say so."))
    design(flow, connect, None, Via("tool", "opening_hours"), GREET)
    design(flow, retarget, [link(flow, DELIVERY, "return_to")], SORRY)
    document = exported(flow)
    inner = document["flows"]["address"]["nodes"]
    assert [f["transition_to"] for f in inner["ask"]["functions"]] == ["check", "return", "done"]
    assert inner["done"] == {"task_messages": [{"role": "developer", "content": "Say so."}]}
    assert document["global_functions"] == [{"name": "opening_hours", "transition_to": "greet"}]
    assert document["nodes"]["delivery"]["return_to"] == "sorry"


@pytest.mark.parametrize(
    ("source", "via", "target", "words"),
    [
        (GREET, MOVE, ASK, "into or out of a subflow"),
        (GREET, MOVE, NodeKey(None, "gone"), "no longer a node 'gone'"),
        (GREET, MOVE, NewNode("sorry"), "already a node"),
        (GREET, MOVE, NewNode("a.b"), "has a dot"),
        (GREET, MOVE, NewNode("x" * 201), "at most 200"),
        (GREET, MOVE, NewNode("new", "\0"), "NUL"),
        (GREET, Via("move", "go_on"), NewNode("new"), "needs a description"),
        (GREET, Via("move", "opening_hours", "x"), SORRY, "name of a global function"),
        (GREET, Via("tool", "place_ordr"), SORRY, "Did you mean 'place_order'"),
        (GREET, Via("tool", "check_stock"), SORRY, "add a case"),
        (GREET, Via("otherwise", "check_stock"), SORRY, "already leads to 'greet'"),
        (GREET, Via("case", "check_stock", field="other"), SORRY, "already branches on 'status'"),
        (
            GREET,
            Via("case", "check_stock", field="status", case="in_stock"),
            SORRY,
            "already leads",
        ),
        (CONFIRM, Via("tool", "place_order"), SORRY, "already leads to 'goodbye'"),
        (DELIVERY, Via("resume"), SORRY, "already leads to 'confirm'"),
        (DELIVERY, MOVE, SORRY, "has changed"),
    ],
)
def test_a_link_that_cannot_be_added_changes_nothing(flow, source, via, target, words):
    before = snapshot(flow)
    with pytest.raises((DesignError, ProblemsError), match=words):
        design(flow, connect, source, via, target)
    assert snapshot(flow) == before


def test_a_problem_that_is_already_there_blocks_nothing(flow):
    Function.objects.filter(name="place_order").update(name="missing")
    design(flow, retarget, [link(flow, CONFIRM, 0, "transition_to")], SORRY)
    assert functions(flow, "confirm")["missing"] == "sorry"


def test_a_link_is_found_after_it_moved_in_its_list_but_not_after_it_changed(flow):
    again = link(flow, CONFIRM, 1, "transition_to")
    Function.objects.filter(name="place_order").delete()
    design(flow, retarget, [again], SORRY)
    with pytest.raises(DesignError, match="changed or removed"):
        design(flow, disconnect, [again])
    assert functions(flow, "confirm") == {"start_again": "sorry"}


def test_a_step_counts_once_and_is_in_the_history(flow):
    step = design(flow, connect, GREET, MOVE, NewNode("new"))
    design(flow, connect, GREET, MOVE, NewNode("new"), step=step)
    assert [kept.author for kept in flow.kept_drafts.filter(step=step)] == ["dana"]


def test_a_writer_changes_words_and_no_link(flow):
    design(flow, reword, GREET, snapshot(flow).nodes[GREET], {FIRST: "Hi."}, actor=WRITER)
    assert snapshot(flow).nodes[GREET]["task_messages"][0]["content"] == "Hi."
    with pytest.raises(NotAllowed):
        design(flow, connect, GREET, MOVE, SORRY, actor=WRITER)


def test_words_merge_with_a_colleagues_unless_they_overlap(flow):
    shown = snapshot(flow).nodes[GREET]
    save = partial(design, flow, reword, GREET, shown)
    save({FIRST: "Welcome the caller.\nAsk what they would like.\n"})
    save({FIRST: "Greet the caller.\nAsk what they would prefer.\n"})
    message = Message.objects.filter(node__name="greet")
    assert message.get().content == "Welcome the caller.\nAsk what they would prefer.\n"
    typed = {FIRST: "Thank the caller.\nAsk what they would like.\n"}
    with pytest.raises(Overlap) as seen:
        save(typed)
    message.update(content="Hail the caller.\nAsk what they would prefer.\n")
    with pytest.raises(Overlap) as again:
        save(typed, seen.value.token)
    save(typed, again.value.token)
    assert message.get().content == "Thank the caller.\nAsk what they would prefer.\n"


def test_a_colleagues_description_is_not_overwritten_by_the_one_that_was_shown(flow):
    shown = "The caller wants nothing else."
    Function.objects.filter(name="give_up").update(description="Theirs.")
    via = Via("move", "give_up", shown)
    design(flow, change_link, link(flow, SORRY, "transition_to"), via, GREET, described=shown)
    assert Function.objects.get(name="give_up").description == "Theirs."


@settings(max_examples=80)
@given(documents(tools=("check_stock", "place_order", "save_address")), st.data())
def test_any_edit_is_stored_as_planned_and_undone_exactly(db, shop, document, data):
    def pick(items):
        return data.draw(st.sampled_from(list(items)))

    with rolled_back(), suppress(DesignError, ProblemsError):
        flow = store(document).flow
        before = snapshot(flow)
        key = pick(before.nodes)
        nearby = [other for other in before.nodes if other.subflow == key.subflow]
        target = pick([NewNode("new"), NewNode("new", "Hi", ends_call=True), *nearby])
        via = Via(pick(["case", "move", "tool", "otherwise"]), "place_order", "When", "f", "True")
        places = [*places_for_words(before.nodes[key]), ("notes",)]
        typed = {pick(places): pick(["New words", ""])}
        edits = [
            partial(connect, source=key, via=via, target=target),
            partial(reword, key=key, shown=before.nodes[key], typed=typed),
        ]
        for each in FlowGraph(before.flow).outgoing.get(key, [])[:2]:
            edits += [
                partial(change_link, fingerprint=each.fingerprint, via=via, target=target),
                partial(disconnect, fingerprints=[each.fingerprint]),
            ]
        edit = pick(edits)
        with suppress(Overlap):
            planned = edit(before)
            assert before == snapshot(flow)
            step = design(flow, edit)
            assert same(snapshot(flow).document, planned.document)
            if planned != before:
                assert editing.undo(DESIGNER, step)
            assert same(snapshot(flow).document, before.document)
