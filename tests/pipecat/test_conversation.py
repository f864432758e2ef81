"""``Conversation`` against the real ``FlowManager``: on random walks, and on whole calls."""

import asyncio
from collections import deque
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pipecat import flows as pipecat_flows
from pipecat.frames import frames

from flows_cms.core import Conversation, FlowConfig, FlowError
from project.examples import handlers
from tests.core.sketches import END, flows, run, say
from tests.core.test_examples import FLOWS

from .harness import FILLER, HAS_SUBFLOWS, RecordingManager, bind, run_call, use

TOOLS = ["p", "q", "r", "s", "t"]


class Bench:
    """A real ``FlowManager`` whose worker applies frames in order, with no pipeline to wait for."""

    def __init__(self, config, state, strategy):
        self.route, self.context, self.deeds, self.tools = [], [], [], {}
        self.role_message, self.ended, self.result = None, False, None
        self.queue = deque()
        code = dict.fromkeys(TOOLS, self.tool) | {"note": self.note}
        self.flow = bind(config.document(), code)
        idle = SimpleNamespace(has_function_calls_in_progress=False)
        self.manager = RecordingManager(
            self.route,
            llm=None,
            context_aggregator=SimpleNamespace(assistant=lambda: idle),
            worker=self,
            context_strategy=pipecat_flows.ContextStrategyConfig(
                strategy=pipecat_flows.ContextStrategy(strategy)
            ),
            global_functions=self.flow.global_functions,
        )
        self.manager.state.update(state)

    async def tool(self, flow_manager):
        """Return whatever the walk chose."""
        return self.result, pipecat_flows.TRANSITION_IN_YAML

    async def note(self, action, flow_manager):
        self.deeds.append(("action", "note"))

    def set_reached_downstream_filter(self, types):
        pass

    def event_handler(self, name):
        return lambda handler: setattr(self, "reached_end", handler)

    async def queue_frame(self, frame):
        await self.queue_frames([frame])

    async def queue_frames(self, batch):
        for frame in batch:
            if not self.ended:
                self.apply(frame)
                self.queue.append(frame)

    def apply(self, frame):
        match frame:
            case frames.LLMUpdateSettingsFrame():
                self.role_message = frame.delta.system_instruction
            case frames.LLMMessagesUpdateFrame():
                self.context = list(frame.messages)
            case frames.LLMMessagesAppendFrame():
                self.context += frame.messages
            case frames.LLMSetToolsFrame():
                self.tools = {t.name: t for t in getattr(frame.tools, "standard_tools", [])}
            case frames.TTSSpeakFrame(append_to_context=True):
                self.context.append({"role": "assistant", "content": frame.text})
            case frames.EndFrame():
                self.ended, self.tools = True, {}

    async def play(self, frame):
        if isinstance(frame, frames.LLMRunFrame):
            self.deeds.append(("reply", None))
        elif isinstance(frame, frames.TTSSpeakFrame):
            self.deeds.append(("spoken", frame.text))
        await self.reached_end(self, frame)

    async def succeeds(self, coroutine):
        """Run until nothing can move. False if it raised, or froze before any hang-up."""
        task = asyncio.create_task(coroutine)
        for _turn in range(20):
            await asyncio.sleep(0)
            while self.queue:
                await self.play(self.queue.popleft())
        if task.done():
            return task.exception() is None
        task.cancel()
        return self.ended

    async def call(self, name, result):
        self.result = result
        answers = []

        async def answer(result, properties=None):
            answers.append(properties)

        await self.tools[name].handler(SimpleNamespace(arguments={}, result_callback=answer))
        if answers == [None]:
            raise pipecat_flows.FlowError("The LLM was told of an error.")
        if answers[0].on_context_updated:
            await answers[0].on_context_updated()

    async def finish_turn(self):
        self.deeds.append(("reply", None))
        await self.reached_end(self, frames.BotStoppedSpeakingFrame())


def succeeds(action, *arguments):
    with suppress(FlowError):
        return action(*arguments) or True
    return False


def assert_alike(ours, real):
    assert ours.node == real.manager.current_node
    assert ours.route == real.route
    assert ours.ended == real.ended
    assert ours.role_message == real.role_message
    assert [message.model_dump() for message in ours.context] == real.context
    assert [function.name for function in ours.functions] == list(real.tools)
    assert real.deeds == [
        (event.kind, None if event.kind == "reply" else event.text)
        for event in ours.events
        if event.kind in ("spoken", "action", "reply")
    ]


