"""The pages in sites that are set up unlike the project's own."""

from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.contrib.staticfiles import finders
from django.template import Context, Template
from playwright.sync_api import expect

import flows_cms

from ..admin.staff import node_url, url
from .steps import add_row, press, save


def test_every_template_loads_its_files_through_the_tags():
    templates = list(Path(flows_cms.__file__).parent.rglob("*.html"))
    by_hand = [t.name for t in templates if "<script" in t.read_text() or "<link" in t.read_text()]
    assert templates
    assert by_hand == []


class UnreadNonce(str):
    def __bool__(self):
        return False


def nonce(request):
    return {"csp_nonce": UnreadNonce("abc")}


@pytest.mark.parametrize("context", [nonce(None), {"request": SimpleNamespace(**nonce(None))}])
def test_the_tags_take_djangos_nonce_and_django_csps(context):
    tags = Template('{% load flows_cms %}{% script "a.js" %}{% stylesheet "a.css" %}')
    assert tags.render(Context(context)).count(' nonce="abc"') == 2


def test_the_editor_works_under_a_nonce_with_static_files_on_another_origin(
    page, flow, settings, live_server, faults
):
    def add_policy(route):
        answer = route.fetch()
        policy = {"content-security-policy": "script-src 'nonce-abc'; style-src 'nonce-abc'"}
        route.fulfill(response=answer, headers=answer.headers | policy)

    templates = deepcopy(settings.TEMPLATES)
    templates[0]["OPTIONS"]["context_processors"].append(f"{__name__}.nonce")
    settings.TEMPLATES = templates
    settings.STATIC_URL = f"{live_server.url.replace('localhost', '127.0.0.1')}/static/"
    page.route("**/static/**", lambda route: route.fulfill(path=static_file(route.request.url)))
    page.route(f"**{node_url('greet')}", add_policy, times=1)
    page.goto(node_url("greet"))
    assert "127.0.0.1" in page.locator("script[src$='rows.js']").get_attribute("src")
    add_row(page, "messages").get_by_label("Message").fill("From {{ shop_name }}")
    expect(page.locator(".fc-preview").last).to_have_css("border-radius", "4px")
    page.locator("summary", has_text="check_stock").click()
    expect(page.get_by_label("If it is").first).to_be_visible()
    save(page)
    page.wait_for_load_state("networkidle")
    # Before 6.1, the policy blocks the admin's own files.
    faults.clear()


def static_file(address):
    return finders.find(address.partition("/static/")[2])


def test_more_loose_files_than_django_takes_are_imported(page):
    parts = {f"part_{n}.txt": f"Wörds {n}" for n in range(101)}
    lines = "".join(f"      - role: user\n        content: !include {name}\n" for name in parts)
    parts["many.yaml"] = f"initial_node: a\nnodes:\n  a:\n    task_messages:\n{lines}"
    page.goto(url("flow_import"))
    page.get_by_label("Files").set_input_files(
        [{"name": n, "mimeType": "text/plain", "buffer": t.encode()} for n, t in parts.items()]
    )
    press(page, "Preview")
    expect(page.locator("#content")).to_contain_text("Wörds 100")
