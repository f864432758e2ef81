"""Old and new code side by side, each building what it fetches with real Pipecat."""

import pytest
from pipecat.flows import Flow, FlowConfig, FlowReferenceError

from flows_cms.client import FlowClient, RefusedError, UnavailableError

from ..client.calls import answering, in_a_loop
from ..client.conftest import server  # noqa: F401
from ..client.server import KEY, document


async def pay(flow_manager):
    """Take the payment."""


async def refund(flow_manager):
    """Give the money back."""


OLD, NEW = {"pay": pay}, {"pay": pay, "refund": refund}
PAYS = document("Sell", functions=[{"name": "pay"}])
REFUNDS = document("Sell", functions=[{"name": "pay"}, {"name": "refund"}])


@pytest.fixture
def cms(server):  # noqa: F811
    server.versions = {1: PAYS, 2: REFUNDS, 3: document("Reworded")}
    return server


async def call(client, handlers, **options):
    fetched = await client.get("order", **options)
    Flow(FlowConfig.from_json(fetched.text), handlers=handlers)
    return fetched.version, fetched.stale


async def started(cms, folder, handlers):
    client = FlowClient(cms.url, KEY, folder, timeout=30)
    await client.report(handlers)
    return client


@in_a_loop
async def test_old_code_keeps_the_last_version_that_it_can_run(cms, tmp_path, caplog):
    old, new = await started(cms, tmp_path, OLD), await started(cms, tmp_path, NEW)
    assert await call(old, OLD) == (1, False)
    cms.labels["production"] = 2
    assert await call(new, NEW) == (2, False)
    assert await call(old, OLD) == (1, True)
    assert "cannot run v2 of flow 'order'" in caplog.text
    assert await call(await started(cms, tmp_path, OLD), OLD) == (1, True)

    cms.fault = answering(status=502)
    assert [await call(old, OLD), await call(new, NEW)] == [(1, True), (2, True)]
    cms.labels["production"], cms.fault = 3, None
    assert await call(old, OLD) == (3, False)


@pytest.mark.parametrize(
    "node",
    [
        {"pre_actions": [{"type": "ring"}]},
        {"pre_actions": [{"type": "function", "handler": "ring"}]},
    ],
    ids=["type", "handler"],
)
@in_a_loop
async def test_an_action_that_old_code_lacks_counts_as_a_tool_does(cms, node):
    old = await started(cms, None, OLD)
    await call(old, OLD)
    cms.versions[2], cms.labels["production"] = document("Sell", **node), 2
    assert await call(old, OLD) == (1, True)


@in_a_loop
async def test_a_report_counts_though_it_came_late_and_the_cms_never_heard_it(cms):
    async with FlowClient(cms.url, KEY, timeout=30) as old:
        await old.get("order")
        cms.fault = answering(status=502)
        with pytest.raises(UnavailableError):
            await old.report(OLD)
        cms.labels["production"], cms.fault = 2, None
        assert await call(old, OLD) == (1, True)


@in_a_loop
async def test_with_no_earlier_version_the_fallback_is_used_or_pipecat_decides(cms, tmp_path):
    (fallback := tmp_path / "order.json").write_text(PAYS)
    cms.labels["production"] = 2
    old = await started(cms, None, OLD)
    assert await call(old, OLD, fallback=fallback) == (None, True)
    with pytest.raises(FlowReferenceError):
        await call(old, OLD)


@in_a_loop
async def test_a_withdrawal_ends_the_earlier_version_too(cms, tmp_path):
    old = await started(cms, tmp_path, OLD)
    await call(old, OLD)
    cms.labels["production"] = 0
    with pytest.raises(RefusedError):
        await call(await started(cms, tmp_path, NEW), NEW)
    cms.labels["production"] = 2
    assert (await old.get("order")).version == 2


@in_a_loop
async def test_an_error_that_is_not_a_lack_of_code_does_not_hold_back_a_rollback(cms):
    cms.versions[1], cms.labels["production"] = document("Greet {{ nobody }}"), 3
    old = await started(cms, None, OLD)
    await call(old, OLD)
    cms.labels["production"] = 1
    assert await call(old, OLD) == (1, False)
