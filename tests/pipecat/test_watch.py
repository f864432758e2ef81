"""``watch`` on real calls whose caller never speaks, so that only a rescue can end a silence.

The calls all run at once, in ``outcomes``. A call that is not rescued hangs until the harness gives
up. Nothing here is timed: tests/benchmarks measures how long the silence lasts.
"""

import asyncio
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from types import SimpleNamespace

import pytest
from pipecat.flows import TRANSITION_IN_YAML, flows_tool_options
from pipecat.frames.frames import (
    EndFrame,
    LLMRunFrame,
    TTSSpeakFrame,
    UserStoppedSpeakingFrame,
)

from flows_cms.client import FetchedFlow
from flows_cms.pipecat import watch
from flows_cms.pipecat.rescue import APOLOGY, STEP_FAILED
from flows_cms.pipecat.watcher import IGNORES_EMPTY_RESULTS

from .harness import HAS_SUBFLOWS, bind, place_call, use

SLOW = 0.6
SECRET = "4111-secret"


async def tool(flow_manager, how: str = "well"):
    """Does as it is told.

    Args:
        how: How it goes.
    """
    flow_manager.state["card"] = SECRET
    if how == "raises":
        raise KeyError(SECRET)
    if how == "slowly":
        await asyncio.sleep(SLOW)
    results = {
        "bare": {"status": "ok"},
        "with no next": ({"status": "ok"}, None),
        "with a date": ({"status": "ok", "day": date.today()}, TRANSITION_IN_YAML),
        "without the field": ({"card": SECRET}, TRANSITION_IN_YAML),
        "otherwise": ({"status": SECRET}, TRANSITION_IN_YAML),
    }
    return results.get(how, ({"status": "ok"}, TRANSITION_IN_YAML))


async def empty(flow_manager):
    """Finds nothing."""
    return {}, TRANSITION_IN_YAML


async def linger(flow_manager):
    """Takes its time, and stays."""
    await asyncio.sleep(SLOW)
    return None, TRANSITION_IN_YAML


@flows_tool_options(timeout_secs=0.05)
async def hang(flow_manager):
    """Never answers."""
    await asyncio.Event().wait()


async def broken(action, flow_manager):
    raise KeyError(SECRET)


async def three(action, flow_manager, extra):
    pass


def not_async(action, flow_manager):
    pass


async def slow(action, flow_manager):
    await asyncio.sleep(SLOW)


async def sets_key_too_late(action, flow_manager):
    over = asyncio.Event()
    flow_manager.worker.add_event_handler("on_pipeline_finished", lambda *_: over.set())
    await over.wait()


async def note(action, flow_manager):
    flow_manager.state["noted"] = flow_manager.state.get("noted", 0) + 1


HANDLERS = {
    each.__name__: each
    for each in (tool, empty, linger, hang, broken, three, not_async, slow, sets_key_too_late, note)
}
END = {"type": "end_conversation"}
GO = use("go")


def say(text):
    return {"type": "tts_say", "text": text}


def run(handler, type="function"):
    return {"type": type, "handler": handler}


def node(prompt="Go on.", **keys):
    return {"task_messages": [{"role": "developer", "content": prompt}], **keys}


def flow(second=None, **first):
    branch = {"field": "status", "cases": {"ok": "second"}, "default": "other"}
    functions = [
        {"name": "go", "transition_only": True, "description": "Go.", "transition_to": "second"},
        {"name": "tool", "transition_to": branch},
        *({"name": name} for name in ("empty", "linger", "hang")),
    ]
    nodes = {"first": node(functions=functions, **first), "second": second or node()}
    return {"initial_node": "first", "nodes": nodes | {"other": node()}}


