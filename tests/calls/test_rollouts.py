import asyncio
from random import Random

import pytest
from django.core.management import CommandError

from flows_cms.client import FlowClient
from flows_cms.client.connection import Connection
from flows_cms.client.errors import UnavailableError
from flows_cms.core.calls.figures import Tally
from flows_cms.core.calls.rollouts import should_halt, standing
from flows_cms.models import ApiKey, Label
from flows_cms.publishing import publish, unpublish
from flows_cms.signals import label_moved
from flows_cms.webhooks.sending import send_due

from ..admin.staff import Staff, url
from ..drafts import report, reword, saying, store
from ..test_views import connect
from .records import record, send, trouble
from .test_intake import run

CALLERS = [f"+4477009000{number:02}" for number in range(40)]


def share(percent, *options):
    return run("flows_publish", "orders", f"--share={percent}", *options)


def state():
    return Label.objects.values_list("version__number", "candidate__number", "share").get()


@pytest.fixture
def trial(live):
    reword(live, "The candidate's words.")
    share(25)
    return live


def test_only_a_fetch_that_asks_for_the_candidate_gets_it(trial):
    api = connect()
    plain = api.get("/api/flows/orders/")
    assert (plain["X-Flow-Version"], plain["X-Flow-Rollout"][:9]) == ("1", "share=25,")
    assert api.get("/api/flows/orders/?version=2").status_code == 404
    assert api.get("/api/flows/orders/?candidate=production")["X-Flow-Version"] == "2"


@pytest.mark.parametrize(
    ("end", "after"),
    [
        (lambda flow: share(0), (1, None, 0)),
        (lambda flow: publish(flow), (2, None, 0)),
        (lambda flow: publish(flow, at=1), (1, None, 0)),
        (lambda flow: run("flows_publish", "orders", "--rollback"), (1, None, 0)),
        (lambda flow: (unpublish(flow), publish(flow, at=1)), (1, None, 0)),
    ],
)
def test_a_rollout_ends_on_the_next_request(trial, end, after):
    api = connect()
    api.get("/api/flows/orders/?candidate=production")
    end(trial)
    assert state() == after
    assert "X-Flow-Rollout" not in api.get("/api/flows/orders/")
    assert api.get("/api/flows/orders/?candidate=production").status_code == 404


def test_a_rollout_is_checked_as_a_publish_is_but_can_always_be_lowered(trial):
    report("production", without=["place_order"])
    with pytest.raises(CommandError, match="missing_tool"):
        share(50)
    assert "is now given to 5%" in share(5)
    assert "was already" in share(5)


@pytest.mark.parametrize(("percent", "message"), [(-1, "1 to 99"), (10, "nothing to try")])
def test_a_rollout_needs_a_share_and_something_new(live, percent, message):
    with pytest.raises(CommandError, match=message):
        share(percent)


def test_callers_keep_their_version_and_stay_private(
    transactional_db, trial, live_server, monkeypatch
):
    key, sent, request = ApiKey(name="bot", bot="shop").issue(), [], Connection.request

    async def watched(self, *args, **options):
        sent.append(repr((args, options)))
        if down:
            raise UnavailableError("Down.")
        return await request(self, *args, **options)

    async def ask(callers):
        return {each for each in callers if (await cms.get("orders", caller=each)).version == 2}

    monkeypatch.setattr(Connection, "request", watched)
    cms, down = FlowClient(f"{live_server.url}/api/", key, timeout=30), False
    first = asyncio.run(ask([None, "", *CALLERS]))
    assert set() < first < set(CALLERS)
    share(80)
    assert first < asyncio.run(ask(CALLERS))
    down = True
    assert asyncio.run(ask(first)) == set()
    asyncio.run(cms.close())
    assert not [line for line in sent if "7700900" in line]


def test_a_candidate_that_fails_every_call_halts_itself_within_five(
    trial, receiver, django_capture_on_commit_callbacks
):
    heard = []

    def hear(version, previous, note, **kwargs):
        heard.append((previous.number, version.number, note))

    label_moved.connect(hear)
    with django_capture_on_commit_callbacks(execute=True):
        for _call in range(5):
            assert state() == (1, 2, 25)
            send(record("greet", version=2, troubles=[trouble("missing_key", "sorry", "item")]))
    why = "5 of its 5 calls had trouble, against 0 of 0 on the stable version."
    assert (state(), heard) == ((1, None, 0), [(2, 1, why)])
    send_due(0)
    assert [event["type"] for event in receiver.events] == ["rollout.halted"]
    ada = Staff("ada")
    assert "halted itself" in ada.open(url("flow_change", trial.pk)).text
    assert "halted version 2" in ada.open(url("flow_history", trial.pk, tab="moves")).text
    assert "Roll production back" not in ada.open(url("flow_history", trial.pk)).text


