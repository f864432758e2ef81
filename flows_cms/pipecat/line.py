"""What the caller hears: who is speaking, and whether anything more is on its way.

It listens at the end of the pipeline for a few kinds of frame. An observer would be woken for each
frame of audio at each processor, which costs far more.
"""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from time import monotonic
from typing import Any

from pipecat.frames import frames
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_response_universal import LLMAssistantAggregator
from pipecat.processors.frame_processor import FrameProcessor

PAUSE_SECONDS = 0.1
"""Between two looks at a call. Nothing is judged by how long it takes."""

_HEARD = (
    frames.BotStartedSpeakingFrame,
    frames.BotStoppedSpeakingFrame,
    frames.UserStartedSpeakingFrame,
    frames.UserStoppedSpeakingFrame,
    frames.InterruptionFrame,
)


class PhoneLine:
    """``on_reply`` is told how many seconds passed between the caller's turn and the bot's."""

    def __init__(self, worker: PipelineWorker, on_reply: Callable[[float], None]) -> None:
        self.worker = worker
        self.caller_speaking = False
        self.utterances = 0
        """How often the bot has begun to speak."""

        self.closed = False
        self._on_reply = on_reply
        self._bot_speaking = False
        self._waiting_since: float | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._flushes: set[asyncio.Task[bool]] = set()
        # Not set_reached_downstream_filter(), which would undo the FlowManager's own.
        worker.add_reached_downstream_filter(_HEARD)
        worker.add_event_handler("on_frame_reached_downstream", self._hear)

    def start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run ``work`` beside the call, and no longer than the call."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if self.closed:
            task.cancel()
        return task

    def close(self) -> None:
        self.closed = True
        for task in self._tasks:
            task.cancel()

    def awaits_function(self) -> bool:
        """Whether any function that the LLM called, the bot's own included, is still unanswered."""
        return any(
            isinstance(each, LLMAssistantAggregator) and each.has_function_calls_in_progress
            for each in _processors(self.worker.pipeline)
        )

    async def fall_silent(self, busy: Callable[[], object] = bool) -> None:
        """Return once ``busy()`` is false and all that was queued has been said and done."""
        while True:
            await asyncio.sleep(PAUSE_SECONDS)
            if not (self._bot_speaking or busy()) and await self._flush() and not busy():
                return

    async def _flush(self) -> bool:
        flush = self.start(self.worker.flush_pipeline())
        self._flushes.add(flush)
        try:
            await asyncio.wait([flush])
            return not flush.cancelled() and bool(flush.result())
        finally:
            self._flushes.discard(flush)
            flush.cancel()

    def _hear(self, worker: PipelineWorker, frame: frames.Frame) -> None:
        match frame:
            case frames.BotStartedSpeakingFrame():
                self._bot_speaking = True
                self.utterances += 1
                if self._waiting_since is not None:
                    self._on_reply(monotonic() - self._waiting_since)
                    self._waiting_since = None
            case frames.BotStoppedSpeakingFrame():
                self._bot_speaking = False
            case frames.UserStartedSpeakingFrame():
                self.caller_speaking, self._waiting_since = True, None
            case frames.UserStoppedSpeakingFrame():
                self.caller_speaking, self._waiting_since = False, monotonic()
            case frames.InterruptionFrame():
                # It may have dropped the frame that a flush waits for.
                for flush in self._flushes:
                    flush.cancel()


def _processors(outer: FrameProcessor) -> Iterator[FrameProcessor]:
    for inner in outer.processors:
        yield inner
        yield from _processors(inner)
