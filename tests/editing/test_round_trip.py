"""Properties of importing, over generated documents."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core import FlowConfig
from flows_cms.core.format.parts import Notes, document_nodes
from flows_cms.core.reading import read_text
from flows_cms.drafts.exporting import export
from flows_cms.editing import restore
from flows_cms.models import Action, Case, Function, Message, Node, Subflow

from ..drafts import DESIGNER, rolled_back, saying, store
from ..strategies import documents

pytestmark = pytest.mark.usefixtures("db", "shop")

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")) | st.text(
    " \t\r\n\x85\u2028a#:-'\"\\{}", max_size=8
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from([1.0, 1e20, -0.0, 10**30, "1", "no", "2020-01-01"])
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


def exact(document):
    """Text that differs if order, types or white space do."""
    return json.dumps(FlowConfig.model_validate(document).document())


def assert_survives(document):
    with rolled_back():
        flow = store(document).flow
        assert json.dumps(json.loads(export(flow, format="json"))) == exact(document)
        read_back = read_text(export(flow)).config.document()
        assert json.dumps(read_back) == exact(document)
        assert not store(read_back).changes
        assert not flow.kept_drafts.exists()


@settings(max_examples=50)
@given(documents())
def test_any_document_survives_import_and_export(document):
    assert_survives(document)


@settings(max_examples=50)
@given(TEXT, VALUES)
def test_any_text_and_json_value_survive_import_and_export(text, value):
    case = {"field": "f", "cases": {text: "only"}}
    functions = [
        {"name": "tool", "transition_to": case, "metadata": {text: value}},
        {"name": "go", "transition_only": True, "description": f"{text}.", "transition_to": "only"},
    ]
    assert_survives(
        saying(
            text,
            role_message=text,
            metadata={"z": value, "a": text},
            pre_actions=[{"type": "custom", "z": value, "a": text}],
            functions=functions,
        )
    )


def row_counts(flow):
    return [
        Subflow.objects.filter(flow=flow).count(),
        Node.objects.filter(flow=flow).count(),
        *(m.objects.filter(node__flow=flow).count() for m in (Message, Action, Function)),
        Function.objects.filter(flow=flow).count(),
        Case.objects.filter(function__node__flow=flow).count(),
        Case.objects.filter(function__flow=flow).count(),
    ]


@settings(max_examples=50)
@given(documents(), documents())
def test_replacing_a_draft_equals_a_fresh_import_and_keeps_the_nodes_that_remain(old, new):
    notes = Notes(flow="Ours", nodes={key: f"About {key}" for key, _ in document_nodes(old)})
    with rolled_back():
        flow = store(old, notes=notes).flow
        before = flow.draft()
        changed = bool(store(new).changes)
        after, fresh = flow.draft(), store(new, "fresh").flow

        assert changed == (exact(old) != exact(new))
        assert after.served == fresh.draft().served
        assert row_counts(flow) == row_counts(fresh)
        for key in before.nodes.keys() & after.nodes.keys():
            assert after.nodes[key].id == before.nodes[key].id
            assert after.nodes[key].notes == f"About {key}"
        if changed:
            assert restore(DESIGNER, flow.pk, f"kept:{flow.kept_drafts.get().pk}", previewed=None)
            assert flow.draft().served == before.served
            assert flow.draft().notes("Ours") == notes
