import json

import pytest

from flows_cms.core.format.storable import value_fault
from flows_cms.core.reading import MAX_BYTES, read_file, read_text, read_upload

from .samples import CASES, EXTRA, START, refused, zipped

FUNCTION = START + "    functions:\n      - "


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (START + "  a:\n    task_messages: []", 5, "duplicate of the one on line 3"),
        ('{"initial_node": "a",\n"nodes": {},\n"nodes": {"a": {"task_messages": []}}}', 3, "dupl"),
        (CASES + "            yes: a\n            'True': a", 11, "duplicate"),
        (CASES + "            1: a\n            true: a", 11, "duplicate"),
        (CASES + "            x: a\n          default: ''", 11, "cannot be empty"),
        (START + "  no:\n    task_messages: []", 5, 'Write "no"'),
        (START + "  'b ':\n    task_messages: []", 5, "end with a space"),
        (FUNCTION + "name: ''", 6, "cannot be empty"),
        (FUNCTION + "{name: f, transition_to: no}", 6, "Put it in quotes"),
        (FUNCTION + "{name: f, transition_to: {cases: {x: a}}}", 6, "'field' is missing"),
        (FUNCTION + "just_a_name", 6, "Each item of 'functions'"),
        (START + "    role_message: {{ name }}", 5, "placeholder"),
        (START + "    role_message: {{ name }}'s helper", 5, "placeholder"),
        (START + "    role_message: Say this: hello", 5, "put the whole value in quotes"),
        (START + '    role_message: "unfinished\n\n', 5, "quotes"),
        (START + '    role_message: "open\n  b:\n    role_message: "shut"', 5, "left open"),
        (START + "\trole_message: x", 5, "tab"),
        (START + "    Role_Message: x", 5, "Did you mean 'role_message'?"),
        (START + "    pre_actions: [{Type: tts_say}]", 5, "Did you mean 'type'?"),
        (START + "    context_strategy: Reset", 5, "Did you mean 'reset'?"),
        (START + "    role_message: !include role.txt", 5, "Upload the files"),
        (START + "---\n" + START, 5, "second document"),
        (EXTRA + "2025-01-02", 7, "date"),
        (EXTRA + "2025-13-45", 7, "Quote it"),
        (EXTRA + ".nan", 7, "NaN"),
        (EXTRA + "{1: a}", 7, 'Write "1"'),
        (EXTRA + "!!binary aGk=", 7, "bytes"),
        (EXTRA + "!!set {a}", 7, "'!!set'"),
        (EXTRA + '"\\0"', 7, "NUL"),
        (EXTRA + "\0", 7, "NUL"),
        (EXTRA + '"\\ud800"', 7, "surrogate"),
        (EXTRA + "\ud800", 7, "surrogate"),
        (EXTRA + "&loop [*loop]", 7, "never ends"),
        pytest.param(EXTRA + "0x" + "f" * 4000, 7, "digits", id="long-integer"),
        ('{"initial_node": "a"\n// note\n}', 2, "no comments"),
        ('{"initial_node": "a",\n}', 1, "Remove the comma"),
        (f"```yaml\n{START}```", 1, "Markdown fence"),
        (START.replace(": a", ":\xa0a"), 1, "no-break space"),
        ("# nothing\n", 1, "empty"),
        ('[{"model": "auth.user", "fields": {}}]', 1, "Django fixture"),
        (FUNCTION + "{name: f, transition_to: return}", 1, "subflow"),
        (FUNCTION + "{type: function, function: {name: f}}", 1, "older Pipecat Flows format"),
        ("nodes: [{id: a, data: {}}]", 1, "older Pipecat Flows editor"),
    ],
)
def test_one_slip_gives_one_message_with_its_line(text, line, words):
    (message,) = refused(read_text, text)
    assert message.startswith(f"Pasted text, line {line}: ")
    assert words in message


