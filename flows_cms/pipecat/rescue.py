"""What is done about trouble that would leave the caller in silence."""

import asyncio
from collections.abc import Awaitable, Callable

from pipecat.frames.frames import EndFrame, LLMMessagesAppendFrame, TTSSpeakFrame

from ..core.calls.records import Cause, Ending, Trouble
from .line import PhoneLine
from .log import logger

OnTrouble = Callable[[Trouble], Awaitable[bool | None]]
"""Takes the place of the rescue, unless it returns False or raises."""

APOLOGY = "I'm sorry, something has gone wrong on our side. Please call again later. Goodbye."
STEP_FAILED = (
    "The last step failed because of a technical fault. Do not say or imply that it succeeded, and "
    "do not repeat it straight away. Tell the caller briefly that something went wrong, in the "
    "language of the conversation, and ask how they would like to go on."
)


class Rescue:
    """Gives the LLM a turn. If the same trouble comes again, it apologises and hangs up."""

    def __init__(self, line: PhoneLine, on_trouble: OnTrouble | None, apology: str) -> None:
        self.ending: Ending | None = None
        """How the call ends, if that is up to the rescue."""

        self._line, self._on_trouble, self._apology = line, on_trouble, apology
        self._tried: set[object] = set()

    def start(self, trouble: Trouble, *, hopeless: bool = False) -> None:
        """``hopeless`` says that the call cannot go on."""
        self._line.start(self._rescue(trouble, hopeless, self._line.utterances))

    async def tell_llm(self, *, run: bool) -> None:
        frame = LLMMessagesAppendFrame([{"role": "developer", "content": STEP_FAILED}], run_llm=run)
        frame.interruptible = False
        await self._line.worker.queue_frame(frame)

    async def _rescue(self, trouble: Trouble, hopeless: bool, utterances: int) -> None:
        await self._line.fall_silent()
        kind: object = trouble.cause, trouble.node, trouble.name
        if trouble.cause == Cause.LLM_FAILED:
            if self._line.utterances > utterances and not hopeless:
                return
            # Failures with speech between them are separate mishaps, and each deserves a retry.
            kind = utterances
        # Shielded, since a transfer may well end the pipeline before it has finished.
        if self.ending == Ending.APOLOGY or await asyncio.shield(self._hand_over(trouble)):
            return
        if hopeless or kind in self._tried:
            self.ending = Ending.APOLOGY
            await self._line.worker.queue_frames([TTSSpeakFrame(self._apology), EndFrame()])
        else:
            self._tried.add(kind)
            # A caller who is speaking gives the LLM its turn by finishing.
            await self.tell_llm(run=not self._line.caller_speaking)

    async def _hand_over(self, trouble: Trouble) -> bool:
        if self._on_trouble is None:
            return False
        self.ending = Ending.HANDED_OVER
        try:
            if await self._on_trouble(trouble) is not False:
                return True
        except Exception:
            logger.exception("on_trouble failed, so the call gets the usual rescue.")
        self.ending = None
        return False
