"""What ``watch`` costs a call in CPU time, and how soon it ends a silence."""

import asyncio
import gc
import logging
from functools import partial
from itertools import pairwise
from statistics import median
from time import monotonic, process_time

from loguru import logger
from pipecat.flows import TRANSITION_IN_YAML
from pipecat.frames.frames import InputAudioRawFrame

from flows_cms.client import FlowClient
from flows_cms.models import ApiKey
from flows_cms.pipecat import watch

from ..pipecat import test_watch
from ..pipecat.harness import Call, place_call, use
from . import flows
from .report import duration, share, within
from .servers import serve

NODES = 6
ROUNDS = 9
MINUTE_OF_AUDIO = 3000


async def take_note(flow_manager):
    """Write it down."""
    return {"status": "case_0"}, TRANSITION_IN_YAML


async def look_up(flow_manager):
    """Find it."""
    return {"status": "case_0"}, TRANSITION_IN_YAML


async def cpu_of_call(cms, *, watched, audio_frames=0):
    """In ms, for the whole process: with the client's thread, and the scripted LLM's server."""
    fetched = await cms.get("busy")

    def prepare(flow, manager):
        if watched:
            watch(cms, fetched, flow, manager)

    async def listen(flow_manager):
        for _chunk in range(audio_frames // (NODES - 1)):
            await flow_manager.worker.queue_frame(InputAudioRawFrame(bytes(640), 16_000, 1))
            await asyncio.sleep(0)
        return await take_note(flow_manager)

    gc.collect()
    start = process_time()
    call = await place_call(
        fetched.text,
        {"take_note": listen, "look_up": look_up},
        [use("take_note")] * (NODES - 1) + ["Goodbye."],
        state={"caller": "Sam"},
        prepare=prepare,
        until=lambda call: False,
    )
    await cms.close()
    assert (len(call.nodes), call.ended) == (NODES, True)
    return 1000 * (process_time() - start)


async def cpu(url, key):
    cms, pairs = FlowClient(url, key, timeout=30), []
    for _round in range(ROUNDS):
        pairs.append([await cpu_of_call(cms, watched=watched) for watched in (False, True)])
    added = median(watched - bare for bare, watched in pairs)
    with_audio = partial(cpu_of_call, cms, watched=False, audio_frames=MINUTE_OF_AUDIO)
    minute = median([await with_audio() for _round in range(3)])
    baseline = f"A call with a minute of audio: {duration(minute)}"
    share("CPU time that `watch` adds", duration(added), baseline, added / minute, at_most=0.01)


class Stamped(list):
    def append(self, line):
        self.times = [*getattr(self, "times", []), monotonic()]
        super().append(line)


async def longest_silence(case):
    """In seconds, from the start of the call until its last words."""
    call = Call(spoken=Stamped())
    await case.place(call=call, on_start=lambda: call.spoken.append("(start)"))
    times = call.spoken.times
    return max(later - earlier for earlier, later in pairwise(times))


async def silences():
    cases = test_watch.FAILING | {"interrupted": test_watch.INTERRUPTED["speech"]}
    worst = max([await longest_silence(case) for case in cases.values()])
    within(f"The longest silence in {len(cases)} failing calls", 1000 * worst, limit_ms=2000)


def measure(engine):
    logger.remove()
    logging.disable(logging.ERROR)
    flows.store("busy", flows.document(NODES, chain=True))
    key = ApiKey(name="bench", bot="bench", reports="production").issue()
    with serve() as port:
        asyncio.run(cpu(f"http://127.0.0.1:{port}/api/", key))
    asyncio.run(silences())
