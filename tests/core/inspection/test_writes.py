import asyncio
from textwrap import indent
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core import FlowError
from flows_cms.core.inspection import build_manifest
from flows_cms.core.manifest import Writes

PRELUDE = """
    import dataclasses, functools, json, logging
    logger = logging.getLogger("bot")
    KEY = "from_a_constant"
    FIELDS, DEFAULTS, CACHE, current = ("a", "b"), {"a": 1}, {}, "a"
    class Keys: NAME = "name"
    @dataclasses.dataclass
    class Order: size: str; total: int = 0
    def save(manager, key="last", **values): manager.state.update(values); manager.state[key] = 1
    def remember(manager, key, value): manager.state[key] = value
    def state_of(manager): return manager.state
    def total(order): return order.get("size")
    def again(manager): manager.state["deep"] = 1; again(manager)
    def spread(*args): unread(*args)
    unread = lambda *args, **kwargs: None
"""


def writes_of(module, body):
    source = "async def tool(flow_manager, x):\n" + indent(body, "    ")
    return keys_of(build_manifest(module(PRELUDE, source)).tools["tool"])


def keys_of(handler):
    return handler.writes.model_copy(update={"plain": ()})


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        ("return flow_manager.state['a'], flow_manager.state.get('b')", ""),
        ("flow_manager.state['a'] = flow_manager.state['b'] = x", "a b"),
        ("flow_manager.state['a'], (flow_manager.state['b'], *_) = x", "a b"),
        ("flow_manager.state['a']: int = 1\nflow_manager.state['b'] += 1", "a b"),
        ("for flow_manager.state['a'] in x: pass", "a"),
        ("flow_manager.state.update({'a': 1}, b=2, **{'c': 3})", "a b c"),
        ("flow_manager.state.setdefault('a', []).append(x)", "a"),
        ("s = flow_manager.state\ns |= {'a': 1}", "a"),
        ("m = flow_manager\ns, y = m.state, 1\nt = s\nt['a'] = y", "a"),
        ("if (s := flow_manager.state): s['a' if x else 'b'] = 1", "a b"),
        ("flow_manager.state['o'] = {'a': x, 'b': {'c': 1}}", "o.a o.b.c"),
        ("flow_manager.state['o'] = dict(a=x) | {'b': 1}", "o.a o.b"),
        ("o = {'a': 1}\nflow_manager.state['o'] = o\no['b'] = 2\no.update(c=3)", "o.a o.b o.c"),
        ("flow_manager.state['o'] = {'a': 1}\nflow_manager.state['o']['b'] = 2", "o.a o.b"),
        ("flow_manager.state['o'] = o = {'a': 1}\nunread(o)", "o o.a"),
        ("flow_manager.state['o'] = o = {'a': 1}\ntotal(o)\nreturn o, None", "o.a"),
        ("flow_manager.state['o'] = {'a': 1, **x}", "o o.a"),
        ("flow_manager.state['o'] = {}", "o"),
        ("flow_manager.state['o'][x] = 1", "o"),
        ("flow_manager.state['not.nested'] = flow_manager.state[7] = 1", ""),
        ("remember(flow_manager, 'a', 1)\nremember(flow_manager, value=2, key='b')", "a b"),
        ("state_of(flow_manager)['a'] = 1", "a"),
        ("flow_manager.state[KEY] = flow_manager.state[Keys.NAME] = x", "from_a_constant name"),
        ("flow_manager.state.update({**DEFAULTS, 'b': x})", "a b"),
        ("for k in FIELDS: flow_manager.state[k] = x", "a b"),
        ("for s in (flow_manager.state,): s['a'] = 1", "a"),
        ("for k, v in {'a': x, 'b': 1}.items(): flow_manager.state[k] = v", "a b"),
        ("flow_manager.state.update({k: v for k, v in dict(a=x).items() if v})", "a"),
        ("save(flow_manager, a=1, **{'b': 2})", "a b last"),
        ("remember(*(flow_manager, 'a'), 1)", "a"),
        ("flow_manager.state.update(dataclasses.asdict(Order(x)))", "size total"),
        ("unread(x.address.state, sorted(flow_manager.state), flow_manager._llm)", ""),
        ("'{a}'.format_map(flow_manager.state)", ""),
        ("def later(): flow_manager.state['a'] = 1\nunread(later)", "a"),
        ("logger.info('%s', flow_manager.state)\nprint(f'{flow_manager.state}')", ""),
        ("unread(flow_manager.state['a'], flow_manager.worker, 'a' in flow_manager.state)", ""),
    ],
)
def test_writes_that_the_source_shows_are_read_in_full(module, body, keys):
    assert writes_of(module, body) == Writes(keys=tuple(keys.split()))


