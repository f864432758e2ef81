"""Edits on both sides, through the command and a live server."""

import json
from datetime import timedelta

import pytest
from django.db.models import F

from flows_cms import editing
from flows_cms.access import Actor
from flows_cms.core.format.parts import NodeKey, Notes
from flows_cms.core.writing import to_yaml
from flows_cms.models import FileBase, Flow, KeptDraft, Message, Node
from flows_cms.models.validation import Edit
from flows_cms.publishing import publish

from ..drafts import snapshot
from .conftest import ADA, draft, edit, steps


def test_a_pull_writes_the_drafts_and_then_there_is_nothing_to_do(clone):
    before = clone.files()
    assert sorted(before) == ["flows.lock", "steps.yaml"]
    assert clone.holds(steps())
    assert [clone.run(command).status for command in ("diff", "push", "pull")] == [0, 0, 0]
    assert (clone.files(), KeptDraft.objects.count(), FileBase.objects.count()) == (before, 0, 1)


def test_a_push_keeps_what_was_not_pulled_and_so_does_the_next(clone):
    edit(steps(first="From Ada."))
    clone.write(steps(last="From git."))
    status, text = clone.run("diff")
    assert (status, "(edited by ada)" in text, "+ From git." in text) == (1, True, True)
    assert "Pull to catch up" in clone.ok("push")
    clone.write(steps(last="Once more."))
    clone.ok("push")
    assert draft() == steps("From Ada.", "Once more.")
    assert clone.run("diff").status == 1
    clone.ok("pull")
    assert clone.holds(draft())
    clone.ok("diff")


def test_a_pull_keeps_what_was_not_pushed(clone):
    Message.objects.filter(node__name="greet").update(content="From a script.")
    clone.write(steps(last="From git."))
    assert "Still to be pushed: steps.yaml" in clone.ok("pull")
    assert clone.holds(steps("From a script.", "From git."))
    assert draft() == steps("From a script.")
    clone.ok("push")
    assert clone.holds(draft())


def test_a_conflict_shows_both_texts_and_the_author_and_writes_nothing(clone):
    edit(steps("Hers\x1b[2J."))
    edit(steps(), "theirs")
    clone.write(steps("Mine."))
    clone.write(steps(), "mine.yaml")
    before = clone.files()
    for command in ("diff", "pull", "push"):
        status, text = clone.run(command)
        assert status == 1
        assert (
            "steps.yaml: conflict: nodes.greet.task_messages[0].content\n"
            "  In the file:\n    | Mine.\n  In the CMS (edited by ada):\n    | Hers\\x1b[2J.\n"
        ) in text
    assert (clone.files(), Flow.objects.count()) == (before, 2)


def test_preferring_a_side_settles_only_the_conflicts(clone):
    edit(steps("Hers.", "Only hers."))
    clone.write(steps("Mine."))
    assert "replaces edits by ada" in clone.ok("push", "--prefer", "files")
    assert draft() == steps("Mine.", "Only hers.")
    edit(steps("Hers again.", "Only hers."))
    clone.write(steps("Something else.", start="greet") | {"global_functions": [HOURS]})
    clone.ok("pull", "--prefer", "cms")
    assert clone.holds(steps("Hers again.", "Only hers.") | {"global_functions": [HOURS]})


HOURS = {"name": "opening_hours"}


def test_a_node_renamed_and_reworded_in_the_admin_takes_the_files_edits(clone):
    node = Node.objects.get(name="greet")
    node.name, node.role_message = "welcome", "Be kind."
    editing.save_edit(ADA, node, Edit())
    for words in ("From git.", "From git again."):
        clone.write(steps(words))
        clone.ok("push")
        assert list(draft()["nodes"]) == ["welcome", "end"]
        assert Message.objects.get(node=node, node__role_message="Be kind.").content == words


def test_a_node_renamed_in_the_file_keeps_its_row_and_the_admins_edit(clone):
    row = Node.objects.get(name="greet").pk
    edit(steps("From Ada."))
    clone.write(steps(start="welcome"))
    clone.ok("push")
    assert (draft(), Node.objects.get(name="welcome").pk) == (
        steps("From Ada.", start="welcome"),
        row,
    )


def with_role(document, name="greet"):
    document["nodes"][name]["role_message"] = "Be kind."
    return document


@pytest.mark.parametrize("commands", [("push", "pull"), ("pull", "push")])
def test_a_node_renamed_and_reworded_in_the_file_keeps_the_admins_edit(clone, commands):
    edit(with_role(steps()))
    clone.write(steps("From git.", start="welcome"))
    for command in (*commands, "diff"):
        clone.ok(command)
    assert draft() == with_role(steps("From git.", start="welcome"), "welcome")


def test_another_node_in_the_same_place_does_not_get_the_admins_edit(clone):
    edit(with_role(steps()))
    other = steps("Take a card number.", start="pay")
    other["nodes"]["pay"]["functions"][0]["name"] = "paid"
    clone.write(other)
    assert (clone.run("push").status, draft()) == (1, with_role(steps()))


def test_a_push_whose_answer_was_lost_is_not_made_twice(clone):
    lock = (clone / "flows.lock").read_text()
    clone.write(steps("From git."))
    clone.ok("push")
    edit(steps())
    clone.write(lock, "flows.lock")
    clone.ok("push")
    assert draft() == steps()
    clone.ok("pull")
    assert clone.holds(steps())
    clone.write(steps("From git."))
    clone.ok("push")
    assert draft() == steps("From git.")


