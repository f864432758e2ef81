"""Both stages give Pipecat's verdict, on valid documents and on ones that are nearly so."""

import dataclasses
import enum
import functools
import json
from collections import Counter
from itertools import islice
from types import SimpleNamespace
from typing import Annotated, Literal, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pipecat import flows as pipecat
from pydantic import ValidationError

from flows_cms.core import FlowConfig, FlowReferenceError
from flows_cms.core.binding import BoundFlow
from flows_cms.core.format.parts import NodeKey
from flows_cms.core.graph.links import FlowGraph
from flows_cms.core.inspection import build_manifest, installed_pipecat
from flows_cms.core.validation.references import reference_problems
from tests.strategies import documents, slips

NEWEST = "flows" in pipecat.FlowConfig.model_fields
SCHEMA = Draft202012Validator(FlowConfig.model_json_schema())


def loaded(config_class, document):
    try:
        return config_class.model_validate(document).model_dump(exclude_unset=True)
    except ValidationError:
        return None


@given(documents(newest=NEWEST))
def test_a_valid_document_loads_alike_meets_the_schema_and_is_written_back(document):
    theirs = pipecat.FlowConfig.model_validate(document)
    ours = FlowConfig.from_json(json.dumps(document))
    assert pipecat.FlowConfig.model_validate(ours.document()) == theirs
    SCHEMA.validate(document)


@given(documents(newest=NEWEST), st.randoms(use_true_random=True))
def test_stage_one_agrees_on_nearly_valid_documents(document, random):
    for slipped in islice(slips(document, random, newest=NEWEST), 60):
        assert loaded(FlowConfig, slipped) == loaded(pipecat.FlowConfig, slipped), slipped


@settings(max_examples=25)
@given(documents(newest=NEWEST), st.randoms(use_true_random=True))
def test_the_schema_refuses_whatever_pipecats_does_and_cannot_be_loaded(document, random):
    theirs = Draft202012Validator(pipecat.FlowConfig.model_json_schema())
    for slipped in islice(slips(document, random, newest=NEWEST), 8):
        if loaded(pipecat.FlowConfig, slipped) is None and SCHEMA.is_valid(slipped):
            assert theirs.is_valid(slipped), slipped


@pytest.mark.parametrize(
    "node",
    [
        {},
        {"flow": None},
        {"task_messages": [], "return_to": "a"},
        {"flow": "sub", "role_message": "Be kind."},
        {"flow": "sub", "functions": [{"name": "good"}]},
        {"flow": "sub", "respond_immediately": False},
    ],
)
def test_the_schema_says_that_a_node_either_prompts_or_runs_a_subflow(node):
    assert not SCHEMA.is_valid({"initial_node": "a", "nodes": {"a": node}})


class Size(enum.Enum):
    SMALL = "small"


class Corner(enum.Enum):
    ORIGIN = (0, 0)


class Tree(TypedDict):
    children: "list[Tree]"


@dataclasses.dataclass
class Vague:
    part: "Undefined"  # noqa: F821


class Speaker:
    async def method(self, flow_manager, text: str): ...
    async def __call__(self, flow_manager): ...


async def good(flow_manager, size: Size, count: Annotated[int, "many"] = 1, note=None):
    """Order a pizza.

    Ask first: do they want one?

    Args:
        size: How large.
        count (int): How many.

    Returns:
        The order.
    """


async def keyword_only(*, flow_manager, kind: Literal["a", 1] | None): ...
async def _private(flow_manager): ...
async def misnamed(manager): ...
async def no_parameters(): ...
async def unresolved(flow_manager: "Undefined"): ...  # noqa: F821
async def unresolved_return(flow_manager) -> "Undefined": ...  # noqa: F821
async def unparsable(flow_manager, size: "two words"): ...  # noqa: F722
async def unresolved_inside(flow_manager, items: dict[str, list[Vague]] | None): ...
async def unresolved_result(flow_manager) -> tuple[Vague, None]: ...
async def recursive(flow_manager, tree: Tree): ...
async def not_json(flow_manager, corner: Corner): ...
async def action(action, flow_manager): ...
def sync(flow_manager): ...


async def generator(flow_manager):
    yield