@pytest.mark.parametrize(
    "body",
    [
        "flow_manager.state[x] = 1",
        "flow_manager.state[current] = 1",
        "flow_manager.state.update(CACHE)",
        "for k in x: flow_manager.state[k] = 1",
        "for k, v in {'a': 1, **x}.items(): flow_manager.state[k] = v",
        "save(flow_manager, **x)",
        "remember(flow_manager, *x)",
        "x.memory[x] = 1",
        "flow_manager.state[f'a_{x}'] = 1",
        "k = 'a'\nk += x\nflow_manager.state[k] = 1",
        "flow_manager.state.update(x)",
        "flow_manager.state.update(**x)",
        "flow_manager.state.update([('a', 1)])",
        "flow_manager.state[x]['a'] = 1",
        "flow_manager.state.__setitem__('a', 1)",
        "put = flow_manager.state.update\nput(a=1)",
        "unread(flow_manager)",
        "unread(s=flow_manager.state)",
        "unread({'inside': (flow_manager,)})",
        "unread(**{'m': flow_manager})",
        "spread(flow_manager)",
        "again(flow_manager)",
        "Order(flow_manager.state).through_a_setter = 1",
        "x.manager = flow_manager",
        "x['s'] = flow_manager.state",
        "global kept\nkept = flow_manager",
        "(lambda: flow_manager)().save()",
        "getattr(flow_manager, 'state')['a'] = 1",
        "flow_manager.state.update(locals())",
        "await flow_manager.set_node_from_config(x)",
        "from os import remember\nremember(flow_manager, 'a', 1)",
        "match flow_manager:\n    case m: m.save()",
    ],
)
def test_writes_are_incomplete_when_the_state_gets_out_of_sight(module, body):
    assert writes_of(module, body).incomplete


def test_dictionaries_that_hold_each_other_are_not_followed_for_ever(module):
    body = "".join(f"d['k{n}'] = d\n" for n in range(40))
    assert writes_of(module, f"flow_manager.state['d'] = d = {{}}\n{body}").incomplete


def test_a_dictionary_is_open_if_another_handler_may_add_to_it(module):
    source = """
        async def start(flow_manager): flow_manager.state.update(o={"a": 1}, p={"a": 1})
        async def extend(flow_manager): unread(flow_manager.state["o"])
    """
    tools = build_manifest(module(PRELUDE, source)).tools
    assert keys_of(tools["start"]) == Writes(keys=("o", "o.a", "p.a"))
    assert keys_of(tools["extend"]) == Writes()


@pytest.mark.parametrize(
    "start",
    [
        "s['o'] = s['p'] = {'a': 1}",
        "s['p'] = {'a': 1}; s['o'] = s['p']",
        "s['p'] = d = {'a': 1}; s['o'] = {'inner': d}",
    ],
)
def test_a_dictionary_under_two_keys_is_open(module, start):
    assert "p" in writes_of(module, f"s = flow_manager.state; {start}").keys


def test_a_dictionary_is_open_if_another_handler_gives_it_a_second_key(module):
    source = """
        async def start(flow_manager): flow_manager.state.update(o={"a": 1}, p={"a": 1})
        async def choose(flow_manager): flow_manager.state["current"] = flow_manager.state["o"]
    """
    assert keys_of(build_manifest(module(source)).tools["start"]) == Writes(
        keys=("o", "o.a", "p.a")
    )


