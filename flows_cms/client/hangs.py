"""Remembers that the CMS hangs, so that one probe waits for it and calls do not.

The processes that share a ``cache_dir`` take turns to probe. A timeout counts only for a few
seconds unless a probe renews it, so a process that dies cannot leave the others stale.
"""

import asyncio
from collections.abc import Callable
from time import time_ns

from .folder import CacheFolder, SharedTime

# In seconds. With these, calls are fresh within five of the CMS's recovery.
PROBE_EVERY = 2.0
TIMEOUT_COUNTS_FOR = 4.0
_LOOK_EVERY = 0.2

Probe = Callable[[], asyncio.Task[object]]
"""Starts a request, which reports to the ``HangWatch`` like any other."""


class HangWatch:
    def __init__(self, folder: CacheFolder) -> None:
        self._timed_out = SharedTime(folder, "timed out")
        self._recovered = SharedTime(folder, "recovered")
        self._probed = SharedTime(folder, "probed")
        self._last_answer = 0
        self._probing: asyncio.Task[None] | None = None

    @property
    def hung(self) -> bool:
        return (
            self._timed_out.age() < TIMEOUT_COUNTS_FOR
            and self._timed_out.time() > self._recovered.time()
        )

    def note_answer(self) -> None:
        """A request has ended in time. Even a failure that is quick costs a caller nothing."""
        self._last_answer = time_ns()
        if self.hung:
            self._recovered.set(self._last_answer)

    def note_silence(self, asked: int) -> None:
        """The request sent at ``asked`` has had no answer. That counts unless another has."""
        if asked > max(self._last_answer, self._recovered.time()):
            self._timed_out.set(time_ns())
            self._probed.set(asked)

    def keep_probing(self, probe: Probe) -> None:
        """Probe for as long as the CMS hangs, from now on with ``probe``."""
        self._probe = probe
        if self._probing is None or self._probing.done():
            self._probing = asyncio.create_task(self._probe_while_hung())

    def stop_probing(self) -> None:
        """A probe that has been sent goes on."""
        if self._probing:
            self._probing.cancel()
            self._probing = None

    async def _probe_while_hung(self) -> None:
        while self.hung:
            if not self._probed.claim(PROBE_EVERY):
                await asyncio.sleep(_LOOK_EVERY)
                continue
            asked = time_ns()
            # With a long timeout, waiting for this probe to end would hide a recovery.
            _done, unanswered = await asyncio.wait([self._probe()], timeout=PROBE_EVERY)
            if unanswered:
                self.note_silence(asked)
