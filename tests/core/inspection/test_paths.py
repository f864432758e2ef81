"""Which writes come with which result, and the returns that Pipecat refuses."""

import asyncio
from itertools import product
from textwrap import dedent, indent
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core.inspection import build_manifest

PRELUDE = """
    import asyncio, contextlib, dataclasses, datetime, decimal, enum, functools, uuid, pydantic
    from typing import Literal, TypedDict
    GO, NO_RESPONSE = object(), object()
    STATUS_OK, DOORS = "ok", [{"id": 1}, {"id": 2}]
    class Plain(enum.Enum): OK = "ok"; BAD = "bad"
    class Text(enum.StrEnum): OK = "ok"; BAD = "bad"
    class Reply(pydantic.BaseModel): status: Literal["ok", "bad"] = "ok"; note: str = ""
    class Coded(pydantic.BaseModel): status: Plain
    class Dated(pydantic.BaseModel): day: datetime.date
    class Typed(TypedDict): status: Literal["ok", "bad"]
    @dataclasses.dataclass
    class Record:
        status: Text
        def as_result(self): return {"status": self.status}
    def reply(status="ok", **data): return {"status": status, **data}, GO
    def look_up(x):
        if x: return {"status": "ok"}
        return {"status": "bad"}
    def save(manager, x):
        if not x: return False
        manager.state["k"] = x
        return True
    def guarded(inner):
        @functools.wraps(inner)
        async def outer(flow_manager, **kwargs):
            try: return await inner(flow_manager, **kwargs)
            except Exception: return reply("bad")
        return outer
    async def remote() -> Typed: return await unread()
    async def model() -> Reply: return await unread()
    unread = lambda *args: None
"""


def read(module, body, decorator=""):
    body = indent("s = flow_manager.state\n" + dedent(body).strip(), "    ")
    source = f"{decorator}\nasync def tool(flow_manager, x):\n{body}"
    return build_manifest(module(PRELUDE, source)).tools["tool"]


def by_status(tool):
    return {
        o.values["status"][0]: (*o.sets, *map("{}?".format, o.sometimes_sets))
        for o in tool.outcomes
    }


@pytest.mark.parametrize(
    "body",
    [
        "if not x: return reply('bad', why=x)\ns['k'] = x\nreturn reply(STATUS_OK)",
        "r = 'ok'\nif x: s['k'] = x\nelse: r = 'bad'\nreturn reply(r)",
        "r = {'status': 'bad'}\nif x: s['k'] = x; r['status'] = 'ok'\nreturn r, GO",
        "if x is not None: s['k'] = x\nreturn reply('ok' if x else 'bad')",
        "found = x > 1\nif x > 1: s['k'] = x\nreturn reply('ok' if found else 'bad')",
        "if x > 1 and x < 9: s['k'] = x\nok = x > 1 and x < 9\nreturn reply('ok' if ok else 'bad')",
        "r = look_up(x)\nif r.get('status') == 'ok': s['k'] = x\nreturn r, GO",
        "return reply('ok' if save(flow_manager, x) else 'bad')",
        "for d in DOORS:\n  if d['id'] == x: s['k'] = x; return reply()\nreturn reply('bad')",
        "try: s['k'] = await x()\nexcept OSError: return reply('bad')\nreturn reply()",
        "r = 'ok' if x else 'bad'\nmatch r:\n  case 'ok': s['k'] = 1\nreturn reply(r)",
        "while True:\n  if x(): return reply('bad')\n  if x(): s['k'] = 1; return reply()",
        "r = Reply(status='bad')\nif x: s['k'] = 1; r = Reply()\nreturn r.model_dump(), GO",
        "r = Record(Text.BAD)\nif x: s['k'] = 1; r.status = Text.OK\nreturn r.as_result(), GO",
        "if x: s['k'] = 1; return reply()\nif x(): return reply('bad')\nassert False",
        "r = await model()\nv = r.status\nif v == 'ok': s['k'] = 1\nreturn reply(v)",
    ],
)
def test_a_write_belongs_to_the_result_that_it_comes_with(module, body):
    tool = read(module, body)
    assert by_status(tool) == {"ok": ("k",), "bad": ()}
    assert (tool.results["status"], tool.more_fields) == (("bad", "ok"), False)


@pytest.mark.parametrize(
    ("body", "sets"),
    [
        ("if x: s['k'] = x", ("k?",)),
        ("if 'k' not in s: s['k'] = x", ("k",)),
        ("if not s.get('k'): s['k'] = x", ("k",)),
        ("for key in ('j', 'k'): s[key] = x", ("j", "k")),
        ("def later(): t['k'] = 1\nt = s\nlater()", ("k",)),
        ("".join(f"if x == {n}: s['k'] = 1\n" for n in range(30)), ("k",)),
    ],
)
def test_a_write_that_one_result_may_lack_is_marked(module, body, sets):
    assert by_status(read(module, f"{body}\nreturn reply()")) == {"ok": sets}


def test_a_decorators_own_result_has_none_of_the_tools_writes(module):
    tool = read(module, "s['k'] = await x()\nreturn reply()", "@guarded")
    assert by_status(tool) == {"ok": ("k",), "bad": ()}


@pytest.mark.parametrize(
    "result",
    [
        "await remote()",
        "(await model()).model_dump()",
        "Reply.model_validate(x).model_dump()",
        "Reply(**x).model_dump()",
        "Coded(status=x).model_dump(mode='json')",
        "dataclasses.asdict(Record(x))",
        "Typed(status=x)",
        "{'status': Plain(x).value}",
    ],
)
def test_an_annotation_gives_the_values_that_the_source_does_not(module, result):
    assert read(module, f"return {result}, GO").results["status"] == ("bad", "ok")


