"""``push --publish``."""

from flows_cms.models import ApiKey, Flow, LabelMove
from flows_cms.publishing import gates, publish, unpublish
from flows_cms.publishing.rollouts import halt, roll_out

from ..drafts import PUBLISHER
from .conftest import draft, edit, live, steps

PUBLISH = ("push", "--publish", "production")


def test_a_push_publishes_once_under_the_keys_name(clone):
    clone.write(steps("From git."))
    assert "changed, version 1 is live on production" in clone.ok(*PUBLISH, "-m", "Why")
    clone.ok(*PUBLISH)
    move = LabelMove.objects.get()
    assert (live(), move.author, move.note) == (steps("From git."), "key 'ci'", "Why")


def test_a_key_needs_its_rights(clone):
    clone.write(steps("From git."))
    reader = ApiKey(name="bot", bot="shop", reports="production", publishes="production").issue()
    for command in ("diff", "pull", "push"):
        assert "--edits" in clone.run(command, "--key", reader).text
    for label in ("staging", "Bad label", ""):
        assert clone.run("push", "--publish", label).status == 2
    assert draft() == steps()


def test_older_files_do_not_revert_what_the_admin_published(clone):
    publish(edit(steps("From Ada.")))
    clone.ok(*PUBLISH)
    assert live() == steps("From Ada.")
    clone.write(steps(last="From git."))
    clone.ok(*PUBLISH)
    assert live() == steps("From Ada.", "From git.")


def test_a_colleagues_unpublished_edit_does_not_ride_along(clone):
    clone.ok(*PUBLISH)
    edit(steps("Half a thou"))
    assert "only the CMS has changed it" in clone.ok(*PUBLISH)
    clone.write(steps(last="From git."))
    status, text = clone.run(*PUBLISH)
    assert (status, "[unpulled_edits]" in text) == (1, True)
    assert (live(), draft()) == (steps(), steps("Half a thou"))
    clone.ok("pull")
    clone.ok(*PUBLISH)
    assert live() == steps("Half a thou", "From git.")


def test_a_rollback_stands_until_the_flow_is_edited(clone):
    flow = Flow.objects.get()
    clone.ok(*PUBLISH)
    clone.write(steps("Bad."))
    clone.ok(*PUBLISH)
    publish(flow, at=1)
    assert "took this draft off production" in clone.ok(*PUBLISH)
    assert live() == steps()
    unpublish(flow)
    clone.ok(*PUBLISH)
    assert live() is None
    for words in ("Mended.", "Say hello."):
        clone.write(steps(words))
        clone.ok("push")
        clone.ok(*PUBLISH)
        assert live() == steps(words)


def test_a_rollout_is_not_completed_and_a_halted_one_is_not_revived(clone):
    flow = Flow.objects.get()
    clone.ok(*PUBLISH)
    clone.write(steps("On trial."))
    clone.ok("push")
    roll_out(PUBLISHER, flow.pk, "production", 10, previewed=None)
    assert "being rolled out" in clone.ok(*PUBLISH)
    halt(flow.labels.get(), "Worse")
    assert "took this draft off" in clone.ok(*PUBLISH)
    assert live() == steps()


def test_a_key_publishes_only_what_a_person_has_approved(clone, settings):
    settings.FLOWS_CMS = settings.FLOWS_CMS | {"APPROVAL": ["shop"]}
    clone.write(steps("From git."))
    status, text = clone.run(*PUBLISH)
    assert (status, "key 'ci'" in text, draft(), live()) == (1, True, steps(), None)


def test_a_shut_gate_or_a_failed_check_leaves_the_drafts_too(clone, monkeypatch):
    clone.write(steps("{{ unset }}"))
    assert "steps.yaml, line 7: error:" in clone.run(*PUBLISH).text
    monkeypatch.setattr(gates, "GATES", [lambda release: gates.Hold("shut", "Not today.", False)])
    clone.write(steps("Fine."))
    status, text = clone.run(*PUBLISH)
    assert (status, "Not today. [shut]" in text, draft(), live()) == (1, True, steps(), None)
