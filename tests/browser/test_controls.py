"""The scripts, one by one."""

import pytest
from playwright.sync_api import expect

from flows_cms.models import Flow
from flows_cms.publishing import publish
from flows_cms.publishing.requests import ask_for_release

from ..admin.staff import node_url
from ..admin.test_pages import every_page
from ..drafts import WRITER


def test_a_prompt_grows_completes_previews_and_undoes(page, flow):
    Flow.objects.update(sample_values={"shop_name": "<b>Tea</b>"})
    page.goto(node_url("goodbye"))
    field = page.locator(".field-content")
    prompt = field.get_by_label("Message")
    height = prompt.bounding_box()["height"]
    prompt.fill("line\n" * 12)
    assert prompt.bounding_box()["height"] > 2 * height
    assert prompt.evaluate("area => area.scrollHeight <= area.clientHeight")

    prompt.fill("")
    prompt.press_sequentially("At {{ sho")
    expect(field.get_by_role("option")).to_have_text(["shop_name"])
    prompt.press("Enter")
    expect(prompt).to_have_value("At {{ shop_name }}")
    expect(field.locator(".fc-backdrop mark")).to_have_text("{{ shop_name }}")
    expect(field.locator(".fc-preview")).to_have_text("At <b>Tea</b>")
    prompt.press("Control+z")
    expect(prompt).to_have_value("At {{ sho")

    prompt.fill("שלום")
    assert prompt.evaluate("area => area.matches(':dir(rtl)') && area.spellcheck")


@pytest.mark.parametrize("typed", [False, True])
def test_leaving_asks_only_if_something_is_unsaved(page, flow, typed):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.goto(node_url("greet"))
    page.locator("summary", has_text="check_stock").click()
    if typed:
        page.get_by_label("If it is").first.fill("other")
    page.get_by_role("link", name="Rehearse").click()
    page.wait_for_url("**/rehearse/")
    assert asked == ["beforeunload"] * typed


@pytest.mark.parametrize(("scheme", "grants"), [("light", ()), ("dark", ("view_flow",))])
def test_pages_fit_a_tablet_and_every_control_has_a_name(open_as, flow, scheme, grants):
    publish(flow)
    page = open_as("sam", *grants, color_scheme=scheme, viewport={"width": 768, "height": 1024})
    closed = ("publish", "duplicate", "delete", "add") if grants else ()
    for path in [path for path in every_page(flow) if not any(name in path for name in closed)]:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        controls = page.locator("#content :is(input, select, textarea):visible:not([type=submit])")
        unnamed = "all => all.filter(c => !c.labels.length && !c.ariaLabel).map(c => c.name)"
        assert controls.evaluate_all(unnamed) == [], path


def test_a_long_note_on_the_front_page_fits_a_phone(open_as, flow):
    ask_for_release(WRITER, flow.pk, "production", previewed=None, note="Please look. " * 9)
    page = open_as("pat", "Publishers", viewport={"width": 375, "height": 700})
    page.goto("/admin/")
    assert "Please look." in page.inner_text("#content")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
