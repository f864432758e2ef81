"""A Pipecat bot that runs a published flow, with the terminal in place of a phone.

    python -m project.bot [SLUG] [--label LABEL] [--model MODEL]

FLOWS_CMS_URL and FLOWS_CMS_KEY name the CMS. OPENAI_API_KEY and OPENAI_BASE_URL name the LLM.
"""

import argparse
import asyncio
import logging
import os
import signal
import sys
from threading import Thread
from typing import Any

from loguru import logger
from pipecat.flows import Flow, FlowConfig, FlowManager, FlowReferenceError
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.llm_service import LLMService
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from pydantic import ValidationError

from flows_cms.client import ClientError, FlowClient
from flows_cms.pipecat import watch

from .environment import DATA_DIR
from .examples import handlers


async def report(cms: FlowClient) -> None:
    """Tell the CMS what this code offers. Calls go on whether or not that works."""
    try:
        await cms.report(
            handlers,
            session_facts=handlers.SESSION_FACTS,
            global_tools=handlers.GLOBAL_TOOLS,
            action_types=handlers.ACTION_TYPES,
            state_writes=handlers.STATE_WRITES,
        )
    except ClientError as error:
        logging.warning("The bot's tools were not reported. %s", error)


async def answer(cms: FlowClient, options: argparse.Namespace, terminal: "Terminal") -> bool:
    """Take one call. Fetching for each call is what makes a publish or rollback hold at once."""
    try:
        fetched = await cms.get(options.slug, options.label, variant=options.variant)
        flow = Flow(FlowConfig.from_json(fetched.text), handlers=handlers)
    except (ClientError, FlowReferenceError, ValidationError) as error:
        # A real bot would hand the caller to a person here.
        print(f"[Cannot take the call. {error}]")
        return False
    print(f"[{options.slug}, version {fetched.version}{', stale' if fetched.stale else ''}]")

    settings = OpenAILLMService.Settings(model=options.model)
    manager = build_manager(flow, OpenAILLMService(settings=settings), Printer())
    watch(cms, fetched, flow, manager)
    worker = manager.worker
    started = asyncio.Event()
    worker.add_event_handler("on_pipeline_started", lambda *_: started.set())

    async def converse() -> None:
        await started.wait()
        await manager.initialize(flow.initial_node)
        while (text := await terminal.line()) is not None:
            await worker.queue_frame(
                frames.LLMMessagesAppendFrame([{"role": "user", "content": text}], run_llm=True)
            )
        await worker.queue_frame(frames.EndFrame())

    runner = WorkerRunner(handle_sigint=False, check_dangling_tasks=False)
    await runner.add_workers(worker)
    async with asyncio.TaskGroup() as tasks:
        conversation = tasks.create_task(converse())
        await runner.run()
        conversation.cancel()
    return True


def build_manager(flow: Flow, llm: LLMService[Any], voice: FrameProcessor) -> FlowManager:
    """The pipeline of one call, with the state and the actions that the bot declares."""
    typed_turns = LLMUserAggregatorParams(user_turn_strategies=ExternalUserTurnStrategies())
    pair = LLMContextAggregatorPair(LLMContext(), user_params=typed_turns)
    pipeline = Pipeline([pair.user(), llm, voice, pair.assistant()])
    worker = PipelineWorker(pipeline, idle_timeout_secs=None)
    manager = FlowManager(
        llm=llm, context_aggregator=pair, worker=worker, global_functions=flow.global_functions
    )
    manager.state.update(handlers.SESSION_FACTS)
    for name in handlers.ACTION_TYPES:
        manager.register_action(name, getattr(handlers, name))
    return manager


class Printer(FrameProcessor):
    """Prints what the bot says, where a voice bot has speech synthesis and a transport."""

    speaking = False

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.TTSSpeakFrame):
            print(f"Bot: {frame.text}")
            if frame.append_to_context:
                said = frames.LLMMessagesAppendFrame([{"role": "assistant", "content": frame.text}])
                await self.push_frame(said)
            return
        await self.push_frame(frame, direction)
        if isinstance(frame, frames.LLMTextFrame):
            print(frame.text if self.speaking else f"Bot: {frame.text}", end="", flush=True)
            self.speaking = True
        elif isinstance(frame, frames.LLMFullResponseEndFrame) and self.speaking:
            print()
            self.speaking = False
            # Pipecat holds some actions back until the bot has finished speaking.
            await self.push_frame(frames.BotStoppedSpeakingFrame())


class Terminal:
    """The caller's typing, read in a thread so that the bot can hang up in the middle of a line."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        for line in sys.stdin:
            loop.call_soon_threadsafe(self._lines.put_nowait, line.strip())
        loop.call_soon_threadsafe(self._lines.put_nowait, None)

    async def line(self) -> str | None:
        """The next line, or None ever after the input has ended."""
        if (line := await self._lines.get()) is None:
            self._lines.put_nowait(None)
        return line


async def take_calls(options: argparse.Namespace) -> bool:
    terminal = Terminal()
    url, key = os.environ["FLOWS_CMS_URL"], os.environ["FLOWS_CMS_KEY"]
    async with FlowClient(url, key, cache_dir=DATA_DIR / "bot-cache") as cms:
        reporting = asyncio.create_task(report(cms))
        while True:
            answered = await answer(cms, options, terminal)
            print("[Press Enter to call again, or Ctrl-D to stop.]", flush=True)
            if await terminal.line() is None:
                await reporting
                return answered


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m project.bot")
    parser.add_argument("slug", nargs="?", default="bike_repair")
    parser.add_argument("--label", default="production")
    parser.add_argument("--variant", help="a shop's name or number, such as harbour")
    parser.add_argument("--model", default="gpt-4.1")
    options = parser.parse_args()
    for name in ("FLOWS_CMS_URL", "FLOWS_CMS_KEY", "OPENAI_API_KEY"):
        if not os.environ.get(name):
            parser.error(f"set {name} in the environment")
    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    # Pipecat's runner would absorb Ctrl-C and end only the call.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        sys.exit(0 if asyncio.run(take_calls(options)) else 1)
    except ClientError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
