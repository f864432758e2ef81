"""The rehearsal page's values and history."""

import pytest
from playwright.sync_api import expect

from flows_cms.models import Flow

from ..admin.staff import url

SAMPLES = {"shop_name": "Tea & Co", "item": "tea", "address": "\n4 Mill Lane\nLeeds"}
IN_STOCK = "check_stock: status = in_stock → delivery"


@pytest.fixture
def rehearsal(page, flow):
    Flow.objects.update(sample_values=SAMPLES)
    page.goto(url("flow_rehearse", flow.pk))
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_nodes(page, *names):
    headings = page.locator(".fc-transcript h2")
    expect(headings).to_have_text([f"{name} edit" for name in names])


def transcript(page):
    return page.locator(".fc-transcript")


def test_a_value_keeps_its_lines_whether_or_not_it_is_edited(rehearsal):
    page = rehearsal
    press(page, IN_STOCK)
    press(page, "save_address → check")
    press(page, "address_is_right → return")
    told = page.locator(".fc-told .fc-text", has_text="Read back tea")
    assert SAMPLES["address"] in told.text_content()
    page.get_by_label("address", exact=True).fill("9 Kirkgate\nYork")
    press(page, "Apply")
    expect(told).to_contain_text("York")
    assert "9 Kirkgate\nYork" in told.text_content()


def test_the_greetings_values_can_be_changed_at_the_start_and_later(rehearsal):
    page = rehearsal
    page.get_by_label("shop_name").fill("Ada's")
    page.keyboard.press("Enter")
    expect(transcript(page)).to_contain_text("You answer the phone at Ada's.")
    expect(page.get_by_label("shop_name")).to_be_focused()
    press(page, IN_STOCK)
    expect_nodes(page, "greet", "delivery.ask")
    page.get_by_label("shop_name").fill("Bo's")
    press(page, "Apply from the greeting")
    expect(transcript(page)).to_contain_text("You answer the phone at Bo's.")
    expect_nodes(page, "greet")


def test_step_back_after_enter_undoes_a_real_step_and_keeps_what_was_typed(rehearsal):
    page = rehearsal
    press(page, "check_stock: status = sold_out → sorry")
    expect_nodes(page, "greet", "sorry")
    page.get_by_label("item", exact=True).fill("cocoa")
    page.keyboard.press("Enter")
    expect(transcript(page)).to_contain_text("Say that cocoa is sold out.")
    press(page, "Step back")
    expect_nodes(page, "greet")
    press(page, "check_stock: status = sold_out → sorry")
    expect(transcript(page)).to_contain_text("Say that cocoa is sold out.")


def test_back_forward_and_reload_move_through_the_steps(rehearsal):
    page = rehearsal
    press(page, IN_STOCK)
    press(page, "save_address → check")
    expect_nodes(page, "greet", "delivery.ask", "delivery.check")
    page.go_back()
    expect_nodes(page, "greet", "delivery.ask")
    page.go_back()
    expect_nodes(page, "greet")
    page.go_forward()
    expect_nodes(page, "greet", "delivery.ask")
    page.reload()
    expect_nodes(page, "greet", "delivery.ask")
    page.goto(url("flow_changelist"))
    page.go_back()
    expect_nodes(page, "greet", "delivery.ask")
    page.get_by_role("link", name="Start again").click()
    expect_nodes(page, "greet")
    page.go_back()
    expect_nodes(page, "greet", "delivery.ask")


def test_an_expired_login_leads_to_the_login_page(rehearsal):
    rehearsal.context.clear_cookies(name="sessionid")
    press(rehearsal, IN_STOCK)
    expect(rehearsal.get_by_label("Password")).to_be_visible()
