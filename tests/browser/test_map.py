"""Looking at the map."""

from playwright.sync_api import expect

from ..admin.staff import url
from ..admin.test_map import with_a_hub
from ..drafts import store


def node(page, name):
    return page.locator(f".node[data-node='{name}'] > .body")


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def touch(page, *moments):
    """Each moment is where every finger is."""
    device = page.context.new_cdp_session(page)
    for index, fingers in enumerate([*moments, []]):
        kind = "touchEnd" if not fingers else "touchMove" if index else "touchStart"
        points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(fingers)]
        if not fingers:
            # Lifted while it moves, a finger flings, and Chromium spends the next tap on that.
            page.wait_for_timeout(200)
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_the_map_pans_zooms_and_finds(page, flow):
    page.goto(url("flow_change", flow.pk))
    page.locator(".fc-canvas").scroll_into_view_if_needed()
    node = page.locator(".fc-canvas .start").first
    first = node.bounding_box()
    page.get_by_role("button", name="Zoom out").click()
    zoomed = node.bounding_box()
    assert zoomed["width"] < first["width"]
    page.mouse.move(zoomed["x"] - 40, zoomed["y"])
    page.mouse.down()
    page.mouse.move(zoomed["x"] + 200, zoomed["y"] + 50, steps=4)
    page.mouse.up()
    dragged = node.bounding_box()
    assert dragged["x"] > zoomed["x"] + 100
    page.locator(".fc-canvas").press("ArrowRight")
    assert node.bounding_box()["x"] < dragged["x"]
    page.get_by_label("Find on the map").fill("conf")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="confirm", exact=True)).to_be_visible()


def test_two_fingers_pinch(open_as, flow):
    page = open_as("ada", has_touch=True)
    page.goto(url("flow_map", flow.pk))
    before = node(page, "greet").bounding_box()["width"]
    x, y = middle(page.locator(".fc-canvas"))
    touch(page, *([(x - apart, y), (x + apart, y)] for apart in (40, 60, 80)))
    assert 1.8 < node(page, "greet").bounding_box()["width"] / before < 2.2


def test_a_small_flow_opens_uncropped(page):
    flow = store(with_a_hub(15)).flow
    page.goto(url("flow_change", flow.pk))
    frame = page.locator(".fc-canvas").bounding_box()
    for each in page.locator(".node").all():
        box = each.bounding_box()
        assert frame["y"] <= box["y"] <= frame["y"] + frame["height"] - box["height"]


def test_beyond_the_limit_a_click_centres_on_a_node(page):
    flow = store(with_a_hub(300)).flow
    page.goto(url("flow_change", flow.pk))
    node(page, "n1").click()
    expect(page.get_by_text("nodes that are nearest to n1.")).to_be_visible()
    page.get_by_label("Find on the map").fill("n200")
    page.keyboard.press("Enter")
    expect(node(page, "n200")).to_be_in_viewport()
