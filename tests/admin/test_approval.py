"""Asking for a release, and production's need for a second person."""

from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from flows_cms.access import Actor
from flows_cms.core.changes.values import Rename
from flows_cms.core.format.values import ValueSet
from flows_cms.models import ApiKey, Flow, Label, Node, ReleaseRequest, values_of
from flows_cms.publishing import publish, release, unpublish
from flows_cms.publishing.gates import Held
from flows_cms.values.plans import ValuesPlan, locked_values, write_values
from flows_cms.webhooks.sending import send_due

from ..drafts import DESIGNER, report, saying, store
from .staff import Staff, node_url, url


def say(person, text):
    assert person.open(node_url("goodbye")).submit({"messages-0-content": text}).saved


def on_production():
    return Label.objects.get(name="production").version.body


@pytest.fixture
def live(flow):
    publish(flow)
    return flow


@pytest.fixture
def guarded(live, settings):
    settings.FLOWS_CMS |= {"APPROVAL": ["shop"]}
    return live


@pytest.fixture
def pat(db):
    return Staff("pat", "Publishers")


def ask(person, flow, note="Please"):
    return person.open(url("flow_ask", flow.pk)).submit(note=note)


def request_page(person):
    return person.open(url("releaserequest_change", ReleaseRequest.objects.first().pk))


def test_a_request_waits_on_the_front_page_and_is_for_exact_content(writer, pat, live, receiver):
    say(writer, "Asked for.")
    assert "waiting for pat" in ask(writer, live, "Warmer").text
    say(writer, "Written later.")
    assert "Waiting to be published" not in writer.open("/admin/").text
    front = pat.open("/admin/")
    assert "Warmer" in front.text
    (link,) = [link for link in front.links if "/publish/" in link]
    review = pat.open(link)
    assert "wes asked for version 2" in review.text
    assert review.submit().saved
    assert "Asked for." in on_production()
    assert "Waiting to be published" not in pat.open("/admin/").text
    send_due(0)
    kinds = [event["type"] for event in receiver.events]
    assert kinds == ["release.requested", "release.published", "label.moved"]


def test_a_request_is_sent_back_once_with_a_comment(writer, pat, ada, live):
    say(writer, "Asked for.")
    ask(writer, live)
    hers, his = request_page(ada), request_page(pat)
    assert "Say what should change" in hers.submit().text
    hers.submit(comment="Too cold")
    late = his.submit(comment="Too long")
    assert ("sent back by ada already" in late.text, late.fields["comment"]) == (True, "Too long")
    assert "Sent back by ada. Too cold" in writer.open(url("flow_change", live.pk)).text
    assert "Sent back by ada. Too cold" in pat.open(url("flow_publish", live.pk)).text


def test_asking_twice_counts_once_and_a_newer_request_replaces_ones_own(writer, live):
    say(writer, "First.")
    page = writer.open(url("flow_ask", live.pk))
    page.submit(), page.submit()
    say(writer, "Second.")
    ask(writer, live)
    assert [each.state for each in ReleaseRequest.objects.all()] == ["waiting", "withdrawn"]
    request_page(writer).submit(state="withdrawn")
    assert ReleaseRequest.objects.first().state == "withdrawn"


def test_no_way_in_takes_what_no_second_person_approved(ada, guarded):
    say(ada, "Unapproved.")
    page = ada.open(url("flow_publish", guarded.pk))
    assert "They are by: ada." in page.text
    assert not page.submit(override="Urgent").saved
    assert not page.submit(share="10").saved
    ada.open(url("flow_publish", guarded.pk, label="staging")).submit()
    assert not ada.open(url("flow_publish", guarded.pk, at="staging")).submit().saved
    for options in ([], ["--override=Urgent"], ["--at=2"], ["--share=10"]):
        with pytest.raises(CommandError, match="needs_approval"):
            call_command("flows_publish", "orders", *options)
    key = Actor.of_key(ApiKey(name="ci", bot="shop", edits=True, publishes="production"))
    for attempt in (
        lambda: publish(guarded, author="bob"),
        lambda: release(key, guarded.pk, "production", previewed=None),
    ):
        with pytest.raises(Held):
            attempt()
    assert "Unapproved." not in on_production()
    assert Label.objects.get(name="production").candidate is None


def test_a_second_person_publishes_and_a_rollback_needs_nobody(ada, bob, guarded):
    say(ada, "Ada's words.")
    bob.open(node_url("goodbye")).submit(notes="A note is no change to what goes live.")
    assert bob.open(url("flow_publish", guarded.pk)).submit().saved
    assert publish(guarded, at=1).moved
    assert publish(guarded, at=2).moved


def test_an_approval_lets_a_command_publish_exactly_that_content(ada, pat, guarded):
    say(ada, "Approved.")
    ask(ada, guarded)
    assert "Approve" not in request_page(ada).text
    assert "You made some" in request_page(ada).submit(state="approved").text
    request_page(pat).submit(state="approved")
    say(ada, "Riding along.")
    with pytest.raises(Held):
        publish(guarded)
    assert publish(guarded, at=2).moved


def test_whoever_created_a_flow_cannot_approve_its_first_release(ada, bob, guarded):
    flow = store(saying("Hi"), "new", actor=replace(DESIGNER, name="ada")).flow
    assert not ada.open(url("flow_publish", flow.pk)).submit().saved
    bob.open(node_url("only")).submit({"messages-0-content": "Hello"})
    for person in (ada, bob):
        assert not person.open(url("flow_publish", flow.pk)).submit().saved


