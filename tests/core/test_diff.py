import json
from itertools import islice
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from flows_cms.core.changes.diff import changes, word_diff
from flows_cms.core.format.parts import FlowDraft

from ..strategies import documents, slips


def flow(**nodes):
    nodes = {name: {"task_messages": [], **node} for name, node in nodes.items()}
    return {"initial_node": "a", "nodes": nodes}


def shown(old, new):
    return [(str(c.key), c.kind, [tuple(f) for f in c.fields()]) for c in changes(old, new)]


def assert_shown_if_different(old, new):
    old, new = (FlowDraft.model_validate(each).document() for each in (old, new))
    found = changes(old, new)
    assert bool(found) == (json.dumps(old) != json.dumps(new))
    for change in found:
        assert change.kind != "changed" or any(f.old != f.new for f in change.fields())


@settings(max_examples=50)
@given(documents(), documents(), st.integers())
def test_every_difference_between_two_documents_shows(document, other, seed):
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
        ({"pre_actions": [{"type": "tts_say"}]}, {"pre_actions": [{"type": "Say"}]}),
    ],
)
def test_a_difference_that_is_easy_to_miss_shows(old, new):
    ((_node, _kind, [(_label, was, now)]),) = shown(flow(a=old), flow(a=new))
    assert was != now


def test_changes_are_listed_by_node_and_field():
    old = flow(a={"role_message": "Be kind."}, gone={}, same={})
    new = flow(a={"role_message": "Be brief."}, same={}, fresh={"respond_immediately": False})
    assert shown(old, new) == [
        ("a", "changed", [("Role message", "Be kind.", "Be brief.")]),
        ("fresh", "added", [("Who speaks first", None, "The caller")]),
        ("gone", "removed", []),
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
