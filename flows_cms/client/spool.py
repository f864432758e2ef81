"""Records of calls on their way to the CMS.

They are sent in batches, and wait through an outage: in memory or, with a ``cache_dir``, in a file
each, which any of the bot's processes may send. The CMS counts a call once however often it
arrives, so the processes need not agree on who sends what.
"""

import asyncio
import json
import logging
import os
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import RefusedError, UnavailableError
from .folder import CacheFolder, make_folder

if TYPE_CHECKING:
    from ..core.calls.records import CallRecord
    from .connection import Connection

logger = logging.getLogger("flows_cms.client")

MAX_WAITING_CALLS = 5000
MAX_WAITING_BYTES = 20_000_000
BATCH_CALLS = 200
BATCH_BYTES = 500_000
GAP_SECONDS = 1.0
"""The least time between two rounds of sending. It doubles with each failure."""

MAX_GAP_SECONDS = 30.0
REQUEST_SECONDS = 10.0
CLOSING_SECONDS = 5.0


@dataclass(frozen=True, eq=False, slots=True)
class Waiting:
    label: str | None
    body: bytes
    file: Path | None = None


class Spool:
    def __init__(self, connection: "Connection", folder: CacheFolder) -> None:
        self._connection = connection
        self._shelf = folder.path("calls", ".calls")
        self._waiting: deque[Waiting] = deque()
        self._bytes = 0
        self._sender: asyncio.Task[None] | None = None
        self._sending = asyncio.Lock()
        self._last_warning = ""

    def add(self, record: "CallRecord") -> None:
        self._hold(Waiting(record.label, record.as_json().encode()))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._keep_sending())

    async def close(self) -> None:
        """Send what waits, for a few seconds at most. What is left waits for a later call."""
        try:
            async with asyncio.timeout(CLOSING_SECONDS), self._sending:
                await self._send_all()
        # A host name cannot be looked up once the interpreter is exiting: that is a RuntimeError.
        except (TimeoutError, UnavailableError, RuntimeError):
            self._shelve()
            if self._waiting:
                logger.warning("Records of calls that were not sent: %d.", len(self._waiting))
        finally:
            sender, self._sender = self._sender, None
            if sender:
                sender.cancel()

    async def _keep_sending(self) -> None:
        gap = GAP_SECONDS
        while self._waiting or gap > GAP_SECONDS:
            try:
                async with self._sending:
                    await self._send_all()
                gap = GAP_SECONDS
            except UnavailableError as outage:
                self._warn(f"{outage} Records of calls are waiting.")
                self._shelve()
                gap = min(2 * gap, MAX_GAP_SECONDS)
            await asyncio.sleep(gap)

    async def _send_all(self) -> None:
        while batch := _first_batch(list(islice(self._waiting, BATCH_CALLS))):
            await self._send(batch)
            for sent in batch:
                self._release(sent)
        files = iter(self._files())
        while some := list(islice(files, BATCH_CALLS)):
            shelved = [waiting for file in some if (waiting := _read(file))]
            while batch := _first_batch(shelved):
                await self._send(batch)
                for sent in batch:
                    shelved.remove(sent)
                    _delete(sent.file)

    async def _send(self, batch: list[Waiting]) -> None:
        """Returns once the CMS has had its last word on them, and else raises."""
        try:
            response = await self._connection.request(
                "POST",
                "calls/",
                query=[],
                headers={"Content-Type": "application/json"},
                timeout=REQUEST_SECONDS,
                body=b"[" + b",".join(each.body for each in batch) + b"]",
            )
            refusals = {str(each["message"]) for each in json.loads(response.body)["refused"]}
        except RefusedError as refusal:
            if refusal.status == 401 and refusal.reason != "revoked_key":
                raise UnavailableError(str(refusal)) from None
            refusals = {str(refusal)}
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self._connection.unavailable("sent something that is not a receipt") from None
        for why in refusals:
            self._warn(f"Calls are not being recorded. {why[:500]!r}")
        if not refusals:
            self._last_warning = ""

    def _hold(self, waiting: Waiting) -> None:
        self._waiting.append(waiting)
        self._bytes += len(waiting.body)
        while len(self._waiting) > MAX_WAITING_CALLS or self._bytes > MAX_WAITING_BYTES:
            self._release(self._waiting[0])
            self._warn("Too many records of calls are waiting, so the oldest are being dropped.")

    def _release(self, waiting: Waiting) -> None:
        # It may have been dropped while it was being sent.
        with suppress(ValueError):
            self._waiting.remove(waiting)
            self._bytes -= len(waiting.body)

    def _shelve(self) -> None:
        """Move what waits from memory to the disk, if there is one that will take it."""
        if not (self._shelf and self._waiting):
            return
        with suppress(OSError):
            for number, waiting in enumerate(list(self._waiting)):
                name = f"{time.time_ns()}-{os.getpid()}-{number}-{len(waiting.body)}"
                draft = self._shelf / f"{name}.part"
                make_folder(draft)
                draft.write_bytes(waiting.body)
                draft.replace(draft.with_suffix(".json"))
                self._release(waiting)
        size = 0
        for count, file in enumerate(reversed(self._files()), 1):
            size += int(file.stem.rpartition("-")[2])
            if count > MAX_WAITING_CALLS or size > MAX_WAITING_BYTES:
                _delete(file)

    def _files(self) -> list[Path]:
        """The oldest first."""
        with suppress(OSError):
            files = self._shelf.glob("*-*.json") if self._shelf else ()
            return sorted(file for file in files if file.stem.rpartition("-")[2].isdecimal())
        return []

    def _warn(self, message: str) -> None:
        if message != self._last_warning:
            self._last_warning = message
            logger.warning("%s", message)


def _first_batch(waiting: list[Waiting]) -> list[Waiting]:
    """Calls on one label, since the CMS refuses a whole batch for a label that is not the key's."""
    batch: list[Waiting] = []
    size = 0
    for each in waiting:
        if each.label == waiting[0].label:
            size += len(each.body)
            if batch and size > BATCH_BYTES:
                break
            batch.append(each)
    return batch


def _read(file: Path) -> Waiting | None:
    from ..core.calls.records import CallRecord

    try:
        body = file.read_bytes()
        return Waiting(CallRecord.model_validate_json(body).label, body, file)
    except ValueError:
        _delete(file)
    except OSError:
        pass  # Another process has sent it.
    return None


def _delete(file: Path | None) -> None:
    if file:
        with suppress(OSError):
            file.unlink()
