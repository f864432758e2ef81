import asyncio
import json
import logging
import os
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from importlib import metadata

import pytest
from aiohttp import web

from flows_cms.client import ClientError, FlowClient, RefusedError, UnavailableError
from flows_cms.core.manifest import parse_manifest

from .calls import answering, fetch, hang, in_a_loop, refusing, until, until_fresh
from .server import KEY, Server, document, live_problem


async def cut_body(request):
    request.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{"initial_node"')
    request.transport.close()
    return web.Response()


async def stall_in_body(request):
    request.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{")
    await hang(request)


async def not_http(request):
    request.transport.write(f"nonsense {KEY}\r\n\r\n".encode())
    request.transport.close()
    return web.Response()


OUTAGES = {
    "500": answering(status=500),
    "429": answering(status=429),
    "hang": hang,
    "stall in the body": stall_in_body,
    "cut body": cut_body,
    "not HTTP": not_http,
    "proxy's page": answering(text="<html>Sign in</html>"),
    "proxy's error page": answering(status=400, text="<html>Bad host</html>"),
    "proxy's 401": answering(status=401, text="<html>Sign in</html>"),
    "proxy's 403": answering(status=403, text="<html>Blocked</html>"),
    "proxy's 404": answering(status=404, text="404 page not found"),
    "gateway's JSON": refusing(404, error="not_found", message="No route matched."),
    "unknown key": refusing(401, error="unauthorized", reason="unknown_key"),
    "other JSON": answering(text='{"initial_node": "a", "nodes": {}}'),
    "deep JSON": answering(text="[" * 100_000),
    "not UTF-8": answering(body=b"\xff\xfe"),
    "bad gzip": answering(body=b"plain", headers={"Content-Encoding": "gzip"}),
}


@in_a_loop
async def test_publishing_and_rolling_back_hold_on_the_next_call(server):
    async with FlowClient(server.url.rstrip("/"), KEY) as cms:
        for number in (1, 2, 2, 1):
            server.labels["production"] = number
            flow = await cms.get("order")
            assert (flow.text, flow.version, flow.stale) == (server.versions[number], number, False)
    assert ["If-None-Match" in r.headers for r, _ in server.requests] == [False, True, True, True]
    assert len({peer for _, peer in server.requests}) == 1


@in_a_loop
async def test_a_new_version_with_the_same_text_has_its_own_number(server):
    async with FlowClient(server.url, KEY) as cms:
        await cms.get("order")
        server.versions[3], server.labels["production"] = server.versions[1], 3
        assert (await cms.get("order")).version == 3


@in_a_loop
async def test_labels_and_pinned_versions_have_their_own_copies(server):
    async with FlowClient(server.url, KEY) as cms:
        assert (await cms.get("order", "staging")).version == 2
        assert (await cms.get("order", version=1)).version == 1
        server.stop()
        assert (await cms.get("order", "staging")).version == 2
        with pytest.raises(UnavailableError, match=r"no earlier copy of flow 'order' \(label prod"):
            await cms.get("order")


@in_a_loop
async def test_simultaneous_calls_share_a_request_that_outlives_a_cancelled_one(server):
    async with FlowClient(server.url, KEY) as cms:
        first, *others = [asyncio.create_task(cms.get("order")) for _ in range(20)]
        await asyncio.sleep(0)
        first.cancel()
        assert {flow.version for flow in await asyncio.gather(*others)} == {1}
    assert len(server.requests) == 1


@pytest.mark.parametrize("outage", OUTAGES)
@in_a_loop
async def test_an_outage_gives_the_last_good_copy_until_it_is_over(server, outage, caplog):
    caplog.set_level(logging.DEBUG, "flows_cms.client")
    async with FlowClient(server.url, KEY, timeout=0.5) as cms:
        await cms.get("order")
        server.fault = OUTAGES[outage]
        flow = await cms.get("order")
        assert (flow.text, flow.version, flow.stale) == (server.versions[1], 1, True)
        server.fault = None
        await until_fresh(lambda: cms.get("order"))
    assert "last good copy of flow 'order'" in caplog.text
    assert KEY not in caplog.text


@pytest.mark.parametrize("fault", [not_http, refusing(403, message=f"Not with {KEY}.")])
@in_a_loop
async def test_errors_never_hold_the_key(server, fault):
    server.fault = fault
    with pytest.raises(ClientError) as caught:
        await fetch(server)
    assert KEY not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(("status", "reason"), [(401, "revoked_key"), (404, "not_published")])
@in_a_loop
async def test_the_cms_s_word_ends_the_copy_and_ignores_the_fallback(
    server, status, reason, tmp_path
):
    (fallback := tmp_path / "order.json").write_text(document("Spare"))
    async with FlowClient(server.url, KEY, tmp_path / "cache") as cms:
        await cms.get("order")
        server.fault = refusing(status, reason=reason)
        with pytest.raises(RefusedError, match="The CMS says no") as caught:
            await cms.get("order", fallback=fallback)
        assert (caught.value.status, caught.value.code) == (status, "refused")
        server.stop()
        with pytest.raises(UnavailableError):
            await cms.get("order")
    assert not list((tmp_path / "cache").glob("*.flow"))


@in_a_loop
async def test_a_revoked_key_ends_every_copy_for_every_client_of_the_folder(server, tmp_path):
    async with FlowClient(server.url, KEY, tmp_path) as other:
        await other.get("order", "staging")
        server.fault = refusing(401, reason="revoked_key")
        with pytest.raises(RefusedError):
            await fetch(server, tmp_path)
        server.stop()
        with pytest.raises(UnavailableError):
            await other.get("order", "staging")
    assert not list(tmp_path.glob("*.flow"))


@in_a_loop
async def test_an_unknown_key_is_an_outage_that_is_logged_as_an_error(server, tmp_path, caplog):
    (fallback := tmp_path / "order.json").write_text(document("Spare"))
    assert (await fetch(server, key="unknown", fallback=fallback)).stale
    [error] = [record for record in caplog.records if record.levelno == logging.ERROR]
    assert "does not know this key" in error.getMessage()
    with pytest.raises(UnavailableError, match="does not know this key"):
        await fetch(server, key="unknown")


@in_a_loop
async def test_a_call_begun_after_a_rollback_does_not_join_an_older_request(server):
    server.labels["production"] = 2
    async with FlowClient(server.url, KEY, timeout=30) as cms:
        with server.holding_one_answer():
            early = asyncio.create_task(cms.get("order"))
            await until(lambda: server.held)
            server.labels["production"] = 1
            assert (await cms.get("order")).version == 1
        assert (await early).version == 2
        server.stop()
        assert (await cms.get("order")).version == 1


@pytest.mark.parametrize("later", ["new copy", "confirmed copy", "withdrawal"])
@in_a_loop
async def test_a_slow_answer_does_not_undo_a_later_one_on_disk(server, tmp_path, later):
    if later != "new copy":
        await fetch(server, tmp_path)
    server.labels["production"] = 2
    with server.holding_one_answer():
        slow = asyncio.create_task(fetch(server, tmp_path))
        await until(lambda: server.held)
        server.labels["production"] = 0 if later == "withdrawal" else 1
        with suppress(RefusedError):
            await fetch(server, tmp_path)
    assert (await slow).version == 2
    server.stop()
    if later == "withdrawal":
        with pytest.raises(UnavailableError):
            await fetch(server, tmp_path)
    else:
        assert (await fetch(server, tmp_path)).version == 1


@in_a_loop
async def test_files_from_a_clock_that_was_ahead_do_not_hold_back_new_answers(server, tmp_path):
    await fetch(server, tmp_path)
    for file in tmp_path.iterdir():
        os.utime(file, (time.time() + 3600,) * 2)
    server.labels["production"] = 2
    await fetch(server, tmp_path)
    server.stop()
    assert (await fetch(server, tmp_path)).version == 2


@in_a_loop
async def test_a_proxy_from_the_environment_is_used_unless_it_is_exempted(server, monkeypatch):
    proxy = Server()
    proxy.labels["production"] = 2
    try:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/api/").replace("//", "//me:pw@"))
        monkeypatch.setenv("no_proxy", "")
        assert (await fetch(server)).version == 2
        [(request, _peer)] = proxy.requests
        assert request.headers["Proxy-Authorization"] == "Basic bWU6cHc="

        proxy.fault = answering(status=403)
        monkeypatch.setenv("https_proxy", os.environ["http_proxy"])
        async with FlowClient(server.url.replace("http:", "https:"), KEY) as cms:
            with pytest.raises(UnavailableError, match="403") as caught:
                await cms.get("order")
        assert "pw" not in str(caught.value)
        assert KEY not in str(proxy.requests[-1][0].headers)

        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert (await fetch(server)).version == 1
    finally:
        proxy.stop()


@in_a_loop
async def test_a_redirect_is_not_followed(server):
    elsewhere = Server()
    server.fault = answering(status=307, headers={"Location": f"{elsewhere.url}flows/order/"})
    try:
        with pytest.raises(UnavailableError, match="redirect"):
            await fetch(server)
    finally:
        elsewhere.stop()
    assert not elsewhere.requests


@in_a_loop
async def test_a_restarted_bot_uses_a_private_file_that_holds_no_key(server, tmp_path):
    folder = tmp_path / "new" / "cache"
    await fetch(server, folder)
    assert not (await fetch(server, folder)).stale
    assert "If-None-Match" in server.requests[-1][0].headers
    server.stop()
    flow = await fetch(server, folder)
    assert (flow.text, flow.version, flow.stale) == (server.versions[1], 1, True)
    [file] = folder.iterdir()
    assert (file.stat().st_mode | folder.stat().st_mode) & 0o077 == 0
    assert KEY not in file.name + file.read_text()
    with pytest.raises(UnavailableError):
        await fetch(server, folder, key="another-bots-key")


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b"Gott", b"Gxtt")]
)
@in_a_loop
async def test_a_damaged_file_is_ignored_and_then_replaced(server, tmp_path, damage):
    await fetch(server, tmp_path)
    [file] = tmp_path.iterdir()
    file.write_bytes(damage(good := file.read_bytes()))
    server.fault = OUTAGES["500"]
    with pytest.raises(UnavailableError):
        await fetch(server, tmp_path)
    server.fault = None
    await fetch(server, tmp_path)
    assert file.read_bytes() == good


