"""Chooses what a call gets: the published flow if it can, and else the best stand-in."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter_ns
from typing import TYPE_CHECKING

from .answers import FetchedFlow
from .copies import Copies, Copy, Selection
from .documents import read_fallback
from .errors import ClientError, UnavailableError
from .fetching import Fetcher
from .hangs import HangWatch
from .shares import in_share

if TYPE_CHECKING:
    from .toolset import Toolset

logger = logging.getLogger("flows_cms.client")


class Chooser:
    def __init__(self, fetcher: Fetcher, copies: Copies, hangs: HangWatch) -> None:
        self._fetcher, self._copies, self._hangs = fetcher, copies, hangs
        self.toolset: Toolset | None = None

    async def learn(self, toolset: "Toolset") -> None:
        """From now on, prefer versions that these tools can run."""
        self.toolset = toolset
        for selection in self._copies.selections():
            self._set_aside(selection)

    async def get(
        self, selection: Selection, fallback: Path | None, began: int, caller: str | None
    ) -> FetchedFlow:
        probe = partial(self._fetcher.send, selection)
        self._set_aside(selection)
        if self._hangs.hung:
            self._hangs.keep_probing(probe)
            # With nothing to stand in, the call's only chance is to wait.
            with suppress(UnavailableError):
                return self._stand_in(selection, fallback, "The CMS is not answering.")
        try:
            published = await self._fetcher.fetch(selection, began)
        except UnavailableError as outage:
            self._hangs.keep_probing(probe)
            return self._stand_in(selection, fallback, str(outage))
        if lack := self._lack(published):
            cause = f"This bot cannot run v{published.version} of {selection.name}: {lack}"
            with suppress(UnavailableError):
                return _stale(self._runnable(selection, fallback), selection, cause)
            logger.error("%s It has no earlier version to use.", cause)
        elif self.toolset:
            self._copies.keep(selection, published, self.toolset.fingerprint)
        if caller and in_share(published.rollout, selection.slug, caller):
            published = await self._candidate(selection, began) or published
        return _fetched(published, stale=False)

    async def _candidate(self, selection: Selection, began: int) -> Copy | None:
        """Only ever as the CMS has just confirmed it, and in what is left of the call's time."""
        left = self._fetcher.timeout - (perf_counter_ns() - began) / 1e9
        with suppress(ClientError, TimeoutError):
            async with asyncio.timeout(left):
                copy = await self._fetcher.fetch(selection._replace(by="candidate"), began)
                return None if self._lack(copy) else copy
        return None

    def _stand_in(self, selection: Selection, fallback: Path | None, cause: str) -> FetchedFlow:
        copy = self._copies.get(selection)
        if copy is None or self._lack(copy):
            try:
                copy = self._runnable(selection, fallback)
            except UnavailableError as lack:
                if copy is None:
                    message = f"{cause} There is no earlier copy of {selection.name}, and {lack}"
                    raise UnavailableError(message) from None
        return _stale(copy, selection, cause)

    def _runnable(self, selection: Selection, fallback: Path | None) -> Copy:
        """The last version that this bot's tools could run, or else the fallback file."""
        copy = self.toolset and self._copies.get(selection, self.toolset.fingerprint)
        if copy and not self._lack(copy):
            return copy
        if fallback is None:
            raise UnavailableError("no fallback file.")
        if self._copies.is_withdrawn(selection):
            # The file is older than that answer, and the number may now be another site's.
            raise UnavailableError("the CMS has since withdrawn that name.")
        return read_fallback(fallback, selection.variant)

    def _set_aside(self, selection: Selection) -> None:
        """Keep the present copy for these tools, before one that they cannot run replaces it."""
        if self.toolset and (copy := self._copies.get(selection)) and not self._lack(copy):
            self._copies.keep(selection, copy, self.toolset.fingerprint)

    def _lack(self, copy: Copy) -> str | None:
        return self.toolset.lack(copy.text) if self.toolset else None


def _stale(copy: Copy, selection: Selection, cause: str) -> FetchedFlow:
    if copy.version is None:
        logger.warning("%s Using the fallback file for %s.", cause, selection.name)
    else:
        logger.warning(
            "%s Using the last good copy of %s, v%s.", cause, selection.name, copy.version
        )
    return _fetched(copy, stale=True)


def _fetched(copy: Copy, *, stale: bool) -> FetchedFlow:
    return FetchedFlow(
        text=copy.text,
        version=copy.version,
        stale=stale,
        variant=copy.variant,
        values=dict(copy.values),
    )
