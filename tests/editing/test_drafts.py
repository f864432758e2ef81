import pytest
from django.db.models import RestrictedError

from flows_cms.core import FlowError
from flows_cms.drafts.review import review
from flows_cms.editing import create_starter, delete_row, duplicate_flow, duplicate_node, restore
from flows_cms.exporting import export
from flows_cms.models import Flow, Function, Node, Subflow
from flows_cms.publishing import publish

from ..drafts import DESIGNER, WRITER, exported, reword


def test_restoring_a_version_keeps_the_draft_it_replaces(flow):
    version = publish(flow).version
    ids = dict(flow.nodes.values_list("name", "id"))
    reword(flow, "Unpublished words")
    edited = exported(flow)

    assert restore(version, WRITER)
    assert exported(flow) == version.document()
    assert dict(flow.nodes.values_list("name", "id")) == ids
    assert flow.nodes.get(name="greet").notes == "Keep the greeting short."
    assert not restore(version, WRITER)

    kept = flow.kept_drafts.get()
    assert (kept.author, kept.reason) == ("wes", "Before restoring version 1")
    assert restore(kept, WRITER)
    assert exported(flow) == edited


def test_a_writer_cannot_restore_other_routing(flow):
    version = publish(flow).version
    Function.objects.filter(name="place_order").update(target=None)
    with pytest.raises(FlowError, match="structure of: confirm"):
        restore(version, WRITER)
    assert not flow.kept_drafts.exists()


def test_a_deleted_node_comes_back_with_its_notes(flow):
    spare = Node.objects.create(flow=flow, name="spare", notes="For later", role_message="Hi")
    before = export(flow)
    delete_row(spare, DESIGNER)
    assert "spare" not in exported(flow)["nodes"]
    restore(flow.kept_drafts.get(), DESIGNER)
    assert export(flow) == before


def test_the_start_cannot_be_deleted_from_under_other_nodes(flow):
    start = Node.objects.create(flow=flow, name="new_start", is_initial=True)
    with pytest.raises(FlowError, match="It is the start"):
        delete_row(start, DESIGNER)


def test_a_subflow_that_nothing_runs_can_be_deleted_and_brought_back(flow):
    with pytest.raises(RestrictedError):
        delete_row(Subflow.objects.get(), DESIGNER)
    assert not flow.kept_drafts.exists()

    Node.objects.filter(name="delivery").update(runs=None)
    before = export(flow)
    delete_row(Subflow.objects.get(), DESIGNER)
    assert "flows" not in exported(flow)
    restore(flow.kept_drafts.get(), DESIGNER)
    assert export(flow) == before


def test_a_duplicate_has_the_draft_and_notes_but_no_versions(flow):
    publish(flow)
    copy = duplicate_flow(flow, "copy", DESIGNER)
    assert export(copy) == export(flow)
    assert not copy.versions.exists()


def test_a_broken_draft_can_be_duplicated(flow):
    Node.objects.update(is_initial=False)
    Node.objects.filter(name="check").update(name="return")
    Function.objects.filter(name="place_order").update(branch_field="placed")
    assert exported(duplicate_flow(flow, "copy", DESIGNER)) == exported(flow)


@pytest.mark.parametrize(("slug", "message"), [("orders", "already"), ("a b", "cannot be")])
def test_a_duplicate_needs_a_free_and_valid_slug(flow, slug, message):
    with pytest.raises(FlowError, match=message):
        duplicate_flow(flow, slug, DESIGNER)


def test_a_duplicated_node_is_the_same_but_for_its_name_and_the_start(flow):
    greet = flow.nodes.get(name="greet")
    copies = [duplicate_node(greet, DESIGNER) for _ in range(2)]
    assert [copy.name for copy in copies] == ["greet_copy", "greet_copy2"]
    assert (copies[0].notes, copies[0].is_initial) == (greet.notes, False)
    nodes = exported(flow)["nodes"]
    assert nodes["greet_copy"] == nodes["greet"]
    assert str(duplicate_node(flow.nodes.get(name="ask"), DESIGNER)) == "address.ask_copy"


def test_a_writer_cannot_delete_or_duplicate(flow):
    spare = Node.objects.create(flow=flow, name="spare")
    for operation, *arguments in [
        (delete_row, spare),
        (duplicate_node, spare),
        (duplicate_flow, flow, "copy"),
    ]:
        with pytest.raises(FlowError, match="only wording"):
            operation(*arguments, WRITER)


def test_a_starter_flow_has_no_problems(db, shop):
    flow = Flow.objects.create(slug="new", bot=shop, notes="Mine")
    create_starter(flow, DESIGNER)
    assert review(flow).problems == []
    assert Flow.objects.get().notes == "Mine"
