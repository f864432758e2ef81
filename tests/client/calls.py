"""Ways to call the client, and ways for the stand-in CMS to answer."""

import asyncio
import functools
import time

from aiohttp import web

from flows_cms.client import FlowClient

from .server import KEY, refusal


def in_a_loop(test):
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


def answering(**response):
    async def fault(request):
        return web.Response(**response)

    return fault


def refusing(status, **details):
    async def fault(request):
        return refusal(status, **details)

    return fault


async def hang(request):
    await asyncio.Event().wait()


async def fetch(server, cache_dir=None, key=KEY, **options):
    """As a bot that is one process for each call does."""
    async with FlowClient(server.url, key, cache_dir) as cms:
        return await cms.get("order", **options)


async def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.01)


async def until_fresh(get):
    async with asyncio.timeout(30):
        while (flow := await get()).stale:
            await asyncio.sleep(0.02)
    return flow
