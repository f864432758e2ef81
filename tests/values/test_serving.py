"""What bots get of variants, over HTTP and through the client."""

import asyncio
import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows_cms.client import FlowClient, RefusedError, UnavailableError
from flows_cms.core.changes.values import Cell, with_cells
from flows_cms.core.writing import to_yaml, values_to_yaml
from flows_cms.publishing import publish, unpublish

from .conftest import CLINICS, put, said

LEEDS = "Smiles Leeds is insured. Open 9 to 5."


@pytest.mark.parametrize("name", ["leeds", "ls", "%2B441134960000", "+441134960000"])
def test_a_variant_is_one_query_by_any_name(booking, fetch, name, django_assert_num_queries):
    publish(booking)
    with django_assert_num_queries(1):
        assert said(fetch(f"?variant={name}").json()) == LEEDS
    packed = fetch(f"?variant={name}", **{"Accept-Encoding": "gzip"}).content
    assert said(json.loads(gzip.decompress(packed))) == LEEDS
    assert said(fetch().json()) == "Bright Smiles is insured. Open 9 to 5."


@pytest.mark.parametrize("name", ["hull", "", "Leeds", "%00"])
def test_an_unknown_variant_is_not_found(booking, fetch, name):
    publish(booking)
    answer = fetch(f"?variant={name}")
    assert (answer.status_code, answer.json()["reason"]) == (404, "unknown_variant")


def test_one_variant_is_never_confirmed_by_the_tag_of_another(booking, fetch):
    publish(booking)
    held = {"If-None-Match": fetch("?variant=leeds")["ETag"]}
    queries = ["?variant=ls", "?variant=york", "", "?variant=leeds&with=values"]
    assert [fetch(query, **held).status_code for query in queries] == [304, 200, 200, 200]


@pytest.fixture
def get(transactional_db, live_server, key, tmp_path):
    """Fetches as a new process of a bot would, which has only the folder of the one before."""

    async def call(**choices):
        async with FlowClient(f"{live_server.url}/api/", key, tmp_path / "cache", timeout=9) as cms:
            return await cms.get("booking", **choices)

    with ThreadPoolExecutor(1) as pool:
        yield lambda **choices: pool.submit(asyncio.run, call(**choices)).result()


@pytest.fixture
def outage(monkeypatch):
    def fail(*arguments):
        raise OSError

    return lambda: monkeypatch.setattr("flows_cms.api.serving.fetch", fail)


def test_the_client_gives_long_values_and_keeps_a_copy_for_each_variant(
    get, booking, fetch, outage
):
    put(with_cells(CLINICS, {Cell("default", "script"): "é\n" * 50_000}))
    publish(booking)
    fetched = get(variant="ls")
    assert fetched.text == fetch("?variant=leeds").text
    assert (fetched.variant, fetched.values["voice"]) == ("leeds", "bob")
    assert fetched.values["legal"] == "Smiles Leeds is insured."
    assert get(variant="ls") == fetched
    assert get().values["voice"] == "amy"
    outage()
    for name in ("leeds", "ls", "+441134960000"):
        copy = get(variant=name)
        assert (copy.stale, copy.text, copy.values) == (True, fetched.text, fetched.values)
    with pytest.raises(UnavailableError):
        get(variant="york")


def test_an_alias_that_has_moved_is_not_served_the_old_site(get, booking, outage):
    publish(booking)
    get(variant="ls"), get(variant="+441134960000")
    put(with_cells(CLINICS, {Cell("aliases", "", "leeds"): "", Cell("aliases", "", "york"): "ls"}))
    publish(booking)
    get(variant="york"), get(variant="leeds")
    outage()
    assert get(variant="ls").variant == "york"
    with pytest.raises(UnavailableError):
        get(variant="+441134960000")


def test_an_unknown_variant_ends_no_copy_but_an_unpublish_ends_all(
    get, booking, outage, monkeypatch
):
    publish(booking)
    get(variant="leeds")
    with pytest.raises(RefusedError, match="no variant"):
        get(variant="hull")
    outage()
    assert get(variant="leeds").stale
    monkeypatch.undo()
    unpublish(booking)
    with pytest.raises(RefusedError):
        get(variant="york")
    outage()
    with pytest.raises(UnavailableError):
        get(variant="leeds")


def test_a_fallback_does_not_bring_back_a_name_that_has_gone(get, booking, outage, tmp_path):
    (tmp_path / "values.yaml").write_text(values_to_yaml(CLINICS))
    (file := tmp_path / "booking.yaml").write_text(to_yaml(booking.draft().document))
    publish(booking)
    get(variant="ls")
    put(with_cells(CLINICS, {Cell("aliases", "", "leeds"): "", Cell("aliases", "", "york"): None}))
    publish(booking)
    get(variant="leeds")
    with pytest.raises(RefusedError):
        get(variant="york")
    outage()
    for name in ("york", "ls"):
        with pytest.raises(UnavailableError, match="withdrawn that name"):
            get(variant=name, fallback=file)


def test_a_fallback_is_filled_from_the_values_beside_it(get, booking, outage, tmp_path):
    (tmp_path / "values.yaml").write_text(values_to_yaml(CLINICS))
    (file := tmp_path / "booking.yaml").write_text(to_yaml(booking.draft().document))
    outage()
    fetched = get(variant="ls", fallback=file)
    assert (said(json.loads(fetched.text)), fetched.values["voice"]) == (LEEDS, "bob")
    with pytest.raises(UnavailableError, match="no variant called 'hull'"):
        get(variant="hull", fallback=file)
