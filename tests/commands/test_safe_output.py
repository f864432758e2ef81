"""What commands write harms neither a terminal nor an earlier file."""

import json
import resource
from contextlib import contextmanager
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from flows_cms.models import ApiKey, Function

from ..drafts import reword, saying, store

NASTY = "a\x1b[2J\x9b\x07\r\u202eb"
ESCAPED = r"a\x1b[2J\x9b\x07\r\u202eb"


class Terminal(StringIO):
    def isatty(self):
        return True


def test_control_characters_are_spelt_out(manage, flow, write):
    Function.objects.filter(name="place_order").update(name=f"{NASTY}\nforged")
    ApiKey.objects.create(name=NASTY, bot="shop")
    for command in [
        ["flows_validate"],
        ["flows_publish", "orders"],
        ["flows_publish", NASTY],
        ["flows_unpublish", "orders", "--label", NASTY],
        ["flows_key", "list"],
        ["flows_import", write(f"{NASTY}.json", "{")],
    ]:
        ran = manage(*command)
        lines = (ran.out + ran.err).replace("\t", " ").split("\n")
        assert any(ESCAPED in line for line in lines), command
        assert all(line.isprintable() and not line.startswith("forged") for line in lines)
    listed = json.loads(manage("flows_validate", "--json").out)
    assert f"{NASTY}\nforged" in [problem["function"] for problem in listed]
    with pytest.raises(CommandError) as refusal:
        call_command("flows_publish", NASTY)
    assert ESCAPED in str(refusal.value)


def test_an_export_is_exact_except_on_a_terminal(manage, tmp_path):
    store(saying(NASTY), "odd")
    manage("flows_export", "odd", "-o", "odd.json")
    exact = (tmp_path / "odd.json").read_text()
    assert json.loads(exact) == saying(NASTY)
    assert manage("flows_export", "odd", "--format=json").out == exact
    call_command("flows_export", "odd", "--format=json", stdout=(terminal := Terminal()))
    assert terminal.getvalue().replace("\n", "").isprintable()


@contextmanager
def disk_with_room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    "arguments",
    [["orders", "-o", "out/orders.yaml"], ["--all", "-o", "out"], ["--all", "-o", "new/deep"]],
)
def test_a_full_disk_leaves_the_earlier_files(manage, flow, tmp_path, arguments):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    store(saying("Old"), "first")
    manage("flows_export", "--all", "-o", "out")
    before = files()
    store(saying("New"), "first")
    reword(flow, "New")
    with disk_with_room_for(500):
        ran = manage("flows_export", *arguments)
    assert ran.status == 1
    assert "orders.yaml': File too large. No file was changed." in ran.err
    assert files() == before


def test_an_export_keeps_a_link_and_the_files_mode(manage, flow, tmp_path):
    real = tmp_path / "real.yaml"
    real.touch(0o640)
    (tmp_path / "link.yaml").symlink_to(real)
    manage("flows_export", "orders", "-o", "link.yaml")
    assert real.read_text() == manage("flows_export", "orders").out
    assert real.stat().st_mode & 0o777 == 0o640