@functools.wraps(good)
async def async_wrapper(*args, **kwargs): ...
@functools.wraps(good)
def sync_wrapper(*args, **kwargs): ...


FUNCTIONS = [good, keyword_only, _private, misnamed, no_parameters, unresolved, unresolved_return]
FUNCTIONS += [unparsable, unresolved_inside, unresolved_result, recursive, not_json, action]
CANDIDATES = {function.__name__: function for function in [*FUNCTIONS, sync, generator]} | {
    "async_wrapper": async_wrapper,
    "sync_wrapper": sync_wrapper,
    "partial": functools.partial(good, size=Size.SMALL),
    "bound": Speaker().method,
    "unbound": Speaker.method,
    "instance": Speaker(),
    "class": Speaker,
    "built_in": print,
    "module": json,
    "zero": 0,
    "none": None,
}


def verdict(flow_class, error_class, config, handlers):
    try:
        flow_class(config, handlers=handlers)
    except error_class as error:
        return tally(error.problems)
    return tally([])


def tally(problems):
    return Counter((problem.code, problem.node, problem.function) for problem in problems)


def assert_stage_two_agrees(document, handlers):
    theirs = pipecat.FlowConfig.model_validate(document)
    expected = verdict(pipecat.Flow, pipecat.FlowReferenceError, theirs, handlers)
    config = FlowConfig.model_validate(document)
    manifest = build_manifest(handlers, pipecat_version=installed_pipecat())
    graph = FlowGraph(config)
    assert expected == Counter(
        (problem.code, name, problem.function)
        for problem in reference_problems(config, manifest)
        for key in [NodeKey.split(problem.path)[0]]
        for name in (graph.runtime_names(key) if key else [None])
    )
    assert verdict(BoundFlow, FlowReferenceError, config, handlers) == expected


@pytest.mark.parametrize("name", CANDIDATES)
def test_stage_two_agrees_on_each_kind_of_object(name):
    node = {
        "task_messages": [],
        "functions": [{"name": name}],
        "pre_actions": [{"type": "function", "handler": name}],
    }
    document = {"initial_node": "a", "nodes": {"a": node}}
    assert_stage_two_agrees(document, SimpleNamespace(**CANDIDATES))


NAMES = ["a", "b", "_c", "d"]
MAPPINGS = st.dictionaries(
    st.sampled_from(NAMES), st.sampled_from([good, good, _private, action, sync, 0, None])
)
NAMESPACES = MAPPINGS | MAPPINGS.map(lambda mapping: SimpleNamespace(**mapping))
SEVERAL = st.lists(NAMESPACES, max_size=3)


@given(
    documents(tools=NAMES, handlers=NAMES, newest=NEWEST), NAMESPACES | SEVERAL | SEVERAL.map(tuple)
)
def test_stage_two_reports_the_same_problems_at_the_same_places(document, handlers):
    assert_stage_two_agrees(document, handlers)


def comparable(node):
    plain = {key: value for key, value in node.items() if key != "render_placeholders"}
    if strategy := getattr(node.get("context_strategy"), "strategy", None):
        plain["context_strategy"] = strategy.value
    return plain | {"functions": outline(node.get("functions", []))}


def outline(functions):
    return [(f.name, f.description, getattr(f, "metadata", None)) for f in functions]


@settings(max_examples=60)
@given(documents(tools="abcd", handlers="h", newest=NEWEST))
def test_bound_nodes_are_shaped_like_pipecats(document):
    handlers = dict.fromkeys("abcd", good) | {"h": action}
    theirs = pipecat.Flow(pipecat.FlowConfig.model_validate(document), handlers=handlers)
    ours = BoundFlow(FlowConfig.model_validate(document), handlers=handlers)
    names = list(document["nodes"])
    for name, node in document["nodes"].items():
        if "flow" in node:
            names += [f"{name}.{inner}" for inner in document["flows"][node["flow"]]["nodes"]]
    for name in names:
        assert comparable(ours.node(name)) == comparable(theirs.node(name))
    assert comparable(ours.initial_node) == comparable(theirs.initial_node)
    assert outline(ours.global_functions) == outline(theirs.global_functions)
