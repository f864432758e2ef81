"""What a pull does to the files, and what it takes for a lock."""

import errno
import os

import pytest

from flows_cms.client.connection import Connection, Response
from flows_cms.core.sync.exchange import MAX_FILES
from flows_cms.core.sync.lock import read_lock
from flows_cms.models import ApiKey, FileBase, Flow

from .conftest import draft, edit, steps

LAID_OUT = """\
initial_node: greet
nodes:
  greet:
    task_messages: [{role: &role developer, content: Say hello.}]
    functions: !include onward.yaml
  end:
    task_messages: [{role: *role, content: Say goodbye.}]
    post_actions: [{type: end_conversation}]
"""
ONWARD = "- {name: done, transition_only: true, description: Done., transition_to: end}\n"


@pytest.mark.parametrize("committed", [True, False])
def test_includes_and_anchors_survive_until_their_own_flow_changes(clone, committed):
    clone.write(LAID_OUT)
    clone.write(ONWARD, "onward.yaml")
    edit(steps(), "other")
    clone.ok("pull")
    assert (clone / "steps.yaml").read_text() == LAID_OUT
    if committed:
        clone.commit()
    edit(steps("From Ada."))
    assert "flattened, and lost its includes and anchors" in clone.ok("pull")
    assert clone.holds(steps("From Ada."))
    assert clone.files().get("steps.yaml.orig") == (None if committed else LAID_OUT.encode())
    clone.ok("diff")


def test_slugs_that_are_awkward_file_names_each_get_a_file(empty):
    for slug in ("values", "flow", "Steps", "steps", "-x"):
        edit(steps(f"I am {slug}."), slug)
    empty.ok("pull")
    assert len({name.casefold() for name in empty.files()}) == 6
    assert {"values/flow.yaml", "flow/flow.yaml"} < set(empty.files())
    empty.ok("diff")


def test_a_new_flow_does_not_overwrite_an_include_of_its_name(clone):
    clone.write(LAID_OUT)
    clone.write(ONWARD, "onward.yaml")
    edit(steps(), "onward")
    clone.ok("pull")
    assert (clone / "onward.yaml").read_text() == ONWARD
    clone.ok("diff")


@pytest.mark.parametrize("name", ["flow/../x", "flow//tmp/x", "flow/x\\n", "flow/.git", "../x"])
def test_a_name_that_is_no_slug_is_refused_whole(clone, monkeypatch, tmp_path, name):
    async def answer(*args, **options):
        file = f'{{"name": "{name}", "text": "x", "incoming": {{"effect": "created"}}}}'
        return Response(200, {}, f'{{"bot": "shop", "files": [{file}]}}'.encode())

    monkeypatch.setattr(Connection, "request", answer)
    before = sorted(tmp_path.rglob("*"))
    status, text = clone.run("pull")
    assert (status, "cannot be used" in text, sorted(tmp_path.rglob("*"))) == (2, True, before)


