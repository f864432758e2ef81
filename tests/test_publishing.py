from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from flows_cms.core import FlowError
from flows_cms.core.problems import ProblemsError
from flows_cms.models import Flow, Function, Node, ReplacedReport, Version
from flows_cms.operations import ChangedSincePreview
from flows_cms.publishing import preview_release, publish, release, unpublish
from flows_cms.signals import label_moved

from .drafts import PUBLISHER, exported, report, reword, rolled_back, saying, store


def labels(flow):
    return dict(flow.labels.values_list("name", "version__number"))


def refused(flow, *args, **options):
    before = labels(flow), flow.versions.count()
    with pytest.raises(ProblemsError) as caught:
        publish(flow, *args, **options)
    assert (labels(flow), flow.versions.count()) == before
    return {problem.code for problem in caught.value.problems}


def test_publishing_freezes_the_draft_without_its_notes(flow):
    document = exported(flow)
    version = publish(flow, author="pat", note="First").version
    reword(flow, "Later words")
    version.refresh_from_db()
    assert (version.number, version.author, version.note) == (1, "pat", "First")
    assert version.document() == document
    assert "Keep the greeting short" not in version.body


def test_an_unchanged_draft_makes_no_new_version(flow):
    first = publish(flow, "staging")
    Node.objects.update(notes="Notes are not published")
    again, promoted = publish(flow, "staging"), publish(flow)
    assert first.version == again.version == promoted.version
    assert (again.moved, promoted.moved, flow.moves.count()) == (False, True, 2)


def test_every_move_is_recorded(flow):
    publish(flow, author="a")
    reword(flow, "Second")
    publish(flow, "staging", author="b")
    publish(flow, at="staging", author="c")
    publish(flow, at=1, author="d")
    assert labels(flow) == {"production": 1, "staging": 2}
    assert unpublish(flow, "staging", author="e").number == 2
    assert labels(flow) == {"production": 1}
    moves = flow.moves.reverse()
    assert list(moves.values_list("author", "label", "previous__number", "version__number")) == [
        ("a", "production", None, 1),
        ("b", "staging", None, 2),
        ("c", "production", 1, 2),
        ("d", "production", 2, 1),
        ("e", "staging", 2, None),
    ]


def test_rows_that_skipped_clean_are_checked_again(flow):
    Function.objects.filter(name="place_order").update(name="gone")
    Node.objects.filter(name="ask").update(is_initial=False)
    assert {"missing_tool", "unknown_initial_node"} <= refused(flow)


def test_an_empty_flow_cannot_be_published(db, shop):
    assert refused(Flow.objects.create(slug="new", bot=shop)) == {"no_nodes"}


def test_pre_flight_errors_block_and_warnings_block_only_when_strict(db, shop):
    assert refused(store(saying("{{ shop_nam }}")).flow) == {"unset_placeholder"}
    flow = store(saying("{{ first-name }}")).flow
    assert refused(flow, strict=True) == {"malformed_placeholder"}
    assert [warning.code for warning in publish(flow).warnings] == ["malformed_placeholder"]


def test_promotion_waits_until_production_has_the_tool(flow):
    report("staging")
    report("production", without=["place_order"])
    publish(flow, "staging")
    assert refused(flow) == refused(flow, at="staging") == {"missing_tool"}
    assert refused(flow, "checked-against-production") == {"missing_tool"}
    report("production")
    assert publish(flow, at="staging").moved


def test_a_label_with_no_manifest_is_refused_with_instructions(flow, settings):
    settings.FLOWS_CMS = {}
    report("staging")
    publish(flow, "staging")
    for at in (None, 1):
        with pytest.raises(ProblemsError, match="--bot shop --reports production"):
            publish(flow, at=at)


def test_a_rollback_is_held_by_the_two_stages_but_not_by_pre_flight(flow):
    publish(flow)
    reword(flow, "Second")
    publish(flow)
    for label in ("production", "staging"):
        report(label, action_types=[])
    assert "unknown_action_type" in refused(flow, "staging", at=1)
    assert publish(flow, at=1).moved
    report("production", without=["place_order"])
    assert refused(flow, at=2) == {"missing_tool"}


def test_an_override_takes_a_rollback_past_the_checks_on_the_record(flow):
    publish(flow)
    reword(flow, "Second")
    publish(flow)
    report("production", without=["place_order"])
    assert refused(flow, at=1, override=" ") == {"missing_tool"}
    reword(flow, "Third")
    assert refused(flow, override="Not a rollback") == {"missing_tool"}
    assert publish(flow, at=1, override="A laptop reported").moved
    assert flow.moves.first().override == "A laptop reported"


def test_a_label_with_no_report_is_checked_against_productions(flow, settings):
    settings.FLOWS_CMS = {}
    report("production")
    assert publish(flow, "staging").moved


def test_publishing_warns_while_the_bots_earlier_code_may_be_running(flow):
    report("production", without=["place_order"])
    report("production")
    report("production")
    (warning,) = publish(flow).warnings
    assert (warning.code, "place_order" in warning.message) == ("deploy_in_progress", True)
    ReplacedReport.objects.update(replaced_at=timezone.now() - timedelta(minutes=11))
    assert publish(flow).warnings == []


@pytest.mark.parametrize(
    "interfere",
    [
        lambda flow: reword(flow, "Slipped in"),
        lambda flow: publish(flow, at=1),
        lambda flow: (unpublish(flow, "staging"), Flow.objects.update(slug="other")),
        lambda flow: (unpublish(flow, "staging"), Flow.objects.update(bot="other")),
    ],
)
def test_only_what_was_previewed_is_published(flow, interfere):
    publish(flow, "staging")
    reword(flow, "Reviewed")
    token = preview_release(PUBLISHER, flow.pk, "production").token
    with rolled_back():
        interfere(flow)
        with pytest.raises(ChangedSincePreview):
            release(PUBLISHER, flow.pk, "production", previewed=token)
    twice = [release(PUBLISHER, flow.pk, "production", previewed=token) for _ in range(2)]
    assert [published.moved for published in twice] == [True, False]


@pytest.mark.parametrize("label", ["1", "", "Production", "draft", "a b", "a" * 51, "a\n"])
def test_a_label_is_a_plain_name(flow, label):
    with pytest.raises(ValidationError, match="cannot be a label"):
        publish(flow, label)


@pytest.mark.parametrize("at", [7, "staging", "9" * 30, "\0", "-1", "²"])
def test_a_version_that_does_not_exist_is_named(flow, at):
    with pytest.raises(FlowError, match="The flow 'orders'"):
        publish(flow, at=at)
    assert not Version.objects.exists()


def test_a_note_must_be_storable(flow):
    with pytest.raises(ValidationError, match="NUL"):
        publish(flow, note="\0")


@pytest.fixture
def heard():
    moves = []

    def fails(**kwargs):
        raise RuntimeError

    def listens(sender, flow, label, previous, version, author, **kwargs):
        numbers = (each and each.number for each in (previous, version))
        moves.append((sender, flow.slug, label, *numbers, author))

    for receiver in (fails, listens):
        label_moved.connect(receiver)
    yield moves
    for receiver in (fails, listens):
        label_moved.disconnect(receiver)


def test_each_move_is_announced_once_committed(flow, heard, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        with rolled_back():
            publish(flow, "abandoned")
        publish(flow, author="a")
        publish(flow, author="moves nothing")
        unpublish(flow, author="b")
        assert heard == []
    assert heard == [
        (Flow, "orders", "production", None, 1, "a"),
        (Flow, "orders", "production", 1, None, "b"),
    ]
