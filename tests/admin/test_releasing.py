"""Publishing, history and keys in the admin."""

import re

import pytest
from django.test import Client

from flows_cms.drafts.exporting import export
from flows_cms.models import ApiKey, Flow, Function, Label, Version
from flows_cms.publishing import publish, unpublish

from ..drafts import report, reword, saying, store
from .staff import url


def live():
    return dict(Label.objects.values_list("name", "version__number"))


def test_the_publish_page_shows_changed_words_and_records_who_and_why(ada, flow):
    publish(flow)
    reword(flow, "Thank the customer.")
    assert "Unpublished changes" in ada.open(url("flow_change", flow.pk)).text
    page = ada.open(url("flow_publish", flow.pk))
    assert "Thank the <del>caller</del><ins>customer</ins>." in page.html
    assert "Same as production" in page.submit(note="Warmer").text
    version = Version.objects.get(number=2)
    assert (version.author, version.note, live()) == ("ada", "Warmer", {"production": 2})


def test_only_the_draft_that_was_reviewed_is_published(ada, flow):
    page = ada.open(url("flow_publish", flow.pk))
    reword(flow, "Slipped in.")
    again = page.submit(note="My note")
    assert live() == {}
    assert "Slipped in." in again.text
    assert again.fields["note"] == "My note"
    assert again.submit().saved


def test_errors_block_publishing_even_if_the_form_is_sent(ada, flow):
    reword(flow, "Bye {{ nobody }}")
    page = ada.open(url("flow_publish", flow.pk)).submit()
    assert "nobody" in page.text
    assert live() == {}


def test_promote_roll_back_and_unpublish_from_the_history(ada, flow):
    publish(flow)
    reword(flow, "Second.")
    ada.open(url("flow_publish", flow.pk, label="staging")).submit()

    def follow(part):
        (link,) = [link for link in ada.open(url("flow_history", flow.pk)).links if part in link]
        return ada.open(link)

    follow("at=2&label=production").submit()
    assert live() == {"production": 2, "staging": 2}
    back = follow("at=1&label=production")
    assert "Roll production back to version 1" in back.text
    back.submit()
    follow("unpublish/?label=staging").submit()
    assert live() == {"production": 1}
    moves = ada.open(url("flow_history", flow.pk, tab="moves")).text
    assert "adastagingversion 2 → not live" in moves
    assert "adaproductionversion 2 → version 1" in moves


def test_promotion_waits_for_production_to_have_the_tool(ada, flow):
    report("staging")
    report("production", without=["place_order"])
    publish(flow, "staging")
    assert "place_order" in ada.open(url("flow_publish", flow.pk, at="staging")).submit().text
    assert live() == {"staging": 1}


def test_versions_can_be_read_compared_exported_and_restored(ada, flow):
    first = export(flow)
    publish(flow)
    reword(flow, "Second.")
    publish(flow)
    assert "Thank the caller." in ada.open(url("flow_version", flow.pk, at=1)).text
    assert "<ins>Second</ins>" in ada.open(url("flow_compare", flow.pk, old=1, new=2)).html
    download = ada.client.get(url("flow_export", flow.pk, at=1, format="json"))
    assert download.content.decode() == export(flow, at="1", format="json")
    assert download["Content-Disposition"] == 'attachment; filename="orders.json"'
    ada.open(url("flow_restore", flow.pk, at=1)).submit()
    assert (export(flow), live()) == (first, {"production": 2})


def test_a_version_that_went_live_after_the_page_opened_is_not_unpublished_unseen(ada, flow):
    publish(flow)
    page = ada.open(url("flow_unpublish", flow.pk))
    reword(flow, "The fix")
    publish(flow)
    page = page.submit()
    assert ("Nothing was unpublished" in page.text, live()) == (True, {"production": 2})
    page.submit()
    assert live() == {}


