import pytest
from django.core.exceptions import ValidationError

from flows_cms.core import FlowError
from flows_cms.drafts.exporting import export
from flows_cms.drafts.review import review
from flows_cms.editing import create_flow, delete_part, duplicate_flow, duplicate_node, restore
from flows_cms.models import Flow, Function, Node, Subflow
from flows_cms.publishing import publish

from ..drafts import DESIGNER, WRITER, exported, reword


def delete(row):
    delete_part(DESIGNER, row, previewed=None)


def bring_back(flow, actor=DESIGNER):
    return restore(actor, flow.pk, f"kept:{flow.kept_drafts.get().pk}", previewed=None)


def test_restoring_a_version_keeps_the_draft_it_replaces(flow):
    version = publish(flow).version
    ids = dict(flow.nodes.values_list("name", "id"))
    reword(flow, "Unpublished words")
    edited = exported(flow)

    assert restore(WRITER, flow.pk, 1, previewed=None)
    assert exported(flow) == version.document()
    assert dict(flow.nodes.values_list("name", "id")) == ids
    assert flow.nodes.get(name="greet").notes == "Keep the greeting short."
    assert not restore(WRITER, flow.pk, 1, previewed=None)

    kept = flow.kept_drafts.get()
    assert (kept.author, kept.reason) == ("wes", "Before restoring version 1")
    assert bring_back(flow, WRITER)
    assert exported(flow) == edited


def test_a_writer_restores_the_words_and_leaves_the_routing(flow):
    publish(flow)
    Function.objects.filter(name="place_order").update(target=None)
    rerouted = exported(flow)
    reword(flow, "Unpublished words")
    assert restore(WRITER, flow.pk, 1, previewed=None)
    assert exported(flow) == rerouted


def test_a_deleted_node_comes_back_with_its_notes(flow):
    spare = Node.objects.create(flow=flow, name="spare", notes="For later", role_message="Hi")
    before = export(flow)
    delete(spare)
    assert "spare" not in exported(flow)["nodes"]
    bring_back(flow)
    assert export(flow) == before


def test_the_start_cannot_be_deleted_from_under_other_nodes(flow):
    start = Node.objects.create(flow=flow, name="new_start", is_initial=True)
    with pytest.raises(FlowError, match="It is the start"):
        delete(start)


def test_the_only_node_of_a_subflow_in_use_cannot_be_deleted(flow):
    Function.objects.filter(node__subflow__isnull=False).delete()
    delete(flow.nodes.get(name="check"))
    with pytest.raises(FlowError, match="only node of a subflow that 'delivery' runs"):
        delete(flow.nodes.get(name="ask"))


def test_a_subflow_that_nothing_runs_can_be_deleted_and_brought_back(flow):
    with pytest.raises(FlowError, match="'delivery' runs it"):
        delete(Subflow.objects.get())
    assert not flow.kept_drafts.exists()

    Node.objects.filter(name="delivery").update(runs=None)
    before = export(flow)
    delete(Subflow.objects.get())
    assert "flows" not in exported(flow)
    bring_back(flow)
    assert export(flow) == before


def test_a_duplicate_has_the_draft_and_notes_but_no_versions(flow):
    publish(flow)
    copy = duplicate_flow(DESIGNER, flow.pk, "copy")
    assert export(copy) == export(flow)
    assert not copy.versions.exists()


def test_a_broken_draft_can_be_duplicated(flow):
    Node.objects.update(is_initial=False)
    Node.objects.filter(name="check").update(name="return")
    Function.objects.filter(name="place_order").update(branch_field="placed")
    assert exported(duplicate_flow(DESIGNER, flow.pk, "copy")) == exported(flow)


@pytest.mark.parametrize(("slug", "message"), [("orders", "already"), ("a b", "valid")])
def test_a_duplicate_needs_a_free_and_valid_slug(flow, slug, message):
    with pytest.raises(ValidationError, match=message):
        duplicate_flow(DESIGNER, flow.pk, slug)


def test_a_duplicated_node_is_the_same_but_for_its_name_its_loops_and_the_start(flow):
    greet = flow.nodes.get(name="greet")
    copies = [duplicate_node(DESIGNER, greet) for _ in range(2)]
    assert [copy.name for copy in copies] == ["greet_copy", "greet_copy2"]
    assert (copies[0].notes, copies[0].is_initial) == (greet.notes, False)
    nodes = exported(flow)["nodes"]
    nodes["greet"]["functions"][0]["transition_to"]["default"] = "greet_copy"
    assert nodes["greet_copy"] == nodes["greet"]
    assert str(duplicate_node(DESIGNER, flow.nodes.get(name="ask"))) == "address.ask_copy"


def test_a_starter_flow_has_no_problems(db, shop):
    flow = Flow(slug="new", bot=shop, notes="Mine")
    create_flow(DESIGNER, flow)
    assert review(flow).problems == []
    assert Flow.objects.get().notes == "Mine"
