import json
import re
from datetime import timedelta
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from flows_cms.core.calls.records import Cause
from flows_cms.core.format.values import ValueSet, Variant
from flows_cms.models import Action, Message
from flows_cms.publishing import publish
from flows_cms.values.importing import import_values

from ..admin.staff import url
from ..drafts import DESIGNER, reword
from .records import record, send, trouble


def visit(node, function=None, to=None, case=None, **more):
    functions = [{"name": function, "at": 1, "case": case, "to": to}] if function else []
    return {"node": node, "at": 0, "functions": functions, **more}


TO_CONFIRM = [
    visit("greet", "check_stock", "greet"),
    visit("greet", "check_stock", "delivery.ask", "in_stock", replies=[1000, 2000]),
    visit("delivery.ask", "save_address", "delivery.check"),
    visit("delivery.check", "address_is_right", "confirm"),
]
NO_ITEM = trouble("missing_key", "confirm", "item")


def words(response):
    assert response.status_code == 200
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


@pytest.fixture
def called(flow):
    values = ValueSet({"hours": "9 to 5"}, (), {"leeds": Variant((), {})})
    import_values(DESIGNER, flow.bot, values, previewed=None)
    publish(flow)
    send(
        record(*TO_CONFIRM, "confirm", reference="<b>CA1</b>", variant="leeds"),
        record(*TO_CONFIRM, troubles=[NO_ITEM], ending="apology", reference="CA2"),
        record(visit("greet"), ending="caller", ago=timedelta(days=10)),
    )
    return flow


def test_a_flow_without_calls_says_how_to_get_them_and_shows_nothing_elsewhere(live, admin_client):
    assert "watch(cms" in words(admin_client.get(url("flow_call_list", live.pk), follow=True))
    assert "Reached by" not in words(admin_client.get(url("node_change", live.nodes.first().pk)))


def test_the_map_counts_calls_for_a_period_and_a_variant(called, admin_client):
    def shown(**query):
        return words(admin_client.get(url("flow_calls", called.pk, **query)))

    page = shown()
    for figure in ("check_stock: in_stock · 2", "start · 3 · 1 hung up", "1 · 1 trouble", "1.5 s"):
        assert figure in page
    assert "Calls: 2. With trouble: 1. v1" in page
    assert "start · 2 " in shown(days=7)
    assert "check_stock: in_stock · 1" in shown(variant="leeds")
    assert "had no calls" in shown(variant="none", label="?", version="9" * 30, days="x")


def test_two_versions_are_compared(called, admin_client):
    reword(called, "Changed")
    publish(called)
    send(record("greet", version=2))
    compare = url("flow_calls", called.pk, against=1)
    assert "too few calls" in words(admin_client.get(compare))
    send(*(record("greet", version=2) for _ in range(100)))
    send(*(record(troubles=[NO_ITEM]) for _ in range(20)))
    assert "Version 2 has less trouble than version 1" in words(admin_client.get(compare))


def test_trouble_links_to_its_field_for_as_long_as_the_draft_has_it(called, admin_client):
    send(record("goodbye", troubles=[trouble("action_failed", "goodbye", "post_actions.0")]))
    message = Message.objects.get(content__startswith="Read back")
    action = Action.objects.get(type="notify_staff")
    page = admin_client.get(url("flow_calls", called.pk))
    assert "because {{ item }} had no value" in words(page)
    assert "The action 'notify_staff' failed" in words(page)
    assert f"#message-{message.pk}-content" in page.text
    assert f"#action-{action.pk}" in page.text
    node_page = words(admin_client.get(url("node_change", message.node_id)))
    assert "Reached by: 1 (25%)" in node_page
    assert "{{ item }} had no value" in node_page
    Action.objects.filter(pk=action.pk).update(type="other")
    assert "#action-" not in admin_client.get(url("flow_calls", called.pk)).text


