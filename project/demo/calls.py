"""Makes calls to the running demo's flows, so that its pages about calls have something to show.

    python -m project.demo.calls [--port PORT] [--calls N]

Each goes through real Pipecat and ``watch``. The LLM is a script that picks functions at random.
Some callers hang up, some withhold their number, and some tools are given nonsense.
"""

import argparse
import asyncio
import json
import logging
import sys
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from random import Random
from typing import Any
from uuid import uuid4

from aiohttp import web
from aiohttp.test_utils import TestServer
from loguru import logger
from pipecat.flows import Flow, FlowConfig
from pipecat.frames import frames
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.workers.runner import WorkerRunner

from flows_cms.client import ClientError, FlowClient
from flows_cms.pipecat import watch

from ..bot import build_manager
from ..environment import DEMO_KEY
from ..examples import handlers

SLUGS = ("bike_repair", "bike_repair", "repair_status")
VARIANTS = ("high_street", "harbour")
AT_ONCE = 10
MAX_TURNS = 10
PATIENCE_SECONDS = 2.0
HANGS_UP, NONSENSE = 0.08, 0.05
WITHHOLDS_NUMBER_EVERY = 21
ARGUMENTS: dict[str, list[object]] = {
    "job": ["puncture", "brakes", "gears", "a strange noise"],
    "day": ["Monday", "Tuesday", "Thursday", "Friday"],
    "number": ["1041", "1042", "9999"],
    "kind": ["city", "electric"],
    "days": [1, 3],
}

random = Random()


async def complete(request: web.Request) -> web.Response:
    """The LLM: it answers the caller with a function, and anything else with words."""
    body = await request.json()
    await asyncio.sleep(random.uniform(0.05, 0.25))
    delta: dict[str, Any] = {"content": "Very well."}
    if body["messages"][-1]["content"] == "Yes." and body.get("tools"):
        # Global functions come first, and are called least.
        weights = [1] + [4] * (len(body["tools"]) - 1)
        tool = random.choices(body["tools"], weights)[0]["function"]
        arguments = {
            name: None if random.random() < NONSENSE else random.choice(ARGUMENTS.get(name, ["?"]))
            for name in tool["parameters"]["properties"]
        }
        function = {"name": tool["name"], "arguments": json.dumps(arguments)}
        delta = {"tool_calls": [{"index": 0, "id": uuid4().hex, "function": function}]}
    chunk = json.dumps({"choices": [{"index": 0, "delta": delta}]})
    return web.Response(text=f"data: {chunk}\n\ndata: [DONE]\n\n", content_type="text/event-stream")


class Voice(FrameProcessor):
    """Says each line in no time, where a real bot has speech synthesis and a transport."""

    def __init__(self) -> None:
        super().__init__()
        self.has_spoken = asyncio.Event()

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if isinstance(frame, frames.LLMTextFrame | frames.TTSSpeakFrame):
            await self.push_frame(frames.BotStartedSpeakingFrame())
            await self.push_frame(frames.BotStoppedSpeakingFrame())
            self.has_spoken.set()


async def place_call(cms: FlowClient, llm_url: str, slug: str, number: int) -> None:
    reference = f"demo-{uuid4().hex[:6]}"
    fetched = await cms.get(slug, variant=random.choice(VARIANTS), caller=reference)
    flow, voice = Flow(FlowConfig.from_json(fetched.text), handlers=handlers), Voice()
    manager = build_manager(flow, OpenAILLMService(api_key="unused", base_url=llm_url), voice)
    if number % WITHHOLDS_NUMBER_EVERY == 0:
        del manager.state["caller"]
    watch(cms, fetched, flow, manager, reference=reference)
    worker = manager.worker

    async def be_the_caller() -> None:
        await manager.initialize(flow.initial_node)
        for _turn in range(MAX_TURNS):
            with suppress(TimeoutError):
                await asyncio.wait_for(voice.has_spoken.wait(), PATIENCE_SECONDS)
            await worker.flush_pipeline()
            if random.random() < HANGS_UP:
                break
            voice.has_spoken.clear()
            words = frames.LLMMessagesAppendFrame(
                [{"role": "user", "content": "Yes."}], run_llm=True
            )
            await worker.queue_frames([frames.UserStoppedSpeakingFrame(), words])
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False, check_dangling_tasks=False)
    await runner.add_workers(worker)
    caller = asyncio.create_task(be_the_caller())
    await runner.run()
    caller.cancel()


async def place_calls(site: str, count: int) -> Counter[str]:
    slugs = list(islice(cycle(SLUGS), max(count, 0)))
    waiting = enumerate(slugs)
    llm = web.Application()
    llm.router.add_post("/chat/completions", complete)
    cms = FlowClient(f"{site}/api/", DEMO_KEY.read_text(), timeout=10)
    async with cms, TestServer(llm, host="127.0.0.1") as server:

        async def line() -> None:
            for number, slug in waiting:
                await place_call(cms, str(server.make_url("/")), slug, number)

        await asyncio.gather(*(line() for _ in range(AT_ONCE)))
    return Counter(slugs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m project.demo.calls")
    parser.add_argument("--port", type=int, default=8000, help="the demo's")
    parser.add_argument("--calls", type=int, default=60, metavar="N")
    options = parser.parse_args()
    site = f"http://127.0.0.1:{options.port}"
    # The trouble is on purpose, and the admin will show it.
    logger.remove()
    logging.getLogger("flows_cms.pipecat").disabled = True
    try:
        placed = asyncio.run(place_calls(site, options.calls))
    except (ClientError, FileNotFoundError) as error:
        sys.exit(f"{error}\nIs the demo running? Start it in another terminal with: make demo")
    for slug, count in placed.items():
        print(f"Calls to {slug}: {count}")
    print(f"Open a flow at {site}/admin/flows_cms/flow/ and press Calls.")


if __name__ == "__main__":
    main()
