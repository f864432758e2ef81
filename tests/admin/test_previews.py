"""What is confirmed is exactly what was shown."""

import re
from html import unescape

import pytest

from flows_cms.core.format.parts import NodeKey, Notes
from flows_cms.core.manifest import Handler
from flows_cms.core.writing import to_yaml
from flows_cms.drafts.exporting import export
from flows_cms.models import ApiKey, Case, Flow, Label, Message, Node
from flows_cms.publishing import publish
from flows_cms.reporting import save_report

from ..drafts import exported, report, reword, saying, shop_manifest, snapshot, store
from .staff import Tab, everything_stored, node_id, node_url, url


def many(text, count=30):
    nodes = {f"n{number}": saying(f"{text} {number}")["nodes"]["only"] for number in range(count)}
    return {"initial_node": "n0", "nodes": nodes}


def meddle():
    Message.objects.filter(node__name="n1").update(content="Newer, and unseen")


def next_page(page):
    if posted := re.findall(r'formaction="([^"]*page=2[^"]*)"', page.html):
        path = page.url.partition("?")[0] + unescape(posted[0])
        return Tab(page.client, page.client.post(path, page.fields | {"look": "1"}))
    (link,) = [link for link in page.links if "page=2" in link]
    return Tab(page.client, page.client.get(page.url.partition("?")[0] + link, follow=True))


@pytest.fixture
def big(db, shop):
    flow = store(many("Old")).flow
    publish(flow)
    store(many("Newer", 50))
    return flow


PAGED = {
    "publish": lambda flow: url("flow_publish", flow.pk),
    "restore": lambda flow: url("flow_restore", flow.pk, at=1),
    "replace": lambda flow: url("flow_find", q="Newer", replacement="Newest", preview=1),
}


@pytest.mark.parametrize("name", PAGED)
@pytest.mark.parametrize("when", ["before turning the page", "after turning the page"])
def test_a_change_behind_the_reader_stops_the_confirmation(ada, big, name, when):
    first = ada.open(PAGED[name](big))
    second = next_page(first)
    meddle()
    if when == "before turning the page":
        second = next_page(first)
        assert "cannot be confirmed from here" in second.text
    before = everything_stored(), big.versions.count()
    again = second.submit()
    assert "has changed since" in again.text
    assert (everything_stored(), big.versions.count()) == before
    assert "1 to " in again.text
    assert again.submit().saved


@pytest.mark.parametrize("name", PAGED)
def test_the_second_page_confirms_if_nothing_changed(ada, big, name):
    assert next_page(ada.open(PAGED[name](big))).submit().saved


def test_a_rollback_shows_its_errors_and_goes_ahead(ada, flow):
    publish(flow)
    store(saying("No facts."))
    publish(flow)
    report("production", session_facts=[])
    page = ada.open(url("flow_publish", flow.pk, at=1))
    assert "do not stop a rollback" in page.text
    assert "shop_name" in page.text
    assert "no problems" not in page.text
    assert page.submit().saved


def test_a_rollback_that_a_report_blocks_can_be_overridden_with_a_reason(ada, flow):
    publish(flow)
    store(saying("No tools."))
    publish(flow)
    report("production", without=["place_order"])
    page = ada.open(url("flow_publish", flow.pk, at=1))
    assert not page.submit().saved
    assert page.submit(override="From a laptop").saved
    assert "overridden From a laptop" in ada.open(url("flow_history", flow.pk, tab="moves")).text


def test_an_import_lists_its_deletions_first_and_pages_through_the_rest(ada, db, shop):
    store(many("Old", 150))
    page = ada.open(url("flow_import")).submit(text=to_yaml(many("New", 148)), slug="orders")
    assert "2 nodes deleted 148 nodes changed n148 deleted" in page.text
    (action,) = re.findall(r'formaction="([^"]*page=2[^"]*)"', page.html)
    page.url = url("flow_import") + unescape(action)
    second = page.submit(look="1")
    assert "26 to 50 of 150" in second.text
    assert Node.objects.count() == 150
    second.submit()
    assert Node.objects.count() == 148


def test_an_edited_comment_is_shown_and_replaces_the_note(ada, flow):
    text = export(flow).replace("greeting short", "greeting warm")
    page = ada.open(url("flow_import")).submit(text=text, slug="orders")
    assert "<del>short</del><ins>warm</ins>" in page.html
    page.submit()
    assert Node.objects.get(name="greet").notes == "Keep the greeting warm."


