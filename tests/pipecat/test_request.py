"""A chat's requests against those that ``OpenAILLMService`` sends in the same call."""

from typing import Literal

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pipecat.flows import NO_RESPONSE, TRANSITION_IN_YAML, flows_tool_options

from flows_cms.client.reporting import reported_manifest
from flows_cms.core import FlowConfig
from flows_cms.core.inspection import build_manifest
from flows_cms.core.rehearsal.playing import Play, Stage
from flows_cms.core.rehearsal.request import LLMAnswer, LLMCall
from flows_cms.core.rehearsal.scenario import Scenario
from tests.core.sketches import flows, say

from .harness import HAS_SUBFLOWS, place_call, together, use

STATE = {"k": "één", "m": {"n": 2}}


async def p(flow_manager, size: Literal["s", "l"], count: int = 1):
    """Pick a size.

    Args:
        size: Small or large.
        count: How many.
    """
    flow_manager.state["k"] = "picked"
    return {"status": "yes", "note": "ça va"}, TRANSITION_IN_YAML


@flows_tool_options(cancel_on_interruption=True)
async def q(flow_manager, items: list[str] | None = None):
    """Look things up."""
    return {"status": "no"}, TRANSITION_IN_YAML


async def r(flow_manager):
    return {"status": True}, TRANSITION_IN_YAML


async def s(flow_manager):
    """Wait."""
    return {"status": "yes"}, NO_RESPONSE


HANDLERS = {"p": p, "q": q, "r": r, "s": s, "t": r}
ARGUMENTS = {"p": {"size": "s"}, "q": {"items": ["thé"]}}
TOOLS = {
    "p": {"result": {"status": "yes", "note": "ça va"}, "state": {"k": "picked"}},
    "q": {"result": {"status": "no"}},
    "r": {"result": {"status": True}},
    "s": {"result": {"status": "yes"}, "no_response": True},
    "t": {"result": {"status": True}},
}


def chat(config, choices):
    """Our requests, and the script that makes the real LLM answer as ours did."""
    stage = Stage.of(config, STATE, reported_manifest(HANDLERS, {}))
    turns = [{"caller": "Yes.", "tools": TOOLS}] * len(choices)
    play = Play(stage, Scenario(name="random", turns=turns))
    requests, script, asking, answer = [], [], play.requests(), None
    for choice in choices:
        try:
            request = asking.send(answer)
        except StopIteration:
            break
        requests.append(request)
        names = [tool["function"]["name"] for tool in request.get("tools", [])]
        call = play.conversation
        # In a real call, a function that is called at once races with its node's post-actions.
        if choice < 2 or not names or len(call.messages) > len(call.prompt.messages):
            script.append(f"Line {len(script)}.")
            answer = LLMAnswer(text=script[-1])
        else:
            name = names[choice % len(names)]
            script.append(use(name, **ARGUMENTS.get(name, {})))
            answer = LLMAnswer(calls=[LLMCall(id="id", **script[-1])])
    assert play.failure is None
    return requests, script


def without_ids(request):
    for message in request["messages"]:
        if "tool_call_id" in message:
            message["tool_call_id"] = "id"
        for call in message.get("tool_calls", ()):
            call["id"] = "id"
    return request


texts = st.sampled_from(["Hi.", "{{k}}!", "{{ m.n }} and {{ k }}.", r"\{{ k }}."])
speech = st.builds(say, texts, append_text_to_context=st.booleans())
configs = flows(
    texts=texts, actions=speech, tools=list(HANDLERS), cases=["yes", "true"], subflows=HAS_SUBFLOWS
)
calls = st.tuples(configs, st.lists(st.integers(0, 7), min_size=5, max_size=7))


@settings(max_examples=3, phases=[Phase.generate])
@given(st.lists(calls, min_size=8, max_size=8, unique_by=repr))
def test_every_request_is_the_one_that_pipecat_sends(cases):
    ours = [chat(config, choices) for config, choices in cases]
    real = together(
        *(
            place_call(config.document(), HANDLERS, script, state=dict(STATE))
            for (config, _choices), (_requests, script) in zip(cases, ours, strict=True)
        )
    )
    for (requests, _script), call in zip(ours, real, strict=True):
        assert call.errors == []
        envelope = {"model", "stream", "stream_options"}
        sent = [
            without_ids({key: request[key] for key in request.keys() - envelope})
            for request in call.requests
        ]
        assert sent[: len(requests)] == requests


def test_a_manifest_made_without_pipecat_says_what_it_lacks():
    node = {"task_messages": [], "functions": [{"name": "p"}]}
    config = FlowConfig.model_validate({"initial_node": "a", "nodes": {"a": node}})
    assert Stage.of(config, {}, reported_manifest(HANDLERS, {})).toolbox.gaps == []
    [gap] = Stage.of(config, {}, build_manifest(HANDLERS)).toolbox.gaps
    assert "lacks Pipecat's tool schemas" in gap
