"""What a prompt writer and a viewer can do with the forms."""

import pytest
from django.contrib.auth.models import Group, User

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


def regroup(name, group):
    User.objects.get(username=name).groups.set([Group.objects.get(name=group)])


def test_a_designer_demoted_mid_edit_is_told_which_fields_cannot_be_saved(flow):
    page = Staff("dee", "Flow designers").open(node_url("confirm"))
    regroup("dee", "Prompt writers")
    before = everything_stored()
    page = page.submit({"name": "renamed", "messages-0-content": "New words."})
    assert everything_stored() == before
    assert "may no longer change" in page.errors_at("name")
    assert page.fields["name"] == "renamed"
    assert page.submit(name="confirm").saved
    assert exported(flow)["nodes"]["confirm"]["task_messages"][0]["content"] == "New words."


@pytest.mark.parametrize(
    "change", [{"functions-1-DELETE": "on"}, {"functions-0-position": 9}, {"is_initial": "on"}]
)
def test_no_change_of_structure_is_dropped_silently_after_a_demotion(flow, change):
    page = Staff("dee", "Flow designers").open(node_url("confirm"))
    regroup("dee", "Prompt writers")
    before = everything_stored()
    page = page.submit(change | {"messages-0-content": "New words."})
    assert "Nothing was saved" in page.text
    assert page.fields["messages-0-content"] == "New words."
    assert everything_stored() == before


def test_a_writer_promoted_mid_edit_does_not_untick_the_boxes_that_were_disabled(writer, flow):
    page = writer.open(node_url("greet"))
    regroup("wes", "Flow designers")
    assert page.submit({"messages-0-content": "New words."}).saved
    assert Node.objects.get(name="greet").is_initial


def test_a_prompt_writer_saves_and_asks_to_publish_in_one_step(writer, flow):
    page = writer.open(node_url("confirm"))
    assert "Save and ask to publish" in page.html
    page = page.submit({"messages-0-content": "New words."}, _ask="1")
    assert page.url.startswith(url("flow_ask", flow.pk))
    assert "New words." in page.text