@in_a_loop
async def test_a_rolled_back_version_does_not_linger_in_a_shared_folder(server, tmp_path):
    async with FlowClient(server.url, KEY, tmp_path) as cms:
        await cms.get("order")
        server.labels["production"] = 2
        await fetch(server, tmp_path)
        server.labels["production"] = 1
        await cms.get("order")
    server.stop()
    assert (await fetch(server, tmp_path)).version == 1


@in_a_loop
async def test_clients_that_share_a_folder_learn_from_it_and_do_not_rewrite_it(server, tmp_path):
    async with FlowClient(server.url, KEY, tmp_path) as one:
        async with FlowClient(server.url, KEY, tmp_path) as other:
            for number in (1, 2):
                server.labels["production"] = number
                assert [(await cms.get("order")).version for cms in (one, other)] == [number] * 2
            [file] = tmp_path.iterdir()
            written = file.stat().st_ino
            for cms in (one, other, one):
                await cms.get("order")
            assert file.stat().st_ino == written
            server.labels["production"] = 1
            await other.get("order")
        server.stop()
        assert (await one.get("order")).version == 1


@in_a_loop
async def test_a_fallback_is_read_as_validate_reads_it(server, tmp_path):
    (fallback := tmp_path / "order.json").write_text(document("Spare"), encoding="utf-8-sig")
    server.stop()
    assert json.loads((await fetch(server, fallback=fallback)).text) == json.loads(
        document("Spare")
    )


