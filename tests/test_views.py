import gzip
import json

import jsonschema
import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from flows_cms.core.manifest import MAX_MANIFEST_BYTES
from flows_cms.models import ApiKey, Flow, Report
from flows_cms.publishing import publish, unpublish

from .drafts import exported, reword, saying, shop_manifest, store

URL = "/api/flows/orders/"


def connect(name="reader", bot="shop", reports=""):
    key = ApiKey(name=name, bot=bot, reports=reports).issue()
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {key}"})


@pytest.fixture
def api(flow):
    publish(flow)
    return connect()


def error(response):
    assert response["Cache-Control"] == "no-store"
    assert response.json()["message"]
    return response.status_code, response.json()["error"]


def test_a_bot_gets_the_published_document_and_never_the_draft(api, flow):
    document = exported(flow)
    reword(flow, "Draft words")
    response = api.get(URL)
    assert response.json() == document
    assert response["X-Flow-Version"] == "1"
    assert response["Cache-Control"] == "private, no-cache"
    assert api.head(URL)["ETag"] == response["ETag"]


@pytest.mark.parametrize("query", ["", "?label=production", "?version=1"])
def test_a_fetch_is_one_read_cold_or_warm(flow, query, django_assert_num_queries):
    reword(flow, f"Never served before {query}")
    publish(flow)
    api = connect()
    with django_assert_num_queries(3) as queries:
        cold, warm = api.get(URL + query), api.get(URL + query)
        same = api.get(URL + query, headers={"If-None-Match": cold["ETag"]})
    assert all(each["sql"].split()[0] == "SELECT" for each in queries)
    assert (b"Never served" in cold.content, warm.content) == (True, cold.content)
    assert (same.status_code, same.content, same["X-Flow-Version"]) == (304, b"", "1")


def test_each_move_holds_on_the_next_request(api, flow):
    first = api.get(URL)
    cached = {"If-None-Match": first["ETag"]}
    reword(flow, "Second")
    publish(flow, "staging")
    assert api.get(URL, headers=cached).status_code == 304
    assert b"Second" in api.get(URL + "?label=staging").content
    publish(flow, at="staging")
    assert b"Second" in api.get(URL, headers=cached).content
    assert api.get(URL + "?version=1").content == first.content
    publish(flow, at=1)
    assert api.get(URL).content == first.content
    unpublish(flow)
    assert error(api.get(URL, headers=cached)) == (404, "not_found")
    assert api.get(URL).json()["reason"] == "not_published"


def test_unpublishing_withdraws_pinned_versions_until_they_are_published_again(api, flow):
    def readable():
        return [n for n in (1, 2, 3) if api.get(f"{URL}?version={n}").status_code == 200]

    reword(flow, "Second")
    publish(flow, "staging")
    publish(flow)
    assert readable() == [1, 2]
    unpublish(flow)
    assert readable() == [2]
    unpublish(flow, "staging")
    assert readable() == []
    reword(flow, "Third")
    publish(flow)
    assert readable() == [3]
    publish(flow, at=1)
    assert readable() == [1, 3]


def test_a_new_flow_under_an_old_slug_is_not_mistaken_for_it(api, flow):
    etag = api.get(URL)["ETag"]
    unpublish(flow)
    Flow.objects.all().delete()
    publish(store(saying("Ünï ☎")).flow)
    assert "Ünï ☎" in api.get(URL, headers={"If-None-Match": etag}).content.decode()


@pytest.mark.parametrize(
    ("header", "status"),
    [("W/{}", 304), ('"x", {}', 304), ("*", 304), ('"1"', 200), ("\xff", 200)],
)
def test_if_none_match_is_compared_weakly(api, header, status):
    etag = api.get(URL)["ETag"]
    assert api.get(URL, headers={"If-None-Match": header.format(etag)}).status_code == status


