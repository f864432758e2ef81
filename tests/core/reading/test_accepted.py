import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from flows_cms.core import FlowConfig
from flows_cms.core.format.parts import NodeKey, Notes
from flows_cms.core.reading import ReadError, read_file, read_text, read_upload

from ..test_config import PIECES
from .samples import CASES, EXTRA, START

TEXT = START + "    role_message: |\n      नमस्ते 😀\n      again\n"
DOCUMENT = {
    "initial_node": "a",
    "nodes": {"a": {"role_message": "नमस्ते 😀\nagain\n", "task_messages": []}},
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", TEXT),
        ("a.YML", f"---\n{TEXT}---\n"),
        ("a.JSON", json.dumps(DOCUMENT, indent="\t")),
        ("a.txt", json.dumps(DOCUMENT)),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, text, newline, encoding):
    (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    assert read_file(tmp_path / name).config.document() == DOCUMENT
    assert read_upload({name: (tmp_path / name).read_bytes()}).config.document() == DOCUMENT


def test_a_flow_is_named_after_its_file_or_folder(tmp_path):
    for name in ("flow.yaml", "pizza.yaml"):
        (tmp_path / name).write_text(START)
    assert read_file(tmp_path / "pizza.yaml").name == "pizza"
    assert read_file(tmp_path / "flow.yaml").name == tmp_path.name
    assert read_text(START).name == ""


def test_anchors_and_merges_give_pipecats_values_and_order():
    text = START + (
        "    metadata:\n      one: &one {x: 1, y: &word hi}\n      two: &two {z: 2, x: 2}\n"
        "      both: {w: 0, <<: [*one, *two], y: 3, *word : *word}\n"
    )
    assert repr(read_text(text).config) == repr(FlowConfig.from_yaml(text))


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
@example("!")
def test_what_both_the_import_and_pipecat_read_is_the_same_flow(tail):
    try:
        ours, theirs = read_text(EXTRA + tail).config, yaml.safe_load(EXTRA + tail)
    except (ReadError, yaml.YAMLError):
        return
    assert repr(ours) == repr(FlowConfig.model_validate(theirs))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("|\n          \tIndented\n", "\tIndented\n"),
        ("{empty:}", {"empty": None}),
        ("a\tb", "a\tb"),
        ("[why?]", ["why?"]),
    ],
)
def test_text_that_only_one_of_pyyamls_parsers_reads_is_imported(written, value):
    reading = read_text(f"{EXTRA}{written}\n  # On b.\n  b: {{task_messages: []}}")
    assert reading.config.nodes["a"].pre_actions[0].extras == {"extra": value}
    assert reading.notes.nodes == {NodeKey(None, "b"): "On b."}


def test_unquoted_cases_keep_pipecats_reading_and_are_pointed_out():
    keys = ["yes", "010", "12:30", "7", "False", "'no'", "2025-01-02"]
    reading = read_text(CASES + "".join(f"            {key}: a\n" for key in keys))
    cases = reading.config.nodes["a"].functions[0].transition_to.cases
    assert list(cases) == ["true", "8", "750", "7", "false", "no", "2025-01-02"]
    assert [remark.split(", and")[0] for remark in reading.remarks] == [
        "Pasted text, line 10: YAML reads the case yes as 'true'",
        "Pasted text, line 11: YAML reads the case 010 as '8'",
        "Pasted text, line 12: YAML reads the case 12:30 as '750'",
    ]


def test_text_cut_short_by_a_comment_is_pointed_out():
    (remark,) = read_text(START + "    role_message: Press #1 for sales\n").remarks
    assert remark.startswith("Pasted text, line 5: The value ends at '#'")


def test_comments_go_to_the_node_they_stand_in_or_above():
    reading = read_text(
        "# top é😀\n"
        "initial_node: a # beside the start\n"
        "# above the nodes\n"
        "nodes:\n"
        "  # above a\n"
        "  a: # beside a\n"
        "    role_message: &role | # on a header\n"
        "      # a heading\n"
        "    task_messages: [{role: user, content: 'not # one'}]\n"
        "    metadata: {tag: a#b}\n"
        "    # last in a\n"
        "# above b\n"
        "  b: {task_messages: []} # beside b\n"
        "# the end"
    )
    assert reading.notes == Notes(
        flow="top é😀\nbeside the start\nabove the nodes\nthe end",
        nodes={
            NodeKey(None, "a"): "above a\nbeside a\non a header\nlast in a",
            NodeKey(None, "b"): "above b\nbeside b",
        },
    )


def test_a_path_is_located_or_else_what_holds_it():
    reading = read_upload({"a.json": json.dumps(DOCUMENT, indent=2).encode()})
    assert reading.locate(("nodes", "a", "task_messages")) == "a.json, line 6"
    assert reading.locate(("nodes", "a", "functions", 3)) == "a.json, line 4"
