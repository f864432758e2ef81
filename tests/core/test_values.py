"""Values: filling, their rules, their file, and the checks on every variant."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core.changes.values import cell_changes, with_cells, with_renames
from flows_cms.core.format.editions import Edition, with_values_renamed
from flows_cms.core.format.served import to_served
from flows_cms.core.format.values import NO_VALUES, UnknownVariant, ValueSet, Variant
from flows_cms.core.manifest import Manifest
from flows_cms.core.problems import ProblemsError, errors
from flows_cms.core.reading import ReadError
from flows_cms.core.reading.values import read_values
from flows_cms.core.validation import check, variants
from flows_cms.core.validation.variants import check_edition
from flows_cms.core.writing import values_to_yaml

MANIFEST = Manifest(session_facts=["caller"])
TEXTS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=20)
NAMES = st.sampled_from(["a", "b", "c", "no"])


@st.composite
def value_sets(draw):
    defaults = draw(
        st.dictionaries(NAMES, TEXTS | st.sampled_from(["007", "+44", "~"]), min_size=1)
    )
    known = st.sampled_from(sorted(defaults))
    names = draw(st.lists(st.sampled_from(["leeds", "007", "null", "São Paulo"]), unique=True))
    made = {
        name: Variant(draw(st.sampled_from([(), (f"+4{n}",)])), draw(st.dictionaries(known, TEXTS)))
        for n, name in enumerate(names)
    }
    return ValueSet(defaults, tuple(draw(st.lists(known, unique=True))), made)


def flow(prompt="Hello.", spoken="Hi.", last="Bye.", description="When done."):
    end = {
        "task_messages": [{"role": "developer", "content": "Finish."}],
        "post_actions": [{"type": "end_conversation", "text": last}],
    }
    start = {
        "task_messages": [{"role": "developer", "content": prompt}],
        "pre_actions": [{"type": "tts_say", "text": spoken}],
        "functions": [
            {
                "name": "go",
                "transition_only": True,
                "description": description,
                "transition_to": "end",
            }
        ],
    }
    return {"initial_node": "start", "nodes": {"start": start, "end": end}}


def sites(defaults, **overrides):
    return ValueSet(defaults, (), {name: Variant((), own) for name, own in overrides.items()})


@given(TEXTS)
def test_a_value_fills_every_text_and_nothing_else(text):
    def document(filling):
        made = flow(f"<{filling}>", filling, filling, filling)
        action = {"type": "{{ a }}", "to": {"{{ a }}": [1, filling]}}
        made["nodes"]["{{ a }}"] = {"task_messages": [], "pre_actions": [action]}
        return made

    assert Edition.of(document("{{a}}"), ValueSet({"a": text})).document() == document(text)


def test_call_time_and_escaped_placeholders_are_left():
    values = sites({"a": "{{ b }}, {{ caller }}", "b": "one"}, leeds={"b": "two"})
    edition = Edition.of(flow(r"{{ a }} \{{ a }} {{ a.b }}"), values)
    assert edition.document("leeds") == flow(r"two, {{ caller }} \{{ a }} {{ a.b }}")
    assert edition.used == {"a", "b"}
    with pytest.raises(UnknownVariant, match="Did you mean 'leeds'"):
        edition.body("leed")


def test_a_flow_without_values_keeps_its_bytes_and_digest():
    body, digest = to_served(flow("{{ caller }} é"))
    assert Edition.of(json.loads(body)).digest == digest
    assert Edition.of(json.loads(body), ValueSet({"a": "x"})).body() == body.encode()


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (ValueSet({"a": "{{ b }}", "b": "{{ a }}"}), "a → b → a"),
        (sites({"a": "{{ b }}", "b": ""}, york={"b": "{{ a }}"}), "Variant 'york': A value cannot"),
        (ValueSet({f"v{n}": f"{{{{ v{n + 1} }}}}" * 9 for n in range(15)}), "more than 1000000"),
        (ValueSet({f"v{n}": f"{{{{ v{n + 1} }}}}" for n in range(400)}), "20 deep"),
        (ValueSet({"a.b": ""}), "cannot be the name"),
        (sites({"a": ""}, Default={}), "default values"),
        (sites({"a": ""}, york={"b": ""}), "no value called 'b'"),
        (ValueSet({}, (), {"x": Variant(("1",)), "y": Variant(("1",))}), "already stands for"),
    ],
)
def test_refused(values, said):
    with pytest.raises(ProblemsError, match=said):
        values.checked()


@given(value_sets())
def test_the_file_comes_back_unchanged(values):
    assert read_values("values.yaml", values_to_yaml(values).encode()) == values


def test_the_file_holds_only_text():
    text = b"values: {a: 007, b: no, c: 9:30, d: , e: 1.10}\nvariants:\n  1: {aliases: [+44113]}\n"
    values = read_values("values.yaml", text)
    assert values.defaults == {"a": "007", "b": "no", "c": "9:30", "d": "", "e": "1.10"}
    assert values.variant_name("+44113") == "1"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("values:\n  a: x\n  a: y", "line 3: The key 'a' is a duplicate"),
        ("values:\n  a: [x]", "line 2: The value 'a' must be text"),
        ("values: {a: x}\nvarients: {}", "line 2: .*Did you mean 'variants'"),
        ("values: {a: x}\nvariants:\n  y:\n    values: {b: z}", "line 4: Variant 'y': There is no"),
        ("", "starts with 'values:'"),
    ],
)
def test_a_fault_in_the_file_names_its_line(text, said):
    with pytest.raises(ReadError, match=said):
        read_values("values.yaml", text.encode())


@given(value_sets(), value_sets())
def test_changes_lead_from_one_set_to_the_other(old, new):
    changes = cell_changes(old, new)
    assert with_cells(old, {change.cell: change.new for change in changes}).digest == new.digest
    assert bool(changes) == (old.digest != new.digest)


def test_a_rename_changes_nothing_that_is_served():
    values, renames = sites({"a": "{{b}}!", "b": "x"}, york={"b": "y"}), {"b": "c"}
    document = flow("{{ a }} {{ b }}")
    renamed = Edition.of(with_values_renamed(document, renames), with_renames(values, renames))
    assert renamed.body("york") == Edition.of(document, values).body("york")


PARTS = ["Leeds", " ", "{{ caller }}", "{{ nobody }}", "{", "}", "{{", "}}", "\\", "caller", "x"]
ODD = st.lists(st.sampled_from(PARTS), max_size=3).map("".join)
WRITTEN = st.lists(st.sampled_from([*PARTS, *["{{ a }}", "{{ b }}"] * 4]), max_size=5).map("".join)


@settings(max_examples=200)
@given(st.tuples(*[WRITTEN] * 4), st.lists(st.tuples(ODD, ODD), min_size=2, max_size=6))
def test_grouping_finds_the_errors_that_checking_each_variant_would(texts, pairs):
    own = {f"v{n}": {"a": a, "b": b} for n, (a, b) in enumerate(pairs)}
    edition = Edition.of(flow(*texts), sites({"a": "A", "b": "B"}, **own))
    each = [p for v in (None, *own) for p in check(edition.flow(v), MANIFEST).problems]
    found = check_edition(edition, MANIFEST).problems
    assert {(p.code, p.path) for p in errors(found)} == {(p.code, p.path) for p in errors(each)}


SNIPPET = 'for {{ caller }}. Answer as {"ok": true}. Never call wrap_up.'


def test_many_variants_are_checked_as_few_and_a_problem_names_its_own(monkeypatch):
    own = {f"v{n}": {"a": f"Clinic {n}, desk_{n}@a.org, {SNIPPET}"} for n in range(300)}
    own |= {"york": {"a": "{{ nobody }}"}, "hull": {"a": "Then call book_slot."}}
    checked = []
    monkeypatch.setattr(variants, "check", lambda *a, **k: checked.append(1) or check(*a, **k))
    found = check_edition(Edition.of(flow("At {{ a }}."), sites({"a": "A"}, **own)), MANIFEST)
    assert [p.message.partition(":")[0] for p in found.problems] == [
        "Variant 'hull'",
        "Variant 'york'",
    ]
    assert len(checked) == 4


def test_required_shadowing_and_oversized_values_are_problems():
    def codes(document, values):
        return [p.code for p in check_edition(Edition.of(document, values), MANIFEST).problems]

    assert codes(flow(), NO_VALUES) == []
    assert codes(flow(), ValueSet({"a": ""}, ("a",), {"york": Variant()})) == ["missing_value"]
    assert codes(flow("{{ caller }}"), ValueSet({"caller": "Sam"})) == ["shadowed_key"]
    assert codes(flow("{{ a }}" * 99), sites({"a": ""}, york={"a": "x" * 200_000})) == ["too_large"]
