import shutil

import pytest
from django.test import Client
from playwright.sync_api import sync_playwright

from ..admin.staff import make_user
from ..processes.programs import missing


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright runs an event loop in this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def faults():
    """Console errors so far. A test that expects some clears them."""
    return []


@pytest.fixture
def open_as(chromium, live_server, shop, faults):
    """Opens a logged-in browser. Any console error or request to another host fails the test."""
    contexts = []

    def on_console(message):
        if message.type == "error":
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith(live_server.url):
            faults.append(request.url)

    def open_as(name, *grants, **options):
        client = Client()
        client.force_login(make_user(name, *grants))
        context = chromium.new_context(base_url=live_server.url, **options)
        contexts.append(context)
        session = client.cookies["sessionid"].value
        context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        context.set_default_timeout(15_000)
        context.on("console", on_console)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", on_request)
        return context.new_page()

    yield open_as
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(open_as):
    return open_as("ada")