@pytest.mark.parametrize(
    ("returned", "bad_return", "not_json"),
    [
        ("", "None", None),
        ("{'a': 1}", "{...}", None),
        ("{'a': 1}, None", "(..., None)", None),
        ("{'a': 1}, 'next'", '(..., "...")', None),
        ("{'a': 1}, {'name': 'next'}", "(..., {...})", None),
        ("1, 2, GO", "(..., ..., ...)", None),
        ("Reply(), GO", None, "Reply"),
        ("{'a': Record(x)}, GO", None, "Record"),
        ("{'a': {'b': Plain.OK}}, GO", None, "Plain"),
        ("Coded(status='ok').model_dump(), GO", None, "Plain"),
        ("Dated(day=x).model_dump(), GO", None, "date"),
        ("{'a': datetime.date.today() + x}, GO", None, "date"),
        ("{'a': decimal.Decimal(x)}, NO_RESPONSE", None, "Decimal"),
        ("{'a': {1, 2}}, GO", None, "set"),
        (
            "{'a': Text.OK, 'b': Plain.OK.value, 'c': str(uuid.uuid4()), 'd': (1, [x])}, GO",
            None,
            None,
        ),
        ("{'a': datetime.date.today().isoformat(), 'b': sorted({1})}, GO", None, None),
        ("Dated(day=x).model_dump(mode='json'), GO", None, None),
        ("Dated(day=x).model_dump(exclude={'day'}), GO", None, None),
        ("await x()", None, None),
        ("None, x", None, None),
    ],
)
def test_a_return_is_faulted_only_if_pipecat_cannot_use_it(module, returned, bad_return, not_json):
    [outcome] = read(module, f"return {returned}").outcomes
    assert (outcome.bad_return, outcome.not_json) == (bad_return, not_json)


@pytest.mark.parametrize(
    "repair",
    [
        "r['day'] = str(r['day'])",
        "r.update(day=None)",
        "r = r | {'day': 1}",
        "del r['day']",
        "r.pop('day')",
        "r = {k: v.isoformat() if hasattr(v, 'year') else v for k, v in r.items()}",
        "if isinstance(r, dict): r = {}",
    ],
)
def test_a_value_that_is_put_right_before_it_is_returned_is_no_fault(module, repair):
    body = f"r = {{'day': datetime.date.today()}}\n{repair}\nreturn r, GO"
    assert [outcome.not_json for outcome in read(module, body).outcomes] == [None]


def test_a_decorator_may_make_the_pair_and_dump_the_model(module):
    decorator = """
        def paired(inner):
            @functools.wraps(inner)
            async def outer(flow_manager, **kwargs):
                r = await asyncio.wait_for(inner(flow_manager, **kwargs), 5)
                if isinstance(r, tuple): return r
                return r.model_dump() if isinstance(r, pydantic.BaseModel) else r, GO
            return outer
        @paired"""
    body = "if x: return Reply(status='bad')\ns['k'] = 1\nreturn {'status': 'ok'}"
    assert by_status(read(module, body, dedent(decorator))) == {"ok": ("k",), "bad": ()}


@pytest.mark.parametrize(
    ("body", "needs", "may_need"),
    [
        ("x(s['k']['size'])", ("k",), ()),
        ("s['k'] += 1", ("k",), ()),
        ("if x: x(s['k'])", (), ("k",)),
        ("s['k'] = 1\nx(s['k'])", (), ()),
        ("s.setdefault('k', 0)\nx(s['k'])", (), ()),
        ("if 'k' in s: x(s['k'])", (), ()),
        ("x(s.get('k') and s['k'])", (), ()),
        ("if s.get('kind') == 'post': x(s['k'])", (), ()),
        ("try: x(s['k'])\nexcept KeyError: pass", (), ()),
        ("with contextlib.suppress(KeyError): x(s['k'])", (), ()),
        ("x(flow_manager)\nx(s['k'])", (), ()),
    ],
)
def test_a_key_is_needed_if_reading_it_can_raise(module, body, needs, may_need):
    tool = read(module, f"{body}\nreturn reply()")
    assert (tool.needs, tool.may_need) == (needs, may_need)


TESTS = st.sampled_from(["a", "not a", "b", "a and b", "a or b", "r == 'ok'", "r != 'bad'"])
SIMPLE = st.sampled_from(
    ["s['j'] = 1", "s['k'] = 1", "r = 'ok'", "r = 'bad'", "return reply(r)", "a = b"]
)
BLOCKS = st.recursive(
    SIMPLE,
    lambda inner: (
        st.builds("{}\n{}".format, inner, inner)
        | st.builds(
            lambda test, one, other: f"if {test}:\n{indent(one, ' ')}\nelse:\n{indent(other, ' ')}",
            TESTS,
            inner,
            inner,
        )
    ),
    max_leaves=8,
)


@settings(max_examples=100)
@given(BLOCKS)
def test_outcomes_cover_all_that_running_the_tool_gives(module, block):
    body = indent(f"s, r = flow_manager.state, 'new'\n{block}\nreturn reply(r)", "    ")
    header = "def reply(status): return {'status': status}, GO\nGO = object()"
    bot = module(header, f"async def tool(flow_manager, a: bool, b: bool):\n{body}")
    runs = {}
    for a, b in product([True, False], repeat=2):
        result, _go = asyncio.run(bot.tool(manager := SimpleNamespace(state={}), a, b))
        runs.setdefault(result["status"], []).append(set(manager.state))
    outcomes = {o.values["status"][0]: o for o in build_manifest(bot).tools["tool"].outcomes}
    for status, states in runs.items():
        assert set.union(*states) <= {*outcomes[status].sets, *outcomes[status].sometimes_sets}
    assert runs.keys() <= outcomes.keys()
