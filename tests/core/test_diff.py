import json
from itertools import islice
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from flows_cms.core.changes.diff import changes, undone
from flows_cms.core.changes.renaming import in_sequence, possible, renamed
from flows_cms.core.changes.rewording import reworded
from flows_cms.core.changes.snapshot import Snapshot
from flows_cms.core.changes.words import word_diff
from flows_cms.core.format.parts import FlowDraft, NodeKey

from ..strategies import documents, slips


def flow(**nodes):
    nodes = {name: {"task_messages": [], **node} for name, node in nodes.items()}
    return {"initial_node": "a", "nodes": nodes}


def snapshot(document):
    return Snapshot.of(FlowDraft.model_validate(document).document())


def shown(old, new):
    found = changes(old and Snapshot.of(old), Snapshot.of(new))
    return [(str(c.key), c.kind, [tuple(f) for f in c.fields()]) for c in found]


def assert_shown_if_different(old, new):
    old, new = (FlowDraft.model_validate(each).document() for each in (old, new))
    found = changes(Snapshot.of(old), Snapshot.of(new))
    assert json.dumps(undone(Snapshot.of(new), found).document) == json.dumps(old)
    assert bool(found) == (json.dumps(old) != json.dumps(new))
    for change in found:
        assert change.kind != "changed" or any(f.old != f.new for f in change.fields())


@settings(max_examples=50)
@given(documents(), documents(), st.integers())
def test_every_difference_between_two_documents_shows_and_can_be_undone(document, other, seed):
    assert_shown_if_different(document, document)
    assert_shown_if_different(document, other)
    for slipped in islice(slips(document, Random(seed)), 40):
        try:
            FlowDraft.model_validate(slipped)
        except ValidationError:
            continue
        assert_shown_if_different(document, slipped)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"metadata": {"n": 1}}, {"metadata": {"n": 1.0}}),
        ({"metadata": {"n": 1}}, {"metadata": {"n": True}}),
        ({"metadata": {"a": 1, "b": 2}}, {"metadata": {"b": 2, "a": 1}}),
        ({}, {"role_message": ""}),
    ],
)
def test_a_difference_that_is_easy_to_miss_shows(old, new):
    ((_node, _kind, [(_label, was, now)]),) = shown(flow(a=old), flow(a=new))
    assert was != now


def test_changes_are_listed_by_node_and_field():
    old = flow(a={"role_message": "Be kind."}, gone={}, same={})
    new = flow(a={"role_message": "Be brief."}, same={}, fresh={"respond_immediately": False})
    assert shown(old, new) == [
        ("gone", "removed", []),
        ("a", "changed", [("Role message", "Be kind.", "Be brief.")]),
        ("fresh", "added", [("Who speaks first", None, "The caller")]),
    ]
    assert [kind for _node, kind, _fields in shown(None, old)] == ["added"] * 4


def test_a_new_order_shows():
    assert shown(flow(a={}, b={}), flow(b={}, a={})) == [
        ("None", "changed", [("Order of nodes", "a, b", "b, a")])
    ]


WORDS = st.lists(st.sampled_from(["a", "b", "cat", " ", "\n", ".", "é"])).map("".join)


@given(WORDS, WORDS)
def test_the_pieces_make_both_texts(old, new):
    pieces = word_diff(old, new)
    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new


def test_only_the_words_that_changed_are_marked():
    assert word_diff("Greet the caller.", "Greet the guest.") == [
        ("same", "Greet the "),
        ("removed", "caller"),
        ("added", "guest"),
        ("same", "."),
    ]


def test_long_texts_with_little_in_common_are_shown_whole():
    old, new = (" ".join(f"{letter}{n}" for n in range(5000)) for letter in "ab")
    assert word_diff(old, new) == [("removed", old), ("added", new)]


def messages(*texts):
    return {"task_messages": [{"role": "developer", "content": text} for text in texts]}


def speech(*texts):
    return {"pre_actions": [{"type": "tts_say", "text": text} for text in texts]}


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        (messages("One"), messages("Zero", "One"), [("Message 1", None, "Zero")]),
        (
            messages("Ask for a day."),
            messages("Smile.", "Ask for a time."),
            [("Message 1", None, "Smile."), ("Message 2", "Ask for a day.", "Ask for a time.")],
        ),
        (messages("A", "B"), messages("B", "A"), [("Order of messages", "1, 2", "2, 1")]),
        (
            speech("A", "B", "C"),
            speech("B", "C"),
            [("Action 1 before responding", "Say\n“A”", None)],
        ),
        (
            messages("Same"),
            {"task_messages": [{"role": "user", "content": "Same"}]},
            [("Role of message 1", "developer", "user")],
        ),
    ],
)
def test_a_change_in_a_list_leaves_its_neighbours_out(old, new, fields):
    assert shown(flow(a=old), flow(a=new)) == [("a", "changed", fields)]


@pytest.mark.parametrize(
    ("new", "signs"), [("a  b", "··"), ("a b\n", "↵\n"), ("a\u200b b", "[U+200B]·")]
)
def test_a_change_of_white_space_is_shown_in_signs(new, signs):
    assert [piece.shown for piece in word_diff("a b", new) if piece.kind == "added"] == [signs]


@settings(max_examples=50)
@given(documents(), st.randoms())
def test_a_rename_changes_only_the_renamed_and_can_be_undone(document, random):
    old = snapshot(document)
    names = [key.name for key in old.nodes if key.subflow] or ["x"]
    wanted = {
        key: NodeKey(key.subflow and f"{key.subflow}2", random.choice([*names, "new", "other"]))
        for key in random.sample(list(old.nodes), min(2, len(old.nodes)))
    }
    renames = possible(old, wanted)
    new = renamed(old, renames)
    found = changes(old, new, renames)
    assert len(new.nodes) == len(old.nodes)
    assert {change.former_key: change.key for change in found} == renames
    assert json.dumps(undone(new, found).document) == json.dumps(old.document)


def test_renames_in_sequence_follow_each_node():
    a, b, c = (NodeKey(None, name) for name in "abc")
    assert in_sequence([{a: b}, {b: c}]) == {a: c}
    assert in_sequence([{a: b}, {b: a}]) == {}
    assert in_sequence([{a: b}, {a: c}]) == {a: b}
    assert in_sequence([{a: c}, {b: a}, {c: b}]) == {a: b, b: a}


@settings(max_examples=50)
@given(documents(), documents())
def test_taking_the_wording_changes_no_structure(document, other):
    old = snapshot(document)
    new = reworded(old, snapshot(other))
    assert all(change.only_rewords for change in changes(old, new))
    assert json.dumps(snapshot(new.document).document) == json.dumps(new.document)
    assert changes(old, reworded(old, old)) == []
