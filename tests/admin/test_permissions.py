"""What a prompt writer and a viewer can do with the forms."""

from flows_cms.models import Function, Label, Node
from flows_cms.publishing import publish

from ..drafts import exported, reword
from .staff import Staff, everything_stored, node_id, node_url, url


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
    page = writer.open(node_url("confirm")).add("pre_actions", text="New.")
    assert writer.client.post(page.url, page.fields).status_code == 403
    assert everything_stored() == before


def test_a_prompt_writer_restores_words_but_not_routing(writer, flow):
    publish(flow)
    reword(flow, "Changed.")
    assert "Restored" in writer.open(url("flow_restore", flow.pk, at=1)).submit().text
    Function.objects.filter(name="give_up").update(target=Node.objects.get(name="greet"))
    before = everything_stored()
    page = writer.open(url("flow_restore", flow.pk, at=1))
    assert "left out: sorry" in page.text
    assert "previewed" not in page.fields
    assert "nothing to restore" in page.submit().text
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
