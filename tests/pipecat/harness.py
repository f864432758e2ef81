"""Whole calls through real Pipecat, with a scripted LLM on loopback.

    call = run_call(text, handlers, [use("book", day="Friday"), "Anything else?"], state=facts)
    assert call.nodes == ["welcome", "booked"]

The script has one entry for each turn of the LLM: words to say, a function to ``use``, a list of
functions, or an HTTP status to fail with. A float before it is the seconds that the LLM takes.
Whenever the line goes quiet with turns still to come, the caller says something. The call is over
when the bot hangs up, or when the line is quiet and the script is used up.

Speech goes through Pipecat's own TTS service and output transport, as a short sound that plays in
real time, so actions and audio are ordered as on a phone. Calls mostly wait, so overlap them:

    bad, good = together(place_call(one, handlers), place_call(other, handlers))
"""

import asyncio
import json
from collections import deque
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from uuid import uuid4

from aiohttp import web
from aiohttp.test_utils import TestServer
from loguru import logger
from pipecat.flows import Flow, FlowConfig, FlowError, FlowManager
from pipecat.frames.frames import (
    EndFrame,
    InterruptionFrame,
    LLMMessagesAppendFrame,
    TTSAudioRawFrame,
)
from pipecat.pipeline.llm_switcher import LLMSwitcher
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.settings import TTSSettings
from pipecat.services.tts_service import TextAggregationMode, TTSService
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner

HAS_SUBFLOWS = "flows" in FlowConfig.model_fields
"""Whether the installed Pipecat knows subflows and metadata."""

FILLER = "Very well."
"""What the LLM says once its script is used up."""

_GIVE_UP_SECONDS = 60
_SAMPLE_RATE = 16_000
_LINE_SECONDS = 0.04
"""How long anything takes to say. It is one chunk of the transport's output."""


def use(name, /, **arguments):
    """A turn in which the LLM calls a function."""
    return {"name": name, "arguments": json.dumps(arguments)}


@dataclass
class Call:
    """What happened on a call."""

    requests: list = field(default_factory=list)
    """The JSON body of each request to the LLM."""

    nodes: list = field(default_factory=list)
    """The nodes that were entered, in order."""

    spoken: list = field(default_factory=list)
    """All that the caller heard to its end, from the LLM and from actions."""

    errors: list = field(default_factory=list)
    """The errors that Pipecat logged."""

    state: dict = field(default_factory=dict)
    ended: bool = False
    """Whether the bot hung up."""

    interrupted: bool = False
    """Whether the caller got to talk over the bot."""

    @property
    def prompts(self):
        """The text of each request's messages, the role message included."""
        return [
            "\n".join(message.get("content") or "" for message in request["messages"])
            for request in self.requests
        ]

    @property
    def tools(self):
        """The names of the functions offered in each request."""
        return [
            [tool["function"]["name"] for tool in request.get("tools", [])]
            for request in self.requests
        ]


