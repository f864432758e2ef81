"""What is stored for the flow list and Find is used, is never stale, and stays out of fixtures."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import translation

from flows_cms import registry
from flows_cms.core.changes.search import LooseSearch, Search
from flows_cms.drafts import status
from flows_cms.drafts.finding import find, nearest
from flows_cms.drafts.review import review
from flows_cms.drafts.upkeep import catch_up
from flows_cms.models import AcceptedWarning, BotValues, Flow, Label, Message
from flows_cms.models.accepted import warning_digest
from flows_cms.models.derived import DraftSummary, DraftWords, LabelCheck
from flows_cms.publishing import publish, unpublish

from . import bots
from .drafts import report, reword, saying, store

DERIVED = (DraftSummary, DraftWords, LabelCheck)


@pytest.fixture(autouse=True)
def flows(flow):
    publish(flow)
    store(saying("Hello there."), "other")
    catch_up(Flow.objects.all())


def listed(narrow):
    return [flow.slug for flow in narrow(Flow.objects.all())]


def holding(text, **options):
    return sorted({each.flow.slug for each in find(Flow.objects.all(), Search(text, **options))})


def test_nothing_is_checked_or_assembled_again_until_it_changes(monkeypatch):
    report("production")
    report("staging")
    catch_up(Flow.objects.all())
    report("production")
    monkeypatch.setattr("flows_cms.models.loading._load", None)
    monkeypatch.setattr(status, "version_problems", None)
    assert listed(status.flows_with_errors) == listed(status.broken_flows) == []
    assert len(status.statuses(Flow.objects.all())) == 2
    assert holding("nowhere") == holding("shop") == holding("HELLO", match_case=True) == []


def test_writes_through_the_orm_show_at_once(flow):
    reword(flow, "Bye, {{ broken-name }}")
    assert listed(status.flows_with_warnings) == listed(status.changed_flows) == ["orders"]
    assert holding("bye, {{") == ["orders"]
    (warning,) = review(flow).problems
    AcceptedWarning.objects.create(flow=flow, digest=warning_digest(warning))
    assert listed(status.flows_with_warnings) == []
    Flow.objects.update(sample_values='{"shop_name": "Zanzibar"}')
    assert holding("zanzibar") == ["orders"]
    Flow.objects.filter(slug="other").update(bot="nobody")
    assert listed(status.flows_with_errors) == ["other"]


def test_a_change_of_values_shows_at_once():
    BotValues.objects.create(bot="shop")
    assert listed(status.changed_flows) == []
    BotValues.objects.update(body='{"values": {"shop_name": "Zanzibar"}}')
    assert listed(status.changed_flows) == ["orders"]


def test_a_report_or_a_moved_label_shows_at_once(flow):
    report("production", without=["place_order"])
    assert listed(status.broken_flows) == ["orders"]
    store(saying("No tools."))
    second = publish(flow).version
    assert listed(status.broken_flows) == []
    Label.objects.update(version=flow.versions.exclude(pk=second.pk).get())
    assert listed(status.broken_flows) == ["orders"]


def test_changed_handlers_show_at_once(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    registry.register("shop", {"check_stock": bots.check_stock})
    assert listed(status.flows_with_errors) == listed(status.broken_flows) == ["orders"]


def test_what_other_code_stored_is_not_trusted():
    DraftSummary.stored.update(errors=1, stamp="older")
    LabelCheck.stored.update(errors='["Wrong"]', stamp="older")
    DraftWords.stored.update(text="", stamp="older")
    assert listed(status.flows_with_errors) == listed(status.broken_flows) == []
    assert holding("hello") == ["other"]


def test_messages_are_not_shown_to_a_reader_of_another_language(flow):
    report("production", without=["place_order"])
    with translation.override("de"):
        assert listed(status.broken_flows) == ["orders"]
    LabelCheck.stored.update(errors='["Auf Deutsch"]')
    assert "place_order" in status.statuses([flow])[flow.pk].live[0].broken[0]


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_fixtures_hold_none_of_it(options):
    out = StringIO()
    call_command("dumpdata", "flows_cms", *options, stdout=out)
    assert "flows_cms.flow" in out.getvalue()
    assert not [model for model in DERIVED if model._meta.label_lower in out.getvalue()]


def test_a_deleted_flow_leaves_no_words_behind(flow):
    unpublish(flow)
    Flow.objects.all().delete()
    assert [model.stored.count() for model in DERIVED] == [0, 0, 0]


def test_the_closest_text_wins_over_flows_that_have_the_words_apart():
    apart = [{"role": "developer", "content": word} for word in ("purple", "giraffe", "dances")]
    for slug in "abc":
        store(saying("", task_messages=apart), slug)
    Message.objects.filter(node__flow__slug="other").update(content="A purple giraffe.")
    (best,) = nearest(Flow.objects.all(), LooseSearch("The giraffe dances, all purple"), 1)
    assert best.flow.slug == "other"


@pytest.mark.parametrize("match_case", [False, True])
@pytest.mark.parametrize("text", ["Été {{ Ab", "Ab_c.d", "c.d }} it's 1\\%", "Straße no", "ﬁn"])
def test_the_stored_words_hide_no_hit(text, match_case):
    store(saying("Été  {{ Ab_c.d }}\nit\u2019s 1\\% Straße\u00a0no fin"), "other")
    assert holding(text, match_case=match_case) == ["other"]