@pytest.mark.parametrize(
    ("accepted", "compressed"),
    [("gzip", True), ("br, gzip;q=0.5", True), ("gzip;q=0, br", False), ("identity", False)],
)
def test_the_body_is_compressed_only_when_that_is_accepted(api, accepted, compressed):
    response = api.get(URL, headers={"Accept-Encoding": accepted})
    body = gzip.decompress(response.content) if compressed else response.content
    assert body == api.get(URL).content
    assert ("Content-Encoding" in response) == compressed
    assert "Accept-Encoding" in response["Vary"]
    assert api.get(URL, headers={"If-None-Match": response["ETag"]}).status_code == 304


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic abc", "Bearer é\0"])
def test_every_guarded_address_needs_a_key(api, header):
    for method, url in [
        ("GET", URL),
        ("GET", "/api/flows/"),
        ("PUT", "/api/manifest/"),
        ("POST", "/api/manifest/check/"),
    ]:
        response = Client().generic(method, url, headers={"Authorization": header})
        assert error(response) == (401, "unauthorized")
        assert response.json()["reason"] == "unknown_key"
        assert response["WWW-Authenticate"] == "Bearer"


def test_an_admin_session_is_not_a_key(api, admin_client):
    assert admin_client.get(URL).status_code == 401


def test_a_revoked_key_stops_at_once(api):
    assert api.get(URL).status_code == 200
    ApiKey.objects.revoke()
    for url in (URL, URL + "?version=1", "/api/flows/missing/", "/api/flows/"):
        assert error(response := api.get(url)) == (401, "unauthorized")
        assert response.json()["reason"] == "revoked_key"


@pytest.mark.parametrize("query", ["", "?version=1"])
def test_another_bots_flow_looks_like_a_missing_one(api, query):
    etag = api.get(URL + query)["ETag"]
    stranger = connect("stranger", bot="other")
    theirs = stranger.get(URL + query, headers={"If-None-Match": etag})
    missing = stranger.get("/api/flows/missing/" + query)
    assert (theirs.status_code, theirs.content) == (404, missing.content)
    assert theirs.headers == missing.headers
    assert stranger.get("/api/flows/").json() == {"flows": []}


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        ("orders/?label=1", 400),
        ("orders/?label=", 400),
        ("orders/?label=a%00", 400),
        ("orders/?version=one", 400),
        ("orders/?version=-1", 400),
        ("orders/?version=" + "9" * 30, 400),
        ("orders/?version=1&label=production", 400),
        ("orders/?version=0", 404),
        ("orders/?label=draft", 404),
        ("a%00%ff/", 404),
        ("ORDERS/", 404),
    ],
)
def test_bad_input_gets_a_json_error(api, rest, status):
    assert error(api.get("/api/flows/" + rest))[0] == status


def test_a_wrong_method_names_the_right_ones(api):
    response = api.delete(URL)
    assert (error(response), response["Allow"]) == ((405, "method_not_allowed"), "GET, HEAD")


def test_the_list_has_published_flows_with_their_labels(api, flow):
    store(saying("Hi"), "unpublished")
    publish(flow, "staging")
    listed = [{"slug": "orders", "labels": {"production": 1, "staging": 1}}]
    assert api.get("/api/flows/").json() == {"flows": listed}


def test_the_schema_needs_no_key_and_fits_a_flow(flow, client):
    validator = jsonschema.Draft202012Validator(client.get("/api/schema/").json())
    assert validator.is_valid(exported(flow))
    assert not validator.is_valid({"nodes": {}})


def test_site_wide_login_and_transactions_leave_a_fetch_alone(api, settings, monkeypatch):
    login = "django.contrib.auth.middleware.LoginRequiredMiddleware"
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, login]
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    with CaptureQueriesContext(connection) as queries:
        assert api.get(URL).status_code == 200
    assert len(queries) == 1


