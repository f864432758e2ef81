"""``FlowClient``: fetches flows so that an outage of the CMS never drops a call.

Many bots start a process for each call, so what a fetch does not need is imported where it is used.
"""

import asyncio
import json
import logging
import os
import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from os import PathLike
from pathlib import Path
from typing import Self

from .answers import FetchedFlow, Report
from .copies import Copies, Copy
from .errors import WITHDRAWN, ClientError, RefusedError, UnavailableError

logger = logging.getLogger("flows_cms.client")


class FlowClient:
    """A bot's connection to the CMS, for use in one event loop.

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
        try:
            from .connection import Connection
        except ModuleNotFoundError as error:
            raise ClientError(
                "The client needs aiohttp: install django-flows-cms[client]."
            ) from error
        self._connection = Connection(url, key)
        self._timeout = timeout
        folder = Path(cache_dir).expanduser().absolute() if cache_dir else None
        self._copies = Copies(folder, owner=f"{self._connection.url} {key.strip()}")
        self._fetches: dict[str, asyncio.Task[FetchedFlow]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Lets fetches that are under way finish, then closes the connection."""
        if self._fetches:
            await asyncio.wait(list(self._fetches.values()))
        await self._connection.close()

    async def get(
        self,
        slug: str,
        label: str = "production",
        *,
        version: int | None = None,
        fallback: str | PathLike[str] | None = None,
    ) -> FetchedFlow:
        """The flow that ``label`` points at now, or else the pinned ``version``.

        In an outage it is the last good copy or the ``fallback`` file, marked stale, and with
        neither it raises ``UnavailableError``. A refusal raises ``RefusedError``.
        """
        if not re.fullmatch(r"[-\w]+", slug):
            raise ClientError(f"{slug!r} is not a flow's slug: use letters, digits, - and _.")
        selector, value = ("label", label) if version is None else ("version", str(version))
        name = f"flow '{slug}' ({selector} {value})"
        if name not in self._fetches:
            self._fetches[name] = asyncio.create_task(self._share(name, slug, {selector: value}))
        try:
            # One caller hanging up must not cancel the request that others are waiting for.
            return await asyncio.shield(self._fetches[name])
        except UnavailableError as outage:
            return _fall_back(name, fallback, outage)

    async def _share(self, name: str, slug: str, query: dict[str, str]) -> FetchedFlow:
        try:
            fresh = await self._revalidate(slug, query, self._copies.get(name))
        except UnavailableError as outage:
            if (copy := self._copies.get(name)) is None:
                raise
            logger.warning("%s Using the last good copy of %s, v%s.", outage, name, copy.version)
            return FetchedFlow(text=copy.text, version=copy.version, stale=True)
        except RefusedError as refusal:
            if refusal.status in WITHDRAWN:
                self._copies.drop(name)
            raise
        finally:
            del self._fetches[name]
        self._copies.keep(name, fresh)
        return FetchedFlow(text=fresh.text, version=fresh.version)

    async def _revalidate(self, slug: str, query: dict[str, str], copy: Copy | None) -> Copy:
        headers = {"If-None-Match": copy.etag} if copy and copy.etag else {}
        response = await self._connection.request(
            "GET", f"flows/{slug}/", query=query, headers=headers, timeout=self._timeout
        )
        number = response.headers.get("X-Flow-Version", "")
        version = int(number) if re.fullmatch("[0-9]{1,18}", number) else None
        if response.status == HTTPStatus.NOT_MODIFIED and copy:
            return copy._replace(version=version or copy.version)
        if (text := _flow_text(response.body)) is None:
            raise self._connection.unavailable("sent something that is not a flow")
        return Copy(text, version, response.headers.get("ETag"))

    async def report(
        self,
        handlers: object,
        *,
        session_facts: Iterable[str] = (),
        action_types: Iterable[str] = (),
        state_writes: Mapping[str, Iterable[str]] | None = None,
        label: str | None = None,
    ) -> Report:
        """Tells the CMS what this bot offers. It is stored even if it breaks live flows."""
        from .reporting import local_manifest, send_manifest

        manifest = local_manifest(handlers, session_facts, action_types, state_writes)
        report = await send_manifest(self._connection, "PUT", "manifest/", manifest, label)
        for problem in report.errors:
            logger.error(
                "This bot breaks flow '%s' (%s): %s", problem.flow, problem.label, problem.message
            )
        return report

    async def check(
        self,
        handlers: object,
        *,
        session_facts: Iterable[str] = (),
        action_types: Iterable[str] = (),
        state_writes: Mapping[str, Iterable[str]] | None = None,
        label: str | None = None,
    ) -> Report:
        """Asks which live flows these handlers would break, and stores nothing."""
        from .reporting import local_manifest, send_manifest

        manifest = local_manifest(handlers, session_facts, action_types, state_writes)
        return await send_manifest(self._connection, "POST", "manifest/check/", manifest, label)


def _flow_text(body: bytes) -> str | None:
    """The body as text, if it is a flow. Only its outline is checked: the CMS may be newer."""
    try:
        document = json.loads(text := body.decode())
    except (ValueError, RecursionError):
        return None
    match document:
        case {"initial_node": str(start), "nodes": dict(nodes)} if isinstance(
            nodes.get(start), dict
        ):
            return text
    return None


def _fall_back(name: str, file: str | PathLike[str] | None, outage: ClientError) -> FetchedFlow:
    lack = f"{outage} There is no earlier copy of {name}"
    if file is None:
        raise UnavailableError(f"{lack}, and no fallback file.") from None
    from ..core.reading import ReadError, read_file

    try:
        text = _flow_text(Path(file).read_bytes())
        # The bot's own file, so it may include any other.
        text = text or json.dumps(read_file(Path(file), root=os.sep).config.document())
    except (OSError, ReadError) as error:
        raise UnavailableError(f"{lack}, and the fallback {file} is unusable: {error}") from error
    logger.warning("%s Using the fallback file %s for %s.", outage, file, name)
    return FetchedFlow(text=text, version=None, stale=True)
