from threading import Event

from playwright.sync_api import expect

from flows_cms.scenarios.saving import scenarios_of

from ..admin.staff import url
from ..drafts import reword
from ..llm import Raw, parrot
from ..scenarios.samples import keep, ordering


def test_a_writer_chats_compares_and_saves(page, flow, llm):
    flow.sample_values = '{"shop_name": "Leaf"}'
    flow.save()
    seen = Event()

    def slowly(request):
        yield {"content": "<b>Hello"}
        seen.wait(15)
        yield {"content": " there."}

    llm.reply = slowly
    page.goto(url("flow_change", flow.pk))
    page.get_by_role("link", name="Chat").click()
    expect(page.locator("[data-words]")).to_have_text("<b>Hello")
    llm.reply = lambda request: Raw(429, "{}")
    seen.set()
    expect(page.locator(".fc-said")).to_have_text("<b>Hello there.")
    page.keyboard.type('check_stock {"item": "tea"}\n')
    expect(page.get_by_text("limiting requests")).to_be_visible()
    llm.reply = parrot
    page.get_by_role("button", name="Ask the LLM").click()
    page.get_by_role("radio", name="in_stock").check()
    page.get_by_role("button", name="Go on").click()
    expect(page.locator(".fc-said").last).to_have_text("Ask where to deliver.")
    expect(page.locator(".fc-canvas .node.fc-changed")).to_contain_text("ask")

    page.reload()
    expect(page.locator(".fc-said").last).to_have_text("Ask where to deliver.")
    flow.nodes.get(name="ask").messages.update(content="Ask for the postcode.")
    page.get_by_role("button", name="Again").click()
    expect(page.locator(".fc-differs .fc-said")).to_have_text(
        ["Ask where to deliver.", "Ask for the postcode."]
    )
    page.get_by_role("button", name="Save as a scenario").click()
    page.get_by_label("The bot says").nth(1).fill("postcode")
    page.get_by_role("button", name="Run 1 scenario").click()
    expect(page.locator("#fc-standing .fc-tag")).to_have_text("passed")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("has been saved")).to_be_visible()
    assert scenarios_of(flow)[0].turns[1].expect.says == ["postcode"]


def test_the_publish_page_runs_the_scenarios_by_itself(page, flow, llm):
    keep(flow, ordering(), ordering("Anything goes", 3, {"never_says": []}))
    reword(flow, "We are closed.")
    page.goto(url("flow_publish", flow.pk))
    expect(page.get_by_role("link", name="Open the prompt of goodbye")).to_be_visible()
    expect(page.get_by_role("button", name="Override and publish")).to_be_visible()
    reword(flow, "Goodbye now.")
    page.goto(url("flow_publish", flow.pk))
    expect(page.get_by_text("2 scenarios have passed on this content.")).to_be_visible()
    page.get_by_role("button", name="Publish to production").click()
    expect(page.get_by_text("Version 1 is live")).to_be_visible()
