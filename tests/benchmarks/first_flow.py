"""A bot that is one process for each call. Prints the ms to its first flow, and to build it."""

import asyncio
import json
import os
import sys
from time import perf_counter

from loguru import logger
from pipecat.flows import Flow, FlowConfig

from . import handlers


async def first_call(url, slug, folder):
    start = perf_counter()
    from flows_cms.client import FlowClient

    async with FlowClient(url, os.environ["FLOWS_CMS_KEY"], folder, timeout=60) as cms:
        fetched = await cms.get(slug)
        fetch_ms = 1000 * (perf_counter() - start)
    assert not fetched.stale
    start = perf_counter()
    Flow(FlowConfig.from_json(fetched.text), handlers=handlers)
    return fetch_ms, 1000 * (perf_counter() - start)


logger.remove()
print(json.dumps(asyncio.run(first_call(*sys.argv[1:]))))
