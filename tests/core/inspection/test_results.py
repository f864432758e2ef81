import pytest

from flows_cms.core.inspection import build_manifest

PRELUDE = """
    import enum, functools
    from typing import Any, Literal, NotRequired, TypedDict
    GO = NO_RESPONSE = object()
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
    latest = Plain.OK
    def failed(why): return {"status": "failed", "why": why}
"""


def results_of(module, annotation, *lines):
    body = "".join(f"\n    {line}" for line in lines)
    bot = module(PRELUDE, f"async def tool(flow_manager, x){annotation}:{body}")
    return build_manifest(bot).tools["tool"].results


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
        ("tuple[Broken, Any]", None),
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
        (["return None, GO"], {}),
        (["return {'a': 1, **x}, GO"], None),
        (["r = {'a': 1}", "x(r)", "return r, GO"], None),
        (["if x: return x, GO", "return {'a': 1}, GO"], None),
        (["return flow_manager.state['order'], GO"], None),
        (["raise NotImplementedError"], None),
        (["..."], None),
    ],
)
def test_results_are_read_from_literal_returns(module, lines, results):
    assert results_of(module, "", *lines) == results


def test_what_is_returned_despite_the_type_counts_too(module):
    results = results_of(module, " -> tuple[Failure, Any]", "return {'status': 'ok', 'n': x}, GO")
    assert results == {"status": ("failed", "None", "ok"), "n": None}


def test_a_decorator_may_return_anything(module):
    source = """
        async def _inner(flow_manager) -> tuple[Status, Any]: return {"status": "ok"}, GO
        @functools.wraps(_inner)
        async def tool(flow_manager): return {"error": "late"}, GO
    """
    assert build_manifest(module(PRELUDE, source)).tools["tool"].results is None