def test_bringing_back_undoes_a_wrong_import_exactly(ada, flow):
    Flow.objects.update(sample_values='{"item":"tea"}')
    before = snapshot(flow)
    wrong = saying("Wrong") | {"initial_node": "greet", "nodes": {"greet": {"task_messages": []}}}
    store(wrong, bot="other", notes=Notes(flow="Wrong", nodes={NodeKey(None, "greet"): "Wrong"}))
    ada.open(url("flow_change", flow.pk)).submit(sample_values="[]")
    page = ada.open(url("flow_restore", flow.pk, at=f"kept:{flow.kept_drafts.last().pk}"))
    assert "<del>other</del><ins>shop</ins>" in page.html
    assert "Sample values" in page.text
    page.submit()
    assert snapshot(flow) == before


def test_a_rename_is_one_change_and_a_restore_across_it_keeps_the_node(ada, flow):
    publish(flow)
    before, pk = export(flow), node_id("greet")
    ada.open(node_url("greet")).submit({"name": "hello", "messages-0-content": "Other words."})
    page = ada.open(url("flow_publish", flow.pk))
    assert "1 node changed hello by ada Name greethello" in page.text
    ada.open(url("flow_restore", flow.pk, at=1)).submit()
    assert (export(flow), node_id("greet")) == (before, pk)


def test_a_first_publish_to_staging_is_compared_with_production(ada, flow):
    publish(flow)
    reword(flow, "Thank the guest.")
    report("production")
    page = ada.open(url("flow_publish", flow.pk, label="staging"))
    assert "which is live on production 1 node changed" in page.text
    assert "checked against production's" in page.text


def test_the_second_of_two_publishers_is_told_and_keeps_their_note(ada, bob, flow):
    hers, his = (person.open(url("flow_publish", flow.pk)) for person in (ada, bob))
    hers.submit(note="Hers")
    page = his.submit(note="His")
    assert "Nothing was published: ada had already" in page.html
    assert "New calls use it" not in page.html
    assert page.fields["note"] == "His"


def test_a_node_that_was_edited_after_the_preview_is_not_deleted(ada, flow):
    spare = Node.objects.create(flow=flow, name="spare")
    page = ada.open(url("node_delete", spare.pk))
    Node.objects.filter(name="spare").update(role_message="Just written")
    assert "Just written" in page.submit().text
    assert Node.objects.filter(name="spare").exists()


def test_deleting_a_flow_says_that_it_is_final_and_waits_for_a_second_look(ada, flow):
    page = ada.open(url("flow_delete", flow.pk))
    assert "This is final" in page.text
    reword(flow, "Just written")
    page = page.submit()
    assert Flow.objects.exists()
    page.submit()
    assert not Flow.objects.exists()


def test_a_warning_is_accepted_once_under_a_name(ada, flow):
    store(exported(flow) | {"nodes": exported(flow)["nodes"] | saying("Hi")["nodes"]})
    (link,) = [link for link in ada.open(url("flow_change", flow.pk)).links if "accept" in link]
    page = ada.open(link).submit()
    assert "1 accepted warning" in page.text
    assert "Accepted by ada" in page.text
    assert publish(flow, strict=True).warnings == []
    assert "1 warning" in ada.open(link).submit().text


def test_staging_can_be_rolled_back_from_the_history(ada, flow):
    publish(flow, "staging")
    reword(flow, "Second")
    publish(flow, "staging")
    links = ada.open(url("flow_history", flow.pk)).links
    (link,) = [link for link in links if "at=1&label=staging" in link]
    ada.open(link).submit()
    assert Label.objects.get().version.number == 1


def test_a_mistyped_version_stays_on_the_compare_page(ada, flow):
    page = ada.open(url("flow_compare", flow.pk, old=7))
    assert not page.saved
    assert "has no version 7" in page.text


@pytest.mark.parametrize("name", ["flow_changelist", "apikey_changelist", "node_changelist"])
def test_a_malformed_request_is_refused_in_words(ada, flow, name):
    assert ada.client.get(url(name) + "?bot=a%00b&q=%00").status_code == 400
    action = "revoke" if "key" in name else "delete_selected"
    sent = {"action": action, "index": 0, "_selected_action": "x"}
    assert ada.client.post(url(name), sent).status_code in (200, 400)


def test_a_warning_about_one_release_is_not_offered_for_accepting(ada, flow):
    report("production", without=["place_order"])
    report("production")
    page = ada.open(url("flow_publish", flow.pk))
    assert ("a few minutes ago" in page.text, "Accept" in page.text) == (True, False)


def test_a_warning_that_only_production_has_can_be_accepted(ada, flow):
    Case.objects.create(
        function=Case.objects.first().function, value="new", target_id=node_id("sorry")
    )
    handlers = {name: Handler() for name in shop_manifest().handlers}
    newer = shop_manifest().model_copy(update={"handlers": handlers})
    save_report(ApiKey(name="staging", bot="shop", reports="staging"), newer)
    (link,) = [link for link in ada.open(url("flow_publish", flow.pk)).links if "accept" in link]
    assert "has been accepted" in ada.open(link).submit(accepted="1").text
