"""Each permission opens its own pages and no others."""

import pytest

from flows_cms.models import Function, Label, Node, Subflow
from flows_cms.publishing import publish

from ..drafts import exported, reword
from .staff import Staff, everything_stored, node_id, node_url, url

GRANTS = [
    "view_flow",
    "edit_wording",
    "edit_structure",
    "publish_flow",
    "publish_production",
    "manage_keys",
]
VIEWERS = set(GRANTS) - {"manage_keys"}
WRITERS = {"edit_wording", "edit_structure"}
DESIGNERS = {"edit_structure"}


def doors(flow):
    """Each method and URL, with the permissions that open it."""
    node, subflow = node_id("sorry"), Subflow.objects.get().pk
    reading = ["change", "map", "history", "version", "compare", "export", "rehearse"]
    both = {
        url("flow_restore", flow.pk, at=1): WRITERS,
        url("flow_import"): WRITERS,
        url("flow_add"): DESIGNERS,
        url("flow_duplicate", flow.pk): DESIGNERS,
        url("flow_delete", flow.pk): DESIGNERS,
        url("node_add", flow=flow.pk): DESIGNERS,
        url("node_delete", node): DESIGNERS,
        url("subflow_add", flow=flow.pk): DESIGNERS,
        url("subflow_delete", subflow): DESIGNERS,
        url("flow_publish", flow.pk, label="staging"): {"publish_flow"},
        url("flow_publish", flow.pk, label="production"): {"publish_production"},
        url("flow_unpublish", flow.pk, label="staging"): {"publish_flow"},
        url("flow_unpublish", flow.pk, label="production"): {"publish_production"},
        url("apikey_add"): {"manage_keys"},
    }
    gets = {
        **{url(f"flow_{name}", flow.pk): VIEWERS for name in reading},
        **{url(name): VIEWERS for name in ("flow_changelist", "node_changelist", "flow_find")},
        url("node_change", node): VIEWERS,
        url("node_history", node): VIEWERS,
        url("subflow_change", subflow): VIEWERS,
        url("report_changelist"): VIEWERS,
        url("bot", "shop"): VIEWERS,
        url("apikey_changelist"): {"manage_keys"},
    }
    posts = {
        url("flow_change", flow.pk): WRITERS,
        url("node_change", node): WRITERS,
        url("flow_find"): WRITERS,
        url("subflow_change", subflow): DESIGNERS,
        url("node_duplicate", node): DESIGNERS,
        url("node_quick_add", flow=flow.pk): DESIGNERS,
    }
    yield from (("get", path, allowed) for path, allowed in (gets | both).items())
    yield from (("post", path, allowed) for path, allowed in (posts | both).items())


@pytest.mark.parametrize("grant", [*GRANTS, "view_user"])
def test_a_permission_opens_exactly_its_pages(flow, grant):
    publish(flow)
    publish(flow, "staging")
    client = Staff("sam", grant).client
    for method, path, allowed in list(doors(flow)):
        status = getattr(client, method)(path).status_code
        assert status in ((200, 302) if grant in allowed else (403,)), (method, path)


def test_a_prompt_writer_changes_words_and_nothing_else(writer, flow):
    expected = exported(flow)
    confirm = expected["nodes"]["confirm"]
    confirm["task_messages"][1:] = [{"role": "developer", "content": "Added."}]
    confirm["pre_actions"][0]["text"] = "Spoken."
    confirm["functions"][1]["description"] = "Described."
    words = {
        "messages-1-DELETE": "on",
        "pre_actions-0-text": "Spoken.",
        "functions-1-description": "Described.",
    }
    routing = {
        "name": "renamed",
        "is_initial": "on",
        "functions-0-target": node_id("greet"),
        "functions-1-DELETE": "on",
        "pre_actions-0-kind": "end_conversation",
    }
    page = writer.open(node_url("confirm")).add("messages", content="Added.")
    page.add("post_actions", kind="end_conversation")
    assert page.submit(words | routing).saved
    assert exported(flow) == expected


def test_a_prompt_writer_cannot_add_a_speaking_action(writer, flow):
    before = everything_stored()
    assert not writer.open(node_url("confirm")).add("pre_actions", text="New.").submit().saved
    assert everything_stored() == before


def test_a_prompt_writer_restores_words_but_not_routing(writer, flow):
    publish(flow)
    reword(flow, "Changed.")
    assert "Restored" in writer.open(url("flow_restore", flow.pk, at=1)).submit().text
    Function.objects.filter(name="give_up").update(target=Node.objects.get(name="greet"))
    before = everything_stored()
    assert "only wording" in writer.open(url("flow_restore", flow.pk, at=1)).submit().text
    assert everything_stored() == before


def test_a_label_in_the_form_cannot_get_round_the_production_permission(flow):
    sam = Staff("sam", "publish_flow")
    page = sam.open(url("flow_publish", flow.pk))
    assert sam.client.post(page.url, page.fields | {"label": "production"}).status_code == 403
    assert not Label.objects.exists()


def test_a_viewer_reads_the_words_and_is_offered_nothing_to_change(flow):
    page = Staff("val", "view_flow").open(node_url("confirm"))
    assert "Is my order right?" in page.text
    assert 'name="_save"' not in page.html
    assert not [name for name in page.fields if name.endswith(("content", "DELETE", "target"))]