def test_an_older_version_that_was_never_live_needs_someone_who_did_not_write_it(ada, bob, guarded):
    say(ada, "Only ever on staging.")
    publish(guarded, "staging")
    say(ada, "Approved.")
    bob.open(url("flow_publish", guarded.pk)).submit()
    assert not ada.open(url("flow_publish", guarded.pk, at=2)).submit().saved
    assert bob.open(url("flow_publish", guarded.pk, at=2)).submit().saved


def test_what_another_bot_ran_is_no_rollback(guarded):
    flow = store(saying("Hi"), "moved", bot="other").flow
    Flow.objects.filter(pk=flow.pk).update(bot="shop")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("flows_cms.publishing.gates.GATES", [])
        publish(flow)
    unpublish(flow)
    store(saying("Hi"), "moved", bot="other")
    store(saying("Hi"), "moved", bot="shop")
    with pytest.raises(Held):
        publish(flow, at=1)


def set_values(name, bot="shop", renamed=None, **defaults):
    plan = ValuesPlan(bot=bot, before=values_of(bot), after=ValueSet(defaults), renamed=renamed)
    with locked_values(bot):
        write_values(Actor.trusted(name), plan, "Edited")


def publishes(person, flow, **what):
    return person.open(url("flow_publish", flow.pk, **what)).submit().saved


def test_new_values_do_not_hide_who_wrote_older_wording(ada, bob, pat, guarded):
    say(ada, "Only ever on staging.")
    publish(guarded, "staging")
    say(bob, "Approved.")
    assert publishes(pat, guarded)
    set_values("bob", hours="9 to 5")
    number = publish(guarded, "staging", values_only=True).version.number
    assert not publishes(ada, guarded, at=number)
    assert not publishes(bob, guarded, at=number)
    assert publishes(pat, guarded, at=number)


@pytest.mark.parametrize("way", ["renamed first", "name reused"])
def test_renaming_does_not_hide_who_deleted_a_node(ada, bob, pat, guarded, way):
    for name in ("spare", "other"):
        Node.objects.create(flow=guarded, name=name, role_message=name)
    assert publishes(pat, guarded)
    spare = Node.objects.get(name="spare")
    if way == "renamed first":
        ada.open(node_url("spare")).submit(name="hidden")
    ada.open(url("node_delete", spare.pk)).submit()
    if way == "name reused":
        bob.open(node_url("other")).submit(name="spare")
    assert not publishes(ada, guarded)


def test_renaming_does_not_hide_who_deleted_a_value(ada, pat, guarded):
    set_values("bob", voice="amy", hours="9 to 5")
    assert publishes(pat, guarded)
    set_values("ada", renamed=Rename("name", "voice", "hidden"), hidden="amy", hours="9 to 5")
    set_values("ada", hours="9 to 5")
    assert not publishes(ada, guarded, values=1)


def test_a_change_that_was_taken_back_does_not_count(ada, bob, guarded):
    say(ada, "Second thoughts.")
    ada.open(url("flow_restore", guarded.pk, at=1)).submit()
    bob.open(node_url("sorry")).submit({"messages-0-content": "Bob's words."})
    assert publishes(ada, guarded)


def test_what_was_done_under_another_bot_opens_no_gate(ada, pat, guarded):
    report("production", bot="other")
    flow = store(saying("Hi"), "moved", bot="other").flow
    set_values("ada", "other", voice="amy")
    ask(ada, flow)
    request_page(pat).submit(state="approved")
    store(saying("Hi"), "moved", bot="shop")
    with pytest.raises(Held):
        publish(flow, at=1)
    assert not publishes(ada, flow, at=1)
    assert publishes(pat, flow, at=1)


def test_an_answer_about_staging_leaves_productions_approval(ada, pat, guarded):
    say(ada, "Approved.")
    ask(ada, guarded)
    request_page(pat).submit(state="approved")
    ada.open(url("flow_ask", guarded.pk, label="staging")).submit()
    assert "Approve" not in request_page(pat).text
    request_page(pat).submit(comment="Not on staging")
    assert publish(guarded).moved


def test_a_request_that_was_withdrawn_under_the_review_is_not_published(writer, pat, live):
    say(writer, "A mistake.")
    ask(writer, live)
    review = pat.open(url("flow_publish", live.pk, at=2))
    request_page(writer).submit(state="withdrawn")
    assert "has changed since" in review.submit().text
    assert "A mistake." not in on_production()


def test_a_comment_stays_in_sight_until_its_request_is_followed_up(writer, ada, pat, live):
    say(writer, "First.")
    ask(writer, live)
    request_page(pat).submit(comment="Too cold")
    say(ada, "Second.")
    ask(ada, live)
    publish(live, "staging")
    assert "Too cold" in writer.open(url("flow_change", live.pk)).text
    publish(live)
    assert "Too cold" not in writer.open(url("flow_change", live.pk)).text
    assert "Too cold" in writer.open(url("flow_history", live.pk, tab="requests")).text


def test_a_later_answer_keeps_the_earlier_one(ada, bob, pat, guarded):
    say(ada, "Approved.")
    ask(ada, guarded)
    request_page(pat).submit(state="approved", comment="Not before Monday")
    request_page(bob).submit(comment="Too long")
    assert "Sent back by bob. Too long Approved by pat. Not before Monday" in request_page(ada).text
