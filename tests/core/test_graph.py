import pytest
from hypothesis import given, settings

from flows_cms.core import FlowConfig
from flows_cms.core.format.parts import FlowDraft, NodeKey
from flows_cms.core.graph.links import FlowGraph, Link
from flows_cms.core.graph.walks import nodes_around, reading_order, role_sources

from ..conftest import ORDERS
from ..strategies import documents
from .sketches import flow, go, last, node, subflow

GREET, DELIVERY, CONFIRM, SORRY = (
    NodeKey(None, name) for name in ("greet", "delivery", "confirm", "sorry")
)
ASK, CHECK = NodeKey("address", "ask"), NodeKey("address", "check")


@pytest.fixture
def orders():
    return FlowConfig.from_file(ORDERS)


def test_cases_defaults_and_subflows_are_links(orders):
    graph = FlowGraph(orders)
    assert [(link.target, link.case, link.otherwise) for link in graph.outgoing[GREET]] == [
        (DELIVERY, "in_stock", False),
        (SORRY, "sold_out", False),
        (GREET, None, True),
    ]
    assert graph.outgoing[DELIVERY] == [
        Link(DELIVERY, ASK, (*DELIVERY.path, "flow")),
        Link(DELIVERY, CONFIRM, (*DELIVERY.path, "return_to")),
    ]
    assert [link.source for link in graph.incoming[None]] == [CHECK]
    assert [key for key in graph.nodes if graph.is_start(key)] == [GREET, ASK]


def test_nodes_are_ordered_from_the_start_with_endings_and_then_strays_last(orders):
    orders.nodes = {"stray": orders.nodes["sorry"], **orders.nodes}
    assert [key.name for key in reading_order(FlowGraph(orders))] == [
        *("greet", "delivery", "sorry", "ask", "confirm", "check", "goodbye", "stray")
    ]


def test_the_nearest_nodes_are_found_in_both_directions(orders):
    assert nodes_around(FlowGraph(orders), DELIVERY, 4) == [DELIVERY, ASK, CONFIRM, GREET]


def test_a_role_is_traced_back_through_a_subflow(orders):
    assert role_sources(FlowGraph(orders), CONFIRM) == [GREET]
    orders.flows["address"].nodes["ask"].role_message = "You are a courier."
    assert role_sources(FlowGraph(orders), CONFIRM) == [ASK]


def test_a_half_built_flow_has_a_graph():
    node = {"functions": [{"name": "go", "transition_to": "absent"}], "flow": "absent"}
    graph = FlowGraph(FlowDraft.model_validate({"initial_node": "", "nodes": {"greet": node}}))
    assert (reading_order(graph), dict(graph.outgoing)) == ([GREET], {})


@settings(max_examples=40)
@given(documents())
def test_every_node_is_listed_once_and_roles_come_from_nodes_that_have_one(document):
    graph = FlowGraph(FlowConfig.model_validate(document))
    order = reading_order(graph)
    assert (order[0], len(order), set(order)) == (graph.start, len(graph.nodes), {*graph.nodes})
    assert all(graph.nodes[s].role_message for key in order for s in role_sources(graph, key))


@settings(max_examples=40)
@given(documents())
def test_a_links_path_leads_to_the_field_that_names_its_target(document):
    config = FlowConfig.model_validate(document)
    for link in FlowGraph(config).links:
        value = config.document()
        for name in link.path:
            value = value[name]
        if link.function or link.resumes:
            assert value == (link.target.name if link.target else "return")
        else:
            assert value == link.target.subflow


TWO_QUESTIONS = {"ask": subflow(x=node("Ask.", go("y")), y=node("Check.", go("return")))}


def test_a_subflow_has_runtime_names_under_each_node_that_runs_it():
    one, two = {"flow": "ask", "return_to": "two"}, {"flow": "ask", "return_to": "end"}
    graph = FlowGraph(flow([go("two")], TWO_QUESTIONS, one=one, two=two, end=last()))
    assert list(graph.runtime_nodes) == ["one.x", "one.y", "two.x", "two.y", "end"]
    assert graph.runtime_names(NodeKey("ask", "y")) == ["one.y", "two.y"]
    assert [graph.runtime_ends(link) for link in graph.links if link.function] == [
        [("one.x", "one.y"), ("two.x", "two.y")],
        [("one.y", "two.x"), ("two.y", "end")],
        [(None, "two.x")],
    ]


def test_loose_ends_resolve_to_none():
    graph = FlowGraph(
        flow([go("nowhere")], TWO_QUESTIONS, lost={"flow": "gone"}, a={"flow": "ask"})
    )
    assert graph.enter(graph.start) is None
    assert graph.follow(graph.links[-1]) is None
    assert graph.follow(graph.returns["ask"][0], "a") is None
