"""Whole tasks, as people do them."""

from playwright.sync_api import expect

from flows_cms.drafts.exporting import export
from flows_cms.models import Flow, Label, Node
from flows_cms.publishing import publish

from ..admin.staff import everything_stored, node_url, url
from ..conftest import ORDERS
from ..drafts import exported, saying, store
from .steps import add_row, press, save


def test_a_writer_finds_a_sentence_changes_it_and_publishes(open_as, flow):
    publish(flow)
    page = open_as("wes", "Prompt writers", "Publishers")
    page.goto(url("flow_changelist"))
    page.get_by_label("Find what the bot said").fill("one moment")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="orders › confirm").click()
    expect(page.get_by_label("Words to say")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("One second, please.")
    press(page, "Save and review for publishing")
    expect(page.locator("ins")).to_have_text("second")
    press(page, "Publish to production")
    expect(page.locator(".messagelist")).to_contain_text("Version 2 is live on production")
    assert "One second, please." in Label.objects.get().version.body


def test_a_designer_builds_a_branching_node_from_lists(page):
    page.goto(url("flow_add"))
    page.get_by_label("Slug").fill("new")
    save(page)
    page.locator(".fc-canvas a", has_text="greeting").click()

    add_row(page, "messages").get_by_label("Message").fill("Ask what they want.")
    function = add_row(page, "functions")
    expect(function.get_by_label("Tool", exact=True)).to_be_hidden()
    function.get_by_label("What it does").select_option("branch")
    expect(function.get_by_label("When to use it")).to_be_hidden()
    function.get_by_label("Tool", exact=True).select_option("check_stock")
    expect(function.locator(".fc-about")).to_contain_text("item (str) What the caller wants.")
    function.get_by_label("Result field").fill("status")
    page.keyboard.press("Tab")
    function.get_by_role("button", name="Add a case for each value").click()
    targets = function.get_by_label("go to", exact=True)
    targets.nth(0).select_option(label="ending")
    function.get_by_title("Remove").last.click()
    expect(targets).to_have_count(2)
    function.locator(".field-cases").get_by_role("button", name="New node").click()
    page.get_by_label("Name of the new node").fill("sorry")
    press(page, "Create")
    expect(targets.nth(1).locator("option:checked")).to_have_text("sorry")
    function.get_by_label("Otherwise go to").select_option(label="sorry")
    function.get_by_role("button", name="Move up").first.click()

    action = add_row(page, "pre_actions")
    action.get_by_label("What it does").select_option("custom")
    action.get_by_label("Type").fill("notify_staff")
    action.locator("summary", has_text="Extra values").click()
    action.get_by_role("button", name="Add item").click()
    action.get_by_label("Name").fill("priority")
    action.get_by_label("Kind").select_option("number")
    action.get_by_label("Value", exact=True).fill("1.0")
    add_row(page, "post_actions").get_by_label("Remove").check()
    save(page)

    node = exported(Flow.objects.get())["nodes"]["greeting"]
    assert node["task_messages"][1]["content"] == "Ask what they want."
    assert [function["name"] for function in node["functions"]] == ["check_stock", "caller_is_done"]
    assert node["functions"][0]["transition_to"] == {
        "field": "status",
        "cases": {"in_stock": "ending", "sold_out": "sorry"},
        "default": "sorry",
    }
    assert repr(node["pre_actions"]) == "[{'type': 'notify_staff', 'priority': 1.0}]"
    assert "post_actions" not in node


def test_opening_every_row_and_saving_changes_nothing(page, flow):
    odd = {"big": 2**70, "one": 1.0, "none": None, "lines": "a\r\nb\n", "": "", "e": 1e20}
    branch = {"field": "status", "cases": {" a\nb": "only", "": "only"}}
    store(
        saying(
            "\n lead\r\nand trail \n",
            role_message="",
            metadata=odd,
            functions=[{"name": "check_stock", "transition_to": branch, "metadata": {}}],
            pre_actions=[{"type": "tts_say", "x": odd, "text": "a\rb"}],
        ),
        "odd",
    )
    before = everything_stored()
    pages = [url("node_change", node.pk) for node in Node.objects.all()]
    for path in [*pages, url("flow_change", flow.pk)]:
        page.goto(path)
        page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        expect(page.locator(".django-jsonform-container:empty")).to_have_count(0)
        save(page)
    assert everything_stored() == before


def test_a_refused_save_keeps_what_was_typed_for_the_next_try(page, flow):
    page.goto(node_url("confirm"))
    page.get_by_label("Message", exact=True).first.fill("Typed first.")
    add_row(page, "functions").get_by_label("Name").fill("later")
    press(page, "Save")
    row = page.locator("[data-prefix=functions] .fc-row").last
    expect(row.locator(".errorlist").first).to_be_visible()
    row.get_by_label("When to use it").fill("The caller is busy.")
    row.get_by_label("Then go to").select_option(label="goodbye")
    save(page)
    node = exported(flow)["nodes"]["confirm"]
    assert [m["content"] for m in node["task_messages"]] == ["Typed first.", "Is my order right?"]
    assert [f["name"] for f in node["functions"]] == ["place_order", "start_again", "later"]


def test_a_stale_tab_is_refused_and_can_go_ahead(open_as, flow):
    mine, theirs = open_as("ada"), open_as("bob")
    for page, label in ((mine, "Role message"), (theirs, "Notes")):
        page.goto(node_url("sorry"))
        page.get_by_label(label).fill(f"New {label}")
    save(theirs)
    press(mine, "Save")
    expect(mine.locator(".fc-stale")).to_contain_text("What bob changed")
    mine.get_by_label("Save my changes on top of these").check()
    save(mine)
    node = Node.objects.get(name="sorry")
    assert (node.role_message, node.notes) == ("New Role message", "New Notes")


def test_going_back_after_a_save_shows_the_saved_rows(page, flow):
    page.goto(node_url("confirm"))
    functions = page.locator("[data-prefix=functions]")
    functions.get_by_role("button", name="Move down").first.click()
    page.locator("[data-prefix=messages]").get_by_label("Remove").first.check()
    save(page)
    saved = exported(flow)
    page.go_back()
    page.get_by_label("Notes").fill("Only this.")
    save(page)
    assert exported(flow) == saved


def test_a_label_that_was_typed_but_not_chosen_holds_the_publish_back(page, flow):
    page.goto(url("flow_publish", flow.pk))
    page.get_by_text("To another label").click()
    page.get_by_label("Another label").fill("beta")
    expect(page.get_by_role("button", name="Publish to production")).to_be_disabled()
    press(page, "Switch")
    page.get_by_role("button", name="Publish to beta").dblclick()
    expect(page.locator(".messagelist li")).to_have_text(
        ["Version 1 is live on beta. New calls use it from now on."]
    )


def test_a_node_with_hundreds_of_functions_saves(page):
    moves = [
        {"name": f"go_{n}", "transition_only": True, "description": "Go.", "transition_to": "only"}
        for n in range(200)
    ]
    flow = store(saying("Hello.", functions=moves)).flow
    page.goto(node_url("only"))
    page.get_by_role("button", name="Move down").first.click()
    save(page)
    assert exported(flow)["nodes"]["only"]["functions"] == [moves[1], moves[0], *moves[2:]]


def test_a_file_is_imported_and_exported_with_buttons(page):
    page.goto(url("flow_changelist"))
    page.get_by_role("link", name="Import", exact=True).click()
    page.get_by_label("Files").set_input_files(ORDERS)
    press(page, "Preview")
    press(page, "Create the flow")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert download.value.path().read_text() == export(Flow.objects.get())


def test_a_rehearsal_starts_once_its_values_are_given(page, flow):
    page.goto(url("flow_rehearse", flow.pk))
    page.get_by_label("shop_name").fill("Tea & Co")
    page.get_by_label("item", exact=True).fill("tea")
    page.keyboard.press("Enter")
    press(page, "check_stock: status = sold_out → sorry")
    press(page, "give_up → goodbye")
    expect(page.locator(".fc-transcript")).to_contain_text("Say that tea is sold out.")
    expect(page.get_by_role("heading", name="The call has ended")).to_be_visible()


def test_a_refused_import_keeps_the_pasted_text(page):
    page.goto(url("flow_import"))
    page.get_by_label("Or paste it").fill("nodes: [ünfinished")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_have_text("Nothing was imported.")
    expect(page.get_by_label("Or paste it")).to_have_value("nodes: [ünfinished")


def test_the_flow_lists_search_can_be_pressed_at_tablet_width(open_as, flow):
    page = open_as("ada", viewport={"width": 800, "height": 900})
    page.goto(url("flow_changelist"))
    page.get_by_label("Find what the bot said").fill("one moment")
    press(page, "Find")
    expect(page.get_by_role("link", name="orders › confirm")).to_be_visible()