@in_a_loop
async def test_an_unusable_cache_folder_does_not_fail_a_call(server, tmp_path, caplog):
    (tmp_path / "file").touch()
    assert (await fetch(server, tmp_path / "file")).version == 1
    assert "could not be saved" in caplog.text


@in_a_loop
async def test_the_fallback_comes_last_and_is_always_json(server, tmp_path):
    fallback = tmp_path / "order.yaml"
    fallback.write_text("initial_node: a\nnodes:\n  a: {task_messages: []}\n")
    await fetch(server, tmp_path / "cache")
    server.stop()
    assert (await fetch(server, tmp_path / "cache", fallback=fallback)).version == 1
    flow = await fetch(server, fallback=fallback)
    assert json.loads(flow.text) == {"initial_node": "a", "nodes": {"a": {"task_messages": []}}}
    assert (flow.version, flow.stale) == (None, True)
    fallback.write_text("nodes: [")
    for broken in (fallback, tmp_path / "absent.json"):
        with pytest.raises(UnavailableError, match=f"{broken.name} is unusable"):
            await fetch(server, fallback=broken)


@in_a_loop
async def test_mistaken_arguments_are_refused_before_anything_is_sent(server):
    for url in ("", "/api/", server.url.replace("//", "//me:pw@"), f"{server.url}?a=1"):
        with pytest.raises(ClientError, match="URL must look like"):
            FlowClient(url, KEY)
    for key in ("", None, "a\r\nX-Other: b"):
        with pytest.raises(ClientError, match="key is empty or damaged"):
            FlowClient(server.url, key)
    async with FlowClient(server.url, KEY) as cms:
        with pytest.raises(ClientError, match="not a flow's slug"):
            await cms.get("../manifest")
    assert not server.requests


