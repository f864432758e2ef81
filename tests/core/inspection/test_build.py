import functools

import pytest

from flows_cms.core import FlowError
from flows_cms.core.inspection import build_manifest
from flows_cms.core.manifest import Parameter, parse_manifest

BOT = """
    import os
    from asyncio import sleep, wait_for
    from datetime import date
    from typing import Annotated, Literal
    PASSWORD = "s3cret"
    TOOLS = {}
    class Booking:
        def __init__(self, action, flow_manager): ...
    async def book(
        flow_manager, day: date, size: Literal["a.b", 2], token: Annotated[str, PASSWORD] = PASSWORD
    ):
        flow_manager.state["token"] = PASSWORD
        return {"token": PASSWORD}, None
    async def _private(flow_manager): ...
    async def fetch(session, url): ...
    async def greet(action, flow_manager): ...
    def log(action, flow_manager): ...
    TOOLS["renamed"] = book
"""


def test_lists_offer_only_what_was_written_for_flows(module):
    manifest = build_manifest(module(BOT))
    assert list(manifest.tools) == ["book"]
    assert list(manifest.action_handlers) == ["greet", "log"]
    assert {"_private", "fetch", "sleep", "Booking", "os"} < set(manifest.handlers)


def test_a_manifest_travels_whole_and_holds_no_value_from_the_module(module):
    manifest = build_manifest(module(BOT), session_facts=["shop"], pipecat_version="1.19.0")
    assert "s3cret" not in manifest.model_dump_json()
    assert parse_manifest(manifest.model_dump_json(exclude_defaults=True)) == manifest
    assert manifest.tools["book"].parameters == (
        Parameter(name="day", type="date"),
        Parameter(name="size", type="Literal['a.b', 2]"),
        Parameter(name="token", type="str", required=False),
    )


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    size (int): How many\n        people: all ages.\n\nReturns:\n    size: No.",
        ":param int size: How many\n    people: all ages.\n:returns: No.",
        "Parameters\n----------\nsize : int\n    How many\n    people: all ages.",
    ],
)
def test_docstrings_describe_tools_and_their_parameters(section):
    async def book(flow_manager, size): ...

    book.__doc__ = f"Book a table.\n\nOnly when asked.\n\n{section}"
    tool = build_manifest({"book": book}).tools["book"]
    assert tool.description == "Book a table.\n\nOnly when asked."
    assert tool.parameters[0].description == "How many people: all ages."


def test_only_clashes_between_handlers_are_worth_showing(module):
    handlers = build_manifest([module(BOT), module(BOT)]).handlers
    clashes = [name for name, h in handlers.items() if h.fault == "ambiguous" and not h.hidden]
    assert clashes == ["_private", "book", "greet", "log"]
    assert handlers["fetch"].fault == "ambiguous"


def test_dotted_paths_name_modules_and_their_attributes(module):
    name = module(BOT).__name__
    assert list(build_manifest([name, f"{name}.TOOLS"]).tools) == ["book", "renamed"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("no_such_bot", "No module named 'no_such_bot'"),
        ("json.TOOLS", "no attribute 'TOOLS'"),
        ("bot/tools.py", "invalid format"),
        ("broken_bot.needy", "No module named 'absent_dependency'"),
        ("broken_bot.raising", "KeyError: 'SETTING'"),
    ],
)
def test_a_path_that_cannot_be_imported_is_named_with_the_cause(module, tmp_path, path, cause):
    (package := tmp_path / "broken_bot").mkdir()
    (package / "needy.py").write_text("import absent_dependency")
    (package / "raising.py").write_text("{}['SETTING']")
    with pytest.raises(FlowError, match=f"'{path}'.*{cause}"):
        build_manifest(path)


def test_nothing_of_the_bots_is_run():
    class Bot:
        @property
        def database(self):
            pytest.fail("A property was read.")

        async def tool(self, flow_manager):
            self.database.save(flow_manager)

    assert list(build_manifest(Bot()).tools) == ["tool"]


async def proper(action, flow_manager): ...
async def legacy(action): ...
async def tool(flow_manager, size): ...
async def extra(action, flow_manager, client): ...
def plain(action, flow_manager): ...


@pytest.mark.parametrize(
    ("handler", "fault"),
    [
        (proper, None),
        (functools.partial(extra, client=1), None),
        (lambda action, flow_manager: proper(action, flow_manager), None),
        (lambda action, flow_manager: proper(action, flow_manager) if action else None, None),
        (plain, "it is not async"),
        (legacy, "it does not take (action, flow_manager)"),
        (extra, "it does not take (action, flow_manager)"),
        (tool, "it is written as a tool, with 'flow_manager' first"),
    ],
)
def test_a_handler_is_faulted_only_if_a_function_action_cannot_await_it(handler, fault):
    assert build_manifest({"name": handler}).handlers["name"].action_fault == fault


def test_a_choice_that_json_cannot_hold_spoils_a_tool_only_where_pipecat_lists_choices(module):
    bot = module("import typing\nasync def tool(flow_manager, x: typing.Literal[b'a']): ...")
    assert build_manifest(bot, pipecat_version="1.15.0").tools
    assert not build_manifest(bot, pipecat_version="1.19.0").tools


def test_two_names_of_one_method_are_one_handler():
    class Bot:
        async def greet(self, action, flow_manager): ...

    bot = Bot()
    handlers = build_manifest({"a": bot.greet, "b": bot.greet, "c": Bot().greet}).handlers
    assert [handler.same_as for handler in handlers.values()] == [None, "a", None]
