"""Each pre-flight error that shows in a pipeline, beside what real Pipecat does with the flow."""

import pytest
from pipecat.flows import NO_RESPONSE, TRANSITION_IN_YAML
from pydantic import ValidationError

from flows_cms.core.inspection import build_manifest
from flows_cms.core.problems import errors
from flows_cms.core.validation import all_problems
from tests.core.sketches import END, branch, flow, go, last, node, run, say, tool

from .harness import FILLER, HAS_SUBFLOWS, bind, run_call, use


async def ask_name(flow_manager):
    """Note the caller's name."""
    flow_manager.state["name"] = "Ada"
    return {"status": "ok"}, TRANSITION_IN_YAML


async def greet(action, flow_manager):
    flow_manager.state["name"] = "Ada"


async def wave(action, flow_manager):
    flow_manager.state["waved"] = True


async def takes_nothing():
    raise AssertionError("Pipecat cannot call this.")


HANDLERS = {code.__name__: code for code in (ask_name, greet, wave, takes_nothing)}


def spoiled(code, config, *script):
    """The call that Pipecat makes of a flow whose only error is ``code``."""
    found = errors(all_problems(config, build_manifest(HANDLERS)))
    assert [problem.code for problem in found] == [code]
    return run_call(config.document(), HANDLERS, script)


def leading_to(end):
    return flow(start=node("Ask.", go("end")), end=end)


def test_an_unset_placeholder_is_silence_on_the_route_that_skips_its_tool():
    config = flow(start=node("Ask.", tool("ask_name", "end"), go("end")), end=last("{{ name }}"))
    call = spoiled("unset_placeholder", config, use("to_end"))
    assert (call.nodes, call.spoken, call.ended) == (["start"], [], False)
    assert run_call(config.document(), HANDLERS, [use("ask_name")]).ended


def test_a_tool_that_asks_for_no_response_stays_having_set_its_key():
    async def note(flow_manager, quietly: bool):
        """Note the caller's name."""
        flow_manager.state["name"] = "Ada"
        return None, NO_RESPONSE if quietly else TRANSITION_IN_YAML

    config = flow(start=node("Ask.", tool("note", "end"), go("end")), end=last("{{ name }}"))
    [problem] = all_problems(config, build_manifest({"note": note}))
    assert problem.code == "maybe_unset_placeholder"
    script = [use("note", quietly=True), use("to_end")]
    assert run_call(config.document(), {"note": note}, script).ended


def test_a_nodes_own_pre_action_is_too_late_for_its_placeholder():
    call = spoiled("unset_placeholder", flow(start=last("{{ name }}", pre_actions=[run("greet")])))
    assert (call.nodes, call.requests, call.state) == ([], [], {})


def test_a_key_that_holds_none_is_spoken_as_that_word():
    async def forget(flow_manager):
        """Forget the caller's name."""
        flow_manager.state["name"] = None
        return None, TRANSITION_IN_YAML

    config = flow(a=node("Ask.", tool("forget", "z")), z=last(pre_actions=[say("Bye {{ name }}")]))
    handlers = HANDLERS | {"forget": forget}
    assert [p.code for p in all_problems(config, build_manifest(handlers))] == ["blank_placeholder"]
    assert "Bye None" in run_call(config.document(), handlers, [use("forget")]).spoken


def test_an_action_without_a_key_that_its_handler_reads_blocks_the_way_in():
    async def show(action, flow_manager):
        flow_manager.state["page"] = action["page"]

    config, handlers = leading_to(last(pre_actions=[run("show", "screen")])), {"show": show}
    [problem] = all_problems(config, build_manifest(handlers))
    assert problem.code == "missing_action_key"
    assert run_call(config.document(), handlers, [use("to_end")]).nodes == ["start"]


def test_braces_in_a_farewell_are_spoken():
    end = last(post_actions=[END | {"text": "Bye {{ name }}."}])
    config = flow(start=node("Ask.", tool("ask_name", "end")), end=end)
    assert spoiled("unfilled_placeholder", config, use("ask_name")).spoken[-1] == "Bye {{ name }}."


def test_braces_in_a_description_reach_the_llm():
    config = flow(start=node("Ask.", go("end") | {"description": "{{ name }}"}), end=last())
    [offered] = spoiled("unfilled_placeholder", config).requests[0]["tools"]
    assert offered["function"]["description"] == "{{ name }}"


@pytest.mark.parametrize(
    ("code", "action"), [("empty_speech", say("")), ("unknown_action_type", {"type": "tts_sya"})]
)
def test_a_bad_action_blocks_the_way_in(code, action):
    call = spoiled(code, leading_to(last(pre_actions=[action])), use("to_end"))
    assert (call.nodes, call.spoken, call.ended) == (["start"], [], False)


def test_of_two_handlers_for_a_type_the_second_never_runs():
    start = last(pre_actions=[run("greet", "gesture"), run("wave", "gesture")])
    assert spoiled("conflicting_action_handlers", flow(start=start)).state == {"name": "Ada"}


def test_a_handler_that_was_met_earlier_serves_an_action_without_one():
    start = node("Ask.", go("end"), pre_actions=[run("wave", "gesture")])
    config = flow(start=start, end=last(pre_actions=[{"type": "gesture"}]))
    assert all_problems(config, build_manifest(HANDLERS)) == []
    assert run_call(config.document(), HANDLERS, [use("to_end")]).ended


def test_an_invalid_action_handler_is_only_logged():
    call = spoiled("invalid_action_handler", flow(start=last(pre_actions=[run("takes_nothing")])))
    assert "takes 0 positional arguments" in "".join(call.errors)


def test_an_invalid_tool_name_is_sent_to_the_provider_as_it_is():
    config = flow(start=node("Ask.", go("end", "go on")), end=last())
    assert spoiled("invalid_tool_name", config).tools == [["go on"]]


def test_an_invalid_role_is_sent_to_the_provider_as_it_is():
    config = flow(start=last(task_messages=[{"role": "staff", "content": "Greet."}]))
    assert spoiled("invalid_role", config).requests[0]["messages"][0]["role"] == "staff"


def test_an_unknown_branch_field_does_not_even_take_the_default():
    ask = tool("ask_name", branch("end", field="state", ok="end"))
    call = spoiled("unknown_branch_field", flow(a=node("Ask.", ask), end=last()), use("ask_name"))
    assert (call.nodes, call.spoken, call.ended) == (["a"], [FILLER], False)


@pytest.mark.skipif(HAS_SUBFLOWS, reason="needs a Pipecat older than 1.17")
def test_an_older_bot_refuses_metadata():
    config = flow(start=last(metadata={"step": 1}))
    [problem] = all_problems(config, build_manifest(HANDLERS, pipecat_version="1.15.0"))
    assert problem.code == "unsupported_by_bot"
    with pytest.raises(ValidationError, match="metadata"):
        bind(config.document(), HANDLERS)
