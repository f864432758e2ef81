import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from flows_cms.calls.counting import tally_since
from flows_cms.core.calls.figures import Figures
from flows_cms.core.calls.records import MAX_BATCH_BYTES, MAX_BATCH_CALLS, CallRecord
from flows_cms.models import Call, CallDay
from flows_cms.publishing import publish

from ..drafts import reword
from ..test_views import connect, error
from .records import record, send, trouble


def post(api, *records):
    return api.post("/api/calls/", json.dumps(records), content_type="application/json")


def run(*words):
    call_command(*words, stdout=(out := StringIO()))
    return out.getvalue()


def counted(*options):
    return json.loads(run("flows_calls", "orders", "--json", *options))


@pytest.fixture
def api(live):
    return connect(reports="production")


def test_calls_are_counted_once_by_run_time_name(api):
    calls = [
        record("greet", "greet", "delivery.ask", ending="caller", variant="leeds"),
        record("greet", troubles=[trouble("missing_key", "sorry", "item")]),
    ]
    assert post(api, *calls, calls[0]).json() == {"stored": 2, "repeated": 1, "refused": []}
    assert post(api, *calls).json() == {"stored": 0, "repeated": 2, "refused": []}
    nodes = {
        "greet": {"entered": 2, "ended": 1, "troubled": 0},
        "delivery.ask": {"entered": 1, "ended": 1, "troubled": 0},
        "sorry": {"entered": 0, "ended": 0, "troubled": 1},
    }
    assert counted() == [{"version": 1, "calls": 2, "troubled": 1, "nodes": nodes}]
    assert counted("--variant=leeds")[0]["calls"] == 1
    assert counted("--label=staging") == []
    assert "Version 1. Calls: 2. With trouble: 1." in run("flows_calls", "orders")


def test_only_a_key_that_reports_for_the_label_may_send(api):
    assert error(post(connect("other"), record())) == (403, "forbidden")
    assert error(post(api, record(), record(label="staging"))) == (403, "forbidden")
    rival = post(connect("rival", "rival", "production"), record(), record(flow="none")).json()
    assert [each["message"] for each in rival["refused"]] == ["This key has no such flow."] * 2
    assert not Call.objects.exists()


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"transcript": "Hello"}, "calls.1.transcript"),
        ({"troubles": [trouble("KeyError: 'pin'")]}, "calls.1.troubles.0.cause"),
        ({"route": [{"node": "greet", "at": 0, "said": "Hi"}]}, "calls.1.route.0.said"),
        ({"route": [{"node": "greet", "at": 0, "replies": [1] * 21}]}, "calls.1.route.0.replies"),
        ({"reference": "a\0b"}, "calls.1.reference"),
        ({"version": 10**30}, "calls.1.version"),
        ({"started": "2026-01-01T00:00:00"}, "calls.1.started"),
        ({"route": [{"node": "greet", "at": 0}] * 201}, "calls.1.route"),
    ],
)
def test_a_malformed_batch_is_refused_whole_with_the_place(api, fields, place):
    response = post(api, record(), record(**fields))
    assert error(response) == (400, "invalid_calls")
    assert response.json()["message"].startswith(place + ":")
    assert not Call.objects.exists()


def test_a_batch_has_limits(api):
    assert error(post(api, *[record()] * (MAX_BATCH_CALLS + 1))) == (400, "invalid_calls")
    assert error(post(api, "x" * MAX_BATCH_BYTES)) == (413, "invalid_calls")
    assert post(api).json()["stored"] == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"version": 2},
        {"ago": timedelta(days=31)},
        {"ago": timedelta(days=-2)},
        {"started": "0001-01-01T00:00:00+23:00"},
        {"started": "9999-12-31T23:59:59-23:00"},
        {"troubles": [trouble("stalled", "no_such_node")]},
    ],
)
def test_a_call_that_cannot_be_stored_does_not_hold_up_the_rest(api, fields):
    bad = record(**fields)
    answer = post(api, bad, record()).json()
    assert (answer["stored"], [each["id"] for each in answer["refused"]]) == (1, [bad["id"]])


def test_any_version_is_accepted_and_so_is_a_fallback_file(live):
    reword(live, "Changed")
    publish(live)
    send(record(), record(version=2), record("old", version=None, troubles=[trouble("stale")]))
    assert [each["version"] for each in counted()] == [2, 1, None]


def test_single_calls_expire_as_others_arrive_and_their_counts_stay(live, settings):
    send(*(record("greet", ago=timedelta(days=days)) for days in (20, 10, 0)))
    settings.FLOWS_CMS = settings.FLOWS_CMS | {"KEEP_CALLS_DAYS": 15}
    send(record("greet"))
    assert Call.objects.count() == 3
    settings.FLOWS_CMS = settings.FLOWS_CMS | {"KEEP_CALLS_DAYS": 5}
    assert "Expired calls deleted: 1." in run("flows_maintain")
    assert (counted()[0]["calls"], counted("--days=15")[0]["calls"]) == (4, 3)


@pytest.mark.parametrize("use_tz", [True, False])
def test_a_tally_is_exact_to_the_moment_and_leaves_out_stale_copies(live, settings, use_tz):
    settings.USE_TZ, settings.TIME_ZONE = use_tz, "Asia/Kolkata"
    for hours in (73, 71, 30, 0):
        ago = timedelta(hours=hours)
        send(record(ago=ago), record(ago=ago, troubles=[trouble("stalled")], variant="leeds"))
        send(record(ago=ago, troubles=[trouble("stale")]))
        send(record(ago=ago), label="staging")
    since = timezone.now() - timedelta(hours=72)
    assert tally_since(live.pk, 1, "production", since) == (6, 3)
    assert tally_since(live.pk, 1, "production", timezone.now()) == (0, 0)
    assert CallDay.objects.filter(variant="leeds").exists()


names = st.sampled_from(["a", "b", "", "é\0"])
uses = st.fixed_dictionaries(
    {"name": names, "at": st.just(0), "case": st.none() | names, "to": st.none() | names}
)
visits = st.fixed_dictionaries(
    {"node": names, "at": st.just(0), "functions": st.lists(uses, max_size=2)}
)
records = st.builds(
    lambda route, troubles: CallRecord(**record(*route, troubles=troubles)),
    st.lists(visits, max_size=4),
    st.lists(st.builds(trouble, st.just("stalled"), st.none() | names, names), max_size=2),
)


@given(st.lists(records, max_size=3), st.lists(records, max_size=3))
def test_figures_are_the_same_however_calls_are_batched(some, others):
    whole = Figures.of(some + others)
    assert Figures.from_json(Figures.of(some).as_json(), Figures.of(others).as_json()) == whole
    assert all(node.entered <= len(some + others) for node in whole.nodes().values())
