"""Flows against manifests that are read from real source."""

import json
from dataclasses import dataclass
from typing import Literal, TypedDict

import pytest
from pydantic import BaseModel

from flows_cms.core import FlowError
from flows_cms.core.inspection import build_manifest
from flows_cms.core.manifest import parse_manifest
from flows_cms.core.validation import check
from flows_cms.core.validation.preflight.spelling import slip_of

from .sketches import branch, flow, go, last, node, run, tool

BOT = """
    GO = object()
    PARCELS = {"1": {"state": "held", "pin": "s3cret"}, "2": {"state": "sent", "pin": "Hunter"}}
    MODES = ("post", "fetch")
    async def find(flow_manager, code):
        "Find."
        if not code: return {"status": "retry"}, GO
        flow_manager.state["bay"] = code
        return {"status": "found"}, GO
    async def spread(flow_manager, api):
        "Ask."
        return {**await api(), "status": "found"}, GO
    async def half(flow_manager, api):
        "Ask."
        return {"status": "found"} if api else await api(), GO
    async def track(flow_manager, code):
        "Track."
        return PARCELS[code], GO
    async def choose(flow_manager, mode: str):
        "Choose."
        return {"status": mode if mode in MODES else "retry"}, GO
    async def echo(flow_manager, size: str):
        "Takes 'small' or 'large'."
        return {"status": size}, GO
    async def risky(flow_manager, api):
        "Ask."
        try: flow_manager.state["bay"] = await api()
        except OSError: return {"status": "down"}, GO
        return {"status": "found"}, GO
    async def confirm(flow_manager):
        "Confirm."
        if "bay" not in flow_manager.state: return {"status": "early"}, GO
        flow_manager.state["receipt"] = 1
        return {"status": "done"}, GO
    async def maybe(flow_manager, phone):
        "Note."
        if phone: flow_manager.state["phone"] = phone
        return {"status": "done"}, GO
    async def load(flow_manager, api):
        "Load."
        flow_manager.state["order"] = await api()
        return None, GO
    async def fetch(flow_manager):
        "Fetch."
        return {"bay": flow_manager.state["bay"], "via": flow_manager.state["service"]}, GO
    async def count(flow_manager):
        "Count."
        flow_manager.state["tries"] += 1
        return None, GO
    recount = count
    async def reset(flow_manager):
        "Reset."
        flow_manager.state.setdefault("slot", None)
        return {"status": "done"}, GO
    async def hold(flow_manager, slot):
        "Hold."
        flow_manager.state["slot"] = slot if slot else None
        return {"status": "held" if slot else "full"}, GO
    async def show(action, flow_manager): print(action["page"], action.get("title"))
    async def forgetful(flow_manager, code):
        "Find."
        if code: return None, GO
"""
CASE, FIELD = "warning impossible_case", "warning unknown_branch_field"
UNSET, MAYBE = "error unset_placeholder", "warning maybe_unset_placeholder"
BLANK, ABSENT = "warning blank_placeholder", "warning absent_function"
UNCHECKED = "unchecked unchecked_branch"


def asking(*functions, end="Bye."):
    return flow(a=node("Ask.", *functions), z=last(end))


def showing(**keys):
    return flow(a=last(pre_actions=[run("show", "screen") | keys]))


def said(config, manifest, **options):
    findings = check(config, manifest, **options)
    return [f"{each.severity} {each.code}" for each in findings.problems + findings.unchecked]


