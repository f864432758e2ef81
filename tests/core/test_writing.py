import json

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core.format.parts import NodeKey, Notes
from flows_cms.core.reading import read_text
from flows_cms.core.writing import to_json, to_yaml

AWKWARD = [
    *" \t\n\r\x85\xa0\u2028\ufeff#:-?'\"\\|>&*!%=~[{,😀",
    *[
        "{{ a }}",
        "<<",
        "---",
        "no",
        "null",
        "010",
        "1e3",
        "12:30",
        "2025-01-02",
        "word " * 18 + "a",
    ],
]
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.lists(
    st.sampled_from(AWKWARD), max_size=6
).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner | texts, max_size=3) | st.dictionaries(texts, inner | texts),
    max_leaves=6,
)
A, B, INNER = NodeKey(None, "a"), NodeKey(None, "b"), NodeKey("sub", "a")


def flow(text="", value=None):
    branch = {"field": "status", "cases": {text: "b"}}
    first = {
        "task_messages": [{"role": "developer", "content": text}],
        "pre_actions": [{"type": "custom", "extra": value}],
        "functions": [{"name": "go", "transition_to": branch}],
        "metadata": {text: value, "last": text},
    }
    inner = {"task_messages": [], "role_message": text}
    return {
        "initial_node": "a",
        "nodes": {"a": first, "b": {"flow": "sub"}},
        "flows": {"sub": {"initial_node": "a", "nodes": {"a": inner}}},
    }


@settings(max_examples=400)
@given(texts, values)
def test_any_text_and_value_come_back_the_same(text, value):
    document = flow(text, value)
    assert repr(yaml.safe_load(to_yaml(document))) == repr(document)
    assert repr(json.loads(to_json(document))) == repr(document)
    for write in (to_yaml, to_json):
        node = read_text(write(document)).config.nodes["a"]
        assert node.task_messages[0].content == text
        assert repr(node.pre_actions[0].extras) == repr({"extra": value})


@settings(max_examples=200)
@given(texts, texts, texts)
def test_notes_stay_comments_and_a_second_round_trip_changes_nothing(text, note, other):
    notes = Notes(flow=note, nodes={A: other, B: note, INNER: other})
    written = to_yaml(flow(text), notes)
    assert yaml.safe_load(written) == flow(text)
    first = read_text(written)
    assert to_yaml(flow(text), first.notes) == written


@given(st.lists(st.text(" \t#:a😀é\\", max_size=5), min_size=2).map("\n".join))
def test_printable_notes_come_back_exactly(note):
    notes = Notes(flow=note, nodes={A: note + "a", B: note + "b", INNER: note + "c"})
    assert read_text(to_yaml(flow("text\n\n"), notes)).notes == notes


def test_yaml_reads_well():
    messages = [
        {"role": "developer", "content": "Say hello 👋 \nThen wait.\n"},
        {"role": "developer", "content": "word " * 15 + "{{ name }} and the rest."},
    ]
    document = {"initial_node": "", "nodes": {"no": {"task_messages": messages}, "b": {}}}
    assert to_yaml(document, Notes(flow="Draft.", nodes={B: "To do."})).splitlines() == [
        "# Draft.",
        "",
        'initial_node: ""',
        "",
        "nodes:",
        '  "no":',
        "    task_messages:",
        "      - role: developer",
        "        content: |",
        "          Say hello 👋 ",
        "          Then wait.",
        "      - role: developer",
        "        content: >-",
        "          " + " ".join(["word"] * 15),
        "          {{ name }} and the rest.",
        "",
        "  # To do.",
        "  b: {}",
    ]


def test_a_very_long_key_is_still_a_key():
    document = {"nodes": {"a": {"metadata": {"k" * 2000: {"x": [{"k" * 2000: 1}]}}}}}
    assert yaml.safe_load(to_yaml(document)) == document


def test_json_holds_real_unicode():
    assert to_json({"initial_node": "é😀"}) == '{\n  "initial_node": "é😀"\n}\n'
