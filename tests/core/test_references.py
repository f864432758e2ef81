import pytest

from flows_cms.core import BoundFlow, FlowReferenceError
from flows_cms.core.format.parts import FlowDraft
from flows_cms.core.manifest import Handler, Manifest
from flows_cms.core.validation import all_problems
from flows_cms.core.validation.references import reference_problems

from .sketches import flow, node, subflow, tool

MANIFEST = Manifest(
    handlers={
        "complete_order": Handler(),
        "notify": Handler(tool_fault="it is not async"),
        "twice": Handler(fault="ambiguous"),
        "LIMIT": Handler(fault="not_callable"),
    }
)


def problems(nodes, **rest):
    flow = FlowDraft.model_validate({"initial_node": "", "nodes": nodes, **rest})
    return reference_problems(flow, MANIFEST)


def test_every_problem_is_reported_at_its_field_with_the_nearest_name():
    node = {
        "functions": [
            {"name": "complete_ordr"},
            {"name": "notify"},
            {"name": "move_on", "transition_only": True},
        ],
        "pre_actions": [{"type": "function", "handler": "notfy"}, {"type": "function"}],
        "post_actions": [{"type": "x", "handler": "twice"}, {"type": "x", "handler": "LIMIT"}],
    }
    found = problems({"a": node}, global_functions=[{"name": "twice"}])
    assert [(p.code, p.node, p.function, p.path) for p in found] == [
        ("missing_tool", "a", "complete_ordr", ("nodes", "a", "functions", 0, "name")),
        ("invalid_tool", "a", "notify", ("nodes", "a", "functions", 1, "name")),
        ("missing_handler", "a", None, ("nodes", "a", "pre_actions", 0, "handler")),
        ("ambiguous_handler", "a", None, ("nodes", "a", "post_actions", 0, "handler")),
        ("missing_handler", "a", None, ("nodes", "a", "post_actions", 1, "handler")),
        ("ambiguous_tool", None, "twice", ("global_functions", 0, "name")),
    ]
    assert found[0].message.endswith("Did you mean 'complete_order'?")
    assert "it is not async" in found[1].message
    assert found[2].message.endswith("Did you mean 'notify'?")


def test_a_subflows_node_has_one_name_in_every_layer():
    inner = node("{{ nobody }}", tool("gone", "nowhere"))
    config = flow(flows={"address": subflow(x=inner)}, where={"flow": "address"})
    found = all_problems(config, MANIFEST)
    assert [p.code for p in found] == ["unknown_target", "missing_tool", "unset_placeholder"]
    assert {problem.node for problem in found} == {"address.x"}


def test_many_runners_do_not_multiply_many_faults():
    inner = node("Ask.", *(tool(f"gone_{n}") for n in range(100)))
    config = flow(flows={"sub": subflow(x=inner)}, **{f"n{n}": {"flow": "sub"} for n in range(100)})
    assert len(reference_problems(config, MANIFEST)) == 100
    with pytest.raises(FlowReferenceError) as refusal:
        BoundFlow(config, handlers={})
    assert len(refusal.value.problems) == 300
