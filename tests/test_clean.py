"""``full_clean()`` on each model, as from a shell."""

import datetime

import pytest
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from flows_cms.drafts.review import review
from flows_cms.models import Action, Case, Flow, Function, Message, Node, Subflow
from flows_cms.models.validation import Edit
from flows_cms.publishing import publish

from .drafts import exported, report, saying, store

pytestmark = pytest.mark.usefixtures("flow")

ROWS = {
    "flow": lambda: Flow.objects.get(),
    "subflow": lambda: Subflow.objects.get(),
    "greet": lambda: node("greet"),
    "runner": lambda: node("delivery"),
    "inner": lambda: node("check"),
    "message": lambda: node("greet").messages.get(),
    "tool": lambda: Function.objects.get(name="place_order"),
    "move": lambda: Function.objects.get(name="give_up"),
    "global": lambda: Function.objects.get(name="opening_hours"),
    "case": lambda: Case.objects.get(value="sold_out"),
    "handled": lambda: Action.objects.get(type="function"),
    "speech": lambda: Action.objects.get(type="tts_say"),
}


def node(name):
    return Node.objects.get(name=name)


def changed(row, **values):
    row = ROWS[row]()
    for name, value in values.items():
        setattr(row, name, value)
    return row


def refusals(row):
    try:
        row.full_clean()
    except ValidationError as error:
        return {name: [each.code for each in found] for name, found in error.error_dict.items()}
    return {}


def added(row):
    row.full_clean()
    row.save()
    return row


def test_every_imported_row_is_clean():
    models = (Flow, Subflow, Node, Message, Function, Case, Action)
    assert [refusals(model.objects.first()) for model in models] == [{}] * len(models)
    assert not any(refusals(row) for model in models for row in model.objects.all())


@pytest.mark.parametrize(
    ("row", "field", "value", "at", "code"),
    [
        ("flow", "bot", "nobody", "bot", "unknown_bot"),
        ("flow", "sample_values", "[1]", "sample_values", "invalid_json"),
        ("greet", "is_initial", False, "is_initial", "unknown_initial_node"),
        ("greet", "name", "a.b", "name", "invalid_node_name"),
        ("greet", "name", " greet", "name", "invalid_name"),
        ("greet", "name", "sorry", "name", None),
        ("greet", "metadata", '{"a": 1, "a": 2}', "metadata", "invalid_json"),
        ("greet", "metadata", '{"a": NaN}', "metadata", "invalid_json"),
        ("greet", "metadata", {"a": datetime.date.min}, "metadata", "unstorable"),
        ("inner", "name", "return", "name", "invalid_node_name"),
        ("runner", "return_to", None, "return_to", "missing_return"),
        ("runner", "role_message", "Hi", "runs", "mixed_node"),
        ("tool", "name", "place_ordr", "name", "missing_tool"),
        ("tool", "name", "log_call", "name", "invalid_tool"),
        ("tool", "name", "opening_hours", "name", "duplicate_function"),
        ("tool", "description", "Mine", "description", "stray_description"),
        ("global", "name", "place_order", "name", "duplicate_function"),
        ("move", "description", "", "description", "missing_description"),
        ("move", "target", None, "target", "missing_target"),
        ("case", "value", "in_stock", "value", "duplicate_case"),
        ("case", "target", None, "target", "unknown_target"),
        ("handled", "handler", "log_cal", "handler", "missing_handler"),
        ("handled", "handler", "", "handler", "invalid_action"),
        ("speech", "handler", "log_call", "handler", "invalid_action"),
        ("speech", "extras", '{"type": "x"}', "extras", None),
    ],
)
def test_an_edit_is_refused_at_the_field_at_fault(row, field, value, at, code):
    assert refusals(changed(row, **{field: value})) == {at: [code]}


@pytest.mark.parametrize("value", ["a\0b", "a\ud800b", None])
@pytest.mark.parametrize(
    ("row", "field"),
    [
        ("flow", "bot"),
        ("flow", "slug"),
        ("subflow", "name"),
        ("greet", "name"),
        ("greet", "position"),
        ("message", "role"),
        ("tool", "name"),
        ("handled", "type"),
    ],
)
def test_a_value_that_cannot_be_stored_is_only_a_field_error(row, field, value):
    assert list(refusals(changed(row, **{field: value}))) == [field]


@pytest.mark.parametrize("model", [Subflow, Node, Message, Function, Case, Action, Flow])
def test_a_blank_row_is_refused_without_crashing(model):
    assert refusals(model())


def test_a_parent_that_does_not_exist_is_a_field_error(flow):
    assert list(refusals(Node(flow=flow, name="new", subflow_id=10**6))) == ["subflow"]
    assert list(refusals(Message(node_id=10**6))) == ["node"]


def test_a_function_belongs_to_a_node_or_a_flow_but_not_both(flow):
    for owners in [{}, {"flow": flow, "node": node("sorry")}]:
        assert list(refusals(Function(name="place_order", **owners))) == [NON_FIELD_ERRORS]