async def pay(flow_manager, amount: int):
    """Take the payment."""
    flow_manager.state["paid"] = amount


@in_a_loop
async def test_a_report_sends_the_manifest_and_returns_what_it_breaks(server, caplog):
    server.problems = [live_problem(added_later=1), live_problem(severity="warning")]
    async with FlowClient(server.url, KEY) as cms:
        report = await cms.report({"pay": pay}, session_facts=["shop"], action_types=["ring"])
        checked = await cms.check({"pay": pay}, label="staging")
    assert [request.method for request, _ in server.requests] == ["PUT", "POST"]
    manifest = parse_manifest(server.manifests[0])
    assert manifest.tools["pay"].writes.keys == ("paid",)
    assert (manifest.session_facts, list(manifest.action_types)) == (("shop",), ["ring"])
    assert manifest.pipecat_version == metadata.version("pipecat-ai")
    assert [(problem.flow, problem.node) for problem in report.errors] == [("order", "confirm")]
    assert checked.labels == ("staging",)
    assert "breaks flow 'order'" in caplog.text


@in_a_loop
async def test_a_check_names_the_versions_that_were_pinned_or_are_declared(server):
    async with FlowClient(server.url, KEY) as cms:
        await cms.get("order", version=2)
        await cms.check({"pay": pay}, pins=[("survey", 7)])
    assert server.requests[-1][0].query.getall("pin") == ["order:2", "survey:7"]


@pytest.mark.parametrize("outage", ["500", "proxy's 404", "proxy's page", "other JSON"])
@in_a_loop
async def test_an_outage_while_reporting_can_be_caught(server, outage):
    server.fault = OUTAGES[outage]
    async with FlowClient(server.url, KEY) as cms:
        with pytest.raises(UnavailableError, match="The CMS at http"):
            await cms.report({"pay": pay})


def test_fetching_a_flow_imports_no_framework(server):
    code = f"""if True:
        import asyncio, sys
        from flows_cms.client import FlowClient
        async def call():
            async with FlowClient({server.url!r}, {KEY!r}) as cms:
                await cms.get("order")
        asyncio.run(call())
        print(*sys.modules)
    """
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"django", "pipecat", "pydantic", "yaml"} & set(imported)
