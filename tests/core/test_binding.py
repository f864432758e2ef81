import pytest

from flows_cms.core import FlowConfig, FlowError, FlowReferenceError
from flows_cms.core.binding import BoundFlow

CONFIG = FlowConfig.from_yaml("""
initial_node: verify
global_functions:
  - {name: restart, transition_only: true, description: Start again., transition_to: verify}
flows:
  identity:
    initial_node: ask
    nodes:
      ask:
        task_messages: [{role: developer, content: "Ask {{ name }}."}]
        functions:
          - name: check_pin
            transition_to: {field: ok, cases: {true: return}, default: ask}
nodes:
  verify: {flow: identity, return_to: done}
  done:
    task_messages: []
    post_actions: [{type: function, handler: notify, channel: desk}]
""")


async def check_pin(flow_manager, pin: str):
    """Check the PIN."""


async def notify(action, flow_manager): ...


HANDLERS = {"check_pin": check_pin, "notify": notify}


def test_nodes_hold_the_callables_and_lead_to_run_time_names():
    flow = BoundFlow(CONFIG, handlers=HANDLERS)
    assert flow.initial_node is flow.node("verify") is flow.node("verify.ask")
    [function] = flow.initial_node["functions"]
    assert (function.handler, function.description) == (check_pin, "Check the PIN.")
    assert function.transition_to.cases == {"true": "done"}
    assert function.transition_to.default == "verify.ask"
    assert flow.node("done")["post_actions"] == [
        {"type": "function", "handler": notify, "channel": "desk"}
    ]
    assert [(f.handler, f.transition_to) for f in flow.global_functions] == [(None, "verify.ask")]
    with pytest.raises(FlowError, match=r"no node 'dome'. Did you mean 'done'"):
        flow.node("dome")


def test_a_refusal_has_every_problem_and_suggests_names_that_the_flow_does_not_use():
    with pytest.raises(FlowReferenceError) as caught:
        BoundFlow(CONFIG, handlers={"check_pins": check_pin})
    assert [p.code for p in caught.value.problems] == ["missing_handler", "missing_tool"]
    assert "Did you mean 'check_pins'?" in str(caught.value)


def test_only_the_names_in_use_are_looked_up():
    asked = []

    class Lazy:
        def __getattr__(self, name):
            asked.append(name)
            return HANDLERS[name]

    BoundFlow(CONFIG, handlers=Lazy())
    assert sorted(asked) == ["check_pin", "notify"]