@dataclass
class Case:
    """A call, and what should come of it. It is over when the last of ``heard`` has been heard."""

    flow: object
    script: list
    heard: list
    troubles: list
    route: str = "first"
    ending: str = "caller"
    told: bool = False
    """Whether the LLM was told that a step failed."""

    options: dict = field(default_factory=dict)
    watching: dict = field(default_factory=dict)

    @property
    def hangs_up(self):
        return self.ending in ("bot", "apology")

    async def place(self, watched=True, call=None, on_start=lambda: None):
        records = []
        cms = SimpleNamespace(record=records.append)
        fetched = FetchedFlow(text="", version=3, slug="orders", label="production")

        def prepare(built, manager):
            given = {k: partial(v, manager) if callable(v) else v for k, v in self.watching.items()}
            manager.worker.add_event_handler("on_pipeline_started", lambda *_: on_start())
            if watched:
                watch(cms, fetched, built, manager, **given)

        def over(call):
            return not self.hangs_up and self.heard[-1] in call.spoken

        call = await place_call(
            self.flow, HANDLERS, self.script, call=call, prepare=prepare, until=over, **self.options
        )
        return call, records


def rescued(document, first_turn, trouble, **options):
    """The LLM is told, and speaks from the node where the call was."""
    return Case(document, [first_turn, "Sorry."], ["Sorry."], [trouble], **{"told": True} | options)


def given_up(document, script, troubles, before=(), **options):
    return Case(document, script, [*before, APOLOGY], troubles, ending="apology", **options)


def goes_on(document, heard, troubles=(), script=(GO, "Here."), **options):
    return Case(document, list(script), heard, list(troubles), "first second", **options)


async def transfer(manager, trouble):
    await manager.worker.queue_frames([TTSSpeakFrame(f"Transfer: {trouble.name}"), EndFrame()])


async def move_on(manager, trouble):
    await manager.set_node_from_config(node(name="in_code"))


async def decline(manager, trouble):
    return False


async def crash(manager, trouble):
    raise RuntimeError


async def end_of_turn(action, flow_manager):
    await flow_manager.worker.queue_frames([UserStoppedSpeakingFrame(), LLMRunFrame()])


async def escalate(flow_manager):
    """A function of the bot's own, which leads to a node that is not the flow's."""
    later = [{"type": "function", "handler": slow}, say("Later.")]
    return None, node(name="in_code", post_actions=later)


LACKS_KEY = flow(node("Read {{ order.size }}."))
NO_KEY = ("missing_key", "second", "order.size")
PRE_FAILED = ("action_failed", "second", "pre_actions.0")
POST_FAILED = ("action_failed", "second", "post_actions.0")
LLM_FAILED = ("llm_failed", "first", "")
SHARED = bind(LACKS_KEY, HANDLERS)

