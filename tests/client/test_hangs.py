import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows_cms.client import FlowClient, UnavailableError, hangs
from flows_cms.client.folder import CacheFolder, SharedTime

from .calls import fetch, hang, in_a_loop, until, until_fresh
from .server import KEY, document

PATIENT = 60


async def time_out(server, folder):
    """Leaves a copy and one timeout in the folder, and the CMS hanging."""
    await fetch(server, folder)
    server.fault = hang
    async with FlowClient(server.url, KEY, folder, timeout=0.1) as cms:
        assert (await cms.get("order")).stale


@pytest.fixture
def slow_clock(monkeypatch):
    """A timeout counts for the whole test, however busy the machine is."""
    monkeypatch.setattr(hangs, "TIMEOUT_COUNTS_FOR", PATIENT)
    monkeypatch.setattr(hangs, "PROBE_EVERY", PATIENT)


@in_a_loop
async def test_after_one_timeout_calls_send_nothing_and_wait_for_nothing(
    server, tmp_path, slow_clock
):
    (fallback := tmp_path / "spare.json").write_text(document("Spare"))
    await time_out(server, tmp_path)
    async with (
        asyncio.timeout(PATIENT / 2),
        FlowClient(server.url, KEY, tmp_path, timeout=PATIENT) as cms,
    ):
        flows = [await cms.get("order") for _ in range(20)]
        spare = await cms.get("order", "staging", fallback=fallback)
    assert {(flow.version, flow.stale) for flow in flows} == {(1, True)}
    assert (spare.version, spare.stale) == (None, True)
    assert len(server.requests) <= 2


@in_a_loop
async def test_a_call_with_nothing_to_stand_in_still_asks_and_ends_the_hang(
    server, tmp_path, slow_clock
):
    await time_out(server, tmp_path)
    async with FlowClient(server.url, KEY, tmp_path, timeout=0.1) as cms:
        with pytest.raises(UnavailableError, match="did not answer"):
            await cms.get("order", "staging")
    server.fault = None
    assert not (await fetch(server, tmp_path, label="staging")).stale
    assert not (await fetch(server, tmp_path)).stale


@in_a_loop
async def test_probing_goes_on_between_calls_and_ends_with_the_hang(server, monkeypatch):
    monkeypatch.setattr(hangs, "PROBE_EVERY", 0.05)
    async with FlowClient(server.url, KEY, timeout=0.5) as cms:
        await cms.get("order")
        server.fault = hang
        await cms.get("order")
        await until(lambda: len(server.requests) >= 5)
        server.labels["production"], server.fault = 2, None
        assert (await until_fresh(lambda: cms.get("order"))).version == 2
        sent = len(server.requests)
        await asyncio.sleep(0.6)
        assert len(server.requests) <= sent + 1
        assert not (await cms.get("order")).stale


@in_a_loop
async def test_a_timeout_that_nobody_renews_stops_counting(server, tmp_path, monkeypatch):
    await time_out(server, tmp_path)
    server.fault = None
    later = time.time_ns() + 5 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert not (await fetch(server, tmp_path)).stale


@in_a_loop
async def test_one_lost_request_among_answered_ones_is_not_a_hang(server, slow_clock):
    async with FlowClient(server.url, KEY, timeout=1) as cms:
        await cms.get("order")
        with server.holding_one_answer():
            lost = asyncio.create_task(cms.get("order"))
            await until(lambda: server.held)
            await cms.get("order")
            assert (await lost).stale
        assert not (await cms.get("order")).stale


def test_of_those_who_try_to_probe_at_once_only_one_may(tmp_path):
    folder = CacheFolder(tmp_path, "owner")
    with ThreadPoolExecutor(8) as threads:
        for turn in range(50):
            rivals = [SharedTime(folder, f"turn {turn}") for _ in range(8)]
            assert sum(threads.map(lambda rival: rival.claim(PATIENT), rivals)) == 1
