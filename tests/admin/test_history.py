"""Every saved text can be had back."""

import json

import pytest
from django.core import serializers
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms import editing
from flows_cms.core import FlowError
from flows_cms.core.changes.diff import changes
from flows_cms.core.format.values import ValueSet
from flows_cms.drafts.history import draft_before
from flows_cms.models import KeptChange, KeptDraft, Message, Node
from flows_cms.models.validation import Edit
from flows_cms.publishing import publish
from flows_cms.values.naming import rename_value

from ..drafts import DESIGNER, exported, rolled_back, saying, snapshot, store
from ..strategies import documents
from ..values.conftest import put, said
from .staff import node_url, url


def say(person, name, text):
    assert person.open(node_url(name)).submit({"messages-0-content": text}).saved


def restore_links(page):
    return [link for link in page.links if "at=change:" in link]


def test_a_nodes_page_shows_each_earlier_state_with_its_author_and_restores_it(
    ada, bob, writer, flow
):
    say(ada, "sorry", "Never published.")
    bob.open(node_url("sorry")).submit(name="apology")
    bob.open(node_url("goodbye")).submit(name="farewell")
    say(bob, "apology", "Written over it.")
    page = writer.open(url("node_history", Node.objects.get(name="apology").pk))
    assert "saved by ada" in page.text
    assert "Never published." in page.text
    newest, _renaming, oldest = restore_links(page)
    for link, text in ((oldest, "Say that {{ item }} is sold out."), (newest, "Never published.")):
        ada.open(link).submit()
        node = exported(flow)["nodes"]["apology"]
        assert node["task_messages"][0]["content"] == text
        assert node["functions"][0]["transition_to"] == "farewell"


def test_a_node_does_not_inherit_the_history_of_one_that_had_its_name(ada, flow):
    say(ada, "sorry", "Of the first node.")
    ada.open(node_url("sorry")).submit(name="apology")
    ada.open(node_url("goodbye")).submit(name="sorry")
    page = ada.open(url("node_history", Node.objects.get(name="sorry").pk))
    assert "Of the first node." not in page.text


def test_a_deleted_node_is_put_back_alone(ada, flow):
    spare = Node.objects.create(flow=flow, name="spare", role_message="Wanted after all")
    ada.open(url("node_delete", spare.pk)).submit()
    deletion = flow.kept_drafts.get()
    say(ada, "sorry", "Later work.")
    (link,) = restore_links(ada.open(url("flow_edit", flow.pk, kept=deletion.pk)))
    ada.open(link).submit()
    assert Node.objects.get(name="spare").role_message == "Wanted after all"
    assert "Later work." in json.dumps(exported(flow))


def test_the_publish_page_says_who_made_each_change(ada, bob, writer, flow):
    say(ada, "goodbye", "Before the version.")
    publish(flow)
    say(bob, "sorry", "One.")
    say(writer, "sorry", "Two.")
    say(writer, "goodbye", "Three.")
    ada.open(node_url("goodbye")).submit(notes="Notes are not published.")
    text = ada.open(url("flow_publish", flow.pk)).text
    assert "sorry by bob, wes Message" in text
    assert "goodbye by wes Message" in text


def test_an_edit_costs_the_same_on_disk_at_any_size(db, shop):
    def cost(count):
        hub = {"name": "go", "transition_only": True, "description": "d", "transition_to": "only"}
        document = saying("Hi")
        document["nodes"] |= {
            f"n{n}": {"task_messages": [], "functions": [hub]} for n in range(count)
        }
        with rolled_back():
            store(document)
            node = Node.objects.get(name="only")
            node.name = "renamed"
            editing.save_edit(DESIGNER, node, Edit(deleted=list(node.messages.all())))
            editing.delete_part(DESIGNER, Node.objects.get(name="n1"), previewed=None)
            rows = [*KeptDraft.objects.all(), *KeptChange.objects.all()]
            return len(serializers.serialize("json", rows))

    assert cost(300) < 1.05 * cost(3)


def random_edit(flow, random, other):
    node = random.choice(list(Node.objects.filter(flow=flow)))
    match random.randrange(6):
        case 0:
            node.name, node.notes = f"{node.name}_", "Renamed"
            editing.save_edit(DESIGNER, node, Edit())
        case 1 if not node.runs_id:
            editing.save_edit(DESIGNER, node, Edit([Message(node=node, content="More")]))
        case 2 if node.siblings().exists():
            editing.delete_part(DESIGNER, node, previewed=None)
        case 3:
            editing.duplicate_node(DESIGNER, node)
        case 4 if subflow := node.subflow:
            subflow.name += "_"
            editing.save_edit(DESIGNER, subflow, Edit())
        case _:
            store(other)


@settings(max_examples=20)
@given(documents(), documents(), st.randoms(use_true_random=False))
def test_bringing_back_any_kept_draft_is_exact(db, document, other, random):
    with rolled_back():
        flow, states = store(document).flow, {}
        for _ in range(5):
            before = snapshot(flow)
            try:
                random_edit(flow, random, other)
            except FlowError:
                continue
            if kept := flow.kept_drafts.first():
                states.setdefault(kept.pk, before)
                assert not changes(states[kept.pk], draft_before(kept, snapshot(flow)))
        for pk in random.sample(sorted(states), min(2, len(states))):
            editing.restore(DESIGNER, flow.pk, f"kept:{pk}", previewed=None)
            assert json.dumps(snapshot(flow).document) == json.dumps(states[pk].document)
            assert snapshot(flow).notes == states[pk].notes


@pytest.mark.parametrize("kind", ["kept", "change"])
def test_what_comes_back_follows_a_value_that_was_renamed_since(db, shop, kind):
    put(ValueSet({"hours": "9 to 5"}))
    flow = store(saying("Open {{ hours }}.")).flow
    store(saying("Closed."))
    rename_value(DESIGNER, "shop", "hours", "times")
    row = (KeptDraft if kind == "kept" else KeptChange).objects.get()
    editing.restore(DESIGNER, flow.pk, f"{kind}:{row.pk}", previewed=None)
    assert said(exported(flow)) == "Open {{ times }}."


def test_the_draft_from_before_a_subflow_was_renamed_comes_back_whole(ada, flow):
    before = exported(flow)
    assert ada.open(url("subflow_change", flow.subflows.get().pk)).submit(name="other").saved
    ada.open(url("flow_restore", flow.pk, at=f"kept:{flow.kept_drafts.get().pk}")).submit()
    assert exported(flow) == before
