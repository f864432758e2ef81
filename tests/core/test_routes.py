import pytest
from hypothesis import given, settings

from flows_cms.core import FlowConfig
from flows_cms.core.format.parts import FlowDraft, NodeKey
from flows_cms.core.graph.routes import Link, Routes

from ..conftest import ORDERS
from ..strategies import documents

GREET, DELIVERY, CONFIRM, SORRY = (
    NodeKey(None, name) for name in ("greet", "delivery", "confirm", "sorry")
)
ASK, CHECK = NodeKey("address", "ask"), NodeKey("address", "check")


@pytest.fixture
def orders():
    return FlowConfig.from_file(ORDERS)


def test_cases_defaults_and_subflows_are_links(orders):
    routes = Routes(orders)
    assert routes.outgoing[GREET] == [
        Link(GREET, DELIVERY, "check_stock", "in_stock"),
        Link(GREET, SORRY, "check_stock", "sold_out"),
        Link(GREET, GREET, "check_stock", otherwise=True),
    ]
    assert routes.outgoing[DELIVERY] == [Link(DELIVERY, ASK, None), Link(DELIVERY, CONFIRM, None)]
    assert routes.incoming[None] == [Link(CHECK, None, "address_is_right")]
    assert [key for key in routes.nodes if routes.is_start(key)] == [GREET, ASK]


def test_nodes_are_ordered_from_the_start_with_endings_and_then_strays_last(orders):
    orders.nodes = {"stray": orders.nodes["sorry"], **orders.nodes}
    assert [key.name for key in Routes(orders).in_order()] == [
        *("greet", "delivery", "sorry", "ask", "confirm", "check", "goodbye", "stray")
    ]


def test_the_nearest_nodes_are_found_in_both_directions(orders):
    assert Routes(orders).around(DELIVERY, 4) == [DELIVERY, ASK, CONFIRM, GREET]


def test_a_role_is_traced_back_through_a_subflow(orders):
    assert Routes(orders).role_sources(CONFIRM) == [GREET]
    orders.flows["address"].nodes["ask"].role_message = "You are a courier."
    assert Routes(orders).role_sources(CONFIRM) == [ASK]


def test_a_half_built_flow_has_routes():
    node = {"functions": [{"name": "go", "transition_to": "absent"}], "flow": "absent"}
    routes = Routes(FlowDraft.model_validate({"initial_node": "", "nodes": {"greet": node}}))
    assert (routes.in_order(), dict(routes.outgoing)) == ([GREET], {})


@settings(max_examples=40)
@given(documents())
def test_every_node_is_listed_once_and_roles_come_from_nodes_that_have_one(document):
    routes = Routes(FlowConfig.model_validate(document))
    order = routes.in_order()
    assert (order[0], len(order), set(order)) == (routes.start, len(routes.nodes), {*routes.nodes})
    assert all(routes.nodes[s].role_message for key in order for s in routes.role_sources(key))