FLOWS = {
    "staying on an unlisted result": ([], asking(tool("find", branch(found="z")), end="{{ bay }}")),
    "the failure's case": (
        [UNSET], asking(tool("find", branch(found="z", retry="z")), end="{{ bay }}")),
    "no branch at all": ([UNSET], asking(tool("find", "z"), end="{{ bay }}")),
    "a retry sets nothing for a short cut": (
        [UNSET], asking(tool("find", branch(found="z")), go("z"), end="{{ bay }}")),
    "an exception's case": (
        [UNSET], asking(tool("risky", branch("z", down="z")), end="{{ bay }}")),
    "an exception beside a success": ([MAYBE], asking(tool("risky", "z"), end="{{ bay }}")),
    "a write under a condition": ([MAYBE], asking(tool("maybe", "z"), end="{{ phone }}")),
    "a guard beside a success": ([], asking(tool("confirm", "z"), end="{{ receipt }} {{ bay }}")),
    "the only way out": (["error impossible_case"], asking(tool("find", branch(fuond="z")))),
    "one of two ways out": ([CASE], asking(tool("find", branch(fuond="z")), go("z"))),
    "a spread's field": ([FIELD], asking(tool("spread", branch(field="stauts", found="z")))),
    "another field's cases": ([FIELD], asking(tool("spread", branch(field="result", found="z")))),
    "what a spread may bring": ([UNCHECKED], asking(tool("spread", branch(field="size", big="z")))),
    "a spread's value": ([CASE], asking(tool("spread", branch(located="z")))),
    "a slip beside an unread return": ([CASE, UNCHECKED], asking(tool("half", branch(fuond="z")))),
    "what an unread return may bring": ([UNCHECKED], asking(tool("half", branch(lost="z")))),
    "a value that was seen": ([], asking(tool("half", branch(found="z")))),
    "a table's value": ([], asking(tool("track", branch(field="state", held="z")))),
    "not a table's value": ([CASE], asking(tool("track", branch(field="state", lost="z")))),
    "a tested argument": ([], asking(tool("choose", branch(post="z")))),
    "not a tested argument": ([CASE], asking(tool("choose", branch(mail="z")))),
    "a slip for a documented choice": ([CASE, UNCHECKED], asking(tool("echo", branch(smal="z")))),
    "inside an unread value": (
        ["unchecked unchecked_placeholder"], asking(tool("load", "z"), end="{{ order.size }}")),
    "a tool that can wait for its key": (
        ["unchecked unchecked_key"], asking(tool("find"), tool("fetch", "z"))),
    "a tool that is too early": (
        ["warning unset_tool_key", "unchecked unchecked_key"], asking(tool("fetch"), go("z"))),
    "a counter that the bot must have started": (
        ["unchecked unchecked_key"], asking(tool("count", "z"))),
    "a key that holds only None": ([BLANK], asking(tool("reset", "z"), end="{{ slot }}")),
    "the result that leaves None": (
        [BLANK], asking(tool("hold", branch(held="z", full="z")), end="{{ slot }}")),
    "the result that replaces None": (
        [], asking(tool("reset"), tool("hold", branch(held="z")), end="{{ slot }}")),
    "an action with its keys": ([], showing(page="a", title="b", note="c")),
    "an action without an optional key": ([], showing(page="a")),
    "an action without a needed key": (["warning missing_action_key"], showing(title="b")),
    "a slip in an action's key": (["warning ignored_action_key"], showing(page="a", titel="b")),
    "a slip in a prompt": ([ABSENT], flow(a=node("Or add_tiem.", go("z", "add_item")), z=last())),
    "a slip in a plain name": (
        [ABSENT], flow(a=node("Then call fniish.", go("z", "finish")), z=last())),
    "a return that is missing on one path": (
        ["warning invalid_tool_return"], asking(tool("forgetful", "z"))),
}  # fmt: skip


@pytest.mark.parametrize(("expected", "config"), FLOWS.values(), ids=FLOWS)
def test_verdict(module, expected, config):
    assert said(config, build_manifest(module(BOT))) == expected


def test_only_plain_words_are_reported_from_a_table(module):
    text = build_manifest(module(BOT)).model_dump_json()
    assert ("held" in text, "s3cret" in text, "Hunter" in text) == (True, False, False)


@pytest.mark.parametrize(
    ("constant", "line"),
    [
        ("USERS = {'ada': {'password': 'sesame'}}", "r['a'] = USERS[x]['password']"),
        ("ROW = {'passphrase': 'sesame'}", "r = ROW"),
        ("TOKENS = {'sesame': 'ada'}", "flow_manager.state['a'] = TOKENS"),
        ("CODES = {'sesame_4eC39Hq': 'ada'}", "flow_manager.state['a'] = CODES"),
        ("API_KEY = 'sesame'", "flow_manager.state.get(API_KEY)"),
        ("HEADER = 'Bearer sesame'", "x.headers[HEADER] = 1"),
        ("DOOR = os.environ['DOOR']", "r[DOOR] = 1"),
        ("DOORS = [os.environ['DOOR']]", "r['a'] = DOORS[x]"),
        ("def send(via='sk-sesame'): return via", "r['a'] = send()"),
        ("class Vault(enum.Enum): TOKEN = 'sesame'", "r['a'] = Vault.TOKEN.value"),
        ("", "r['pin'] = 'sesame'"),
        ("", "r['a'] = x if x == 'Sesame123' else 0"),
    ],
)
def test_a_secret_stays_out_of_the_manifest(module, monkeypatch, constant, line):
    monkeypatch.setenv("DOOR", "opensesame")
    source = f"async def tool(flow_manager, x):\n    r = {{}}\n    {line}\n    return r, GO"
    manifest = build_manifest(module("import enum, os", constant, source))
    assert manifest.tools["tool"].outcomes
    assert "sesame" not in manifest.model_dump_json().lower()


