from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from flows_cms.models import Delivery
from flows_cms.publishing import publish, unpublish
from flows_cms.webhooks import retry_all
from flows_cms.webhooks.events import plain
from flows_cms.webhooks.sending import WAITS, send_due

from .admin.staff import Staff, url
from .drafts import report, reword, rolled_back


def test_each_move_is_announced_with_a_signature_a_note_and_a_link(flow, receiver):
    publish(flow, author="ada", note="First <!channel>")
    reword(flow, "Second")
    publish(flow, author="ada")
    publish(flow, at=1, author="bob")
    unpublish(flow, author="bob")
    assert send_due(0) is None
    link = f"https://cms.example.com{url('flow_history', flow.pk)}"
    assert [event["text"] for event in receiver.events] == [
        f"ada published version 1 of orders to production: “First &lt;!channel&gt;” {link}",
        f"ada published version 2 of orders to production {link}",
        f"bob moved production of orders back to version 1 {link}",
        f"bob unpublished orders from production {link}",
    ]
    first = receiver.events[0]
    assert (list(first), first["type"]) == (["type", "text", "data"], "label.moved")
    assert (first["data"]["note"], first["data"]["version"]) == ("First <!channel>", 1)
    assert not Delivery.objects.exists()


def test_an_event_is_rolled_back_with_its_cause(flow, receiver):
    with rolled_back():
        publish(flow)
    assert not Delivery.objects.exists()


@pytest.mark.parametrize("status", [302, 404, 500])
def test_a_failure_is_retried_later_under_the_same_id(flow, receiver, status, caplog):
    receiver.status = status
    publish(flow)
    assert send_due(0) > timezone.now()
    assert (Delivery.objects.get().error, len(receiver.ids)) == (f"HTTP {status}", 1)
    assert "token" not in caplog.text
    receiver.status = 204
    assert retry_all() == (1, 0)
    assert len(set(receiver.ids)) == 1


def test_retries_end_and_an_old_delivery_expires(flow, receiver):
    receiver.status = 500
    publish(flow)
    Delivery.objects.update(attempts=len(WAITS))
    assert (send_due(0), retry_all()) == (None, (0, 1))
    Delivery.objects.update(created_at=timezone.now() - timedelta(days=31))
    assert retry_all() == (0, 0)


def test_the_admin_lists_a_failure_and_retries_it_at_a_corrected_url(flow, receiver, settings):
    right = settings.FLOWS_CMS
    settings.FLOWS_CMS = right | {"WEBHOOKS": [{"URL": f"{receiver.url}-mistyped"}]}
    publish(flow, note="Q&A")
    send_due(0)
    page = Staff("kim", "manage_keys").open(url("delivery_changelist"))
    assert "“Q&A”" in page.text
    assert "HTTP 404 Tried 1 time." in page.text
    assert "/token" not in page.html
    settings.FLOWS_CMS = right
    assert "has been delivered" in page.submit().html
    assert "no longer waiting" in page.submit().html
    assert len(receiver.events) == 1


def test_a_report_that_breaks_a_live_flow_is_announced_once(flow, receiver):
    publish(flow)
    report("production")
    for _each_process in range(3):
        report("production", without=["place_order"])
    send_due(0)
    _published, broken = receiver.events
    assert broken["type"] == "report.breaks_flow"
    assert "place_order" in broken["text"]


@pytest.mark.parametrize(
    "entry", [{"URL": "file:///token"}, {"URL": "https://example.com/token", "SECRET": "whsec_"}]
)
def test_a_mistake_in_the_setting_is_named_without_the_url(db, settings, entry):
    settings.FLOWS_CMS = {"WEBHOOKS": [entry]}
    with pytest.raises(SystemCheckError, match="WEBHOOKS") as caught:
        call_command("check", stdout=StringIO())
    assert "token" not in str(caught.value)


@given(st.text("<>&*_~`@:!#|\n ab"))
def test_staffs_words_hold_nothing_that_slack_reads_as_markup(text):
    words = plain(text)
    assert not set(words) & set("<>*~`\n")
    assert not [word for word in words.split() if word[0] in "_@" or word[-1] == "_"]


def test_names_stay_exact():
    assert (
        plain("bike_repair ada@example.com at 12:30:00")
        == "bike_repair ada@example.com at 12:30:00"
    )
