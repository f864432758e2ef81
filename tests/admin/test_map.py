"""What the map draws."""

from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.admin.map import Mark, choosing, draw, drawing
from flows_cms.core.format.parts import FlowDraft, NodeKey
from flows_cms.core.graph.links import FlowGraph
from flows_cms.publishing import publish

from ..drafts import reword, store
from ..strategies import documents
from .staff import node_url, url
from .test_pages import move, ring


def graph_of(document):
    return FlowGraph(FlowDraft.model_validate(document))


def drawn(graph, **options):
    return ElementTree.fromstring(draw(graph, **options).svg)


def names(svg):
    return [g.get("data-node") for g in svg if "step" in g.get("class").split()]


def links(svg, within):
    found = [g for g in svg if within in g.get("class").split()]
    return [
        (a.get("data-source"), a.get("data-target"))
        for g in found
        for a in g[:]
        if a.get("data-link")
    ]


def with_a_hub(size):
    nodes = {"transfer": {"task_messages": []}}
    for n in range(size):
        functions = [move("on", f"n{(n + 1) % size}"), move("help", "transfer")]
        nodes[f"n{n}"] = {"task_messages": [], "functions": functions}
    return {"initial_node": "n0", "nodes": nodes}


@settings(max_examples=30)
@given(st.text(st.sampled_from("<>&\"'\\NGl;#{}[]aé語"), min_size=1, max_size=10))
def test_any_name_is_shown_as_it_is_written(name):
    svg = drawn(graph_of({"initial_node": name, "nodes": {name: {}}}))
    assert svg.find(".//text").text == name


@settings(max_examples=60, deadline=None)
@given(documents())
def test_each_node_and_link_is_drawn_once_and_no_nodes_overlap(document):
    graph = graph_of(document)
    svg = drawn(graph)
    assert sorted(names(svg)) == sorted(map(str, graph.nodes))
    shown = [each.get("data-link") for each in svg.iterfind(".//*[@data-link]")]
    assert sorted(shown) == sorted(link.fingerprint for link in graph.links)
    boxes = []
    for node in svg.iterfind("g[@data-node]"):
        x, y = map(float, node.get("transform")[10:-1].split())
        width, height = (float(node.find(".//rect").get(side)) for side in ("width", "height"))
        boxes.append((x, y, x + width, y + height))
    for a, b in combinations(boxes, 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def test_marks_are_shown_on_nodes_arrows_and_stubs():
    graph = graph_of(with_a_hub(10))
    marks = {link.path: Mark(f"{n} calls", "good") for n, link in enumerate(graph.links)}
    svg = drawn(graph, nodes={NodeKey(None, "n3"): Mark("<7>", "error")}, links=marks)
    texts = {text.text for text in svg.iter("text")}
    assert {"<7>", "on · 0 calls", "help → transfer · 1 calls"} <= texts
    assert "fc-error" in svg.find("g[@data-node='n3']").get("class")


def test_150_nodes_are_drawn_whole_with_a_hubs_links_as_stubs():
    svg = drawn(graph_of(with_a_hub(149)))
    assert len(names(svg)) == 150
    assert [target for _source, target in links(svg, "arrow")].count("transfer") == 1
    assert [target for _source, target in links(svg, "node")].count("transfer") == 148


def test_a_tangled_flow_keeps_every_link_and_few_arrows():
    svg = drawn(graph_of(ring(150)))
    assert len(links(svg, "arrow")) + len(links(svg, "node")) == 450
    assert len(svg.findall(".//*[@class='line']")) < 150 + choosing.ROWS_PASSED


def test_a_larger_flow_is_drawn_along_the_routes_of_the_chosen_node():
    svg = drawn(graph_of(with_a_hub(500)), centre=NodeKey(None, "n250"), page="/map/?at=1")
    assert set(names(svg)) == {"transfer", *(f"n{n}" for n in range(231, 270))}
    assert {("n249", "n250"), ("n250", "n251"), ("n250", "transfer")} <= set(links(svg, "arrow"))
    assert svg.find("g[@data-node='n251']/a").get("href") == "/map/?at=1&node=n251"


def test_the_page_shows_routes_subflows_problems_and_changes(ada, flow):
    publish(flow)
    reword(flow, "{{ nobody }}")
    page = ada.open(url("flow_map", flow.pk))
    for words in (
        "check_stock: in_stock",
        "↻ check_stock: otherwise",
        "Subflow address",
        "From any node",
        "opening_hours",
        "ends the call · changed · error",
    ):
        assert words in page.text
    assert node_url("ask") in page.links


@pytest.mark.parametrize("page", ["flow_change", "flow_map"])
def test_without_pygraphviz_the_page_says_how_to_get_it(ada, flow, monkeypatch, page):
    monkeypatch.setattr(drawing, "find_spec", lambda name: None)
    assert "pip install pygraphviz" in ada.open(url(page, flow.pk)).text


def test_leads_here_lists_every_way_in(ada):
    store(ring(45))
    text = ada.open(node_url("n0")).text
    assert all(f"n{n} go" in text.partition("Leads here")[2] for n in range(45))