@pytest.mark.parametrize(
    ("change", "incomplete"),
    [
        ("START['b'] = 2", True),
        ("START[names[0]] = 2", True),
        ("START.update(b=2)", True),
        ("START.setdefault('b', 2)", True),
        ("return START['a'] == 2, START.get('b')", False),
        ("RESTART.update(b=2)", False),
    ],
)
def test_a_constant_that_its_module_adds_to_is_not_trusted(module, change, incomplete):
    source = f"""
        START = {{"a": 1}}
        def configure(names): {change}
        async def tool(flow_manager): flow_manager.state.update(START)
    """
    assert build_manifest(module(source)).tools["tool"].writes.incomplete is incomplete


def test_methods_action_handlers_and_decorated_tools_are_read(module):
    source = '''
        class Bot:
            def _note(self, m): m.state["noted"] = """
        at the margin"""
            async def tool(self, flow_manager): self._note(flow_manager)
            async def greet(self, action, fm): fm.state["greeted"] = action["text"]
            async def __call__(self, action, fm): fm.state["called"] = 1
        def logged(inner):
            @functools.wraps(inner)
            async def outer(*args, **kwargs): return await inner(*args, **kwargs)
            return outer
        @logged
        async def wrapped(flow_manager): flow_manager.state["a"] = 1
        def guarded(inner):
            @functools.wraps(inner)
            async def outer(flow_manager, **kwargs): return await unread(inner, flow_manager)
            return outer
        @guarded
        async def hidden_call(flow_manager): flow_manager.state["a"] = 1
        async def _note(key, action, fm): fm.state[key] = 1
        partial = functools.partial(_note, "fixed")
        async def oddly_named(a, m): m.state["odd"] = 1
        def collect(key):
            async def tool(flow_manager, value): flow_manager.state[key] = value
            return tool
        made = collect("city")
        exec("async def sourceless(flow_manager): pass")
    '''
    bot = module(PRELUDE, source)
    handlers = build_manifest([bot, bot.Bot(), {"instance": bot.Bot()}]).handlers
    assert keys_of(handlers["tool"]) == Writes(keys=("noted",))
    assert keys_of(handlers["greet"]) == Writes(keys=("greeted",))
    assert keys_of(handlers["instance"]) == Writes(keys=("called",))
    assert keys_of(handlers["wrapped"]) == Writes(keys=("a",))
    assert keys_of(handlers["hidden_call"]) == Writes(keys=("a",), incomplete=True)
    assert keys_of(handlers["partial"]) == Writes(keys=("fixed",))
    assert keys_of(handlers["oddly_named"]) == Writes(keys=("odd",))
    assert keys_of(handlers["made"]) == Writes(keys=("city",))
    assert keys_of(handlers["sourceless"]) == Writes(incomplete=True)


def test_a_declaration_completes_what_could_not_be_read(module):
    bot = module("async def tool(flow_manager, x): flow_manager.state.update(x, a=1)")
    manifest = build_manifest(
        bot, action_types=["ring", "log"], state_writes={"tool": ["b"], "ring": ["rung"]}
    )
    assert keys_of(manifest.tools["tool"]) == Writes(keys=("a", "b"))
    assert manifest.action_types == {"ring": Writes(keys=("rung",)), "log": Writes(incomplete=True)}
    with pytest.raises(FlowError, match=r"'tol'.*Did you mean 'tool'"):
        build_manifest(bot, state_writes={"tol": ["b"]})
    with pytest.raises(FlowError, match="must be a list of names"):
        build_manifest(bot, state_writes={"tool": "quote"})


