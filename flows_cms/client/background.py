"""The thread in which a client does its work.

With one event loop of its own, a client needs no locks, serves callers in any thread or loop, and
goes on probing a hung CMS between calls.
"""

import asyncio
import atexit
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


class Background:
    """An event loop in a new thread. Once stopped, it awaits ``finish`` and its other tasks."""

    def __init__(self, finish: Callable[[], Awaitable[None]]) -> None:
        self._finish = finish
        self._loop = asyncio.new_event_loop()
        self._stopped = asyncio.Event()
        self._thread = Thread(target=self._serve, name="flows-cms-client", daemon=True)
        atexit.register(self._join)
        self._thread.start()

    @property
    def running(self) -> bool:
        """False in a forked child, and once the interpreter has begun to exit."""
        return self._thread.is_alive()

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Await ``work`` from any other event loop."""
        result: Future[T] = asyncio.run_coroutine_threadsafe(work, self._loop)
        return await asyncio.wrap_future(result)

    def soon(self, work: Callable[[], object]) -> None:
        """Have ``work`` called in the thread, and return at once."""
        with suppress(RuntimeError):  # The loop has already ended.
            self._loop.call_soon_threadsafe(work)

    def stop(self) -> None:
        """Returns at once. In a forked child it does nothing, since the thread is the parent's."""
        if self.running:
            self.soon(self._stopped.set)

    def _join(self) -> None:
        # Other processes are waiting to hear what a probe finds.
        self.stop()
        self._thread.join()

    def _serve(self) -> None:
        self._loop.run_until_complete(self._until_stopped())
        self._loop.close()
        atexit.unregister(self._join)

    async def _until_stopped(self) -> None:
        await self._stopped.wait()
        await self._finish()
        await asyncio.gather(
            *asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True
        )