@pytest.mark.parametrize("name", ["steps.yaml", "flows.lock", "values"])
def test_nothing_is_written_through_a_symbolic_link(clone, tmp_path, name):
    edit(steps("From Ada."))
    edit(steps(), "values")
    (clone / "values").mkdir()
    outside = (clone / name).rename(tmp_path / name)
    (clone / name).symlink_to(outside)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    status, text = clone.run("pull")
    assert (status, "is a symbolic link" in text) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_full_disk_changes_no_file_and_a_push_says_that_it_was_made(clone, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    edit(steps("From Ada."))
    clone.write(steps(last="From git."))
    before = clone.files()
    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", full)
        assert "No space left" in clone.run("pull").text
        assert "The push was made" in clone.run("push").text
    assert clone.files() == before
    clone.ok("pull")
    assert clone.holds(steps("From Ada.", "From git."))


def test_a_file_that_is_saved_during_a_pull_is_not_overwritten(clone, monkeypatch):
    send = Connection.request

    async def slowly(*args, **options):
        clone.write(steps(last="Just typed."))
        return await send(*args, **options)

    edit(steps("From Ada."))
    monkeypatch.setattr(Connection, "request", slowly)
    assert "changed during the pull" in clone.run("pull").text
    assert clone.holds(steps(last="Just typed."))


def test_a_lock_that_cannot_be_trusted_stops_everything(clone):
    edit(steps(), "other")
    clone.ok("pull")
    lock, bases = (clone / "flows.lock").read_text(), read_lock(clone.path).bases
    own, line = bases["flow/steps"], lock.splitlines()[-1]
    clone.write(steps("From git."))
    for text, reason in [
        (lock.replace(line, f"<<<<<<< HEAD\n{line}\n=======\n>>>>>>> main"), "at line"),
        (f"{lock}{line}\n", "one line for each name"),
        ("", "bot: Field required"),
        (lock.replace('"shop"', '"rival"'), "for the bot 'rival'"),
        (lock.replace(own, "unheard-of"), "does not know the base in flows.lock for flow/steps"),
        (lock.replace(own, bases["flow/other"]), "does not know"),
    ]:
        clone.write(text, "flows.lock")
        before = clone.files()
        for command in ("push", "pull"):
            status, said = clone.run(command)
            assert (status, reason in said) == (2, True), said
        assert (clone.files(), draft()) == (before, steps())


def test_another_bots_key_is_told_nothing_of_these_bases(clone):
    key = ApiKey(name="rival", bot="rival", edits=True).issue()
    clone.write((clone / "flows.lock").read_text().replace("shop", "rival"), "flows.lock")
    assert "does not know" in clone.run("diff", "--key", key).text
    (clone / "flows.lock").unlink()
    clone.write(steps("Taken over."))
    status, text = clone.run("push", "--key", key, "--allow-missing-handlers")
    assert (status, "Say hello" in text, draft()) == (1, False, steps())
    assert not FileBase.objects.filter(bot="rival").exists()


def test_branches_that_pushed_neighbouring_flows_merge_cleanly(clone):
    edit(steps(), "steps2")
    clone.ok("pull")
    start = clone.commit()
    for branch, name in (("one", "steps.yaml"), ("two", "steps2.yaml")):
        clone.git("checkout", "-qb", branch, start)
        clone.write(steps(f"From {branch}."), name)
        clone.ok("push")
        clone.commit()
    clone.git("merge", "--no-edit", "one")
    clone.ok("diff")


def test_the_latest_push_is_found_when_the_first_is_too_many_commits_ago(clone, monkeypatch):
    monkeypatch.setattr("flows_cms.core.sync.git.MAX_ANCESTORS", 2)
    clone.commit()
    for words in ("One.", "Two.", "Three."):
        if words == "Three.":
            edit(steps("Say hello.", "Two."))
        clone.write(steps("From git.", words))
        clone.commit()
        clone.ok("push")
        clone.git("checkout", ".")
    assert draft() == steps("Say hello.", "Three.")


def test_git_makes_up_for_a_lock_that_was_never_committed(clone):
    clone.commit()

    def ci(document, name="steps.yaml"):
        clone.write(document, name)
        commit = clone.commit()
        clone.ok("push")
        clone.git("checkout", "--", ".")
        return commit

    first = ci(steps("One."))
    assert Flow.objects.get().edited_by == f"key 'ci', commit {first[:12]}"
    clone.write(steps("Two."))
    clone.ok("push")
    clone.git("checkout", "--", ".")
    for document in (steps("Two."), steps()):
        ci(document)
        ci(document, "new.yaml")
        assert draft() == draft("new") == document
    clone.git("checkout", "-q", first)
    clone.ok("push")
    assert draft() == steps()
    clone.write(steps("One.", "Uncommitted."))
    clone.ok("push")
    assert Flow.objects.get(slug="steps").edited_by.endswith("with uncommitted changes")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("steps.json", "are both 'steps'"), ("My Flow.yaml", "Rename"), ("flow.yaml", "one flow")],
)
def test_a_file_that_names_no_flow_of_its_own_is_refused(clone, name, reason):
    clone.write(steps(), name)
    status, text = clone.run("push")
    assert (status, reason in text) == (2, True)


def test_too_many_files_are_refused_before_any_is_read(clone):
    for number in range(MAX_FILES):
        (clone / f"{number}.yaml").touch()
    assert "at most 5,000 files" in clone.run("push").text
