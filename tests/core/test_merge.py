"""Two people's changes to one text, node or draft."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core.changes.diff import changes
from flows_cms.core.changes.merge import ABSENT, Conflict, merge_node, merge_order
from flows_cms.core.changes.renaming import led_to, renamed
from flows_cms.core.changes.snapshot import Snapshot, same
from flows_cms.core.changes.snapshot_merge import merge_snapshots
from flows_cms.core.changes.text_merge import merge_text
from flows_cms.core.format.parts import FlowDraft, NodeKey

from ..strategies import documents

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
TEXTS = st.lists(st.sampled_from(["a", "b", "c", " ", " ", ".", "\n"]), max_size=12).map("".join)
SNAPSHOTS = documents().map(lambda d: Snapshot.of(FlowDraft.model_validate(d).document()))
A, B, C = (NodeKey(None, name) for name in "abc")


def says(*texts, **more):
    return {"task_messages": [{"role": "developer", "content": text} for text in texts]} | more


def leads(target):
    return says("Go.", functions=[{"name": "go", "transition_to": target}])


def draft(**nodes):
    return Snapshot.of({"initial_node": "a", "nodes": nodes})


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("Greet. Ask.", "Greet warmly. Ask.", "Greet. Ask. Wait.", "Greet warmly. Ask. Wait."),
        ("one two", "1 two", "one 2", "1 2"),
        ("Hi. Go.", "Hi. Be kind. Go now.", "Hi. Be kind. Go.", "Hi. Be kind. Go now."),
        ("你好。再见。", "您好。再见。", "你好。拜拜。", "您好。拜拜。"),
    ],
)
def test_changes_to_different_words_are_joined(base, ours, theirs, merged):
    assert merge_text(base, ours, theirs) == merge_text(base, theirs, ours) == (merged, False)


def test_where_words_overlap_ours_stand_and_their_others_are_kept():
    merged = merge_text("Costs 5. Bye.", "Costs 6. Bye.", "Costs 7. Goodbye.")
    assert merged == ("Costs 6. Goodbye.", True)
    assert merge_text("Keep. Drop this one.", "Keep.", "Keep. Drop that one.").overlaps


def test_a_sentence_that_both_added_is_never_doubled():
    assert merge_text("Hi. Go.", "Hello. Be kind. Go.", "Hi. Be kind. Go.").text.count("kind") == 1


def test_a_long_prompt_that_was_changed_at_both_ends_takes_a_change_in_its_middle():
    base = " ".join(f"Rule {n} holds." for n in range(6000))
    ours = f"First. {base} Last."
    theirs = base.replace("Rule 3000 holds", "Rule 3000 bends")
    assert merge_text(base, ours, theirs) == (f"First. {theirs} Last.", False)


@settings(quick, max_examples=500)
@given(TEXTS, TEXTS, TEXTS)
def test_a_clean_merge_of_texts_is_the_same_from_either_side(base, ours, theirs):
    one, other = merge_text(base, ours, theirs), merge_text(base, theirs, ours)
    assert one.overlaps == other.overlaps
    assert one.overlaps or one.text == other.text


@quick
@given(st.lists(st.sampled_from(["kept", "ours", "theirs", "both"]), max_size=12))
def test_each_sides_words_arrive(owners):
    def text(*sides):
        return " and ".join(f"{'new' if o in sides else 'old'}{n}" for n, o in enumerate(owners))

    merged = merge_text(text(), text("ours", "both"), text("theirs", "both"))
    assert merged == (text("ours", "theirs", "both"), False)


@quick
@given(*[st.lists(st.integers(0, 7), unique=True)] * 3)
def test_a_merged_order_has_each_key_once_and_follows_a_lone_change(base, ours, theirs):
    assert sorted(merge_order(base, ours, theirs)) == sorted({*ours, *theirs})
    assert [key for key in merge_order(base, ours, base) if key in ours] == ours
    assert [key for key in merge_order(base, base, theirs) if key in theirs] == theirs


def test_a_node_merges_by_item_and_by_key():
    base = says("Greet them.", "Ask why.", metadata={"a": 1})
    ours = says("Greet them warmly.", "Ours.", "Ask why.", metadata={"a": 1, "b": None})
    theirs = says("Now Greet them.", metadata={"a": 1.0})
    merged = merge_node(base, ours, theirs)
    expected = says("Now Greet them warmly.", "Ours.", metadata={"a": 1.0, "b": None})
    assert same(merged.value, expected)
    assert merged.conflicts == []


def test_an_edit_of_what_the_other_side_removed_is_a_conflict():
    speech = {"type": "tts_say", "text": "Wait."}
    edited = speech | {"text": "Hold on."}
    merged = merge_node(says(pre_actions=[speech]), says(pre_actions=[edited]), says())
    assert merged.value["pre_actions"] == [edited]
    assert merged.conflicts == [Conflict(("pre_actions", 0), speech, edited, ABSENT)]


def test_two_different_orders_are_a_conflict():
    merged = merge_node(says("a", "b", "c"), says("b", "a", "c"), says("a", "c", "b"))
    assert [conflict.path for conflict in merged.conflicts] == [("task_messages",)]


def test_a_conflict_has_its_place_and_both_sides():
    sides = [draft(a=says(f"Costs {price}.")) for price in (5, 6, 7)]
    [conflict] = merge_snapshots(*sides).conflicts
    path = ("nodes", "a", "task_messages", 0, "content")
    assert (conflict, conflict.node) == (Conflict(path, "Costs 5.", "Costs 6.", "Costs 7."), A)


def test_an_edit_follows_the_other_sides_rename():
    base = draft(a=leads("b"), b=says("Bye."))
    merged = merge_snapshots(base, base.with_node(B, says("Goodbye.")), renamed(base, {B: C}))
    assert merged.value == draft(a=leads("c"), c=says("Goodbye."))
    assert (merged.conflicts, merged.our_renames, merged.their_renames) == ([], {B: C}, {})


def test_two_names_for_one_node_are_a_conflict():
    base = draft(a=leads("b"), b=says("Bye."))
    merged = merge_snapshots(base, renamed(base, {B: C}), renamed(base, {B: NodeKey(None, "d")}))
    assert merged.conflicts == [Conflict(("nodes", "c", "name"), "b", "c", "d")]


def test_a_new_link_to_a_node_that_the_other_side_removed_is_a_conflict():
    base = draft(a=says("Go."), b=says("Bye."))
    merged = merge_snapshots(base, draft(a=says("Go.")), base.with_node(A, leads("b")))
    assert merged.conflicts == [Conflict(B.path, says("Bye."), ABSENT, says("Bye."))]
    assert B in merged.value.nodes


def test_sample_values_merge_by_name():
    texts = '{"a":1}', '{"a":2}', '{"a":1,"b":3}'
    merged = merge_snapshots(*(draft(a=says()).with_settings(sample_values=t) for t in texts))
    assert (merged.value.settings["sample_values"], merged.conflicts) == ('{"a":2,"b":3}', [])


@quick
@given(SNAPSHOTS, SNAPSHOTS)
def test_a_change_by_one_side_or_alike_by_both_is_the_result(base, changed):
    for ours, theirs in (changed, base), (base, changed), (changed, changed):
        merged = merge_snapshots(base, ours, theirs)
        assert (changes(changed, merged.value), merged.conflicts) == ([], [])


@quick
@given(SNAPSHOTS, SNAPSHOTS, SNAPSHOTS)
def test_any_merge_can_be_stored_and_conflicts_from_either_side(base, ours, theirs):
    merged = merge_snapshots(base, ours, theirs)
    assert same(merged.value.flow.document()["nodes"], merged.value.document["nodes"])
    assert set(led_to(merged.value)) <= set(merged.value.nodes)
    assert bool(merged.conflicts) == bool(merge_snapshots(base, theirs, ours).conflicts)