FAILING = {
    "a key is not set": rescued(LACKS_KEY, GO, NO_KEY),
    "a key is inside what is no mapping": rescued(
        LACKS_KEY, GO, NO_KEY, options={"state": {"order": date.today()}}
    ),
    "speech lacks a key": rescued(flow(node(post_actions=[say("{{order.size}}")])), GO, NO_KEY),
    "an action sets the key too late": rescued(
        flow(node("{{ order.size }}"), post_actions=[run("sets_key_too_late")]), GO, NO_KEY
    ),
    "the first node lacks a key": given_up(
        flow(role_message="{{ shop }}"), [], [("missing_key", "first", "shop")], route=""
    ),
    "the first node's action raises": given_up(
        flow(pre_actions=[run("broken", "mine")]),
        [],
        [("action_failed", "first", "pre_actions.0")],
        route="",
    ),
    "the LLM repeats the step": given_up(LACKS_KEY, [GO, GO], [NO_KEY] * 2, told=True),
    "an action's type is unknown": rescued(
        flow(node(post_actions=[say("Hi."), {"type": "page"}])),
        GO,
        ("unknown_action", "second", "post_actions.1"),
    ),
    "a custom action raises": rescued(flow(node(pre_actions=[run("broken", "a")])), GO, PRE_FAILED),
    "a handler wants three": rescued(flow(node(pre_actions=[run("three", "a")])), GO, PRE_FAILED),
    "a registered action raises": rescued(
        flow(node(pre_actions=[{"type": "a"}])), GO, PRE_FAILED, options={"actions": {"a": broken}}
    ),
    **{
        f"the function action {name} fails": goes_on(
            flow(node(pre_actions=[run(name)])), ["Here."], [PRE_FAILED], told=True
        )
        for name in ("broken", "three", "not_async")
    },
    "a failed action skips the hang-up": given_up(
        flow(node(post_actions=[run("broken", "a"), END])),
        [GO, "Bye."],
        [POST_FAILED],
        ["Bye."],
        route="first second",
    ),
    "a function action fails before the hang-up": goes_on(
        flow(node(post_actions=[run("broken"), END])), ["Here."], [POST_FAILED], ending="bot"
    ),
    "a transfer fails": given_up(
        flow(node(post_actions=[run("broken")])),
        [GO, "Hold on."],
        [POST_FAILED],
        ["Hold on."],
        route="first second",
    ),
    "an action fails on the caller's turn": Case(
        flow(post_actions=[run("broken", "a")]),
        ["Hello?"],
        ["Hello?"],
        [("action_failed", "first", "post_actions.0")],
    ),
    "speech is empty": goes_on(
        flow(node(pre_actions=[say("")])), ["Here."], [("stalled", "second", "pre_actions.0")]
    ),
    "speech is no text": goes_on(flow(node(pre_actions=[say(5)])), ["Here."]),
    "a slower function loses the transition": goes_on(
        flow(),
        ["Stayed.", "Here."],
        [("stalled", "second", "")],
        [[GO, use("linger")], "Stayed.", "Here."],
    ),
    "a result is not JSON": rescued(
        flow(), use("tool", how="with a date"), ("not_json", "first", "tool")
    ),
    **{
        f"a tool answers {how}": rescued(
            flow(), use("tool", how=how), (cause, "first", "tool"), told=False
        )
        for how, cause in {
            "raises": "tool_raised",
            "bare": "broken_contract",
            "with no next": "broken_contract",
            "without the field": "missing_field",
        }.items()
    },
    "a tool times out": rescued(
        flow(), use("hang"), ("tool_timed_out", "first", "hang"), told=False
    ),
    "a result is empty": Case(
        flow(),
        [use("empty"), "None."],
        ["None."],
        [("unanswered", "first", "empty")] * IGNORES_EMPTY_RESULTS,
    ),
    "the provider refuses the request": given_up(flow(), [400], [LLM_FAILED]),
    "a switcher has no provider left": given_up(
        flow(), [400], [LLM_FAILED], options={"switched": True}
    ),
    "the provider fails once": rescued(flow(), 500, LLM_FAILED),
    "the provider goes on failing": given_up(flow(), [500] * 2, [LLM_FAILED] * 2, told=True),
    "on_trouble transfers": Case(
        LACKS_KEY,
        [GO],
        ["Transfer: order.size"],
        [NO_KEY],
        ending="handed_over",
        watching={"on_trouble": transfer},
    ),
    "on_trouble replaces the first node": Case(
        flow(role_message="{{ shop }}"),
        ["In code."],
        ["In code."],
        [("missing_key", "first", "shop")],
        route="",
        ending="handed_over",
        watching={"on_trouble": move_on},
    ),
    "on_trouble declines": rescued(LACKS_KEY, GO, NO_KEY, watching={"on_trouble": decline}),
    "on_trouble raises": rescued(LACKS_KEY, GO, NO_KEY, watching={"on_trouble": crash}),
    "a shared flow fails": rescued(SHARED, GO, NO_KEY),
}
INTERRUPTED = {
    "speech": goes_on(
        flow(node(pre_actions=[say("Wait."), run("note"), say("Done.")])),
        ["Done.", "Here."],
        options={"interrupt": "Wait."},
    ),
    "a goodbye": goes_on(
        flow(node(post_actions=[run("note"), END])),
        [],
        ending="bot",
        options={"interrupt": "Here."},
    ),
}
HEALTHY = {
    "a shared flow works": goes_on(SHARED, ["Here."], options={"state": {"order": {"size": 1}}}),
    "a slow tool": goes_on(flow(), ["Here."], script=[use("tool", how="slowly"), "Here."]),
    "a slow LLM": goes_on(
        flow(node(post_actions=[run("note"), END])),
        ["Here."],
        script=[GO, SLOW, "Here."],
        ending="bot",
    ),
    "slow actions": goes_on(
        flow(node(pre_actions=[say("1"), run("slow"), say("2"), {"type": "a"}, say("3")])),
        ["1", "2", "3", "Here."],
        options={"actions": {"a": slow}},
    ),
    "a long speech": goes_on(
        flow(node(pre_actions=[say(n) for n in "abcdefgh"])), [*"abcdefgh", "Here."]
    ),
    "a hang-up before the prompt": goes_on(
        flow(node(pre_actions=[say("Bye."), END])), ["Bye."], script=[GO], ending="bot"
    ),
    "actions that wait for a reply": goes_on(
        flow(
            node(
                respond_immediately=False, pre_actions=[{"type": "a"}], post_actions=[say("1"), END]
            )
        ),
        ["Here.", "1"],
        ending="bot",
        options={"actions": {"a": end_of_turn}},
    ),
    "the bot's code leads elsewhere": Case(
        flow(),
        [[GO, use("escalate")], "In code.", "Dragged back."],
        ["In code.", "Later."],
        [],
        options={"global_functions": [escalate]},
    ),
    "a default": Case(
        flow(), [use("tool", how="otherwise"), "Here."], ["Here."], [], route="first other"
    ),
}
if HAS_SUBFLOWS:
    inner = {"initial_node": "ask", "nodes": {"ask": node("{{ order.size }}")}}
    FAILING["a subflow lacks a key"] = rescued(
        flow({"flow": "inner"}) | {"flows": {"inner": inner}},
        GO,
        ("missing_key", "second.ask", "order.size"),
    )


