"""Find and replace."""

from flows_cms.drafts.exporting import export

from ..drafts import reword, saying, store
from .staff import url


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
    done.submit()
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
