import asyncio

import pytest

from flows_cms.client import FlowClient, spool
from flows_cms.core.calls.records import CallRecord

from ..calls.records import record
from .calls import answering, fetch, refusing, until
from .server import KEY

outage = answering(status=503)
portal = answering(text="<html>Log in</html>")


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    monkeypatch.setattr(spool, "CLOSING_SECONDS", 60)


def report(server, references, folder=None, **fields):
    """A bot's process, which records some calls and stops."""

    async def run():
        async with FlowClient(server.url, KEY, folder) as cms:
            for reference in references:
                cms.record(CallRecord(**record(reference=str(reference), **fields)))

    asyncio.run(run())


def received(server):
    return [int(call["reference"]) for batch in server.batches for call in batch]


def test_closing_sends_what_waits_in_batches(server):
    report(server, range(450))
    assert received(server) == list(range(450))
    assert 1 < max(map(len, server.batches)) <= spool.BATCH_CALLS


@pytest.mark.parametrize("fault", [outage, portal])
def test_records_outlast_an_outage_and_their_process(server, tmp_path, fault):
    server.fault = fault
    report(server, [1, 2], tmp_path)
    report(server, [3], tmp_path, label="staging")
    (shelf,) = tmp_path.glob("*.calls")
    (shelf / "0-5.json").write_text("{cut")
    server.fault = None
    asyncio.run(fetch(server, tmp_path))
    # A request that a process gave up on as it stopped may still arrive, so some come twice.
    assert set(received(server)) == {1, 2, 3}
    assert all(len({call.get("label") for call in batch}) == 1 for batch in server.batches)
    assert not list(shelf.iterdir())


@pytest.mark.parametrize("on_disk", [False, True])
def test_the_newest_are_kept_and_sent_when_the_outage_ends(server, tmp_path, monkeypatch, on_disk):
    monkeypatch.setattr(spool, "MAX_WAITING_CALLS", 3)
    monkeypatch.setattr(spool, "GAP_SECONDS", 0.01)
    server.fault = outage

    async def run():
        async with FlowClient(server.url, KEY, tmp_path if on_disk else None) as cms:
            for number in range(5):
                cms.record(CallRecord(**record(reference=str(number))))
            await until(lambda: len(server.requests) >= 3)
            server.fault = None
            await until(lambda: server.batches)

    asyncio.run(run())
    assert set(received(server)) == {2, 3, 4}


def test_what_the_cms_refuses_is_logged_and_not_sent_again(server, tmp_path, caplog):
    server.fault = refusing(403, message="This key only reads.")
    report(server, [1], tmp_path)
    server.fault = None
    report(server, [2], tmp_path)
    assert set(received(server)) == {2}
    assert "This key only reads." in caplog.text
