import pytest

from flows_cms.core import FlowConfig, FlowError
from flows_cms.core.format.parts import NO_NOTES, NodeKey, Notes
from flows_cms.core.inspection import build_manifest
from flows_cms.core.problems import ProblemsError
from flows_cms.core.reading import read_text
from flows_cms.drafts.exporting import export
from flows_cms.editing import FlowFile, import_flow, slug_for
from flows_cms.models import ApiKey, Flow, Node
from flows_cms.publishing import publish
from flows_cms.reporting import save_report

from ..drafts import DESIGNER, WRITER, exported, report, saying, store


def test_comments_become_notes_and_a_second_round_trip_changes_nothing(flow):
    assert flow.notes == "Takes an order by phone."
    assert flow.nodes.get(name="greet").notes == "Keep the greeting short."
    text = export(flow)
    reading = read_text(text)
    assert not store(reading.config.document(), notes=reading.notes).changes
    assert export(store(reading.config.document(), "copy", notes=reading.notes).flow) == text


@pytest.mark.parametrize(
    ("new", "merged"),
    [
        ("", "Keep the greeting short."),
        ("Keep the\ngreeting short.", "Keep the greeting short."),
        ("Keep the greeting short. Smile.", "Keep the greeting short. Smile."),
        ("Smile.", "Smile."),
    ],
)
def test_a_files_comment_replaces_a_note_and_no_comment_leaves_it(flow, new, merged):
    store(exported(flow), notes=Notes(flow="", nodes={NodeKey(None, "greet"): new}))
    assert Node.objects.get(name="greet").notes == merged


def test_a_missing_tool_leaves_nothing_behind(db, shop):
    config = FlowConfig.model_validate(saying("Hi", functions=[{"name": "nope"}]))
    with pytest.raises(ProblemsError, match="'nope'"):
        import_flow(DESIGNER, FlowFile(config=config, notes=NO_NOTES, slug="new"), previewed=None)
    assert not Flow.objects.exists()


def test_only_nodes_that_differ_are_marked_as_edited(flow):
    document = exported(flow)
    document["nodes"]["sorry"]["task_messages"] = []
    assert store(document).flow.edited_by == "dana"
    assert [node.name for node in Node.objects.filter(edited_by="dana")] == ["sorry"]


def test_an_import_cannot_give_a_live_flow_to_another_bot(flow):
    publish(flow)
    with pytest.raises(FlowError, match="is live"):
        store(saying("Hi"), bot="other")
    assert "greet" in exported(flow)["nodes"]


def test_a_writer_can_import_new_words(flow):
    document = exported(flow)
    confirm = document["nodes"]["confirm"]
    confirm["role_message"] = "Be brief."
    confirm["task_messages"].pop()
    confirm["pre_actions"][0]["text"] = "Hold on."
    confirm["functions"][1]["description"] = "They changed their mind."
    store(document, actor=WRITER)
    assert exported(flow) == document


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["initial_node"], "sorry"),
        (["nodes", "confirm", "functions", 0, "transition_to"], "sorry"),
        (["nodes", "greet", "functions", 0, "transition_to", "cases", "sold_out"], "goodbye"),
        (["nodes", "greet", "metadata", "weights", 0], 1.0),
        (["nodes", "goodbye", "post_actions", 0, "text"], "Not speech"),
        (["nodes", "extra"], {"task_messages": []}),
        (["flows", "address", "initial_node"], "check"),
        (["global_functions", 0, "transition_to"], "sorry"),
    ],
)
def test_a_writers_import_takes_the_words_and_leaves_the_structure(flow, path, value):
    before, document = exported(flow), exported(flow)
    holder = document
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    for each in (before, document):
        each["nodes"]["sorry"]["task_messages"][0]["content"] = "New words."
    assert store(document, actor=WRITER).plan.left_out
    assert exported(flow) == before


def test_a_writer_cannot_stop_a_global_tool_from_running(db, shop):
    tool = {"name": "place_order", "transition_to": "only"}
    store(saying("Hi") | {"global_functions": [tool]})
    move = tool | {"transition_only": True, "description": "Runs the tool."}
    assert not store(saying("Hi") | {"global_functions": [move]}, actor=WRITER).changes


@pytest.mark.parametrize("options", [{"slug": "new"}, {"bot": "other"}])
def test_a_writer_cannot_add_or_move_a_flow(flow, options):
    with pytest.raises(FlowError, match="Only a flow designer"):
        store(exported(flow), actor=WRITER, **options)
    assert list(Flow.objects.values_list("slug", "bot")) == [("orders", "shop")]


def test_a_file_name_becomes_the_nearest_slug():
    assert [slug_for(name) for name in ("My_Flow", "Café flow (2)")] == ["My_Flow", "cafe-flow-2"]


def test_a_bot_spelt_nearly_like_another_is_refused(flow):
    with pytest.raises(FlowError, match="already a bot called 'shop'"):
        store(saying("Hi"), "new", bot="Shop")


def test_a_fault_in_stagings_tool_does_not_block_an_import(flow):
    report("production")
    broken = build_manifest({"place_order": lambda: None})
    save_report(ApiKey(name="staging", bot="shop", reports="staging"), broken)
    assert store(exported(flow), "again").missing == []