def test_with_no_lock_whatever_differs_is_a_conflict(clone):
    (clone / "flows.lock").unlink()
    edit(steps("From Ada."))
    status, text = clone.run("push")
    assert (status, "no base" in text, draft()) == (1, True, steps("From Ada."))
    assert clone.run("pull").status == 1
    clone.write(steps("From Ada."))
    clone.ok("push")
    clone.write(steps("From git."))
    clone.ok("push")


def test_one_bad_file_stops_the_push_and_is_placed(clone):
    bad = steps()
    bad["nodes"]["end"]["functions"] = [{"name": "place_ordr"}]
    clone.write(steps("Fine."))
    clone.write(bad, "zoo.yaml")
    before = clone.files()
    status, text = clone.run("push")
    assert (status, draft(), clone.files()) == (1, steps(), before)
    assert "zoo.yaml, line 21: error:" in text
    assert "'place_order'? [missing_tool]" in text
    clone.ok("push", "--allow-missing-handlers", "--dry-run")
    assert (draft(), clone.files()) == (steps(), before)
    clone.ok("push", "--allow-missing-handlers")
    assert draft("zoo") == bad


def test_a_half_built_draft_can_be_pulled_and_holds_up_no_other(clone):
    edit(steps(), "half")
    Flow.objects.get(slug="half").nodes.all().delete()
    unnamed = edit(steps(), "unnamed").nodes.get(name="greet")
    unnamed.functions.update(name="")
    clone.ok("pull")
    clone.write(steps("From git."))
    clone.ok("push")
    clone.ok("diff")
    clone.write(steps() | {"initial_node": "absent"}, "half.yaml")
    assert "half.yaml, line 1: error" in clone.run("push").text
    clone.write(steps(start=" padded"))
    assert "[invalid_name]" in clone.run("push").text


def test_comments_are_notes_in_both_directions(clone):
    notes = Notes(flow="Top \x1b", nodes={NodeKey(None, "end"): "The end"})
    flow = edit(steps(), notes=notes)
    clone.ok("pull")
    clone.ok("diff")
    clone.write(to_yaml(steps(), notes).replace("  # The end\n", ""))
    clone.ok("push")
    assert snapshot(flow).notes.nodes == {}
    clone.ok("diff")


def test_a_json_file_stays_json_and_leaves_notes_alone(clone):
    (clone / "steps.yaml").unlink()
    clone.write(json.dumps(steps(last="From git.")), "steps.json")
    flow = edit(steps("From Ada."), notes=Notes(flow="Kept", nodes={}))
    clone.ok("push")
    clone.ok("pull")
    clone.ok("diff")
    assert json.loads((clone / "steps.json").read_text()) == steps("From Ada.", "From git.")
    assert snapshot(flow).notes.flow == "Kept"


def test_a_missing_or_renamed_file_deletes_nothing(clone):
    (clone / "steps.yaml").rename(clone / "other.yaml")
    assert "--delete steps" in clone.ok("push")
    assert draft() == draft("other") == steps()
    clone.ok("pull")
    assert clone.holds(steps())


def test_a_flow_is_deleted_by_name_unless_that_loses_something(clone):
    assert "first remove its files" in clone.run("push", "--delete", "steps").text
    flow = edit(steps("From Ada."))
    (clone / "steps.yaml").unlink()
    assert "never pulled" in clone.run("push", "--delete", "steps").text
    clone.ok("pull")
    (clone / "steps.yaml").unlink()
    publish(flow)
    assert "Unpublish it first" in clone.run("push", "--delete", "steps").text
    flow.labels.all().delete()
    assert "steps.yaml: deleted." in clone.ok("push", "--delete", "steps")
    assert "no flow called 'steps'" in clone.ok("push", "--delete", "steps")
    assert not Flow.objects.exists()
    assert "steps" not in (clone / "flows.lock").read_text()


def test_a_flow_deleted_in_the_admin_does_not_come_back_unasked(clone):
    Flow.objects.all().delete()
    clone.ok("push")
    clone.write(steps("From git."))
    assert [clone.run(command).status for command in ("push", "pull")] == [1, 1]
    assert not Flow.objects.exists()
    clone.ok("push", "--prefer", "files")
    assert draft() == steps("From git.")
    Flow.objects.all().delete()
    assert "kept as steps.yaml.orig" in clone.ok("pull")
    assert sorted(clone.files()) == ["flows.lock", "steps.yaml.orig"]
    clone.ok("diff")


def test_deleting_a_flow_leaves_no_copy_of_it_and_does_not_confuse_the_folder(clone):
    edit(steps("Stays."), "other")
    clone.ok("pull")
    editing.delete_flows(Actor.trusted("ada"), [Flow.objects.get(slug="steps").pk], previewed=None)
    assert [base.name for base in FileBase.objects.exclude(text="")] == ["flow/other"]
    clone.write(steps("From git."))
    assert "was deleted" in clone.run("push").text
    clone.write(steps())
    clone.ok("push")
    assert Flow.objects.get().slug == "other"
    edit(steps())
    clone.ok("pull")
    edit(steps("From Ada."))
    clone.write(steps(last="From git."))
    clone.ok("push")
    assert draft() == steps("From Ada.", "From git.")


def test_a_base_that_was_superseded_long_ago_is_pruned_and_reverts_nothing(clone):
    old = clone.files()["flows.lock"].decode()
    for words in ("Second.", "Third."):
        FileBase.objects.update(created_at=F("created_at") - timedelta(days=91))
        edit(steps(words))
        clone.ok("pull")
    assert [bool(base.text) for base in FileBase.objects.all()] == [False, True, True]
    clone.write(old, "flows.lock")
    clone.write(steps(last="From git."))
    status, text = clone.run("push")
    assert (status, "no longer keeps" in text) == (1, True)
    clone.write(steps())
    clone.ok("push")
    assert draft() == steps("Third.")