def test_a_report_replaces_the_last_and_says_what_it_breaks(api):
    bot = connect("deployed", reports="production")
    assert bot.put("/api/manifest/", shop_manifest().model_dump_json()).json()["problems"] == []
    lacking = shop_manifest(without=["place_order"])
    answer = bot.put("/api/manifest/", lacking.model_dump_json()).json()
    (problem,) = answer.pop("problems")
    assert answer == {"bot": "shop", "labels": ["production"], "checked": 1}
    assert "place_order" in problem.pop("message")
    assert problem == {
        "flow": "orders",
        "label": "production",
        "version": 1,
        "code": "missing_tool",
        "severity": "error",
        "node": "confirm",
        "function": "place_order",
    }
    assert (Report.objects.get().manifest, Report.objects.get().key_name) == (lacking, "deployed")


def test_a_key_reports_only_for_its_own_label(api):
    body = shop_manifest().model_dump_json()
    assert error(api.put("/api/manifest/", body)) == (403, "forbidden")
    staging = connect("staging", reports="staging")
    assert error(staging.put("/api/manifest/?label=production", body)) == (403, "forbidden")
    assert not Report.objects.exists()


def test_a_check_covers_the_labels_asked_for_and_stores_nothing(api, flow):
    publish(flow, "staging")
    body = shop_manifest(without=["place_order"]).model_dump_json()

    def broken(client, query=""):
        response = client.post("/api/manifest/check/" + query, body, "application/json")
        return [problem["label"] for problem in response.json()["problems"]]

    staging = connect("staging", reports="staging")
    assert broken(api) == ["production", "staging"]
    assert broken(staging) == ["staging"]
    assert broken(staging, "?label=production") == ["production"]
    assert broken(connect("stranger", bot="other")) == []
    assert not Report.objects.exists()


def test_a_check_says_what_it_could_not_verify(api, flow):
    def verdict(manifest):
        return api.post("/api/manifest/check/", json.dumps(manifest), "application/json").json()

    manifest = shop_manifest().model_dump()
    assert "unchecked" not in verdict(manifest)
    manifest["handlers"]["check_stock"] = {"description": "Unread.", "writes": {"keys": ["item"]}}
    assert verdict(manifest)["unchecked"].startswith("Not checked: the cases of 'check_stock'")


def test_a_check_covers_pinned_versions_that_no_label_is_on(api, flow):
    body = shop_manifest(without=["place_order"]).model_dump_json()

    def check(query, client=api):
        return client.post("/api/manifest/check/?" + query, body, "application/json")

    def found(*arguments):
        answer = check(*arguments).json()
        return answer["checked"], [
            (p["label"], p["version"], p["code"]) for p in answer["problems"]
        ]

    reword(flow, "Second")
    publish(flow)
    live = ("production", 2, "missing_tool")
    assert found("") == found("pin=orders:2") == (1, [live])
    assert found("pin=orders:1&pin=orders:1") == (2, [live, ("pinned", 1, "missing_tool")])
    assert found("pin=orders:3") == (2, [live, ("pinned", 3, "not_published")])
    stranger = connect("stranger", bot="other")
    assert found("pin=orders:1", stranger) == (1, [("pinned", 1, "not_published")])
    for pin in ("", "orders", "orders:x", "a%00:1"):
        assert error(check(f"pin={pin}")) == (400, "bad_request")


def test_a_check_of_a_misspelt_label_does_not_pass(api):
    def check(label):
        return api.post(f"/api/manifest/check/?label={label}", "{}", "application/json")

    assert error(check("prodution")) == (404, "not_found")
    assert check("staging").json()["checked"] == 0


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"\xff", 400),
        (b"[" * 10_000, 400),
        (b'{"handlers": []}', 400),
        (json.dumps({"session_facts": ["\0"]}).encode(), 400),
        (b" " * (MAX_MANIFEST_BYTES + 1), 413),
    ],
    ids=["empty", "bytes", "deep", "shape", "nul", "large"],
)
def test_a_bad_manifest_is_refused(db, body, status):
    response = connect(reports="production").put("/api/manifest/", body)
    assert error(response) == (status, "invalid_manifest")
    assert not Report.objects.exists()