def test_a_live_flow_cannot_be_deleted_or_renamed(ada, flow):
    publish(flow)
    assert "live" in ada.open(url("flow_change", flow.pk)).submit(slug="other").errors_at("slug")
    assert "Unpublish it first" in ada.open(url("flow_delete", flow.pk)).submit(post="yes").text
    bulk = {"action": "delete_selected", "_selected_action": flow.pk, "post": "yes"}
    assert "Unpublish it first" in ada.open(url("flow_changelist")).submit(bulk).text
    unpublish(flow)
    ada.open(url("flow_changelist")).submit(bulk).submit()
    assert not Flow.objects.exists()
    assert not Function.objects.exists()


def test_a_report_that_breaks_a_live_flow_is_shown_wherever_the_flow_is(ada, flow):
    publish(flow)
    report("production", without=["place_order"])
    assert "Calls may be failing" in ada.open(url("flow_change", flow.pk)).text
    assert "the bot cannot run it" in ada.open(url("flow_changelist")).html.partition("<tbody>")[2]
    assert "Calls may be failing" in ada.open(url("bot", "shop")).text


def test_a_bots_page_lists_its_tools_and_their_flows(ada, flow):
    report("staging")
    assert url("bot", "shop") in ada.open(url("report_changelist")).links
    page = ada.open(url("bot", "shop"))
    assert "Look an item up.item What the caller wants. item staging, this site orders" in page.text
    assert "staging reported" in page.text


def test_a_bots_page_shows_blank_facts_and_global_tools_only_if_it_has_any(ada, flow):
    assert "Blank until" not in ada.open(url("bot", "shop")).text
    report("production", blank_facts=["item"], global_tools=["opening_hours"])
    text = ada.open(url("bot", "shop")).text
    assert "Known when a call starts shop_name Blank until filled in item" in text
    assert "Tools that the bot adds to every node opening_hours" in text


def test_a_tool_that_only_the_live_version_uses_still_counts_as_used(ada, flow):
    publish(flow)
    store(saying("No tools."))
    assert "item this site orders" in ada.open(url("bot", "shop")).text


@pytest.mark.parametrize(
    ("status", "listed"),
    [("live", True), ("draft", False), ("changed", True), ("errors", True), ("broken", False)],
)
def test_the_list_filters_by_status(ada, flow, status, listed):
    publish(flow)
    reword(flow, "{{ nobody }}")
    page = ada.open(url("flow_changelist", status=status))
    assert any(link.startswith(url("flow_change", flow.pk)) for link in page.links) == listed


def test_a_key_is_shown_once_and_works_until_it_is_revoked(ada, flow):
    publish(flow)
    page = ada.open(url("apikey_add")).submit(name="phone")
    (secret,) = re.findall(r'value="(fcms_[^"]+)"', page.html)
    assert "no-store" in page.response["Cache-Control"]
    assert secret not in ada.open(url("apikey_change", ApiKey.objects.get().pk)).html
    assert "in use" in ada.open(url("apikey_add")).submit(name="phone").text

    bot = Client(headers={"Authorization": f"Bearer {secret}"})
    keys = ada.open(url("apikey_changelist"))
    asking = keys.submit(action="revoke", index=0, _selected_action=ApiKey.objects.get().pk)
    assert bot.get("/api/flows/orders/").status_code == 200
    asking.submit()
    assert bot.get("/api/flows/orders/").status_code == 401


def test_a_version_that_was_only_on_staging_is_not_offered_as_a_rollback(ada, flow):
    publish(flow, "staging")
    reword(flow, "A hotfix.")
    publish(flow)
    assert "Roll" not in ada.open(url("flow_history", flow.pk)).text
    assert "Promote version 1" in ada.open(url("flow_publish", flow.pk, at=1)).text


def test_a_retired_deployments_report_can_be_forgotten(ada, writer, flow):
    report("production", without=["place_order"])
    forget = url("bot_forget", "shop", label="production")
    assert writer.client.post(forget).status_code == 403
    assert forget in ada.open(url("bot", "shop")).links
    ada.open(forget).submit()
    assert publish(flow).moved


def test_after_a_rollback_the_newer_version_is_not_offered_as_another_rollback(ada, flow):
    publish(flow)
    reword(flow, "Bad words")
    publish(flow)
    publish(flow, at=1)
    assert "Roll production back" not in ada.open(url("flow_history", flow.pk)).text
    assert "Promote version 2" in ada.open(url("flow_publish", flow.pk, at=2)).html