def test_the_message_suggests_the_nearest_tool():
    with pytest.raises(ValidationError, match="Did you mean 'place_order'"):
        changed("tool", name="place_ordr").full_clean()


@pytest.mark.parametrize(
    ("row", "field"), [("tool", "target"), ("case", "target"), ("runner", "return_to")]
)
def test_a_target_in_another_flow_or_subflow_is_refused_even_under_a_known_name(row, field):
    edited = ROWS[row]()
    other = store(saying("Hi"), "other").flow.nodes.get()
    Node.objects.filter(pk=other.pk).update(name="goodbye")
    for target in (other, node("ask")):
        setattr(edited, field, target)
        assert refusals(edited) == {field: ["unknown_target"]}


def test_nodes_and_subflows_stay_in_their_flow():
    sorry, other = node("sorry"), store(saying("Hi"), "other").flow
    subflow = Subflow.objects.get()
    assert list(refusals(Node(flow=other, name="new", subflow=subflow))) == ["subflow"]
    assert refusals(Node(flow=other, name="new", runs=subflow)) == {"runs": ["unknown_subflow"]}
    sorry.flow = other
    assert list(refusals(sorry)) == ["flow"]


def test_returning_from_the_main_flow_never_means_a_node_called_return():
    added(changed("greet", name="return"))
    assert refusals(changed("tool", target=None, returns=True)) == {"target": ["unknown_target"]}


def test_a_flow_can_be_built_one_clean_row_at_a_time():
    flow = added(Flow(slug="new", bot="shop"))
    first = added(Node(flow=flow, name="first"))
    subflow = added(Subflow(flow=flow, name="part"))
    inner = added(Node(flow=flow, subflow=subflow, name="first"))
    added(Message(node=inner, content="Hello"))
    added(Action(node=first, type="tts_say", extras={"text": "{{ nothing_sets_this }}"}))
    codes = {problem.code for problem in review(flow).problems}
    assert {"unknown_initial_node", "unused_subflow"} <= codes


def test_one_broken_node_blocks_no_other_edit_and_can_be_renamed_and_repaired():
    Function.objects.filter(name="place_order").update(name="gone")
    broken = Function.objects.get(name="gone")
    assert refusals(changed("message", content="New words")) == {}
    broken.node.name, broken.position = "renamed", 9
    added(broken.node)
    assert refusals(broken) == {}
    broken.name = "also_gone"
    assert refusals(broken) == {"name": ["missing_tool"]}
    broken.name = "place_order"
    assert refusals(broken) == {}


def test_one_broken_case_does_not_excuse_another():
    Case.objects.filter(value="in_stock").update(target=None)
    assert refusals(changed("case", target=None)) == {"target": ["unknown_target"]}


def test_rows_saved_together_are_judged_together():
    confirm = node("confirm")
    tool, move = confirm.functions.all()
    move.name, tool.name = "place_order", "save_address"
    assert refusals(move) == {"name": ["duplicate_function"]}
    confirm.edit = Edit(saved=[tool, move])
    assert refusals(confirm) == {}
    confirm.edit = Edit(saved=[Function(node=confirm, name="save_address") for _ in range(2)])
    assert refusals(confirm) == {NON_FIELD_ERRORS: ["duplicate_function"]}


def test_marking_a_start_takes_it_from_the_node_that_had_it(flow):
    sorry = node("sorry")
    sorry.is_initial = True
    added(sorry)
    document = exported(flow)
    assert document["initial_node"] == "sorry"
    assert document["flows"]["address"]["initial_node"] == "ask"


def test_a_draft_may_use_a_tool_that_only_one_deployment_has(settings):
    settings.FLOWS_CMS = {}
    report("production", without=["save_address"])
    assert refusals(changed("tool", name="save_address")) == {"name": ["missing_tool"]}
    report("staging")
    assert refusals(changed("tool", name="save_address")) == {}


def test_a_flow_cannot_move_to_a_bot_that_lacks_its_tools(settings):
    settings.FLOWS_CMS = {"BOTS": settings.FLOWS_CMS["BOTS"] | {"bare": {"HANDLERS": [{}]}}}
    assert "missing_tool" in refusals(changed("flow", bot="bare"))[NON_FIELD_ERRORS]


def test_a_live_flow_keeps_its_slug(flow):
    publish(flow)
    assert list(refusals(changed("flow", slug="other"))) == ["slug"]


def test_a_row_that_only_changes_flow_is_still_checked(flow):
    other = Flow.objects.create(slug="other", bot="shop")
    function, subflow = flow.global_functions.get(), flow.subflows.get()
    function.target = node("goodbye")
    function.save()
    function.flow = subflow.flow = other
    assert refusals(function) == {"target": ["unknown_target"]}
    assert list(refusals(subflow)) == ["flow"]
