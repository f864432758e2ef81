"""What holds on every page, whatever the flow holds and whatever the URL says."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from flows_cms.models import Flow, Node
from flows_cms.publishing import publish

from ..drafts import rolled_back, saying, store
from .staff import node_url, url

OF_A_FLOW = [
    "change",
    "map",
    "publish",
    "history",
    "version",
    "compare",
    "rehearse",
    "duplicate",
    "delete",
]
MARKUP = '<blink x="&lt;\\N">\'\\'


def every_page(flow):
    node = flow.nodes.first()
    return [
        *(url(f"flow_{name}", flow.pk) for name in OF_A_FLOW),
        *(url(f"node_{name}", node.pk) for name in ("change", "delete") if node),
        url("node_add", flow=flow.pk),
        url("flow_changelist", q=flow.slug),
        url("flow_find", flow=flow.pk, q="e", replacement=MARKUP, preview=1),
        url("bot", flow.bot),
    ]


def move(name, target):
    return {"name": name, "transition_only": True, "description": name, "transition_to": target}


def ring(size):
    """Each node leads to the next, to a far one and to the first."""
    nodes = {
        f"n{n}": {
            "task_messages": [{"role": "developer", "content": f"Step {n}."}],
            "functions": [move(f"go{k}", f"n{t % size}") for k, t in enumerate((n + 1, n * 7, 0))],
        }
        for n in range(size)
    }
    return {"initial_node": "n0", "nodes": nodes}


def test_markup_stays_text_on_every_page(ada):
    node = saying(
        MARKUP, role_message=MARKUP, functions=[move(MARKUP, MARKUP)], metadata={MARKUP: MARKUP}
    )
    flow = store({"initial_node": MARKUP, "nodes": {MARKUP: node["nodes"]["only"]}}).flow
    Flow.objects.update(notes=MARKUP, sample_values={"a": f"</script>{MARKUP}"})
    for path in every_page(flow):
        assert "<blink" not in ada.open(path).html, path


def test_the_node_page_shows_its_neighbours_and_the_role_it_inherits(ada, flow):
    text = ada.open(node_url("confirm")).text
    assert "Inherited from greet You answer the phone" in text
    assert "Leads here delivery then" in text
    assert "Leads to goodbye place_ordergreet start_again" in text


def test_pages_and_saves_make_the_same_queries_at_any_size(ada):
    def counts(size):
        with rolled_back():
            flow = store(ring(size)).flow
            publish(flow)
            found = []
            for path in every_page(flow):
                with CaptureQueriesContext(connection) as queries:
                    page = ada.open(path)
                found.append(len(queries))
            page = ada.open(node_url("n1"))
            with CaptureQueriesContext(connection) as queries:
                assert page.submit({"messages-0-content": "Changed."}).saved
            return [*found, len(queries)]

    counts(4)
    assert counts(10) == counts(150)


def test_a_flow_with_no_nodes_and_an_unknown_bot_says_what_to_do(ada):
    flow = Flow.objects.create(slug="empty", bot="stranger")
    assert all(ada.open(path).text for path in every_page(flow))
    text = ada.open(url("flow_change", flow.pk)).text
    assert "No nodes yet" in text
    assert "flows-cms report" in text
    assert ada.open(url("node_add", flow=flow.pk)).submit(name="first").saved
    assert Node.objects.get().is_initial


@pytest.mark.parametrize("junk", ["\0", "9" * 30, "-1", "²", "kept:x", "A b", "[1]"])
def test_nonsense_in_a_request_is_never_a_server_error(ada, flow, junk):
    publish(flow)
    some = ["at", "new", "node", "page", "flow"]
    names = [*some, "old", "label", "q", "tab", "subflow", "step", "steps", "next", "pending"]
    names += ["shown", "status"]
    paths = [path.partition("?")[0] for path in every_page(flow) if "delete" not in path]
    paths += [url(f"flow_{name}", flow.pk) for name in ("restore", "export", "unpublish")]
    for path in [*paths, url("flow_import"), url("node_quick_add"), url("subflow_add")]:
        for fields in (dict.fromkeys(names, junk), dict.fromkeys(some, junk)):
            for send in (ada.client.get, ada.client.post):
                assert send(path, fields).status_code < 500


@pytest.mark.parametrize(
    "name", ["flow_delete", "node_change", "subflow_change", "releaserequest_change"]
)
def test_an_id_too_large_for_the_database_is_not_found(ada, name):
    assert ada.client.post(url(name, 10**25), {"state": "approved"}).status_code == 404


@pytest.mark.parametrize("name", ["flow_changelist", "apikey_changelist"])
def test_a_list_takes_only_its_own_filters(ada, flow, name):
    assert ada.client.get(url(name, bot="shop")).status_code == 200
    for query in ({"id__in": 10**25}, {"bot__regex": "("}, {"id__range": 1}):
        assert ada.client.get(url(name, **query)).status_code == 400