def test_problems_of_every_kind_come_together_in_the_files_order():
    text = START + (
        "    role_message: {{ name }} speaking\n"
        "    respond_immediately: perhaps\n"
        "    funtions:\n"
        "      - {name: f, transition_to: nowhere}\n"
        "      - {name: g, name: h}\n"
    )
    places = [message.split(":")[0] for message in refused(read_upload, {"a.yml": text.encode()})]
    assert places == [f"a.yml, line {line}" for line in range(5, 10)]


def test_an_alias_used_where_it_does_not_fit_is_refused():
    text = START + "    pre_actions: &x [{type: custom}]\n    functions: *x\n"
    assert "'type' is not known" in "".join(refused(read_text, text))


def test_a_flood_of_problems_is_cut_off():
    messages = refused(read_text, START + "    functions:\n" + "      - 1\n" * 500)
    assert len(messages) == 101
    assert "more problems" in messages[-1]


def test_a_legacy_encoding_is_not_guessed_at():
    (message,) = refused(read_upload, {"a.yaml": (START + "# café").encode("cp1252")})
    assert message.startswith("a.yaml, line 5: This is not UTF-8")


@pytest.mark.parametrize("name", ["missing.yaml", "."])
def test_a_path_that_is_no_file_is_named(tmp_path, name):
    (message,) = refused(read_file, tmp_path / name)
    assert message.startswith(f"{tmp_path / name}: Cannot read")


def doubling(levels, seed):
    steps = "".join(f", &a{n + 1} [*a{n}, *a{n}]" for n in range(levels))
    return f"{EXTRA}[&a0 {seed}{steps}]"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("#" * (MAX_BYTES + 1), "10 MB", id="bytes"),
        pytest.param(doubling(40, "x" * 1000), "10 MB", id="aliased-bytes"),
        pytest.param(doubling(40, "[" + "1," * 100 + "]"), "10 MB", id="aliased-values"),
        pytest.param(EXTRA + "[" + "a," * 100_000 + "]", "in one node", id="values-in-a-node"),
        pytest.param(EXTRA + "[" + "1," * 2_000_000 + "]", "2,000,000", id="values"),
        pytest.param(
            START + "".join(f"  n{n}:\n" for n in range(10_000)), "10,000", id="yaml-nodes"
        ),
        pytest.param(
            START + "".join(f"  n{n}: 1\n" for n in range(10_000)), "10,000", id="inline-nodes"
        ),
        pytest.param(EXTRA + "[" * 100_000, "50 levels", id="depth"),
        pytest.param('{"a":' * 100_000, "50 levels", id="json-depth"),
        pytest.param(
            f"{EXTRA}[&a {'[' * 30}{']' * 30}, {'[' * 30}*a{']' * 30}]",
            "50 lev",
            id="aliased-depth",
        ),
        pytest.param(json.dumps({"nodes": dict.fromkeys(range(10_001))}), "10,000", id="nodes"),
    ],
)
def test_a_flow_past_a_limit_is_refused(text, words):
    (message,) = refused(read_text, text)
    assert words in message


@pytest.mark.parametrize("levels", [49, 50])
@pytest.mark.parametrize("place", ["node", "function", "action"])
def test_a_file_may_nest_a_value_exactly_as_deeply_as_a_form_may(place, levels):
    value = {"deep": json.loads("[" * levels + "]" * levels)}
    inner = {
        "node": {"metadata": value},
        "function": {"functions": [{"name": "f", "metadata": value}]},
        "action": {"pre_actions": [{"type": "custom", **value}]},
    }[place]
    flows = {"s": {"initial_node": "b", "nodes": {"b": {"task_messages": [], **inner}}}}
    document = {"initial_node": "a", "nodes": {"a": {"flow": "s"}}, "flows": flows}
    if levels == 50:
        assert value_fault(value) in refused(read_text, json.dumps(document))[0]
    else:
        assert value_fault(value) is None
        assert read_text(json.dumps(document)).config.document() == document


def test_a_zip_is_judged_by_its_unpacked_size():
    assert "10 MB" in refused(read_upload, zipped({"a.yaml": " " * (MAX_BYTES + 1)}))[0]
