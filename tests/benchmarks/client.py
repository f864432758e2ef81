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
from time import perf_counter, sleep

from loguru import logger

import flows_cms
from flows_cms.client import FlowClient

from . import flows
from .checks import build
from .servers import Wire, new_key, serve
from .timing import at_most, race, table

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
        table(
            "The client",
            ["Flow", "Healthy, ms", "÷ Pipecat's build", "Hung, ms", "÷ healthy", "Recovery, s"],
            [[name, *calls(port, other_port, key, slug, name)] for name, slug in slugs.items()],
        )
        table(
            "A new process with Pipecat loaded, to its first flow",
            ["Flow", "Import and `get()`, ms", "Pipecat's build, ms", "Ours ÷ Pipecat"],
            [[name, *first_flow(port, key, slug)] for name, slug in slugs.items()],
        )


def url(port):
    return f"http://127.0.0.1:{port}/api/"


def calls(port, hanging_port, key, slug, name):
    """One client's server stays healthy. The other's worker is frozen, and then thawed."""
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
        warm_ms, build_ms = race(healthy, partial(build, text))
        os.kill(worker, signal.SIGSTOP)
        try:
            assert hung().stale
            healthy_ms, hung_ms = race(healthy, hung, seconds=5)
            assert hung().stale
        finally:
            os.kill(worker, signal.SIGCONT)
        thawed = perf_counter()
        while hung().stale:
            sleep(0.01)
        recovery = perf_counter() - thawed
        for client in clients:
            runner.run(client.close())
    return [
        warm_ms,
        at_most(warm_ms / build_ms, 0.1 if name == "100 nodes" else None),
        hung_ms,
        at_most(hung_ms / healthy_ms, 1),
        at_most(recovery, 5),
    ]


def first_flow(port, key, slug):
    def process():
        with TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "tests.benchmarks.first_flow", url(port), slug, folder]
            env = os.environ | {"FLOWS_CMS_KEY": key}
            return json.loads(
                subprocess.run(command, env=env, check=True, capture_output=True).stdout
            )

    ours, theirs = map(median, zip(*(process() for _ in range(5)), strict=True))
    return [ours, theirs, at_most(ours / theirs, 1)]
