import pytest

from flows_cms.core.inspection import build_manifest

PRELUDE = """
    import dataclasses, enum, functools, pydantic
    from typing import Any, Literal, NotRequired, TypedDict
    GO, NO_RESPONSE = object(), object()
    TOKEN = "s3cret"
    class Plain(enum.Enum): OK = "ok"; BAD = "bad"
    class Mixed(str, enum.Enum): OK = "ok"
    class Text(enum.StrEnum): OK = "ok"; YES = "TRUE"
    class Number(enum.IntEnum): ONE = 1
    class Bits(enum.Flag): A = 1; B = 2
    class Status(TypedDict): status: Literal["ok", "full"]; note: NotRequired[str]
    class Failure(TypedDict): status: Literal["failed"] | None
    class Kinds(TypedDict): a: Plain; b: Mixed; c: Text; d: Number; e: Bits; f: bool
    class Broken(TypedDict): status: "Undefined"
    class FlowResult(TypedDict, total=False): status: str
    class Model(pydantic.BaseModel): status: str
    class Loose(pydantic.BaseModel, extra="allow"): status: str
    @dataclasses.dataclass
    class Record: status: str
    FIELD = "status"
    def done(**more): return {"status": "ok", **more}, GO
    latest = Plain.OK
    def failed(why): return {"status": "failed", "why": why}
"""


def results_of(module, annotation, *lines):
    """The tool's fields, or None unless all of them are known."""
    return known_fields(tool_of(module, annotation, *lines))


def known_fields(tool):
    return None if tool.more_fields else tool.results


def tool_of(module, annotation, *lines):
    body = "".join(f"\n    {line}" for line in lines)
    bot = module(PRELUDE, f"async def tool(flow_manager, x){annotation}:{body}")
    return build_manifest(bot).tools["tool"]


@pytest.mark.parametrize(
    ("annotation", "results"),
    [
        ("tuple[Status, Any]", {"status": ("ok", "full"), "note": None}),
        (
            "'tuple[Status | Failure | None, Any]'",
            {"status": ("ok", "full", "failed", "None"), "note": None},
        ),
        (
            "tuple[Kinds, Any]",
            {
                "a": ("Plain.OK", "Plain.BAD"),
                "b": ("Mixed.OK",),
                "c": ("ok", "true"),
                "d": ("1",),
                "e": None,
                "f": ("true", "false"),
            },
        ),
        ("tuple[Status | dict, Any]", None),
        ("tuple[Broken, Any]", {"status": None, "note": None}),
        ("tuple[FlowResult, Any]", None),
        ("tuple", None),
    ],
)
def test_results_are_read_from_the_return_type(module, annotation, results):
    assert results_of(module, f" -> {annotation}", "return await x()") == results


@pytest.mark.parametrize(
    ("lines", "results"),
    [
        (
            ["if x: return {'a': 1}, GO", "return {'a': True, 'b': x}, GO"],
            {"a": ("1", "true"), "b": None},
        ),
        (
            ["s = 'y' if x else 'n'", "r = dict(a=s)", "r['b'] = x > 1", "return r, GO"],
            {"a": ("n", "y"), "b": ("false", "true")},
        ),
        (["return {'a': Plain.OK, 'b': Plain.OK.value}, GO"], {"a": ("Plain.OK",), "b": ("ok",)}),
        (["return Status(status='ok'), GO"], {"status": ("ok",)}),
        (["return failed('late'), GO"], {"status": ("failed",), "why": ("late",)}),
        (["if x: return {'a': 'wait'}, NO_RESPONSE", "return {'a': 'go'}, GO"], {"a": ("go",)}),
        (["def inner(): return {'b': 1}, GO", "return {'a': 1}, GO"], {"a": ("1",)}),
        (["return {'a': TOKEN, 'b': latest}, GO"], {"a": None, "b": None}),
        (["s = 'a'", "for s in x: pass", "return {'a': s}, GO"], {"a": None}),
        (["return {FIELD: 'ok'}, GO"], {"status": ("ok",)}),
        (["return done(n=x)"], {"status": ("ok",), "n": None}),
        (["return Model(status=x).model_dump(), GO"], {"status": None}),
        (["return Model(status=x).model_dump(by_alias=True), GO"], None),
        (["return Loose(status=x).model_dump(), GO"], None),
        (["return dataclasses.asdict(Record(x)), GO"], {"status": None}),
        (["return Record(x), GO"], {}),
        (["return {'a': ('y' if x else None) or 'n'}, GO"], {"a": ("n", "y")}),
        (["return None, GO"], {}),
        (["return flow_manager.state['order'], GO"], None),
        (["raise NotImplementedError"], None),
        (["..."], None),
    ],
)
def test_results_are_read_from_literal_returns(module, lines, results):
    assert results_of(module, "", *lines) == results


@pytest.mark.parametrize(
    "lines",
    [
        ["return {'a': 1, **x}, GO"],
        ["r = {'a': 1}", "x(r)", "return r, GO"],
        ["if x: return x, GO", "return {'a': 1}, GO"],
    ],
)
def test_what_was_read_is_kept_beside_what_could_not_be(module, lines):
    tool = tool_of(module, "", *lines)
    assert (tool.results, tool.more_fields, tool.seen) == ({"a": None}, True, {"a": ("1",)})


def test_what_is_returned_despite_the_type_counts_too(module):
    results = results_of(module, " -> tuple[Failure, Any]", "return {'status': 'ok', 'n': x}, GO")
    assert results == {"status": ("failed", "None", "ok"), "n": None}


@pytest.mark.parametrize(
    ("otherwise", "results"),
    [
        ("{'error': 'late'}, GO", {"status": ("ok", "full"), "note": None, "error": ("late",)}),
        ("x()", None),
    ],
)
def test_what_a_decorator_returns_counts_too(module, otherwise, results):
    source = f"""
        async def _inner(flow_manager) -> tuple[Status, Any]: return {{"status": "ok"}}, GO
        @functools.wraps(_inner)
        async def tool(*args, **kwargs):
            try: return await _inner(*args, **kwargs)
            except TimeoutError: return {otherwise}
    """
    assert known_fields(build_manifest(module(PRELUDE, source)).tools["tool"]) == results


@pytest.mark.parametrize(
    ("returned", "may_stay"),
    [("None, GO", False), ("None, NO_RESPONSE if x else GO", True), ("await x()", True)],
)
def test_a_tool_may_stay_if_it_can_ask_for_no_response(module, returned, may_stay):
    bot = module(PRELUDE, f"async def tool(flow_manager, x): return {returned}")
    assert build_manifest(bot).tools["tool"].may_stay == may_stay


def test_a_return_type_does_not_rule_out_the_fields_of_a_subtype_or_of_a_spread(module):
    bot = module(
        PRELUDE,
        "class Booking(Status): table: int",
        "async def tool(flow_manager, x) -> tuple[Status, Any]: return await x(), GO",
    )
    assert "table" in build_manifest(bot).tools["tool"].results
    assert results_of(module, " -> tuple[Status, Any]", "return {'status': 'ok', **x}, GO") is None


def test_an_object_that_the_module_replaces_at_start_up_is_not_read(module):
    source = """
        class Stub:
            def look_up(self): return {"error": "not set up"}
        backend = Stub()
        def set_up(real):
            global backend
            backend = real
        async def tool(flow_manager): return backend.look_up(), GO
    """
    assert build_manifest(module(PRELUDE, source)).tools["tool"].results is None
