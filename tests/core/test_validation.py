import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core.format.parts import FlowDraft
from flows_cms.core.validation import all_problems, stage_problems

from .sketches import END, bot, branch, flow, go, last, node, run, say, sets, subflow, tool

BOT = bot(ask=sets("name", status=("ok",)))
USE = last("Thank {{ name }}.")


def codes(problems):
    return [problem.code for problem in problems]


def test_each_layer_adds_its_problems_in_order():
    config = flow(a=node("{{ nobody }}", tool("gone", "nowhere"), pre_actions=[say("")]))
    assert codes(stage_problems(config, None)) == ["unknown_target"]
    assert codes(stage_problems(config, BOT)) == ["unknown_target", "missing_tool"]
    assert codes(all_problems(config, None)) == ["unknown_target", "empty_speech"]
    assert codes(all_problems(config, BOT))[2:] == ["empty_speech", "unset_placeholder"]


@pytest.mark.parametrize(
    ("code", "config"),
    [
        ("no_nodes", flow()),
        ("unknown_initial_node", flow(a=USE, b=USE).model_copy(update={"initial_node": ""})),
        ("unknown_target", flow(a=node("Ask.", tool("ask", "ned")), end=USE)),
        ("unused_subflow", flow(flows={"sub": subflow(x=USE)}, a=last())),
        ("unknown_subflow", flow(a={"flow": "gone", "return_to": "b"}, b=USE)),
        ("no_nodes", flow(flows={"sub": subflow()}, a={"flow": "sub", "return_to": "b"}, b=USE)),
        ("missing_task_messages", flow(a={"post_actions": [END]})),
        ("missing_target", flow(a=node("Ask.", go(None)))),
        ("empty_branch", flow(a=node("Ask.", tool("ask", branch("b"))), b=USE)),
        (
            "missing_return",
            flow(flows={"sub": subflow(x=node("Ask.", go("return")))}, a={"flow": "sub"}, b=USE),
        ),
    ],
)
def test_a_loose_end_is_one_problem(code, config):
    assert codes(all_problems(config, BOT)) == [code]


names = st.sampled_from(["a", "b", "return", "a.b", ""])
targets = st.none() | names | st.builds(branch, st.none() | names, ok=names)
functions = st.lists(st.builds(tool, st.sampled_from(["ask", ""]), targets) | st.builds(go, names))
actions = st.lists(st.sampled_from([END, say(None), run(None), run("ask", "x"), {"type": "x"}]))
nodes = st.fixed_dictionaries(
    {},
    optional={
        "role_message": st.sampled_from(["{{ name }}", "{{ nobody }}"]),
        "functions": functions,
        "pre_actions": actions,
        "flow": names,
        "return_to": names,
    },
)
scope = {"initial_node": names, "nodes": st.dictionaries(names, nodes)}
subflows = st.dictionaries(names, st.fixed_dictionaries(scope), max_size=2)


@settings(max_examples=150)
@given(st.fixed_dictionaries(scope | {"global_functions": functions, "flows": subflows}))
def test_any_draft_can_be_checked(document):
    for problem in all_problems(FlowDraft.model_validate(document), BOT):
        assert problem.path[0] in document
        assert "%(" not in problem.message
