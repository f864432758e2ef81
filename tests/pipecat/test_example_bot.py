"""``project/bot.py`` in a process of its own, against a real server and a scripted LLM."""

# ruff: noqa: F811 - pytest finds the imported fixtures by their names.

import asyncio
import json
import sys
from collections import deque
from contextlib import AsyncExitStack

import pytest

from project.examples import handlers
from tests.processes.deployment import (  # noqa: F401
    EXAMPLES,
    PATIENCE,
    ROOT,
    deploy,
    deployments,
    environment,
    python,
    site,
)
from tests.processes.staff import Staff, node_page, publish_page

from .harness import scripted_llm, use

GREETING = "Greet Sam and ask what is wrong with the bike."
WAITING = "Ctrl-D to stop.]\n"


class Bot:
    """The caller's side of the terminal. The LLM answers only while a method is running."""

    def __init__(self, run, llm, env):
        self._run, self._env, self._process = run, env, None
        self._turns, self.requests = llm

    def call(self):
        """Book a repair, starting the bot if need be. Gives what it printed."""
        self.requests.clear()
        self._turns.clear()
        self._turns += ["What is wrong?", use("quote_repair", job="brakes"), use("accept_quote")]
        self._turns += [use("book_slot", day="Friday"), use("finish_call"), "Good ride!"]
        return self._run(asyncio.wait_for(self._call(), PATIENCE))

    @property
    def first_prompt(self):
        return json.dumps(self.requests[0]["messages"])

    def stop(self):
        """End its input, and give its exit status."""
        process, self._process = self._process, None
        process.stdin.close()
        try:
            return self._run(asyncio.wait_for(process.wait(), PATIENCE))
        finally:
            if process.returncode is None:
                process.kill()

    async def _call(self):
        if self._process:
            self._process.stdin.write(b"\n")
        else:
            pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-m", "project.bot", cwd=ROOT, env=self._env, **pipes
            )
        printed = ""
        while not printed.endswith(WAITING):
            line = (await self._process.stdout.readline()).decode()
            assert line, f"The bot exited after printing:\n{printed}"
            printed += line
            if line == "Bot: What is wrong?\n":
                self._process.stdin.write(b"My brakes squeal.\n")
        return printed

    async def kill(self):
        if self._process:
            self._process.kill()
            await self._process.wait()


@pytest.fixture
def server(site):
    site.manage("flows_import", EXAMPLES / "bike_repair.yaml", "--publish")
    return site.serve()


@pytest.fixture
def bot(site, server):
    turns, requests, stack = deque(), [], AsyncExitStack()
    with asyncio.Runner() as runner:
        env = environment(
            DATA_DIR=site.folder,
            FLOWS_CMS_KEY=site.key,
            FLOWS_CMS_URL=f"{server.url}/api/",
            OPENAI_API_KEY="unused",
            OPENAI_BASE_URL=runner.run(stack.enter_async_context(scripted_llm(turns, requests))),
            PYTHONUNBUFFERED=1,
        )
        bot = Bot(runner.run, (turns, requests), env)
        stack.push_async_callback(bot.kill)
        yield bot
        runner.run(stack.aclose())


def whole_call(heading):
    return (
        f"[bike_repair, {heading}]\n"
        "Bot: What is wrong?\n"
        "Bot: You are booked in for Friday at eleven o'clock. Is that everything?\n"
        "Bot: Good ride!\n"
        f"[Press Enter to call again, or {WAITING}"
    )


def test_words_changed_in_the_admin_reach_the_next_call_and_can_be_rolled_back(site, server, bot):
    assert bot.call() == whole_call("version 1")
    assert GREETING in bot.first_prompt

    staff, page = Staff(server), node_page(site, "welcome")
    words = {"messages-0-content": "Welcome {{ caller.first_name }} back."}
    assert staff.submit(page, staff.open(page) | words).status == 302
    assert bot.call() == whole_call("version 1")
    assert GREETING in bot.first_prompt

    page = publish_page(site, "bike_repair")
    assert staff.submit(page, staff.open(page)).status == 302
    assert bot.call() == whole_call("version 2")
    assert "Welcome Sam back." in bot.first_prompt
    assert GREETING not in bot.first_prompt

    site.manage("flows_publish", "bike_repair", "--at=1")
    assert bot.call() == whole_call("version 1")
    assert GREETING in bot.first_prompt

    assert bot.stop() == 0
    assert "book_slot" in site.row("Report", bot="demo", label="production")["body"]


def test_calls_go_on_through_an_outage_and_stop_when_the_key_is_revoked(site, server, bot):
    assert bot.call() == whole_call("version 1")

    server.hang()
    assert bot.call() == whole_call("version 1, stale")

    server.close()
    assert bot.call() == whole_call("version 1, stale")

    assert bot.stop() == 0
    assert bot.call() == whole_call("version 1, stale")

    server.start()
    assert bot.call() == whole_call("version 1")

    site.manage("flows_key", "revoke", "bot")
    assert bot.call().startswith("[Cannot take the call. The CMS answered 401")

    server.close()
    assert "There is no earlier copy" in bot.call()
    assert bot.requests == []
    assert bot.stop() == 1


def test_the_command_line_checks_and_reports_what_a_bot_offers(site, server, bot):
    (site.folder / "newer.py").write_text(
        "from project.examples.handlers import *\n"
        "from project.examples.handlers import book_slot as reserve_slot\n"
        "del book_slot\n"
    )
    env = environment(
        FLOWS_CMS_KEY=site.key, FLOWS_CMS_URL=f"{server.url}/api/", PYTHONPATH=site.folder
    )

    def flows_cms(command, module):
        script = "from flows_cms.client.cli import main; raise SystemExit(main())"
        facts = ["--session-facts", *handlers.SESSION_FACTS]
        return python("-c", script, command, "--handlers", module, *facts, env=env)

    assert flows_cms("check", "project.examples.handlers").returncode == 0
    check = flows_cms("check", "newer")
    assert check.returncode == 1
    assert "error: bike_repair (production, version 1), node choose_day" in check.stdout
    assert site.rows("Report") == []

    # Once the newer code has reported, a flow can use its tool, which the example bot lacks.
    assert flows_cms("report", "newer").returncode == 0
    file = site.folder / "bike_repair.yaml"
    file.write_text((EXAMPLES / file.name).read_text().replace("book_slot", "reserve_slot"))
    site.manage("flows_import", file, "--replace", "--publish")
    printed = bot.call()
    assert printed.startswith("[Cannot take the call.")
    assert "reserve_slot" in printed