def test_a_dot_for_an_underscore_is_a_slip():
    manifest = build_manifest({}, session_facts=["cart", "cart_total"])
    [problem] = check(flow(a=last("{{ cart.total }}")), manifest).problems
    assert problem.message.endswith("Did you mean 'cart_total'?")


def test_a_fact_stays_blank_after_an_exception(module):
    manifest = build_manifest(module(BOT), blank_facts=["bay"])
    assert said(asking(tool("risky", "z"), end="{{ bay }}"), manifest) == [BLANK]


def test_dotted_state_writes_give_an_unread_value_its_shape(module):
    manifest = build_manifest(module(BOT), state_writes={"load": ["order.size"]})
    assert said(asking(tool("load", "z"), end="{{ order.size }}"), manifest) == []
    assert said(asking(tool("load", "z"), end="{{ order.colour }}"), manifest) == [UNSET]


def test_a_blank_fact_is_reported_only_on_a_route_that_leaves_it_blank(module):
    manifest, finding = (
        build_manifest(module(BOT), blank_facts=["bay"]),
        tool("find", branch(found="z")),
    )
    assert said(asking(finding, end="{{ bay }}"), manifest) == []
    assert said(asking(finding, go("z"), end="{{ bay }}"), manifest) == [
        "warning blank_placeholder"
    ]


class Caller(TypedDict):
    name: str
    extras: dict[str, str]


@dataclass
class Start:
    caller: Caller | None


class CallerModel(BaseModel):
    name: Literal["Ada"]
    extras: dict


@pytest.mark.parametrize(
    "facts",
    [
        ["caller.name", "caller.extras"],
        {"caller": {"name": "s3cret", "extras": {}}},
        {"caller": Caller},
        [{"caller": CallerModel}, "shop"],
        Start,
        [f"{__name__}:Start"],
        [f"caller={__name__}:Caller"],
    ],
)
def test_a_facts_shape_is_declared_by_keys_an_example_or_a_class(facts):
    manifest = build_manifest({}, session_facts=facts)
    assert manifest.session_facts[:2] == ("caller.name", "caller.extras")
    assert "s3cret" not in manifest.model_dump_json()
    assert not check(flow(a=last("{{ caller.name }} {{ caller.extras.x }}")), manifest).problems
    assert said(flow(a=last("{{ caller.surname }}")), manifest) == [UNSET]


@pytest.mark.parametrize("facts", ["caller", [1], int, ["no_such_module:FACTS"]])
def test_facts_of_no_known_form_are_refused(facts):
    with pytest.raises(FlowError, match=r"session.facts"):
        build_manifest({}, session_facts=facts)


def test_a_near_miss_of_a_sample_key_is_a_warning():
    manifest, samples = build_manifest({}, session_facts=["caller"]), ["caller.first_name"]
    [problem] = check(flow(a=last("{{ caller.frist_name }}")), manifest, samples=samples).problems
    assert (problem.severity, problem.message[-20:]) == ("warning", "'caller.first_name'?")
    other = flow(a=last("{{ caller.last_name }}"))
    assert said(other, manifest, samples=samples) == ["unchecked unchecked_placeholder"]


@pytest.mark.parametrize(
    ("typed", "is_slip"),
    [
        *((typed, True) for typed in ["vaild", "valld", "vali", "valids", "Valid", "line_1"]),
        *((typed, False) for typed in ["valid", "invalid", "line2", "solid", ""]),
    ],
)
def test_a_slip_is_one_keystroke_that_makes_no_other_sense(typed, is_slip):
    assert bool(slip_of(typed, ["valid", "line1"])) == is_slip


def test_a_manifest_of_the_first_format_raises_no_new_problem():
    find = {
        "description": "Find.",
        "writes": {"keys": ["bay", "order"], "incomplete": False},
        "reads": ["api"],
        "results": {"status": ["found", "retry"], "note": None},
    }
    manifest = parse_manifest(json.dumps({"handlers": {"find": find}, "session_facts": ["caller"]}))
    config = asking(tool("find", branch("z", found="z")), end="{{bay}} {{order.a}} {{caller.b}}")
    assert check(config, manifest).problems == []
