"""The node page: its refusals, tables and prompts."""

import re
from itertools import combinations

from playwright.sync_api import expect

from flows_cms.models import Flow, Message, Node

from ..admin.staff import Staff, node_url
from ..drafts import exported, saying, store
from .steps import add_row, press, save


def test_a_refusal_is_in_view_and_each_link_lands_in_its_field(page, flow):
    action = Node.objects.get(name="confirm").actions.get()
    page.goto(f"{node_url('confirm')}#action-{action.pk}-text")
    page.locator("#id_name").fill("greet")
    page.locator("summary", has_text="Metadata").last.click()
    table = page.locator(".field-metadata").last
    table.get_by_role("button", name="Add item").click()
    table.get_by_label("Value", exact=True).fill("Nameless")
    press(page, "Save")
    alert = page.locator(".errornote")
    expect(alert).to_be_focused()
    expect(alert).to_be_in_viewport()
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = false)")
    for words, control in (
        ("Give each value a name", table.get_by_label("Name")),
        ("already a node", page.locator("#id_name")),
    ):
        alert.get_by_role("link", name=words).click()
        expect(control).to_be_focused()
        expect(control).to_be_in_viewport()


def test_words_typed_under_another_kind_stay_in_sight(page, flow):
    page.goto(node_url("sorry"))
    row = add_row(page, "functions")
    row.get_by_label("When to use it").fill("Typed with care.")
    row.get_by_label("What it does").select_option("tool")
    row.get_by_label("Tool", exact=True).select_option("place_order")
    expect(row.get_by_label("When to use it")).to_be_visible()
    press(page, "Save")
    expect(page.locator(".errornote")).to_contain_text("no place for this")
    row.get_by_label("When to use it").fill("")
    save(page)


def test_spoken_words_in_a_row_that_a_colleague_removed_are_saved(page, flow):
    page.goto(node_url("confirm"))
    page.get_by_label("Words to say").fill("Mine.")
    Staff("bob").open(node_url("confirm")).submit({"pre_actions-0-DELETE": "on"})
    press(page, "Save")
    expect(page.locator(".fc-conflict")).to_contain_text("They removed this")
    page.get_by_label("Save my changes on top of these").check()
    save(page)
    assert exported(flow)["nodes"]["confirm"]["pre_actions"][0]["text"] == "Mine."


def test_a_save_whose_answer_was_lost_counts_once(page, flow):
    def lose_answer(route):
        assert route.fetch(max_redirects=0).status == 302
        route.fulfill(content_type="text/plain", body="Lost")

    path = node_url("goodbye")
    page.goto(path)
    add_row(page, "messages").get_by_label("Message").fill("Once.")
    page.route(f"**{path}", lose_answer, times=1)
    press(page, "Save")
    expect(page.locator("body")).to_have_text("Lost")
    page.context.clear_cookies(name=re.compile("flows_cms_saved"))
    page.goto(path)
    expect(page.locator("[data-note=restored]")).to_be_visible()
    save(page)
    expect(page.locator(".messagelist")).to_contain_text("already been saved")
    assert Message.objects.filter(content="Once.").count() == 1


def test_the_picker_offers_every_name_on_the_screen_with_mappings_last(open_as, flow):
    parts = {f"part_{n:02}_with_a_long_name": n for n in range(16)}
    Flow.objects.update(sample_values={"item": parts})
    page = open_as("ada", viewport={"width": 768, "height": 600})
    page.goto(node_url("confirm"))
    area = page.get_by_label("Words to say")
    area.fill("word " * 12)
    area.evaluate("area => area.scrollIntoView({block: 'end'})")
    area.press_sequentially("{{ item")
    options = page.locator(".fc-suggestions:visible li")
    expect(options).to_have_text([*(f"item.{name}" for name in parts), "item"])
    expect(page.locator(".fc-suggestions:visible")).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".fc-suggestions:visible")).to_have_attribute("data-more", re.compile("17"))
    area.press("ArrowUp")
    expect(options.last).to_be_in_viewport()


def test_only_words_that_pipecat_fills_are_previewed(page, flow):
    page.goto(node_url("confirm"))
    row = page.locator("[data-prefix=pre_actions] .fc-row")
    row.get_by_label("Words to say").fill("Bye from {{ shop_name }}")
    expect(row.locator(".fc-preview")).to_be_visible()
    row.get_by_label("What it does").select_option("end_conversation")
    expect(row.locator(".fc-preview")).to_be_hidden()
    expect(row.locator(".fc-backdrop mark")).to_have_count(0)


def test_a_key_in_a_long_prompt_redraws_one_line(page):
    store(saying("".join(f"Rule {n} for {{{{ shop_name }}}}.\n" for n in range(500))))
    page.goto(node_url("only"))
    lines = page.locator(".field-content .fc-backdrop > div")
    lines.evaluate_all("all => all.forEach(line => line.className = 'old')")
    area = page.get_by_label("Message", exact=True)
    area.evaluate("area => area.setSelectionRange(5000, 5000)")
    area.press("x")
    area.press("Enter")
    expect(page.locator(".field-content .fc-backdrop > :not(.old)")).to_have_count(2)
    assert "".join(lines.all_text_contents()) == area.input_value() + "\n"
    assert area.evaluate("area => area.scrollHeight <= area.clientHeight")


def test_a_page_past_djangos_limits_on_fields_saves(page, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000, 10
    text = "A long prompt. " * 400
    store(saying(text))
    page.goto(node_url("only"))
    page.get_by_label("Message", exact=True).fill(f"{text}More.")
    save(page)
    assert Message.objects.get().content == f"{text}More."


def test_a_tables_boxes_do_not_overlap_on_a_tablet(open_as):
    store(saying("Hi.", pre_actions=[{"type": "notify_staff", "urgent": True}]))
    page = open_as("ada", viewport={"width": 768, "height": 1024})
    page.goto(node_url("only"))
    page.locator("summary", has_text="notify_staff").click()
    boxes = page.locator(".field-extras .rjf-form-row :is(input, select, textarea)")
    expect(boxes).to_have_count(3)
    for one, other in combinations([box.bounding_box() for box in boxes.all()], 2):
        assert one["x"] + one["width"] <= other["x"] or one["y"] + one["height"] <= other["y"]
