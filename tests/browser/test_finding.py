"""Find and replace, in a browser."""

from playwright.sync_api import expect

from flows_cms.models import Message

from ..admin.staff import url
from ..drafts import saying, store

SELECTED = (
    "(field) => [field.value.slice(field.selectionStart, field.selectionEnd), field.selectionStart]"
)


def test_a_hit_deep_in_a_prompt_opens_selected_and_in_view(page):
    lines = "A line 🙂 to read.\r\n" * 200
    store(saying(f"{lines}Say we\u2019re at the café.\n{lines}"))
    page.goto(url("flow_find", q="we're at the cafe"))
    page.get_by_role("link", name="orders › only").click()
    field = page.locator("[name=messages-0-content]")
    expect(field).to_be_focused()
    page.wait_for_function(
        "document.activeElement.selectionEnd > document.activeElement.selectionStart"
    )
    assert field.evaluate(SELECTED) == ["we\u2019re at the café", 200 * 19 + 4]
    box = field.bounding_box()
    assert 0 < box["y"] + box["height"] / 2 < page.viewport_size["height"]


def test_hits_are_unticked_over_two_pages_replaced_and_undone_after_another_search(page):
    before = "Ride. " + "Your ID.\n\nThen go. " * 45
    store(saying(before))
    page.goto(url("flow_find"))
    page.get_by_label("Find", exact=True).fill("ID. Then")
    page.get_by_label("Replace with").fill("passport. Next")
    page.get_by_role("button", name="Preview the replacement").click()
    page.locator(".fc-hit input").first.uncheck()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_text("44 of 45 ticked")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("41 to 45 of 45")).to_be_visible()
    page.get_by_role("button", name="Untick all on this page").click()
    expect(page.get_by_text("39 of 45 ticked")).to_be_visible()
    page.get_by_role("button", name="Replace the ticked hits").click()
    expect(page.get_by_text("Replaced 39 hits")).to_be_visible()
    kept, changed = "Your ID.\n\nThen go. ", "Your passport.\n\nNext go. "
    assert Message.objects.get().content == "Ride. " + kept + changed * 39 + kept * 5

    page.get_by_label("Find", exact=True).fill("ride")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Found in 1 text")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("has been undone")).to_be_visible()
    assert Message.objects.get().content == before


def test_a_hit_in_a_folded_row_opens_selected(page, flow):
    page.goto(url("flow_find", q="caller agrees"))
    page.get_by_role("link", name="orders ›").first.click()
    page.wait_for_function("document.activeElement.selectionStart === 4")
    field = page.locator(":focus")
    assert field.evaluate(SELECTED) == ["caller agrees", 4]
    expect(field).to_be_in_viewport()
