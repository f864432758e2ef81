"""What a caller waits for in ``FlowClient.get``."""

import asyncio
import compileall
import json
import logging
import os
import signal
import subprocess
import sys
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory

from loguru import logger

import flows_cms
from flows_cms.client import FlowClient

from . import flows
from .report import as_long
from .servers import Wire, new_key, serve
from .timing import race

SHAPES = ("10 nodes", "100 nodes", "1,000 nodes")


def measure(engine):
    logger.remove()
    # Each stale call's warning is formatted and written, as it is in a bot.
    log = logging.getLogger("flows_cms.client")
    log.handlers, log.propagate = [logging.FileHandler(os.devnull)], False
    # As pip does when it installs the package.
    compileall.compile_dir(flows_cms.__path__[0], quiet=1)
    slugs = {name: f"flow-{index}" for index, name in enumerate(SHAPES)}
    for name, slug in slugs.items():
        flows.store(slug, flows.document(**flows.SHAPES[name]))
    key = new_key()
    with serve() as port, serve() as other_port:
        hanging(port, other_port, key, slugs["100 nodes"])
        for name, slug in slugs.items():
            ours, theirs = first_flow(port, key, slug)
            operation = f"A new process to its first flow, {name}"
            as_long(operation, ours, "Pipecat's build of it", theirs, at_most=1)


def url(port):
    return f"http://127.0.0.1:{port}/api/"


def hanging(port, hanging_port, key, slug):
    """One client's server stays healthy. The other's worker is frozen."""
    with Wire(port) as wire, Wire(hanging_port) as hanging_wire:
        wire.worker()
        worker = hanging_wire.worker()["pid"]
    with TemporaryDirectory() as folder, asyncio.Runner() as runner:
        clients = [FlowClient(url(each), key, folder) for each in (port, hanging_port)]

        def get(client):
            return runner.get_loop().run_until_complete(client.get(slug))

        healthy, hung = (partial(get, client) for client in clients)
        text = healthy().text
        assert hung().text == text
        os.kill(worker, signal.SIGSTOP)
        try:
            assert hung().stale
            healthy_ms, hung_ms = race(healthy, hung, seconds=2)
            assert hung().stale
        finally:
            os.kill(worker, signal.SIGCONT)
        for client in clients:
            runner.run(client.close())
    operation = "`get()` while the CMS hangs, after the first"
    as_long(operation, hung_ms, "A healthy `get()`", healthy_ms, at_most=1)


def first_flow(port, key, slug):
    def process():
        with TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "tests.benchmarks.first_flow", url(port), slug, folder]
            env = os.environ | {"FLOWS_CMS_KEY": key}
            return json.loads(
                subprocess.run(command, env=env, check=True, capture_output=True).stdout
            )

    return map(median, zip(*(process() for _ in range(3)), strict=True))