def test_the_admin_starts_raises_and_stops_a_rollout(live):
    ada = Staff("ada")
    reword(live, "New words.")
    page = ada.open(url("flow_publish", live.pk)).submit(share="10")
    assert "too few calls to tell" in page.text
    ada.open(url("flow_publish", live.pk, at=2, percent=50)).submit()
    assert state() == (1, 2, 50)
    reword(live, "Newer words.")
    assert "ended the rollout of version 2" in share(50)
    page = page.submit(note="Too curt")
    assert ("has changed since" in page.text, state()) == (True, (1, 3, 50))
    page.submit()
    assert state() == (1, None, 0)
    assert page.submit().text.count("has no rollout") == 1
    moves = ada.open(url("flow_history", live.pk, tab="moves")).text
    assert "rollout stopped version 3Too curt" in moves


def test_the_second_to_confirm_a_share_is_told_so_and_keeps_their_note(live):
    reword(live, "New words.")
    hers, his = (Staff(name).open(url("flow_publish", live.pk)) for name in ("ada", "bob"))
    hers.submit(share="10")
    late = his.submit(share="10", note="Bob's reason")
    assert "ada had already given this" in late.text
    assert late.fields["note"] == "Bob's reason"


def test_the_admin_lowers_a_rollout_that_it_could_not_raise(trial):
    report("production", without=["place_order"])
    ada = Staff("ada")
    for percent, offered in ((50, False), (5, True)):
        page = ada.open(url("flow_publish", trial.pk, at=2, percent=percent))
        assert ('version 2" disabled' not in page.html) == page.submit().saved == offered
    assert state() == (1, 2, 5)


def test_changing_the_share_of_a_version_that_was_once_live_does_not_complete_it(trial):
    publish(trial)
    share(10, "--at=1")
    Staff("ada").open(url("flow_publish", trial.pk, at=1, percent=20)).submit()
    assert state() == (2, 1, 20)


def test_a_halt_is_shown_until_its_own_label_moves(trial):
    troubles = [trouble("missing_key", "sorry", "item")]
    send(*(record("greet", version=2, troubles=troubles) for _call in range(5)))
    ada = Staff("ada")
    for label, shown in (("staging", True), ("production", False)):
        publish(trial, label)
        assert ("halted itself" in ada.open(url("flow_change", trial.pk)).text) == shown


def halts(random, percent, rates):
    """After how many of the candidate's calls, in a rollout of 1,000."""
    tallies = [Tally(), Tally()]
    for _call in range(1000):
        side = random.random() < percent / 100
        calls, troubled = tallies[side]
        tallies[side] = Tally(calls + 1, troubled + (random.random() < rates[side]))
        if should_halt(*tallies):
            return tallies[1].calls
    return None


@pytest.mark.parametrize("percent", [10, 50, 90])
def test_equal_versions_are_seldom_halted_and_a_worse_one_is(percent):
    random = Random(percent)
    assert sum(bool(halts(random, percent, (0.02, 0.02))) for _ in range(400)) < 4
    assert max(halts(random, percent, (0.02, 1)) for _ in range(100)) <= 5
    assert all(halts(random, percent, (0.02, 0.3)) for _ in range(20))


@pytest.mark.parametrize(
    ("stable", "candidate", "word"),
    [
        ((0, 0), (0, 0), "too few"),
        ((90, 2), (10, 1), "too few"),
        ((900, 18), (900, 20), "alike"),
        ((900, 18), (100, 15), "worse"),
        ((900, 180), (100, 2), "better"),
    ],
)
def test_a_comparison_says_no_more_than_the_calls_show(stable, candidate, word):
    assert standing(Tally(*stable), Tally(*candidate)) == word


def test_a_candidate_that_the_bot_can_no_longer_run_is_flagged(db, shop):
    flow, ada = store(saying("Hi")).flow, Staff("ada")
    publish(flow)
    report("production")
    store(saying("Hi", pre_actions=[{"type": "function", "handler": "log_call"}]))
    share(10)
    store(saying("Hi"))
    assert url("flow_change", flow.pk) in ada.open(url("bot", "shop")).links
    assert "orders" not in ada.open(url("flow_changelist", status="broken")).text
    report("production", without=["log_call"])
    listed = ada.open(url("flow_changelist", status="broken")).text
    assert "production v1 v2 for 10%: the bot cannot run it" in listed
    for page in (url("flow_change", flow.pk), url("bot", "shop")):
        assert "Version 2 of “orders” is being rolled out" in ada.open(page).text
    share(0)
    assert "cannot run it" not in ada.open(url("flow_change", flow.pk)).text


def test_a_joint_release_says_which_rollout_it_ends(trial):
    page = Staff("ada").open(url("flow_group", flow=trial.pk))
    assert "ends the rollout that gives version 2 to 25%" in page.text
