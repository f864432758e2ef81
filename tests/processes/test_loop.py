"""The whole loop, on PostgreSQL with several workers and calls through real Pipecat."""

import asyncio
import json

from aiohttp import web
from aiohttp.test_utils import TestServer

from flows_cms.client import FlowClient
from flows_cms.client.cli import main
from project.demo import calls

from .staff import Staff, node_page, publish_page

FLOW = """
initial_node: greet
nodes:
  greet:
    task_messages: [{role: developer, content: Say hello.}]
    functions:
      - {name: done, transition_only: true, description: The caller is done., transition_to: bye}
  bye:
    task_messages: [{role: developer, content: Say goodbye.}]
    post_actions: [{type: end_conversation}]
"""
SCENARIOS = """
scenarios:
  - name: The call ends
    turns: [{caller: That is all., expect: {calls: [done], node: bye}}]
"""


async def ring(url, key, count):
    """Calls from people who withhold their number, so that the state has no ``caller``."""
    llm = web.Application()
    llm.router.add_post("/chat/completions", calls.complete)
    async with FlowClient(url, key, timeout=30) as cms, TestServer(llm, host="127.0.0.1") as server:
        address = str(server.make_url("/"))
        await asyncio.gather(*(calls.place_call(cms, address, "hello", 0) for _ in range(count)))


def test_push_edit_scenarios_approval_rollout_halt_and_rollback(
    deploy, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(calls, "VARIANTS", [None])
    site = deploy("postgres")
    site.manage("createsuperuser", "--noinput", "--username=pat", "--email=")
    key = site.manage(
        "flows_key", "create", "ci", "--bot=demo", "--edits", "--publishes=production"
    )
    server = site.serve(workers=3, DJANGO_SETTINGS_MODULE="tests.processes.approval_settings")
    writer, pat, api = Staff(server), Staff(server, username="pat"), f"{server.url}/api/"

    def send(person, path, **changes):
        return person.submit(path, person.open(path) | changes)

    def reword(text):
        assert send(writer, node_page(site, "greet"), **{"messages-0-content": text}).status == 302

    (tmp_path / "hello.yaml").write_text(FLOW)
    (tmp_path / "hello.scenarios.yaml").write_text(SCENARIOS)
    push = ["push", str(tmp_path), "--url", api, "--key", key.strip()]
    assert main([*push, "--publish", "production"]) == 1
    assert "approved" in "".join(capsys.readouterr())
    assert main(push) == 0
    publish = publish_page(site, "hello")
    assert send(pat, publish).status == 302

    # The scenario now needs a sample value, and the writer needs a second person.
    reword("Say hello to {{ caller.first_name }}.")
    assert send(pat, publish, share="99").status == 200
    samples = json.dumps([{"key": "caller.first_name", "kind": "text", "value": "Sam"}])
    send(writer, publish.replace("publish", "change"), sample_values=samples)
    assert send(writer, publish, share="99").status == 200
    assert send(pat, publish, share="99").status == 302
    assert "share=99" in server.fetch("hello").headers["X-Flow-Rollout"]

    asyncio.run(ring(api, site.key, 10))
    assert site.row("LabelMove", halted=True)["share"] == 0
    assert "X-Flow-Rollout" not in server.fetch("hello").headers

    reword("Say good morning.")
    assert send(pat, publish).status == 302
    assert "good morning" in server.fetch("hello").text
    assert send(writer, f"{publish}?at=1").status == 302
    assert {server.fetch("hello").version for _each_worker in range(9)} == {1}
