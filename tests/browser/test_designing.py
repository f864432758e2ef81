"""Designing on the map, by mouse, keyboard and touch."""

import pytest
from django.contrib.auth.models import Permission, User
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from flows_cms.models import Function, Message, Node

from ..admin.staff import url
from ..admin.test_map import with_a_hub
from ..drafts import exported, store
from ..editing.test_designing import functions
from .test_keeping import log_in
from .test_map import middle, node, touch

WORDS = "Say that {{ item }} is gone."


@pytest.fixture
def page(page, flow):
    page.goto(url("flow_map", flow.pk))
    return page


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def empty_space(page):
    frame = page.locator(".fc-canvas").bounding_box()
    return frame["x"] + 45, frame["y"] + 45


def caption(page, name):
    return page.locator(f".link[aria-label^='{name},']")


def head(page, name):
    return middle(page.locator(".arrow", has=caption(page, name)).locator(".head circle"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_done(page, words):
    expect(page.locator(".fc-outcome [role=status]")).to_contain_text(f"{words} Problems")


def expect_alert(page, words):
    expect(page.get_by_role("alert").filter(has_text=words)).to_be_visible()


def type_words(page, text=WORDS):
    node(page, "sorry").click()
    page.get_by_label("Message 1").fill(text)


def stored_words():
    return Message.objects.get(node__name="sorry").content


def test_a_drag_connects_two_nodes_and_the_view_keeps_its_place(page, flow):
    press(page, "Zoom out")
    before = middle(node(page, "sorry"))
    drag(page, before, middle(node(page, "greet")))
    press(page, "Connect")
    expect_alert(page, "When to use it: This field is required.")
    page.keyboard.type("The caller wants something else.")
    press(page, "Connect")
    expect_done(page, "Added an arrow to 'greet'.")
    assert functions(flow, "sorry") == {"give_up": "goodbye", "go_to_greet": "greet"}
    expect(caption(page, "go_to_greet")).to_be_visible()
    assert middle(node(page, "sorry")) == pytest.approx(before, abs=1)


def test_a_drag_to_empty_space_makes_a_node_whose_problem_shows_and_undo_takes_it_back(page, flow):
    before = exported(flow)
    drag(page, middle(node(page, "greet")), empty_space(page))
    page.get_by_label("Name of the new node").fill("unsure")
    page.get_by_label("What the LLM is told there").fill("Talk about {{ nothing }}.")
    page.get_by_label("(a case)").check()
    page.get_by_label("Tool", exact=True).select_option("check_stock")
    expect(page.get_by_label("Result field")).to_have_value("status")
    expect(page.locator("#fc-link-cases option[value=unknown]")).to_be_attached()
    page.get_by_label("If it is").fill("unknown")
    press(page, "Connect")
    expect(page.locator(".node.chosen.fc-error")).to_contain_text("unsure")
    expect(page.locator("[data-panel] .fc-problems")).to_contain_text("nothing")
    assert functions(flow, "greet")["check_stock"]["cases"]["unknown"] == "unsure"
    press(page, "Undo")
    expect_done(page, "Undone.")
    expect(page.locator("[data-panel]")).to_be_empty()
    assert exported(flow) == before


def test_an_arrow_is_retargeted_by_its_head_and_changed_or_removed_by_a_click(page, flow):
    drag(page, head(page, "give_up"), middle(node(page, "confirm")))
    expect_done(page, "Changed the arrow to 'confirm'.")
    caption(page, "give_up").click()
    page.get_by_label("Name of the transition").fill("carry_on")
    press(page, "Save")
    expect(caption(page, "carry_on")).to_be_visible()
    assert functions(flow, "sorry") == {"carry_on": "confirm"}
    caption(page, "carry_on").click()
    press(page, "Remove")
    expect_done(page, "Removed the arrow.")
    assert functions(flow, "sorry") == {}


def test_an_arrow_that_a_colleague_changed_is_left_alone_and_drawn_anew(page, flow):
    Function.objects.filter(name="give_up").update(target=Node.objects.get(name="greet"))
    drag(page, head(page, "give_up"), middle(node(page, "confirm")))
    expect_alert(page, "changed or removed since the map was drawn")
    expect(caption(page, "give_up")).to_have_attribute("data-target", "greet")


def test_the_keyboard_alone_connects_changes_and_undoes(page, flow):
    def tab_to(name):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.get_by_role("button", name=name).and_(page.locator(":focus")).count():
                return page.keyboard.press("Enter")
        raise AssertionError(name)

    page.get_by_label("Find on the map").fill("sorry")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#fc-panel-title")).to_be_focused()
    tab_to("Change: give_up, from sorry to goodbye")
    expect(page.get_by_label("Go to", exact=True)).to_be_focused()
    page.keyboard.type("greet")
    tab_to("Save")
    expect_done(page, "Changed the arrow to 'greet'.")
    tab_to("Connect to…")
    expect(page.get_by_label("Go to", exact=True)).to_be_focused()
    for keys in ("confirm", "Tab", "ArrowDown", "Tab", "place_order"):
        (page.keyboard.press if keys[0].isupper() else page.keyboard.type)(keys)
    tab_to("Connect")
    expect_done(page, "Added an arrow to 'confirm'.")
    assert functions(flow, "sorry") == {"give_up": "greet", "place_order": "confirm"}
    page.keyboard.press("Escape")
    expect(node(page, "sorry")).to_be_focused()
    page.keyboard.press("Control+z")
    expect_done(page, "Undone.")
    assert functions(flow, "sorry") == {"give_up": "greet"}


def test_a_finger_retargets_connects_and_chooses(open_as, flow):
    page = open_as("tom", has_touch=True, viewport={"width": 820, "height": 1180})
    page.goto(url("flow_map", flow.pk))

    def slide(start, end):
        touch(page, [start], [((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)], [end], [end])

    slide(head(page, "give_up"), middle(node(page, "confirm")))
    expect_done(page, "Changed the arrow to 'confirm'.")
    node(page, "sorry").tap()
    expect(page.get_by_label("Message 1")).to_be_visible()
    slide(middle(node(page, "sorry")), middle(node(page, "goodbye")))
    expect(page.get_by_label("Go to", exact=True)).to_have_value("goodbye")


def test_unsaved_words_outlast_another_edit_and_a_reload_and_merge_with_a_colleagues(page):
    type_words(page)
    node(page, "greet").click()
    expect_alert(page, "Save or discard")
    drag(page, head(page, "give_up"), middle(node(page, "confirm")))
    expect_done(page, "Changed the arrow to 'confirm'.")
    expect(page.get_by_label("Message 1")).to_have_value(WORDS)
    Message.objects.filter(node__name="sorry").update(content="Admit that {{ item }} is sold out.")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.get_by_label("Message 1")).to_have_value(WORDS)
    press(page, "Save")
    expect_done(page, "Saved the words of 'sorry'.")
    assert stored_words() == "Admit that {{ item }} is gone."
    expect(page.get_by_label("Message 1")).to_have_value(stored_words())
    assert page.evaluate("Object.keys(localStorage).filter((k) => k.startsWith('flows-cms'))") == []


def test_what_was_typed_in_the_dialog_is_kept_unless_it_is_cancelled(page):
    def open_dialog():
        caption(page, "give_up").click()
        return page.get_by_role("dialog").get_by_label("When to use it")

    open_dialog().fill("Typed with care.")
    page.keyboard.press("Escape")
    expect(open_dialog()).to_have_value("Typed with care.")
    press(page, "Cancel")
    expect(open_dialog()).to_have_value("The caller wants nothing else.")


def test_a_placeholder_is_completed_beside_the_map(page):
    type_words(page, "Welcome to ")
    page.keyboard.type("{{ shop")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+Enter")
    expect_done(page, "Saved the words of 'sorry'.")
    assert stored_words() == "Welcome to {{ shop_name }}"


def test_words_that_overlap_a_colleagues_show_both(page):
    type_words(page)
    Message.objects.filter(node__name="sorry").update(content="Say that {{ item }} is <late>.")
    press(page, "Save")
    expect_alert(page, "Say that {{ item }} is <late>.")
    expect(page.get_by_label("Message 1")).to_have_value(WORDS)
    press(page, "Save mine where they overlap")
    expect_done(page, "Saved the words of 'sorry'.")
    assert stored_words() == WORDS


def test_the_words_of_a_deleted_node_are_handed_back(page):
    type_words(page)
    Function.objects.filter(name="check_stock").delete()
    Node.objects.filter(name="sorry").delete()
    press(page, "Save")
    expect_alert(page, "Someone has deleted this node")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.get_by_text(WORDS)).to_be_visible()


def test_a_save_waits_out_being_offline_and_an_expired_login(page, faults):
    type_words(page)
    page.context.set_offline(True)
    press(page, "Save")
    expect_alert(page, "The server did not answer")
    page.context.set_offline(False)
    Session.objects.all().delete()
    press(page, "Save")
    with page.expect_popup() as tab:
        page.get_by_role("link", name="Log in, in a new tab").click()
    log_in(tab.value, "ada")
    press(page, "Save")
    expect_done(page, "Saved the words of 'sorry'.")
    assert stored_words() == WORDS
    faults.clear()


def test_a_request_whose_answer_is_lost_counts_once(page, flow, faults):
    drag(page, middle(node(page, "sorry")), empty_space(page))
    page.get_by_label("Name of the new node").fill("later")
    page.get_by_label("When to use it").fill("The caller will ring back.")
    page.route("**/map_link/", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Connect")
    expect_alert(page, "The server did not answer")
    assert Node.objects.filter(name="later").exists()
    press(page, "Connect")
    expect_done(page, "Added an arrow to 'later'.")
    faults.clear()


def test_a_writer_edits_words_and_is_offered_nothing_else(open_as, flow, faults):
    page = open_as("wes", "edit_wording")
    page.goto(url("flow_map", flow.pk))
    before = middle(node(page, "sorry"))
    drag(page, before, (before[0] - 50, before[1]))
    assert middle(node(page, "sorry"))[0] == pytest.approx(before[0] - 50, abs=1)
    type_words(page)
    expect(
        page.locator("[aria-labelledby=fc-link-title], [data-connect], button[data-link]")
    ).to_have_count(0)
    press(page, "Save")
    expect_done(page, "Saved the words of 'sorry'.")
    page.get_by_label("Message 1").fill("More.")
    viewing = Permission.objects.filter(codename="view_flow")
    User.objects.get(username="wes").user_permissions.set(viewing)
    press(page, "Save")
    expect_alert(page, "You may read this but not change it.")
    expect(page.get_by_label("Message 1")).to_have_value("More.")
    faults.clear()


def test_a_viewer_only_reads(open_as, flow):
    page = open_as("val", "view_flow")
    page.goto(url("flow_map", flow.pk, node="sorry"))
    expect(page.get_by_label("Message 1")).to_be_disabled()
    expect(page.locator("aside .button")).to_have_count(0)


def test_beyond_the_limit_the_map_follows_the_chosen_node(page):
    flow = store(with_a_hub(300), "large").flow
    page.goto(url("flow_map", flow.pk, node="n100"))
    before = middle(node(page, "n101"))
    node(page, "n101").click()
    expect(page.get_by_text("nodes that are nearest to n101.")).to_be_visible()
    assert middle(node(page, "n101")) == pytest.approx(before, abs=1)
    expect(page.locator("#fc-panel-title")).to_have_text("n101")
