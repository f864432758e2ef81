import json
import sys
from pathlib import Path

import pytest

from flows_cms.core import FlowConfig
from flows_cms.models import Flow
from flows_cms.publishing import publish

from ..conftest import ORDERS
from ..drafts import exported, reword, saying, store

pytestmark = pytest.mark.usefixtures("flow")


def files(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def test_the_draft_goes_to_standard_output_as_yaml_with_its_notes(manage):
    ran = manage("flows_export", "orders")
    assert ran.out.startswith("# Takes an order by phone.\n")
    assert FlowConfig.from_yaml(ran.out) == FlowConfig.from_file(ORDERS)


def test_a_path_that_ends_in_a_slash_is_a_folder(manage, tmp_path):
    manage("flows_export", "orders", "-o", f"{tmp_path}/new/")
    assert list(files(tmp_path / "new")) == ["orders.yaml"]


def test_standard_output_is_utf_8_in_any_locale(manage, flow):
    reword(flow, "Grüß ☎")
    sys.stdout.reconfigure(encoding="ascii")
    assert "Grüß ☎" in manage("flows_export", "orders").out


@pytest.mark.parametrize("at", ["1", "production"])
def test_at_chooses_a_version(manage, flow, at):
    version = publish(flow).version
    reword(flow, "Draft words")
    ran = manage("flows_export", "orders", "--at", at, "--format", "json")
    assert json.loads(ran.out) == version.document()


def test_a_files_name_chooses_its_format_and_its_text_is_utf_8(manage, flow):
    reword(flow, "Grüß ☎")
    assert manage("flows_export", "orders", "-o", "out.JSON") == (0, "", "")
    assert json.loads(Path("out.JSON").read_bytes()) == exported(flow)
    assert "Grüß ☎".encode() in Path("out.JSON").read_bytes()


@pytest.mark.parametrize("format", ["yaml", "json"])
@pytest.mark.parametrize("awkward", ["flow", "Flow"])
def test_a_folder_round_trips(manage, format, awkward):
    store(saying("An import would name this after its folder."), awkward)
    manage("flows_export", "--all", "-o", "first/flows", "--format", format)
    assert manage("flows_import", "first/flows", "--replace").out.count("unchanged") == 2
    Flow.objects.all().delete()
    manage("flows_import", "first/flows")
    manage("flows_export", "--all", "-o", "second", "--format", format)
    assert files("second") == files("first/flows")
    assert files("second").keys() == {f"orders.{format}", f"{awkward}/{awkward}.{format}"}


def test_all_can_be_narrowed_to_a_bot_or_a_label(manage, flow):
    store(saying("Hi"), "theirs", bot="other")
    publish(flow)
    manage("flows_export", "--all", "--bot", "other", "-o", "bot")
    manage("flows_export", "--all", "--at", "production", "-o", "live")
    assert files(".").keys() == {"bot/theirs.yaml", "live/orders.yaml"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name one flow"),
        (["orders", "--all"], "Name one flow"),
        (["order"], "Did you mean 'orders'?"),
        (["orders", "--bot", "shop"], "--all"),
        (["orders", "--at", "production"], "not live on 'production'"),
        (["orders", "-o", "absent/out.yaml"], "absent/out.yaml"),
        (["--all"], "-o"),
        (["--all", "-o", "out", "--at", "3"], "no version 3"),
        (["--all", "-o", "out", "--bot", "shpo"], "No flow matches"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(manage, arguments, message):
    ran = manage("flows_export", *arguments)
    assert (ran.status, ran.out, list(Path().iterdir())) == (1, "", [])
    assert message in ran.err


def test_an_empty_path_means_standard_output(manage):
    assert "initial_node: greet" in manage("flows_export", "orders", "-o", "").out
