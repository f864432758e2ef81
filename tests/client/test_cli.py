import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import flows_cms
from flows_cms.core.manifest import parse_manifest

from .server import KEY, live_problem

TOOLS = """
GO = object()
FACTS = {"caller": {"name": "s3cret"}}

async def pay(flow_manager, details: dict):
    'Take the payment.'
    flow_manager.state.update(details)
    return {"paid": details["paid"]}, GO
"""

FLOW = """\
initial_node: start
nodes:
  start:
    task_messages: [{role: developer, content: Take the payment.}]
    functions:
      - {name: pay, transition_to: end}
  end:
    task_messages: [{role: developer, content: "Read out {{ receipt }}."}]
    post_actions: [{type: end_conversation}]
"""


@pytest.fixture
def command(tmp_path):
    """Runs ``flows-cms`` in a bot's folder, as the installed script does."""
    (tmp_path / "shop.py").write_text(TOOLS)
    (tmp_path / "order.yaml").write_text(FLOW)

    def run(line, without=("django", "pipecat"), **environment):
        script = (
            f"import sys; sys.modules.update(dict.fromkeys({without!r}));"
            "from flows_cms.client.cli import main; sys.exit(main())"
        )
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("FLOWS_CMS_")}
        done = subprocess.run(
            [sys.executable, "-P", "-c", script, *line.split()],
            cwd=tmp_path,
            env=inherited | {"PYTHONPATH": str(Path(flows_cms.__file__).parents[1])} | environment,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr

    return run


def test_pipecat_is_imported_only_for_its_schemas_and_without_its_banner(command):
    _status, shown = command("manifest --handlers shop", without=(), PYTHONPROFILEIMPORTTIME="1")
    assert " pipecat\n" not in shown
    _status, shown = command("manifest --handlers shop --json", without=())
    assert json.loads(shown)["handlers"]["pay"]["tool_schema"]["name"] == "pay"


def test_report_sends_the_manifest_and_lets_the_bot_start_whatever_it_breaks(command, server):
    server.problems = [live_problem()]
    status, output = command(
        "report --handlers shop --session-facts a b --action-types ring --state-writes pay=x,y",
        FLOWS_CMS_URL=server.url,
        FLOWS_CMS_KEY=KEY,
    )
    assert (status, output.count("It offers 'pay'.")) == (0, 1)
    manifest = parse_manifest(server.manifests[0])
    assert manifest.tools["pay"].writes.keys == ("x", "y")
    assert (manifest.session_facts, list(manifest.action_types)) == (("a", "b"), ["ring"])


@pytest.mark.parametrize(
    ("severity", "flag", "expected"),
    [("error", "", 1), ("warning", "", 0), ("warning", "--strict", 1)],
)
def test_check_lists_each_live_flow_and_node_at_fault(command, server, severity, flag, expected):
    server.problems = [live_problem(severity=severity, message="Bad\x1b[2J\nname")]
    status, output = command(f"check --handlers shop --url {server.url} --key {KEY} {flag}")
    assert status == expected
    assert r"order (production, version 3), node confirm: Bad\x1b[2J\nname" in output


def test_being_unable_to_check_has_its_own_status(command, server):
    cms = f"--url {server.url} --key"
    for line, reason, options in [
        ("check --handlers shop", "Set FLOWS_CMS_URL", {}),
        (f"check --handlers shop {cms} wrong", "answered 401", {}),
        (f"check --handlers shop {cms} {KEY}", "needs aiohttp", {"without": ("aiohttp",)}),
        ("validate order.yaml --handlers shpo", "'shpo' could not be imported", {}),
        ("validate absent.yaml --handlers shop", "absent.yaml", {}),
        ("validate order.yaml --handlers shop --state-writes pay", "takes NAME=KEY", {}),
    ]:
        status, output = command(line, **options)
        assert (status, reason in output) == (2, True), output


@pytest.mark.parametrize(
    ("arguments", "expected", "words"),
    [
        ("order.yaml --handlers shop --state-writes pay=receipt --strict", 0, "No problems."),
        ("order.yaml --handlers shop", 0, "[maybe_unset_placeholder]"),
        ("order.yaml --handlers shop --strict", 1, "warning: order.yaml, line 8"),
        ("order.yaml --handlers json", 1, "error: order.yaml, line 6"),
    ],
)
def test_validate_needs_neither_a_server_nor_aiohttp(command, arguments, expected, words):
    status, output = command(f"validate {arguments}", without=("aiohttp", "django", "pipecat"))
    assert (status, words in output) == (expected, True), output


def test_check_names_the_pinned_versions(command, server):
    check = f"check --handlers shop --url {server.url} --key {KEY} --pin order:1"
    assert command(f"{check} survey:7")[0] == 0
    assert server.requests[-1][0].query.getall("pin") == ["order:1", "survey:7"]
    status, output = command(f"{check} survey")
    assert (status, "takes SLUG:NUMBER" in output) == (2, True)


def test_a_bad_target_does_not_hide_an_unknown_tool(command, tmp_path):
    flawed = FLOW.replace("transition_to: end}", "transition_to: edn}\n      - {name: pya}")
    (tmp_path / "order.yaml").write_text(flawed + "global_functions: [{name: [1]}]\n")
    status, output = command("validate order.yaml --handlers shop")
    assert (status, output.count("[unknown_target]"), output.count("[missing_tool]")) == (1, 1, 1)
    assert "order.yaml, line 7: Node 'start' offers 'pya'" in output


def test_the_manifest_shows_what_was_read_and_what_would_settle_the_rest(command):
    line = (
        "manifest --handlers shop --session-facts shop:FACTS --blank-facts receipt --global-tools"
    )
    assert command(line)[1].splitlines() == [
        "tool pay(details: dict)",
        "  field paid: ?",
        "  returns {paid: ?}",
        "  may set any key: declare what it sets with --state-writes pay=KEY,KEY",
        "session facts: caller.name, receipt (blank)",
    ]
    sent = command(f"{line} --json")[1]
    assert parse_manifest(sent).global_tools == {}
    assert "s3cret" not in sent


def test_what_was_not_checked_is_said_in_one_line_that_fails_nothing(command, tmp_path):
    branching = FLOW.replace("to: end", "to: {field: paid, cases: {card: end}}")
    (tmp_path / "order.yaml").write_text(branching)
    status, output = command(
        "validate order.yaml --strict --handlers shop --state-writes pay=receipt"
    )
    _checking, quiet, verdict = output.splitlines()
    assert quiet.startswith("Not checked: the cases of 'pay' (annotate it")
    assert (verdict, status) == ("No problems.", 0)


def test_handlers_that_name_a_class_are_refused_plainly(command, tmp_path):
    (tmp_path / "kit.py").write_text("class Tools:\n    async def pay(self, flow_manager): ...")
    status, output = command("validate order.yaml --handlers kit.Tools")
    assert status == 2
    assert "'Tools' are a class" in output
