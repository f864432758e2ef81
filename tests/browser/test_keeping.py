"""What was typed and not saved comes back, to the same person and the same fields."""

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from flows_cms.models import Message, Node, Version

from ..admin.staff import Staff, node_url, url
from ..conftest import ORDERS
from ..drafts import exported
from .steps import add_row, press, save

WORK = "An hour of work."


def message(page):
    return page.get_by_label("Message", exact=True).first


def restored(page):
    return page.locator("[data-note=restored]")


def expect_copies(page, count):
    copies = "Object.keys(localStorage).filter((key) => key.startsWith('flows-cms'))"
    page.wait_for_function(f"{copies}.length === {count}")


def log_in(page, name):
    user, _made = User.objects.get_or_create(username=name, is_staff=True, is_superuser=True)
    user.set_password("secret")
    user.save()
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill("secret")
    press(page, "Log in")
    expect(page.locator("#user-tools")).to_contain_text(name)


def log_in_elsewhere(page, name):
    Session.objects.all().delete()
    tab = page.context.new_page()
    tab.goto(node_url("goodbye"))
    log_in(tab, name)
    return tab


def leave(page):
    """Closes the tab, and opens another."""
    page.on("dialog", lambda dialog: dialog.accept())
    with page.expect_event("close"):
        page.close(run_before_unload=True)
    return page.context.new_page()


def test_every_field_outlives_an_expired_login(page, flow):
    page.goto(node_url("goodbye"))
    message(page).fill(WORK)
    page.locator("#id_name").fill("farewell")
    function = add_row(page, "functions")
    function.get_by_label("Name", exact=True).fill("again")
    function.get_by_label("When to use it").fill("They want more.")
    function.get_by_label("Then go to").select_option(label="greet")
    function.locator("summary", has_text="Metadata").click()
    function.get_by_role("button", name="Add item").click()
    function.locator(".field-metadata").get_by_label("Name").fill("screen")
    Session.objects.all().delete()
    press(page, "Save")
    log_in(page, "ada")
    expect(restored(page)).to_be_visible()
    expect(page.locator(".field-metadata").get_by_label("Name")).to_have_value("screen")
    save(page)
    node = exported(flow)["nodes"]["farewell"]
    assert node["task_messages"][0]["content"] == WORK
    assert node["functions"] == [
        {
            "name": "again",
            "transition_only": True,
            "description": "They want more.",
            "transition_to": "greet",
            "metadata": {"screen": ""},
        }
    ]
    expect_copies(page, 0)


def test_text_from_an_offline_save_comes_back_and_meets_the_stale_check(page, flow, faults):
    page.goto(node_url("goodbye"))
    message(page).fill(WORK)
    page.context.set_offline(True)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    faults.clear()
    page = leave(page)
    page.context.set_offline(False)
    page.goto(node_url("sorry"))
    page.get_by_label("Notes").fill("Another node.")
    save(page)
    Staff("bob").open(node_url("goodbye")).submit({"messages-0-content": "A fix."})
    page.goto(node_url("goodbye"))
    expect(message(page)).to_have_value(WORK)
    press(page, "Save")
    expect(page.locator(".fc-stale")).to_contain_text("A fix.")
    assert Message.objects.get(node__name="goodbye").content == "A fix."


def test_a_refused_page_that_was_reloaded_leaves_no_copy_once_saved(page, flow):
    page.goto(node_url("goodbye"))
    page.locator("#id_name").fill("greet")
    press(page, "Save")
    expect(page.locator(".errornote")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(restored(page)).to_be_visible()
    page.locator("#id_name").fill("farewell")
    save(page)
    expect_copies(page, 0)


def test_a_second_tab_leaves_the_text_alone_and_its_login_does_not_stop_the_save(page, flow):
    page.goto(node_url("goodbye"))
    message(page).fill(WORK)
    expect_copies(page, 1)
    tab = log_in_elsewhere(page, "ada")
    expect(tab.locator("[data-note=elsewhere]")).to_be_visible()
    expect(message(tab)).not_to_have_value(WORK)
    save(page)
    assert Message.objects.get(node__name="goodbye").content == WORK


def test_a_second_user_neither_gets_the_text_nor_saves_it(page, flow):
    page.goto(node_url("goodbye"))
    message(page).fill(WORK)
    tab = log_in_elsewhere(page, "bob")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("no longer logged in as the person")
    leave(page)
    tab.reload()
    tab.get_by_label("Notes").fill("Bob's.")
    save(tab)
    assert not Message.objects.filter(content=WORK).exists()
    assert WORK in tab.evaluate("Object.values(localStorage).join()")


def test_kept_text_can_be_discarded_or_copied_from_a_deleted_node(page, flow, faults):
    node = Node.objects.create(flow=flow, name="spare")
    paths = node_url("goodbye"), node_url("spare")
    for path in paths:
        page.goto(path)
        message(page).fill(WORK)
        page = leave(page)
    page.goto(paths[0])
    press(page, "Discard it")
    expect(message(page)).not_to_have_value(WORK)
    node.delete()
    page.goto(paths[1])
    expect(page.locator("[data-note=orphaned] p")).to_have_text([WORK])
    expect_copies(page, 1)
    faults.clear()


def test_a_publish_note_follows_to_another_label_and_goes_once_published(page, flow):
    page.goto(url("flow_publish", flow.pk))
    page.locator("[name=note]").fill(WORK)
    page.get_by_text("To another label").click()
    page.get_by_role("link", name="staging").click()
    expect(restored(page)).to_be_visible()
    press(page, "Publish to staging")
    expect(page.locator(".messagelist .success")).to_be_visible()
    assert Version.objects.get().note == WORK
    expect_copies(page, 0)


def test_text_pasted_for_an_import_is_kept_until_it_is_imported(page):
    text = ORDERS.read_text()
    page.goto(url("flow_import"))
    page.get_by_label("Or paste it").fill(text)
    page.get_by_label("Slug").fill("pasted")
    press(page, "Preview")
    expect(page.get_by_role("button", name="Create the flow")).to_be_visible()
    page.goto(url("flow_import"))
    expect(restored(page)).to_be_visible()
    expect(page.get_by_label("Or paste it")).to_have_value(text)
    press(page, "Preview")
    press(page, "Create the flow")
    expect(page.locator(".messagelist .success")).to_be_visible()
    expect_copies(page, 0)