@asynccontextmanager
async def scripted_llm(turns, requests):
    """Serve chat completions from the deque ``turns``, adding to ``requests``. Gives the URL."""

    async def complete(request):
        requests.append(await request.json())
        turn = turns.popleft() if turns else FILLER
        if isinstance(turn, float):
            await asyncio.sleep(turn)
            turn = turns.popleft()
        if isinstance(turn, int):
            return web.json_response({}, status=turn, headers={"x-should-retry": "false"})
        if isinstance(turn, str):
            deltas = [{"content": turn}]
        else:
            deltas = [
                {"tool_calls": [{"index": n, "id": uuid4().hex, "type": "function", "function": f}]}
                for n, f in enumerate(turn if isinstance(turn, list) else [turn])
            ]
        chunks = [json.dumps({"choices": [{"index": 0, "delta": delta}]}) for delta in deltas]
        body = "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])
        return web.Response(text=body, content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/chat/completions", complete)
    async with TestServer(app, host="127.0.0.1") as server:
        yield str(server.make_url("/"))


class _Voice(TTSService):
    """Gives each line a sound of its own: its number in ``lines``, over and over."""

    def __init__(self):
        super().__init__(
            push_start_frame=True,
            push_stop_frames=True,
            text_aggregation_mode=TextAggregationMode.TOKEN,
            settings=TTSSettings(model=None, voice=None, language=None),
        )
        self.lines = [None]

    async def run_tts(self, text, context_id):
        sample = len(self.lines).to_bytes(2, "little")
        self.lines.append(text.strip())
        audio = sample * int(_SAMPLE_RATE * _LINE_SECONDS)
        yield TTSAudioRawFrame(audio, _SAMPLE_RATE, 1, context_id=context_id)


class _Phone(BaseOutputTransport):
    """Plays audio to the caller, who talks over the line ``interrupt`` the first time."""

    def __init__(self, call, lines, interrupt):
        super().__init__(TransportParams(audio_out_enabled=True, audio_out_end_silence_secs=0))
        self._call, self._lines, self._interrupt = call, lines, interrupt
        self.barging_in, self._cut_off = asyncio.Event(), asyncio.Event()

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def process_frame(self, frame, direction):
        self._call.ended |= isinstance(frame, EndFrame)
        await super().process_frame(frame, direction)
        if isinstance(frame, InterruptionFrame):
            self._cut_off.set()

    async def write_frame(self, frame):
        if not isinstance(frame, TTSAudioRawFrame):
            return True
        line = self._lines[int.from_bytes(frame.audio[:2], "little")]
        if line is None:
            return True
        if line == self._interrupt and not self.barging_in.is_set():
            self.barging_in.set()
            await self._cut_off.wait()
            return False
        await asyncio.sleep(_LINE_SECONDS)
        self._call.spoken.append(line)
        return True

    if not hasattr(BaseOutputTransport, "write_frame"):  # Its name before 1.19.
        write_audio_frame = write_frame


class RecordingManager(FlowManager):
    """A ``FlowManager`` that lists its nodes, as releases before 1.17 have no event for that."""

    def __init__(self, nodes, **kwargs):
        super().__init__(**kwargs)
        self._entering = None
        self._nodes = nodes

    async def _set_node(self, node_id, *args, **kwargs):
        self._entering = node_id
        await super()._set_node(node_id, *args, **kwargs)

    async def _update_llm_context(self, *args, **kwargs):
        await super()._update_llm_context(*args, **kwargs)
        self._nodes.append(self._entering)


def bind(flow, handlers):
    """Pipecat's ``Flow`` for a JSON text, a document or one of Pipecat's own configs."""
    if isinstance(flow, Flow):
        return flow
    if isinstance(flow, str):
        return Flow(FlowConfig.from_json(flow), handlers=handlers)
    return Flow(FlowConfig.model_validate(flow), handlers=handlers)


def run_call(flow, handlers, script=(), **options):
    """Run one call. The options are those of ``place_call``."""
    return asyncio.run(place_call(flow, handlers, script, **options))


def together(*calls):
    """Run several ``place_call`` at once, and give what happened on each."""

    async def run_all():
        return await asyncio.gather(*calls)

    return asyncio.run(run_all())


async def place_call(
    flow,
    handlers,
    script=(),
    *,
    state=None,
    actions=None,
    interrupt=None,
    call=None,
    prepare=None,
    until=None,
    switched=False,
    **options,
):
    """``run_call`` for a test that already has an event loop.

    ``actions`` maps the custom types that the bot registers to their handlers. ``interrupt`` is a
    line that the caller talks over. Give a ``call`` of your own if handlers need to look at it as
    it goes. ``switched`` puts the LLM in an ``LLMSwitcher``. Other options go to the
    ``FlowManager``, and ``global_functions`` add to the flow's.

    ``prepare`` is called with the ``Flow`` and the manager before the call starts. With ``until``,
    the caller says nothing, and stays on the line until ``until(call)`` is true.
    """
    flow, turns, call = bind(flow, handlers), deque(script), call or Call()
    async with scripted_llm(turns, call.requests) as url, asyncio.timeout(_GIVE_UP_SECONDS):
        llm = OpenAILLMService(api_key="unused", base_url=url)
        llm = LLMSwitcher([llm]) if switched else llm
        # The default strategies would load a model that listens for the end of a turn.
        params = LLMUserAggregatorParams(user_turn_strategies=ExternalUserTurnStrategies())
        pair = LLMContextAggregatorPair(LLMContext(), user_params=params)
        voice = _Voice()
        phone = _Phone(call, voice.lines, interrupt)
        worker = PipelineWorker(
            Pipeline([pair.user(), llm, voice, phone, pair.assistant()]),
            params=PipelineParams(audio_out_sample_rate=_SAMPLE_RATE),
        )
        options["global_functions"] = [*flow.global_functions, *options.get("global_functions", ())]
        manager = RecordingManager(
            call.nodes, llm=llm, context_aggregator=pair, worker=worker, **options
        )
        call.state = manager.state
        call.state.update(state or {})
        for name, handler in (actions or {}).items():
            manager.register_action(name, handler)
        if prepare:
            prepare(flow, manager)
        started = asyncio.Event()
        worker.add_event_handler("on_pipeline_started", lambda *_: started.set())

        async def begin():
            await started.wait()
            with suppress(FlowError):  # Pipecat has logged it.
                await manager.initialize(flow.initial_node)

        async def barge_in():
            await phone.barging_in.wait()
            # A person needs a moment to react, by which time the bot has queued all that it will.
            for _turn in range(5):
                await asyncio.sleep(0.01)
            await pair.user().push_frame(InterruptionFrame())
            call.interrupted = True

        async def be_the_caller():
            await started.wait()
            while until and not until(call):
                await asyncio.sleep(0.05)
            await _quiet(worker, pair, call)
            while turns and not until:
                asked = len(call.requests)
                message = {"role": "user", "content": "Yes."}
                await worker.queue_frame(LLMMessagesAppendFrame([message], run_llm=True))
                await _quiet(worker, pair, call)
                if len(call.requests) == asked:
                    break
            await worker.cancel()

        sink = logger.add(
            lambda line: call.errors.append(line.record["message"]),
            level="ERROR",
            filter=lambda record: record["extra"].get("call") is call,
        )
        with logger.contextualize(call=call):
            tasks = [asyncio.create_task(part()) for part in (begin, barge_in, be_the_caller)]
            try:
                runner = WorkerRunner(handle_sigint=False, check_dangling_tasks=False)
                await runner.add_workers(worker)
                await runner.run()
            finally:
                logger.remove(sink)
                for task in tasks:
                    task.cancel()
    return call


async def _quiet(worker, pair, call):
    """Wait until the pipeline has drained several times with nothing new happening."""
    still = 0
    while still < 3:
        before = len(call.requests), len(call.nodes), len(call.spoken)
        # An interruption can drop the probe, so one that does not come back is sent again.
        drained = await worker.flush_pipeline(timeout=0.5)
        await asyncio.sleep(0.02)
        busy = not drained or call.ended or pair.assistant().has_function_calls_in_progress
        after = len(call.requests), len(call.nodes), len(call.spoken)
        still = 0 if busy or after != before else still + 1
