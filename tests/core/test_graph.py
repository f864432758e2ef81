from flows_cms.core.format.parts import NodeKey
from flows_cms.core.graph.steps import Graph

from .sketches import flow, go, last, node, subflow

ASK = {"ask": subflow(first=node("Ask.", go("second")), second=node("Check.", go("return")))}


def test_a_subflow_has_steps_under_each_node_that_runs_it():
    one, two = {"flow": "ask", "return_to": "two"}, {"flow": "ask", "return_to": "end"}
    graph = Graph(flow(flows=ASK, one=one, two=two, end=last()))
    assert list(graph.steps) == ["one.first", "one.second", "two.first", "two.second", "end"]
    assert graph.start.key == NodeKey("ask", "first")
    assert graph.follow(graph.start, "second").name == "one.second"
    assert graph.follow(graph.steps["one.second"], "return") == graph.steps["two.first"]


def test_loose_ends_resolve_to_none():
    graph = Graph(flow(flows=ASK, lost={"flow": "gone"}, one={"flow": "ask"}))
    assert graph.start is None
    assert graph.enter("nowhere") is None
    assert graph.follow(graph.enter("one"), "nowhere") is None
    assert graph.follow(graph.enter("one"), "return") is None
