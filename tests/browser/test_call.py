"""From an empty site to a call."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from flows_cms.models import Label

from .. import bots
from ..admin.staff import node_url, url
from ..pipecat.harness import run_call, use
from .steps import add_row, press, save


def test_a_flow_that_was_built_in_the_admin_runs_in_pipecat(page):
    page.goto(url("flow_add"))
    page.get_by_label("Slug").fill("tea")
    save(page)

    page.get_by_role("link", name="Add node").click()
    page.locator("#id_name").fill("in_stock")
    page.get_by_label("Message", exact=True).fill("Say that {{ shop_name }} has {{ item }}.")
    add_row(page, "pre_actions").get_by_label("Words to say").fill("Good news.")
    function = add_row(page, "functions")
    function.get_by_label("Name", exact=True).fill("is_happy")
    function.get_by_label("When to use it").fill("The caller is happy.")
    function.get_by_label("Then go to").select_option(label="ending")
    save(page)

    page.goto(node_url("greeting"))
    function = add_row(page, "functions")
    function.get_by_label("What it does").select_option("branch")
    function.get_by_label("Tool", exact=True).select_option("check_stock")
    function.get_by_label("Result field").fill("status")
    function.locator(".field-cases").get_by_role("button", name="Add item").click()
    function.get_by_label("If it is").fill("in_stock")
    function.get_by_label("go to", exact=True).select_option(label="in_stock")
    press(page, "Save and review for publishing")
    press(page, "Publish to production")
    expect(page.locator(".messagelist")).to_contain_text("is live on production")

    script = ["Hello!", use("check_stock", item="tea"), "We have it.", use("is_happy"), "Bye."]
    # Playwright has an event loop running in this thread.
    with ThreadPoolExecutor() as threads:
        body, state = Label.objects.get().version.body, {"shop_name": "Leaf"}
        call = threads.submit(run_call, body, bots, script, state=state).result()
    assert call.nodes == ["greeting", "in_stock", "ending"]
    assert "Say that Leaf has tea." in call.prompts[2]
    assert call.spoken == ["Hello!", "Good news.", "We have it.", "Bye."]
    assert (call.ended, call.errors) == (True, [])
