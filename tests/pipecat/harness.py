"""Whole calls through real Pipecat, with a scripted LLM on loopback and no audio.

    call = run_call(text, handlers, [use("book", day="Friday"), "Anything else?"], state=facts)
    assert call.nodes == ["welcome", "booked"]

The script has one entry for each turn of the LLM: words to say, or a function to ``use``. Whenever
the line goes quiet with turns still to come, the caller says something. The call is over when the
bot hangs up, or when the line is quiet and the script is used up.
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
    BotStoppedSpeakingFrame,
    EndFrame,
    LLMFullResponseEndFrame,
    LLMMessagesAppendFrame,
    LLMTextFrame,
    TTSSpeakFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner

HAS_SUBFLOWS = "flows" in FlowConfig.model_fields
"""Whether the installed Pipecat knows subflows and metadata."""

FILLER = "Very well."
"""What the LLM says once its script is used up."""

_GIVE_UP_SECONDS = 60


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
    """All that the caller heard, from the LLM and from actions."""

    errors: list = field(default_factory=list)
    """The errors that Pipecat logged."""

    state: dict = field(default_factory=dict)
    ended: bool = False
    """Whether the bot hung up."""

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
        if isinstance(turn, str):
            delta = {"content": turn}
        else:
            call = {"index": 0, "id": uuid4().hex, "type": "function", "function": turn}
            delta = {"tool_calls": [call]}
        chunk = json.dumps({"choices": [{"index": 0, "delta": delta}]})
        body = f"data: {chunk}\n\ndata: [DONE]\n\n"
        return web.Response(text=body, content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/chat/completions", complete)
    async with TestServer(app, host="127.0.0.1") as server:
        yield str(server.make_url("/"))


class _Voice(FrameProcessor):
    """Stands where speech synthesis and the transport would."""

    def __init__(self, call):
        super().__init__()
        self._call = call
        self._speaking = False

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, TTSSpeakFrame):
            self._call.spoken.append(frame.text)
            if frame.append_to_context:
                message = {"role": "assistant", "content": frame.text}
                await self.push_frame(LLMMessagesAppendFrame([message]))
            return
        if isinstance(frame, LLMTextFrame):
            self._call.spoken.append(frame.text)
            self._speaking = True
        elif isinstance(frame, EndFrame):
            self._call.ended = True
        await self.push_frame(frame, direction)
        if isinstance(frame, LLMFullResponseEndFrame) and self._speaking:
            self._speaking = False
            await self.push_frame(BotStoppedSpeakingFrame())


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
    if isinstance(flow, str):
        return Flow(FlowConfig.from_json(flow), handlers=handlers)
    return Flow(FlowConfig.model_validate(flow), handlers=handlers)


def run_call(flow, handlers, script=(), *, state=None, actions=None):
    """Run a call. ``actions`` maps the custom types that the bot registers to their handlers."""
    return asyncio.run(place_call(flow, handlers, script, state=state, actions=actions))


async def place_call(flow, handlers, script=(), *, state=None, actions=None):
    """``run_call`` for a test that already has an event loop."""
    flow, turns, call = bind(flow, handlers), deque(script), Call()
    async with scripted_llm(turns, call.requests) as url, asyncio.timeout(_GIVE_UP_SECONDS):
        llm = OpenAILLMService(api_key="unused", base_url=url)
        # The default strategies would load a model that listens for the end of a turn.
        params = LLMUserAggregatorParams(user_turn_strategies=ExternalUserTurnStrategies())
        pair = LLMContextAggregatorPair(LLMContext(), user_params=params)
        worker = PipelineWorker(Pipeline([pair.user(), llm, _Voice(call), pair.assistant()]))
        manager = RecordingManager(
            call.nodes,
            llm=llm,
            context_aggregator=pair,
            worker=worker,
            global_functions=flow.global_functions,
        )
        call.state = manager.state
        call.state.update(state or {})
        for name, handler in (actions or {}).items():
            manager.register_action(name, handler)
        started = asyncio.Event()
        worker.add_event_handler("on_pipeline_started", lambda *_: started.set())

        async def begin():
            await started.wait()
            with suppress(FlowError):  # Pipecat has logged it.
                await manager.initialize(flow.initial_node)

        async def be_the_caller():
            await started.wait()
            await _quiet(worker, pair, call)
            while turns:
                asked = len(call.requests)
                message = {"role": "user", "content": "Yes."}
                await worker.queue_frame(LLMMessagesAppendFrame([message], run_llm=True))
                await _quiet(worker, pair, call)
                if len(call.requests) == asked:
                    break
            await worker.cancel()

        sink = logger.add(lambda line: call.errors.append(line.record["message"]), level="ERROR")
        tasks = [asyncio.create_task(begin()), asyncio.create_task(be_the_caller())]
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
        await worker.flush_pipeline(timeout=_GIVE_UP_SECONDS)
        await asyncio.sleep(0.02)
        busy = call.ended or pair.assistant().has_function_calls_in_progress
        after = len(call.requests), len(call.nodes), len(call.spoken)
        still = 0 if busy or after != before else still + 1
