"""The rehearsal page."""

import html
import re

from flows_cms.models import Flow
from flows_cms.publishing import publish

from ..drafts import reword
from .staff import node_url, url

SAMPLES = {"shop_name": "Tea & Co", "item": "tea", "address": "Mill Lane"}


def choose(page, label, **fields):
    step = re.search(rf'name="next" value="([^"]*)">{re.escape(label)}', page.html)[1]
    return page.submit(fields, next=html.unescape(step))


def test_a_call_is_walked_through_a_branch_and_a_subflow_to_the_hang_up(writer, flow):
    Flow.objects.update(sample_values=SAMPLES)
    page = writer.open(url("flow_rehearse", flow.pk))
    assert "You answer the phone at Tea & Co." in page.text
    page = choose(page, "check_stock: status = in_stock")
    page = choose(choose(page, "save_address"), "address_is_right", **{"state:item": "cocoa"})
    assert "Read back cocoa for Mill Lane." in page.text
    assert "The caller hearsOne moment, please." in page.text
    page = choose(page, "place_order")
    assert "The call has ended" in page.text
    assert "greet → delivery.ask → delivery.check → confirm → goodbye" in page.text
    assert "Not visited sorry" in page.text
    assert node_url("goodbye") in page.links
    assert "The call has ended" not in page.submit(back="1").text


def test_a_missing_value_fails_as_the_call_would_and_can_be_supplied(writer, flow):
    page = writer.open(url("flow_rehearse", flow.pk))
    assert "{{ shop_name }} has no value" in page.text
    page = choose(page.submit({"state:shop_name": "Here"}), "check_stock: status = sold_out")
    assert "{{ item }} has no value" in page.text
    page = choose(page, "check_stock: status = sold_out", **{"state:item": "tea"})
    assert "Say that tea is sold out." in page.text
    assert "phone at Here." in page.text


def test_a_version_is_rehearsed_as_it_was_published(writer, flow):
    Flow.objects.update(sample_values=SAMPLES)
    publish(flow)
    reword(flow, "Only in the draft.")
    page = writer.open(url("flow_rehearse", flow.pk, at=1))
    page = choose(choose(page, "check_stock: status = sold_out"), "give_up")
    assert "Thank the caller." in page.text


def test_a_failed_step_is_tried_again_or_taken_back_alone(writer, flow):
    Flow.objects.update(sample_values={"shop_name": "Here"})
    failed = choose(writer.open(url("flow_rehearse", flow.pk)), "check_stock: status = sold_out")
    assert "Say that tea is sold out." in failed.submit({"state:item": "tea"}).text
    undone = failed.submit(back="1").text
    assert "has no value" not in undone
    assert "The LLM calls" not in undone


def test_a_bot_that_resets_by_default_can_be_rehearsed(writer, flow):
    Flow.objects.update(sample_values=SAMPLES)
    page = writer.open(url("flow_rehearse", flow.pk))
    assert "The LLM forgets" not in page.text
    assert "The LLM forgets" in page.submit(resets="on").text
