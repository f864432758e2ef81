"""From a real call, through the client and a real server, to the stored record."""

import asyncio

from flows_cms.client import FetchedFlow, FlowClient
from flows_cms.core.calls import records
from flows_cms.core.format.values import ValueSet, Variant
from flows_cms.models import ApiKey, Call
from flows_cms.pipecat import watch
from flows_cms.pipecat.log import CallLog
from flows_cms.publishing import publish
from flows_cms.values.importing import import_values
from project.demo import calls as demo
from project.demo.content import prepare

from ..drafts import DESIGNER, saying, store
from .harness import place_call

NUMBER = "+441134960000"


def test_a_call_is_stored_under_its_variant_and_never_its_alias(live_server, shop):
    values = ValueSet({"hours": "9 to 5"}, (), {"leeds": Variant((NUMBER,), {})})
    import_values(DESIGNER, shop, values, previewed=None)
    publish(store(saying("We are open {{ hours }}.")).flow)
    key = ApiKey(name="phone", bot=shop, reports="production").issue()

    async def answer():
        async with FlowClient(f"{live_server.url}/api/", key, timeout=30) as cms:
            fetched = await cms.get("orders", variant=NUMBER, caller="+15550142")
            await place_call(
                fetched.text,
                {},
                prepare=lambda *built: watch(cms, fetched, *built, reference="CA\n1"),
            )

    asyncio.run(answer())
    call = Call.objects.get()
    assert (call.number, call.label, call.variant) == (1, "production", "leeds")
    assert (call.reference, call.record.ending, call.record.troubles) == ("CA1", "bot", [])
    assert NUMBER not in call.body
    assert "+15550142" not in call.body


def test_the_record_of_an_endless_call_keeps_within_the_limits():
    log = CallLog(FetchedFlow(text="", version=None, stale=True, slug="orders"), "x" * 500)
    for number in range(300):
        visit = log.enter(f"node_{number}")
        log.trouble(records.Cause.MISSING_KEY, visit.node, "k" * 600)
        for _turn in range(30):
            log.use(visit, "look_up", None, None)
            log.reply(1e9)
    (sent,) = records.parse_batch(f"[{log.record(records.Ending.BOT).as_json()}]".encode())
    assert (sent.route[0].node, sent.route[-1].node, sent.stale) == ("node_0", "node_299", True)


def test_the_demo_makes_calls(live_server, monkeypatch, tmp_path):
    for name in ("calls.DEMO_KEY", "content.DEMO_KEY"):
        monkeypatch.setattr(f"project.demo.{name}", tmp_path / "key")
    monkeypatch.setattr("project.demo.content.PASSWORD_FILE", tmp_path / "password")
    prepare(live_server.url)
    asyncio.run(demo.place_calls(live_server.url, 3))
    assert Call.objects.count() == 3
    (withheld,) = (call.record for call in Call.objects.all() if not call.record.route)
    assert (withheld.ending, withheld.troubles[0].name) == ("apology", "caller.first_name")
