"""What people do on many pages."""

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save(page):
    press(page, "Save")
    expect(page.locator(".messagelist .success")).to_be_visible()


def add_row(page, prefix):
    rows = page.locator(f"[data-prefix={prefix}]")
    rows.get_by_role("button", name="Add another").click()
    return rows.locator(".fc-row").last