@pytest.fixture(scope="module")
def outcomes():
    calls = {name: case.place() for name, case in (FAILING | INTERRUPTED | HEALTHY).items()}
    calls |= {("unwatched", name): case.place(watched=False) for name, case in HEALTHY.items()}

    async def place_all():
        return await asyncio.gather(*calls.values(), return_exceptions=True)

    return dict(zip(calls, asyncio.run(place_all()), strict=True))


@pytest.mark.parametrize("name", FAILING | HEALTHY)
def test_the_caller_is_answered_and_the_record_says_what_happened(outcomes, name):
    case, (call, (record,)) = (FAILING | HEALTHY)[name], outcomes[name]
    assert call.spoken == case.heard
    assert [(each.cause, each.node, each.name) for each in record.troubles] == case.troubles
    assert [visit.node for visit in record.route] == case.route.split()
    assert record.ending == case.ending
    assert any(STEP_FAILED in prompt for prompt in call.prompts) == case.told
    assert SECRET not in record.as_json()


@pytest.mark.parametrize("name", INTERRUPTED)
def test_what_an_interruption_drops_is_done_once(outcomes, name):
    case, (call, (record,)) = INTERRUPTED[name], outcomes[name]
    assert (call.interrupted, call.state["noted"], call.spoken) == (True, 1, case.heard)
    assert (record.ending, record.route[-1].node) == (case.ending, "second")
    assert {each.cause for each in record.troubles} <= {"stalled"}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_or_slow_call_goes_as_if_nobody_watched(outcomes, name):
    (watched, _records), (alone, _none) = outcomes[name], outcomes["unwatched", name]
    for part in ("prompts", "tools", "spoken", "nodes", "ended", "errors", "state"):
        assert getattr(watched, part) == getattr(alone, part)


def test_a_record_has_the_case_taken_and_the_time_to_reply(outcomes):
    def record(name):
        return outcomes[name][1][0]

    (use_of_tool,) = record("a slow tool").route[0].functions
    assert (use_of_tool.name, use_of_tool.case, use_of_tool.to) == ("tool", "ok", "second")
    assert SLOW * 1000 <= use_of_tool.at <= record("a slow tool").route[1].at
    (default,) = record("a default").route[0].functions
    assert (default.case, default.to) == (None, "other")
    assert len(record("actions that wait for a reply").route[1].replies) == 1
