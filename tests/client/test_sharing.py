"""One client in several threads, loops and forks, and one ``cache_dir`` in several processes."""

import asyncio
import gc
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows_cms.client import FlowClient, UnavailableError

from .calls import answering, fetch, hang, in_a_loop, until
from .server import KEY, document


def bot(server, folder, program, timeout=1.5):
    """What a real process prints. It must end cleanly, though it never closes its client."""
    start = f"""
        import asyncio, logging, os
        from flows_cms.client import FlowClient
        logging.disable()
        cms = FlowClient({server.url!r}, {KEY!r}, {str(folder)!r}, timeout={timeout})
        def call():
            flow = asyncio.run(cms.get("order"))
            print(flow.version, "stale" if flow.stale else "fresh", flush=True)
    """
    code = textwrap.dedent(start) + textwrap.dedent(program)
    # From 3.12, Python warns of any fork in a process with threads.
    warnings = ["-Wdefault::ResourceWarning", "-Wignore::DeprecationWarning"]
    done = subprocess.run(
        [sys.executable, *warnings, "-c", code], capture_output=True, text=True, timeout=40
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_one_client_serves_many_threads_and_loops_that_close_it_as_they_go(server, tmp_path):
    cms = FlowClient(server.url, KEY, tmp_path, timeout=30)

    async def call():
        async with cms:
            return await cms.get("order")

    with ThreadPoolExecutor(8) as threads:
        flows = list(threads.map(lambda _: asyncio.run(call()), range(80)))
    assert {(flow.version, flow.stale) for flow in flows} == {(1, False)}


@in_a_loop
async def test_a_client_that_is_dropped_leaves_no_thread(server):
    before = set(threading.enumerate())
    await fetch(server)
    server.fault = answering(status=500)
    with pytest.raises(UnavailableError):
        await fetch(server)
    gc.collect()
    await until(lambda: set(threading.enumerate()) <= before)


def test_a_forked_child_and_its_parent_both_go_on_fetching(server, tmp_path):
    program = """
        call()
        if not os.fork():
            call()
            raise SystemExit
        os.wait()
        call()
    """
    assert bot(server, tmp_path, program, timeout=10) == ["1 fresh"] * 3
    first, child, parent = (peer for _request, peer in server.requests)
    assert first == parent != child


def test_a_client_can_be_closed_by_an_exit_handler(server, tmp_path):
    program = """
        import atexit
        atexit.register(lambda: asyncio.run(cms.close()))
        call()
    """
    assert bot(server, tmp_path, program, timeout=10) == ["1 fresh"]


def test_processes_that_last_one_call_share_a_hang_and_its_end(server, tmp_path):
    patient = """
        from flows_cms.client import hangs
        hangs.TIMEOUT_COUNTS_FOR, hangs.PROBE_EVERY = 600, {}
        call()
    """
    assert bot(server, tmp_path, "call()", timeout=10) == ["1 fresh"]
    server.fault = hang
    assert bot(server, tmp_path, patient.format(600), timeout=0.2) == ["1 stale"]
    assert bot(server, tmp_path, patient.format(600), timeout=600) == ["1 stale"]
    assert len(server.requests) <= 2
    server.labels["production"], server.fault = 2, None
    # This one's turn to probe has come, and it hears the answer before it exits.
    assert bot(server, tmp_path, patient.format(0.05), timeout=10) == ["1 stale"]
    assert bot(server, tmp_path, patient.format(600), timeout=10) == ["2 fresh"]


def test_a_full_disk_keeps_the_only_copy(server, tmp_path):
    asyncio.run(fetch(server, tmp_path))
    server.versions[2], server.labels["production"] = document("Long. " * 1000), 2
    program = """
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        call()
    """
    assert bot(server, tmp_path, program, timeout=10) == ["2 fresh"]
    server.stop()
    assert asyncio.run(fetch(server, tmp_path)).version == 1
    assert len(list(tmp_path.iterdir())) == 1
