import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from flows_cms.core import FlowConfig

START = "initial_node: a\nnodes:\n  a:\n    task_messages: []\n"
EXTRA = START + "    pre_actions:\n    - type: custom\n      extra: "
PIECES = [*"a1 :,-?[]{}#&*!|>'\"%\\\t\n", ": ", "\n       ", "!!str ", "&a ", "<<: ", "\\ud800"]


def outcome(load, text):
    try:
        return repr(load(text).document())
    except (yaml.YAMLError, ValueError):
        return "refused"


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
@example("a\tb")
@example("[what?]")
@example("[!!str what?]")
@example("|#\n        a")
@example("|\n        \ta")
@example("!")
@example('"a\tb" #\tc')
@example("|\t\n        a\tb")
@example("[{a:}, &a 1, *a]")
@example("[&a 1, &a 2]")
@example("*a")
@example("a\n---\nb")
def test_yaml_is_read_as_pyyamls_python_parser_reads_it(tail):
    def reference(text):
        return FlowConfig.model_validate(yaml.safe_load(text))

    assert outcome(FlowConfig.from_yaml, EXTRA + tail) == outcome(reference, EXTRA + tail)


def test_the_last_duplicate_key_wins():
    config = FlowConfig.from_yaml(START + "    role_message: one\n    role_message: two\n")
    assert config.nodes["a"].role_message == "two"


@pytest.mark.parametrize("load", [FlowConfig.from_yaml, FlowConfig.from_json])
@pytest.mark.parametrize("text", ["[]", "null", pytest.param("[" * 100_000, id="deep")])
def test_anything_but_a_mapping_is_a_value_error(load, text):
    with pytest.raises(ValueError, match=r"mapping|deeply"):
        load(text)


def test_includes_start_from_the_including_file_and_may_leave_its_folder(tmp_path):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/flow.yaml").write_text(START + "    role_message: !include ../role.yaml")
    (tmp_path / "role.yaml").write_text("!include words.txt")
    (tmp_path / "words.txt").write_text("Be\nbrief. # or not")
    config = FlowConfig.from_file(tmp_path / "bot/flow.yaml")
    assert config.nodes["a"].role_message == "Be brief."


def test_includes_need_a_base_dir_and_an_end(tmp_path):
    (tmp_path / "loop.yaml").write_text("!include loop.yaml")
    with pytest.raises(yaml.YAMLError, match="base_dir"):
        FlowConfig.from_yaml("!include loop.yaml")
    with pytest.raises(yaml.YAMLError, match="include each other"):
        FlowConfig.from_yaml("!include loop.yaml", base_dir=tmp_path)


def test_a_json_file_is_not_read_as_yaml(tmp_path):
    document = {"initial_node": "😀", "nodes": {"😀": {"task_messages": []}}}
    (tmp_path / "flow.json").write_text(json.dumps(document))
    assert FlowConfig.from_file(tmp_path / "flow.json").document() == document
