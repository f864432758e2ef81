"""Asks the CMS for a flow, and records what its answer means for the copies."""

import asyncio
import copy
import logging
import re
from http import HTTPStatus
from time import perf_counter_ns, time_ns
from typing import TYPE_CHECKING

from .copies import Copies, Copy, Selection
from .documents import read_answer
from .errors import ClientError, NoAnswerError, RefusedError
from .hangs import HangWatch

if TYPE_CHECKING:
    from .connection import Connection

logger = logging.getLogger("flows_cms.client")


Request = asyncio.Task[Copy | ClientError]
"""Its error is a result and not an exception, because nobody may be waiting for it."""


class Fetcher:
    def __init__(
        self, connection: "Connection", copies: Copies, hangs: HangWatch, timeout: float
    ) -> None:
        self._connection, self._copies, self._hangs = connection, copies, hangs
        self.timeout = timeout
        self._last: dict[Selection, tuple[int, Request]] = {}
        self._awaited: set[Request] = set()

    async def fetch(self, selection: Selection, began: int) -> Copy:
        """What is published, for a call that ``began`` at this ``perf_counter_ns()``.

        Calls share a request only if it was sent after they began, so none can miss a rollback.
        """
        sent, request = self._last.get(selection, (0, None))
        if request is None or sent <= began:
            request = self.send(selection)
            self._last[selection] = perf_counter_ns(), request
            self._awaited.add(request)
            request.add_done_callback(self._awaited.discard)
        # One caller hanging up must not cancel the request that others are waiting for.
        if isinstance(answer := await asyncio.shield(request), ClientError):
            # Raising the shared one would tie every caller's frames to it.
            raise copy.copy(answer)
        return answer

    def send(self, selection: Selection) -> Request:
        return asyncio.create_task(self._ask(selection))

    async def finish(self) -> None:
        """Wait for the requests of calls, though not for probes."""
        if self._awaited:
            await asyncio.wait(self._awaited)

    async def _ask(self, selection: Selection) -> Copy | ClientError:
        answer: Copy | ClientError
        asked = time_ns()
        try:
            answer = await self._revalidate(selection, asked)
            self._copies.keep(selection, answer)
        except NoAnswerError as silence:
            self._hangs.note_silence(asked)
            return silence
        except RefusedError as refusal:
            answer = self._heed(refusal, selection, asked)
        except ClientError as outage:
            answer = outage
        self._hangs.note_answer()
        return answer

    async def _revalidate(self, selection: Selection, asked: int) -> Copy:
        held = self._copies.get(selection)
        response = await self._connection.request(
            "GET",
            f"flows/{selection.slug}/",
            query=selection.query,
            headers={"If-None-Match": held.etag} if held and held.etag else {},
            timeout=self.timeout,
        )
        number = response.headers.get("X-Flow-Version", "")
        version = int(number) if re.fullmatch("[0-9]{1,18}", number) else None
        rollout = response.headers.get("X-Flow-Rollout", "")
        if response.status == HTTPStatus.NOT_MODIFIED and held:
            return held._replace(version=version or held.version, rollout=rollout, asked=asked)
        if (sent := read_answer(response.body, response.headers.get("Content-Type", ""))) is None:
            raise self._connection.unavailable("sent something that is not a flow")
        if selection.variant is not None and selection.variant not in sent.names:
            # As from a CMS that is older than variants, or a cache that ignores the query.
            raise self._connection.unavailable("sent a flow that is not this variant's")
        etag = response.headers.get("ETag")
        return sent._replace(version=version, etag=etag, rollout=rollout, asked=asked)

    def _heed(self, refusal: RefusedError, selection: Selection, asked: int) -> ClientError:
        """Only the CMS's own word ends a copy. A gateway's JSON, or a lost key, is an outage."""
        if refusal.reason == "revoked_key":
            self._copies.revoke(asked)
        elif refusal.reason == "not_published":
            self._copies.withdraw(selection.of(None), asked)
        elif refusal.reason == "unknown_variant":
            self._copies.withdraw(selection, asked)
        elif refusal.code == "unauthorized":
            outage = self._connection.unavailable(
                "does not know this key. Check the key, the CMS's database, "
                "and that proxies pass the Authorization header on"
            )
            logger.error("%s", outage)
            return outage
        elif refusal.code != "bad_request":
            return self._connection.unavailable(f"answered {refusal.status} ({refusal.code})")
        return refusal
