"""Find and replace."""

import re
from html import unescape

from flows_cms.drafts.exporting import export
from flows_cms.models import Flow, Message

from ..drafts import reword, saying, store
from .staff import url


def undo(page):
    step = re.search(r'name="step" value="([^"]+)"', page.html)[1]
    page.fields = {}
    return page.submit(step=step)


def boxes(page):
    return [name for name in page.fields if name.startswith("hit-")]


def turn(page, number):
    (action,) = re.findall(rf'formaction="([^"]*page={number}[^"]*)"', page.html)
    page.url = url("flow_find") + unescape(action)
    return page.submit(look="1")


def said(slug):
    return Message.objects.get(node__flow__slug=slug).content


def test_hits_are_shown_in_context_and_link_to_their_fields(writer, flow):
    page = writer.open(url("flow_find", q="the CALLER. ask"))
    assert "Greet <mark>the caller.\nAsk</mark> what" in page.html
    assert any(link.endswith("-content") for link in page.links)
    assert "Nothing has those words" in writer.open(url("flow_find", q="ASK", match_case="on")).text


def test_a_sentence_in_the_llms_own_words_finds_the_closest_text(writer, flow):
    page = writer.open(url("flow_find", q="Let me read that back to you, one moment"))
    assert "These come closest" in page.text
    assert "<mark>moment</mark>" in page.html
    page = writer.open(url("flow_find", q="just a moment", replacement="wait", preview=1))
    assert "previewed" not in page.fields


def test_the_flow_page_finds_nodes_by_their_words(writer, flow):
    text = writer.open(url("flow_change", flow.pk, q="one moment")).text
    assert "Read back" in text
    assert "Thank the caller" not in text


def test_a_replacement_across_flows_is_previewed_and_can_be_undone(writer, flow):
    other = store(saying("Greet the caller."), "other").flow
    before = export(flow), export(other)
    preview = writer.open(url("flow_find", q="caller", replacement=r"guest\1", preview=1))
    assert r"<del>caller</del><ins>guest\1</ins>" in preview.html
    assert (export(flow), export(other)) == before
    done = preview.submit()
    assert "caller" not in export(flow) + export(other)
    assert r"Greet the guest\1." in export(other)
    undo(done)
    assert (export(flow), export(other)) == before


def test_a_replacement_stays_inside_the_chosen_flow(writer, flow):
    other = store(saying("Greet the caller."), "other").flow
    writer.open(url("flow_find", flow=flow.pk, q="caller", replacement="guest", preview=1)).submit()
    assert ("caller" in export(flow), "caller" in export(other)) == (False, True)


def test_hits_that_appeared_after_the_preview_are_not_replaced_unseen(writer, flow):
    preview = writer.open(url("flow_find", q="Greet", replacement="Hail", preview=1))
    reword(flow, "Greet them again.")
    assert "has changed since" in preview.submit().text
    assert "Hail" not in export(flow)


def test_a_replacement_that_would_break_the_flow_is_refused(writer, flow):
    page = writer.open(url("flow_find", q="The caller agrees.", replacement="", preview=1)).submit()
    assert "needs a description" in page.text
    assert "The caller agrees." in export(flow)


def test_only_whole_words_are_replaced_unless_asked(writer, shop, db):
    store(saying("Ride with an ID."), "other")
    asked = {"q": "ID", "replacement": "pass", "preview": 1}
    assert len(boxes(writer.open(url("flow_find", **asked, inside_words="on")))) == 2
    writer.open(url("flow_find", **asked)).submit()
    assert said("other") == "Ride with an pass."


def test_unticked_hits_stay_as_they_are_across_pages(writer, shop, db):
    store(saying(" ".join(["x"] * 90)), "other")
    page = writer.open(url("flow_find", q="x", replacement="y", preview=1))
    del page.fields[boxes(page)[1]], page.fields[boxes(page)[-1]]
    page = turn(page, 2)
    del page.fields[boxes(page)[0]]
    page = turn(page, 1)
    assert len(boxes(page)) == 38
    assert "Replaced 87 hits" in page.submit().html
    assert [i for i, word in enumerate(said("other").split()) if word == "x"] == [1, 39, 40]


def test_ticks_outlast_a_change_elsewhere_and_one_to_their_own_text_is_told(writer, flow):
    store(saying("Greet one. Greet two."), "another")
    page = writer.open(url("flow_find", q="Greet", replacement="Hail", preview=1))
    unticked = boxes(page)[0]
    reword(flow, "Greet them again.")
    page = page.submit({unticked: None})
    assert "has changed since" in page.text
    assert unticked not in page.fields
    store(saying("Greet three."), "another")
    assert "ticked again" in page.submit().text
    assert "Hail" not in said("another")


def test_with_nothing_ticked_nothing_is_claimed(writer, flow):
    page = writer.open(url("flow_find", q="Greet", replacement="Hail", preview=1))
    page = page.submit(dict.fromkeys(boxes(page)))
    assert "nothing was replaced" in page.text
    assert "Undo" not in page.text


def test_errors_that_a_replacement_adds_are_told_before_and_after(writer, flow):
    page = writer.open(url("flow_find", q="The caller agrees", replacement="{{ a }}", preview=1))
    assert "Errors that this adds, which stop publishing orders" in page.text
    assert "That added errors, which stop publishing, to: orders." in page.submit().html


def test_undo_stays_on_offer_after_other_searches(writer, flow):
    before = export(flow)
    writer.open(url("flow_find", q="Greet", replacement="Hail", preview=1)).submit()
    page = undo(writer.open(url("flow_find", q="moment", replacement="x", preview=1)))
    assert export(flow) == before
    assert "Undo" not in page.text


def test_a_sample_value_leads_to_its_placeholder(writer, flow):
    Flow.objects.update(sample_values='{"shop_name": "Crème Corner"}')
    for heard in ("creme corner", "Welcome to the Creme Corner, friend"):
        page = writer.open(url("flow_find", q=heard))
        assert "<mark>{{ shop_name }}</mark>" in page.html
        assert "is the sample value of shop_name" in page.text


def test_a_page_stays_small_however_many_hits_there_are(writer, shop, db, monkeypatch):
    monkeypatch.setattr("flows_cms.editing.replacing.MAX_HITS", 4000)
    store(saying("e " * 3000 + "ee " * 3000), "other")
    asked = {"q": "e", "replacement": "a", "preview": 1}
    assert writer.open(url("flow_find", q="e")).html.count("<mark>") == 5
    assert len(boxes(writer.open(url("flow_find", **asked)))) == 40
    assert "more than 4,000" in writer.open(url("flow_find", **asked, inside_words="on")).html


def test_every_text_can_be_paged_to_although_not_all_are_counted(writer, shop, db):
    messages = [{"role": "developer", "content": f"Word {n}"} for n in range(130)]
    store(saying("", task_messages=messages), "other")
    assert "Found in more than 100 texts" in writer.open(url("flow_find", q="word")).text
    assert "121 to 130 of 130" in writer.open(url("flow_find", q="word", page=4)).text
