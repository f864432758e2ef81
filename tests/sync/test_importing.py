"""``flows_import``, with a lock and without."""

import pytest

from flows_cms.core.format.parts import Notes
from flows_cms.models import FileBase, Flow
from flows_cms.publishing import publish

from ..commands.conftest import manage  # noqa: F401
from .conftest import draft, edit, live, steps


@pytest.fixture
def run(clone, manage):  # noqa: F811
    return lambda *options, of="": manage("flows_import", clone / of, *options)


@pytest.mark.parametrize("of", ["", "steps.yaml"])
def test_with_a_lock_an_older_file_reverts_nothing(clone, run, of):
    publish(edit(steps("From Ada.")))
    assert "changed in the CMS" in run("--replace", "--publish", of=of).err
    for words in ("From git.", "Again."):
        clone.write(steps(last=words))
        assert run(of=of).status == 1
        assert run("--replace", "--publish", of=of).status == 0
        assert live() == steps("From Ada.", words)
    clone.ok("pull")
    clone.ok("diff")


def test_a_conflict_stops_it_unless_the_lock_is_ignored(clone, run):
    edit(steps("From Ada."))
    clone.write(steps("Mine."))
    ran = run("--replace")
    assert (ran.status, draft()) == (1, steps("From Ada."))
    assert "In the CMS (edited by ada):\n    | From Ada." in ran.err
    assert "for the bot 'shop'" in run("--replace", "--bot", "rival").err
    assert run("--replace", "--ignore-lock").status == 0
    assert draft() == steps("Mine.")


def test_with_no_lock_it_says_what_and_whose_it_replaces(clone, run):
    (clone / "flows.lock").unlink()
    edit(steps("From Ada."), notes=Notes(flow="Kept, so not listed", nodes={}))
    said = (
        "steps: draft replaced.\n"
        "  Node 'greet': Message 1 (replaces edits by ada)\n"
        "    - From Ada.\n"
        "    + Say hello.\n"
    )
    assert run("--replace", "--dry-run").out.startswith(said)
    assert run("--replace").out == said
    clone.write(steps("Only the file changed."))
    assert "ada" not in run("--replace").out
    assert sorted(clone.files()) == ["steps.yaml"]


def test_ignoring_the_lock_names_whose_edits_an_earlier_merge_kept(clone, run):
    edit(steps("From Ada."))
    clone.write(steps(last="From git."))
    run("--replace")
    assert "(replaces edits by ada)" in run("--replace", "--ignore-lock").out


def test_with_no_lock_it_says_whose_rollback_it_undoes(clone, run):
    (clone / "flows.lock").unlink()
    for words in ("Good.", "Bad."):
        clone.write(steps(words))
        assert run("--replace", "--publish").err == ""
    publish(Flow.objects.get(), at=1, author="ada")
    assert "puts back what ada took off production" in run("--replace", "--publish").err
    assert run("--replace", "--publish").err == ""


def test_a_lock_does_not_take_back_a_flow_that_moved_to_another_bot(clone, run):
    Flow.objects.update(bot="rival")
    clone.write(clone.files()["flows.lock"].decode().partition("[bases]")[0], "flows.lock")
    assert "already a flow" in run("--replace").err
    assert Flow.objects.get().bot == "rival"


def test_another_cmss_lock_lets_a_new_database_be_filled_and_is_left_alone(clone, run):
    Flow.objects.all().delete()
    FileBase.objects.all().delete()
    before = clone.files()
    assert "another CMS's" in run().err
    assert (draft(), clone.files()) == (steps(), before)
    edit(steps("From Ada."))
    assert run("--replace").status == 1