PLACES = st.sampled_from(["flow_manager.state", "a", "b", "a['p']", "b.get('q')", "same(a)"])
KEYS = st.sampled_from(["'p'", "'q'", "'r'", "x"])
VALUES = PLACES | st.sampled_from(["1", "{}", "{'p': {'r': 1}}", "{'q': b}", "dict(b)", "a | b"])
STATEMENTS = st.one_of(
    st.builds("{} = {}".format, st.sampled_from("ab"), VALUES),
    st.builds("{}[{}] = {}".format, PLACES, KEYS, VALUES),
    st.builds("{}.setdefault({}, {})".format, PLACES, KEYS, VALUES),
    st.builds("{}.update({})".format, PLACES, VALUES),
    st.builds("{} |= {}".format, st.sampled_from("ab"), VALUES),
    st.builds("{}({})".format, st.sampled_from(["helper", "hidden"]), PLACES),
    st.builds("for v in list({}.values()): v['looped'] = 1".format, PLACES),
    st.builds("for k, v in list({}.items()): {}[k] = v".format, PLACES, PLACES),
    st.builds("{}.update({{k: v for k, v in {}.items()}})".format, PLACES, PLACES),
    st.builds("fill({}, **{})".format, PLACES, PLACES),
    st.builds("forward({}, z={})".format, PLACES, VALUES),
)


def paths(mapping, above=()):
    for key, value in mapping.items():
        yield (path := (*above, key))
        if isinstance(value, dict) and len(path) < 4:
            yield from paths(value, path)


@settings(max_examples=300)
@given(st.lists(STATEMENTS, min_size=2, max_size=8))
def test_complete_writes_cover_all_that_running_the_tool_sets(module, statements):
    helpers = """
        from contextlib import suppress
        def same(d): return d
        def helper(d): d["helped"] = 1
        def fill(d, **more): d.update(more)
        def forward(*args, **kwargs): fill(*args, **kwargs)
        hidden = lambda d: d.update(unseen=1)
        async def tool(flow_manager, x):
            a, b = flow_manager.state, {'q': {'r': 1}}
    """
    body = "".join(f"    with suppress(Exception):\n        {s}\n" for s in statements)
    bot = module(helpers, f"#\n{body}")
    asyncio.run(bot.tool(manager := SimpleNamespace(state={}), "computed"))
    writes = build_manifest(bot).tools["tool"].writes
    known = [tuple(key.split(".")) for key in writes.keys]
    for path in paths(manager.state):
        assert writes.incomplete or any(path[: len(k)] == k[: len(path)] for k in known), path


@pytest.mark.parametrize(
    "write",
    [
        "tools.memory['name'] = 1",
        "tools.other.state.update(name=1)",
        "kept().setdefault('name', 1)",
        "remember('name', 1)",
    ],
)
def test_a_write_to_an_unknown_object_may_be_to_the_state(module, write):
    helpers = """
        import contextvars
        current = contextvars.ContextVar("manager")
        def remember(key, value): current.get().state[key] = value
    """
    source = f"""
        from {module(helpers).__name__} import remember
        ORDERS = {{}}
        async def tool(flow_manager, x): ORDERS[x] = 1; {write}
    """
    assert build_manifest(module(source)).tools["tool"].writes == Writes(elsewhere=("name",))


def test_a_constant_is_not_trusted_if_any_module_that_has_it_adds_to_it(module):
    home = module("A, B, C, D = ({'a': 1} for _ in range(4))\nA['k'] = B['k'] = 1").__name__
    module(f"import {home}\ndef configure(): {home}.C.update(b=2)")
    tools = (f"async def {n.lower()}(flow_manager): flow_manager.state.update({n})" for n in "ABCD")
    read = build_manifest(module(f"from {home} import *", *tools)).tools
    assert [tool.writes.incomplete for tool in read.values()] == [True, True, True, False]


def test_the_keys_that_a_tool_looks_at_are_listed(module):
    source = """
        async def tool(flow_manager):
            state = flow_manager.state
            return {"ready": "total" in state and state.get("name") and state["order"]["size"]}, 0
    """
    assert build_manifest(module(source)).tools["tool"].reads == ("name", "order", "total")