texts = st.sampled_from(
    ["Hi.", "{{k}}!", "{{ m.n }} {{ k }}", r"\{{ k }} {{ k-1 }}", "{{ m }}", ""]
)
actions = st.one_of(
    st.builds(say, texts),
    st.builds(say, texts, append_text_to_context=st.booleans()),
    st.sampled_from([run("note"), run("note", "custom")] * 3 + [END, END | {"text": "{{ k }}"}]),
)
states = st.sampled_from(
    [{"k": "one", "m": {"n": 2}}, {"k": "{{ m }}", "m": {"n": None}}] * 3 + [{"k": 1, "m": "n"}, {}]
)
results = st.sampled_from([{"status": v} for v in ("yes", True, "TRUE", 1, "no")] + [{}, None])
moves = st.lists(st.tuples(st.integers(0, 6), results, states), min_size=6, max_size=12)


@settings(max_examples=200)
@given(
    flows(texts=texts, actions=actions, tools=TOOLS, cases=["yes", "true", "1"],
          subflows=HAS_SUBFLOWS),
    states,
    moves,
    st.sampled_from(["append", "reset"]),
)  # fmt: skip
def test_random_walks_match_the_real_manager(config, state, moves, strategy):
    async def walk():
        real = Bench(config, state, strategy)
        ours = succeeds(partial(Conversation, context_strategy=strategy), config, state)
        assert bool(ours) == await real.succeeds(real.manager.initialize(real.flow.initial_node))
        if not ours:
            return
        assert_alike(ours, real)
        for choice, result, new_state in moves:
            if ours.ended:
                break
            for held in ours.state, real.manager.state:
                held.clear()
                held.update(new_state)
            if choice == 6 or not ours.functions:
                assert succeeds(ours.finish_turn) == await real.succeeds(real.finish_turn())
            else:
                name = ours.functions[choice % len(ours.functions)].name
                worked = succeeds(ours.call, name, result)
                assert worked == await real.succeeds(real.call(name, result))
            assert_alike(ours, real)

    asyncio.run(walk())


CALLS = [
    (
        "bike_repair",
        [
            ("get_directions", {}, None),
            ("quote_repair", {"job": "brakes"}, {"priced": True}),
            ("accept_quote", {}, None),
            ("book_slot", {"day": "Monday"}, {"status": "full"}),
            ("book_slot", {"day": "Friday"}, {"status": "booked"}),
            ("finish_call", {}, None),
        ],
    ),
    (
        "repair_status",
        [
            ("find_ticket", {"number": "9"}, {"status": "unknown"}),
            ("find_ticket", {"number": "1041"}, {"status": "ready"}),
            ("ask_for_mechanic", {}, None),
            ("take_message", {"message": "Ring me."}, None),
        ],
    ),
    pytest.param(
        "bike_hire",
        [
            ("quote_hire", {"kind": "city", "days": 2}, {"available": True}),
            ("reserve", {}, None),
            ("save_phone", {"phone": "555 0199"}, None),
            ("number_is_right", {}, None),
        ],
        marks=pytest.mark.skipif(not HAS_SUBFLOWS, reason="needs Pipecat 1.17"),
    ),
]


@pytest.mark.parametrize(("slug", "steps"), CALLS)
def test_an_example_runs_to_its_hang_up_just_as_rehearsed(slug, steps):
    path = FLOWS / f"{slug}.yaml"
    call = run_call(
        pipecat_flows.FlowConfig.from_file(path),
        handlers,
        [use(name, **arguments) for name, arguments, _result in steps],
        state=handlers.SESSION_FACTS,
        actions={name: getattr(handlers, name) for name in handlers.ACTION_TYPES},
    )
    assert (call.ended, call.errors) == (True, [])

    ours = Conversation(FlowConfig.from_file(path), call.state)
    for turn, (name, _arguments, result) in enumerate(steps):
        assert [function.name for function in ours.functions] == call.tools[turn]
        sent = [message.get("content") for message in call.requests[turn]["messages"]]
        assert sent[0].startswith(ours.role_message)  # Pipecat adds notes of its own on tools.
        prompts = [message.content for message in ours.context]
        if ours.events[-1].kind == "spoken":  # A post-action's words follow this request.
            prompts.pop()
        assert [text for text in sent if text in prompts] == prompts
        ours.call(name, result)
    assert (ours.route, ours.ended) == (call.nodes, True)
    lines = [event.text for event in ours.events if event.kind == "spoken"]
    assert lines == [line for line in call.spoken if line != FILLER]