@pytest.mark.parametrize("version", [1, None])
def test_every_cause_is_told_whatever_it_names(live, admin_client, version):
    troubles = [trouble(cause, "greet", "<i>%s") for cause in Cause]
    call = record(visit("greet", "<i>", "sorry", "<i>"), troubles=troubles, version=version)
    send(call)
    for page in ("flow_calls", "flow_call_list", "flow_call"):
        response = admin_client.get(url(page, live.pk, call=call["id"]))
        assert "greet" in words(response)
        assert "<i>" not in response.text


def test_the_flow_list_flags_trouble_only_in_what_is_live(called, admin_client):
    assert "v1: trouble in 1 of 2 calls" in words(admin_client.get(url("flow_changelist")))
    reword(called, "Mended")
    publish(called)
    assert "trouble in" not in words(admin_client.get(url("flow_changelist")))


def test_single_calls_are_listed_found_and_hidden_once_expired(called, admin_client, settings):
    def listed(**query):
        page = admin_client.get(url("flow_call_list", called.pk, **query)).text
        return re.findall(r"call=([-0-9a-f]{36})", page)

    (failed,) = listed(trouble="any")
    assert listed(q="CA2") == listed(q=failed) == [failed]
    assert listed(variant="leeds") == listed(q="<b>CA1</b>") != []
    oldest = listed()[-1]
    moment = record()["started"]
    send(*(record(started=moment) for _ in range(30)))
    first = listed()
    assert len({*first, *listed(before=first[-1])}) == 33
    settings.FLOWS_CMS = settings.FLOWS_CMS | {"KEEP_CALLS_DAYS": 5}
    assert listed(q=oldest) == []
    assert admin_client.get(url("flow_call", called.pk, call=oldest)).status_code == 404


@pytest.mark.parametrize(
    ("reference", "outcome"),
    [("<b>CA1</b>", "Read back (item)"), ("CA2", "{{ item }} has no value")],
)
def test_a_route_opens_in_the_rehearsal(called, admin_client, reference, outcome):
    call = called.calls.get(reference=reference)
    page = admin_client.get(url("flow_call", called.pk, call=call.uuid)).context
    assert len(json.loads(page["steps"])) == 5
    assert outcome in words(admin_client.post(page["rehearse_url"], {"steps": page["steps"]}))


def test_a_route_becomes_a_scenario(called, admin_client):
    call = called.calls.get(variant="leeds")
    page = admin_client.get(url("flow_call", called.pk, call=call.uuid)).context
    saving = {"steps": page["steps"], "save": "1", "name": "As it happened"}
    assert "As it happened" in admin_client.post(page["rehearse_url"], saving, follow=True).text
    assert called.scenarios.count() == 1


def test_the_figures_are_read_without_touching_single_calls(called, admin_client):
    pages = url("flow_calls", called.pk), url("node_change", called.nodes.first().pk)
    with CaptureQueriesContext(connection) as queries:
        for page in (*pages, url("flow_changelist")):
            admin_client.get(page)
    assert not [query for query in queries if '"flows_cms_call"' in query["sql"]]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by a table's size.")
@pytest.mark.parametrize(
    ("query", "index"),
    [
        ({}, "flows_cms_calls"),
        ({"q": "CA2"}, "flows_cms_calls_reference"),
        ({"variant": "leeds"}, "flows_cms_calls_variant"),
        ({"trouble": "any"}, "flows_cms_calls_troubled"),
    ],
)
def test_each_list_of_calls_is_read_from_its_own_index(called, admin_client, query, index):
    with CaptureQueriesContext(connection) as queries:
        admin_client.get(url("flow_call_list", called.pk, **query))
    (sql,) = [each["sql"] for each in queries if '"flows_cms_call"' in each["sql"]]
    with connection.cursor() as cursor:
        plan = str(cursor.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())
    assert f"INDEX {index} " in plan
    assert "started_at>?)" in plan, "The index is read further than the calls that match."
