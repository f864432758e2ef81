"""Values in the editor, and typed values that have not been saved."""

from playwright.sync_api import expect

from flows_cms.models import Message, values_of

from ..admin.staff import node_url, url
from ..drafts import saying, store
from ..values.conftest import CLINICS, put


def test_values_are_picked_previewed_and_made_from_selected_words(page):
    put(CLINICS)
    store(saying("Park behind the church. "), "booking")
    page.goto(node_url("only"))
    prompt = page.locator("textarea[name$=content]").first
    prompt.press("End")
    prompt.press_sequentially("{{ leg")
    expect(page.get_by_role("option", name="legal")).to_have_attribute("data-kind", "value")
    prompt.press("Enter")
    preview = page.locator(".fc-preview:visible")
    expect(preview.locator("mark.fc-value")).to_have_text("Bright Smiles is insured.")

    prompt.evaluate("area => area.setSelectionRange(4, 22)")
    page.get_by_role("button", name="Make a value").click()
    name = page.get_by_label("Name of the value")
    name.fill("hours")
    name.press("Enter")
    expect(page.get_by_text("There is already a value called 'hours'.")).to_be_visible()
    name.fill("parking")
    name.press("Enter")
    expect(preview.locator("mark.fc-value").first).to_have_text("behind the church")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".messagelist .success")).to_be_visible()
    assert Message.objects.get().content == "Park {{ parking }}. {{ legal }}"
    assert values_of("shop").defaults["parking"] == "behind the church"


def test_an_unsaved_value_comes_back_and_is_merged_with_a_colleagues(page, open_as):
    put(CLINICS)
    path, other = url("values_variant", "shop", variant="york"), open_as("bob")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(path)
    page.get_by_label("hours").fill("7 to 4")
    other.goto(path)
    other.get_by_label("hours").fill("8 to noon")
    other.get_by_role("button", name="Save").click()
    expect(other.locator(".messagelist .success")).to_be_visible()
    page.reload()
    expect(page.get_by_label("hours")).to_have_value("7 to 4")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("hours")).to_have_value("7 to noon")
