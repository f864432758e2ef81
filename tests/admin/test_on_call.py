"""Finding a bad release and taking it back, and meeting none of that before there is one."""

import re
from html import unescape

from flows_cms.models import Label
from flows_cms.publishing import publish

from ..calls.records import record, send, trouble
from ..drafts import reword
from .staff import Staff, url


def follow(person, page, words):
    address = re.search(f'<a [^>]*href="([^"]*)"[^>]*>{words}', page.html)[1]
    return person.open(unescape(address))


def release(flow, words):
    reword(flow, words)
    publish(flow)


def fail_a_call(version):
    send(record("greet", version=version, troubles=[trouble("missing_key", "greet", "item")]))


def test_a_bad_release_is_rolled_back_in_three_clicks_from_the_front_page(ada, flow):
    publish(flow)
    release(flow, "Bad.")
    assert "Trouble on live calls" not in ada.open("/admin/").text
    fail_a_call(2)
    calls = follow(ada, ada.open("/admin/"), "v2: trouble")
    assert "Version 2 went to production" in calls.text
    page = follow(ada, calls, "Roll production back").submit()
    assert Label.objects.get().version.number == 1
    assert "Roll production back" not in page.text
    assert "Trouble on live calls" not in ada.open("/admin/").text


def test_the_way_back_skips_a_version_that_was_itself_rolled_back(ada, writer, flow):
    publish(flow)
    release(flow, "Bad.")
    ada.open(url("flow_publish", flow.pk, at=1)).submit()
    release(flow, "Worse.")
    page = follow(ada, ada.open(url("flow_change", flow.pk)), "Roll production back")
    assert "Roll production back to version 1" in page.text
    assert "Roll production back" not in writer.open(url("flow_change", flow.pk)).text


def test_a_troubled_candidate_leads_to_its_rollout(ada, flow):
    publish(flow)
    release(flow, "Good.")
    reword(flow, "Bad.")
    ada.open(url("flow_publish", flow.pk)).submit(share=10)
    fail_a_call(3)
    calls = follow(ada, ada.open("/admin/"), "v3: trouble")
    for page in (calls, ada.open(url("flow_change", flow.pk))):
        assert "Roll production back" not in page.text
        assert "Stop the rollout" in follow(ada, page, "Open the rollout").html


def test_the_front_page_shows_no_trouble_to_staff_who_may_not_see_the_flow(flow):
    publish(flow)
    fail_a_call(1)
    assert flow.slug not in Staff("una", "view_user").open("/admin/").text


def test_a_new_flows_page_has_nothing_of_what_it_does_not_use(ada):
    page = ada.open(url("flow_add")).submit(slug="first", bot="shop")
    assert page.saved
    assert not {"Subflows", "Calls", "Roll"} & set(page.text.split())
