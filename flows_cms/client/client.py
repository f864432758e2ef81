"""``FlowClient``: fetches flows so that an outage of the CMS never drops a call.

``choosing`` decides what a call gets, ``fetching`` asks the CMS, ``copies`` keeps its answers and
``hangs`` knows when not to wait for it. All of them run in one ``background`` thread.

Many bots start a process for each call, so what a fetch does not need is imported where it is used.
"""

import asyncio
import logging
import os
import re
import weakref
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from time import perf_counter_ns
from typing import TYPE_CHECKING, Self, Unpack

from .answers import FetchedFlow, Report
from .background import Background
from .choosing import Chooser
from .copies import Copies, Selection
from .errors import ClientError
from .fetching import Fetcher
from .folder import CacheFolder
from .hangs import HangWatch
from .spool import Spool

if TYPE_CHECKING:
    from ..core.calls.records import CallRecord
    from ..core.inspection import Declarations
    from ..core.manifest import Manifest
    from .connection import Connection

logger = logging.getLogger("flows_cms.client")


def connect(url: str, key: str) -> "Connection":
    try:
        from .connection import Connection
    except ModuleNotFoundError as error:
        raise ClientError("The client needs aiohttp: install django-flows-cms[client].") from error
    return Connection(url, key)


class FlowClient:
    """A bot's connection to the CMS, for use from any thread or event loop.

    ``url`` is where ``flows_cms.urls`` is mounted. ``timeout`` is the longest that ``get`` waits,
    in seconds.
    """

    def __init__(
        self,
        url: str,
        key: str,
        cache_dir: str | PathLike[str] | None = None,
        *,
        timeout: float = 1.5,
    ) -> None:
        self._unopened = connect(url, key)
        self._timeout = timeout
        folder = Path(cache_dir).expanduser().absolute() if cache_dir else None
        self._folder = CacheFolder(folder, owner=f"{self._unopened.url} {key.strip()}")
        self._copies = Copies(self._folder)
        self._pins: set[tuple[str, int]] = set()
        self._workers: dict[int, _Worker] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Lets the fetches of calls finish, sends the records of calls, and disconnects."""
        if (worker := self._workers.get(os.getpid())) and worker.background.running:
            await worker.background.run(worker.close())

    async def get(
        self,
        slug: str,
        label: str = "production",
        *,
        version: int | None = None,
        variant: str | None = None,
        caller: str | None = None,
        fallback: str | PathLike[str] | None = None,
    ) -> FetchedFlow:
        """The flow that ``label`` points at now, or else the pinned ``version``.

        ``variant`` is the name or an alias of the variant whose values fill it. ``caller`` is
        any id, which decides whether a rollout gives this call its candidate. It is never sent.
        In an outage it is the last good copy or the ``fallback`` file, marked stale, and with
        neither it raises ``UnavailableError``. A refusal raises ``RefusedError``.
        """
        began = perf_counter_ns()
        if not re.fullmatch(r"[-\w]+", slug):
            raise ClientError(f"{slug!r} is not a flow's slug: use letters, digits, - and _.")
        at = ("label", label) if version is None else ("version", str(version))
        file = None if fallback is None else Path(fallback)
        # Lets calls that were started together all begin, so that they share a request.
        await asyncio.sleep(0)
        worker = self._worker()
        choice = worker.chooser.get(Selection(slug, *at, variant), file, began, caller)
        fetched = await worker.background.run(choice)
        if version is not None:
            self._pins.add((slug, version))
        return replace(fetched, slug=slug, label=label if version is None else None)

    def record(self, call: "CallRecord") -> None:
        """Sends the record of a call in the background. ``flows_cms.pipecat.watch`` makes one."""
        worker = self._worker()
        worker.background.soon(lambda: worker.spool.add(call))

    async def report(
        self,
        handlers: object,
        *,
        label: str | None = None,
        pins: Iterable[tuple[str, int]] = (),
        **declarations: "Unpack[Declarations]",
    ) -> Report:
        """Tells the CMS what this bot offers. It is stored even if it breaks live flows.

        Whether or not the CMS hears it, ``get`` then prefers versions that these handlers can run.
        """
        from .reporting import reported_manifest
        from .toolset import Toolset

        manifest = reported_manifest(handlers, declarations)
        worker = self._worker()
        await worker.background.run(worker.chooser.learn(Toolset(manifest)))
        report = await self._send("PUT", "manifest/", manifest, label, pins)
        for problem in report.errors:
            logger.error(
                "This bot breaks flow '%s' (%s): %s", problem.flow, problem.label, problem.message
            )
        return report

    async def check(
        self,
        handlers: object,
        *,
        label: str | None = None,
        pins: Iterable[tuple[str, int]] = (),
        **declarations: "Unpack[Declarations]",
    ) -> Report:
        """Asks which live flows and pinned versions these handlers would break. Stores nothing."""
        from .reporting import local_manifest

        manifest = local_manifest(handlers, declarations)
        return await self._send("POST", "manifest/check/", manifest, label, pins)

    async def _send(
        self,
        method: str,
        path: str,
        manifest: "Manifest",
        label: str | None,
        pins: Iterable[tuple[str, int]],
    ) -> Report:
        from .reporting import send_manifest

        query = [] if label is None else [("label", label)]
        query += sorted(("pin", f"{slug}:{number}") for slug, number in self._pins.union(pins))
        worker = self._worker()
        sending = send_manifest(worker.connection, method, path, manifest, query)
        return await worker.background.run(sending)

    def _worker(self) -> "_Worker":
        """This process's. A forked child needs its own thread and sockets."""
        if (process := os.getpid()) not in self._workers:
            worker = _Worker(copy(self._unopened), self._folder, self._copies, self._timeout)
            for parent in list(self._workers.values()):
                worker.chooser.toolset = parent.chooser.toolset
            weakref.finalize(self, worker.background.stop).atexit = False
            self._workers.setdefault(process, worker)
        return self._workers[process]


class _Worker:
    """The parts that run in one process's background thread."""

    def __init__(
        self, connection: "Connection", folder: CacheFolder, copies: Copies, timeout: float
    ) -> None:
        self.connection = connection
        self._hangs = HangWatch(folder)
        self._fetcher = Fetcher(connection, copies, self._hangs, timeout)
        self.chooser = Chooser(self._fetcher, copies, self._hangs)
        self.spool = Spool(connection, folder)
        self.background = Background(self.close)

    async def close(self) -> None:
        await self._fetcher.finish()
        self._hangs.stop_probing()
        await self.spool.close()
        await self.connection.close()
