"""Two people with the same page open."""

import re

import pytest
from django.db.models import F

from flows_cms import editing
from flows_cms.editing.sheets import Sheet
from flows_cms.models import KeptDraft, Message, Node, Subflow

from ..drafts import DESIGNER, exported, store
from .staff import cases, everything_stored, node_id, node_url, pairs, url


def go_ahead(page, *, yielding=False):
    digest = page.html.partition('name="go_ahead" value="')[2].partition('"')[0]
    boxes = re.findall(r'name="(theirs-[^"]+)"', page.html) if yielding else ()
    return page.submit(dict.fromkeys(boxes, "on"), go_ahead=digest)


def contents(flow):
    return [m["content"] for m in exported(flow)["nodes"]["confirm"]["task_messages"]]


def test_a_stale_save_is_refused_and_shows_who_changed_what(ada, bob, flow):
    mine = ada.open(node_url("confirm"))
    bob.open(node_url("confirm")).submit({"messages-1-content": "Is my basket right?"})
    before = everything_stored()
    refused = mine.submit({"messages-0-content": "Mine."})
    assert "What bob changed" in refused.text
    assert "<del>order</del><ins>basket</ins>" in refused.html
    assert refused.fields["messages-0-content"] == "Mine."
    assert not refused.submit().saved
    assert everything_stored() == before


def test_going_ahead_keeps_the_colleagues_other_changes_and_the_overwritten_draft(ada, bob, flow):
    mine = ada.open(node_url("confirm"))
    theirs = bob.open(node_url("confirm")).add("messages", content="Added.")
    theirs.submit({"messages-0-content": "Theirs.", "messages-1-content": "Also theirs."})
    assert go_ahead(mine.submit({"messages-0-content": "Mine."})).saved
    assert contents(flow) == ["Mine.", "Also theirs.", "Added."]
    assert "Theirs." in KeptDraft.objects.first().changes.get().old


def test_going_ahead_does_not_cover_a_further_change(ada, bob, flow):
    mine = ada.open(node_url("confirm"))
    bob.open(node_url("confirm")).submit(notes="One")
    refused = mine.submit(notes="Mine")
    bob.open(node_url("confirm")).submit(notes="Two")
    assert not go_ahead(refused).saved


def test_text_typed_in_a_row_that_a_colleague_removed_is_not_lost(ada, bob, flow):
    mine = ada.open(node_url("confirm"))
    bob.open(node_url("confirm")).submit({"messages-0-DELETE": "on", "messages-1-DELETE": "on"})
    assert go_ahead(mine.submit({"messages-1-content": "Mine."})).saved
    assert exported(flow)["nodes"]["confirm"]["task_messages"] == [
        {"role": "user", "content": "Mine."}
    ]


def test_an_edit_stays_with_its_message_when_an_import_puts_another_ahead_of_it(ada, flow):
    mine, document = ada.open(node_url("confirm")), exported(flow)
    document["nodes"]["confirm"]["task_messages"].insert(0, {"role": "user", "content": "New."})
    store(document)
    assert go_ahead(mine.submit({"messages-0-content": "Mine."})).saved
    assert contents(flow) == ["New.", "Mine.", "Is my order right?"]


def test_an_edit_overwrites_no_message_that_an_import_left_in_doubt(ada, flow):
    mine, document = ada.open(node_url("confirm")), exported(flow)
    messages = document["nodes"]["confirm"]["task_messages"]
    messages[:1] = [{"role": "user", "content": text} for text in ("Notice.", "Reworded.")]
    store(document)
    refused = mine.submit({"messages-0-content": "Mine."})
    assert "Saving brings it back" in refused.text
    assert go_ahead(refused).saved
    assert set(contents(flow)) == {"Notice.", "Reworded.", "Mine.", "Is my order right?"}


def test_moving_the_start_does_not_collide_with_an_edit_of_the_old_start(ada, bob, flow):
    mine = ada.open(node_url("greet"))
    bob.open(node_url("confirm")).submit(is_initial="on")
    assert mine.submit({"messages-0-content": "Mine."}).saved
    assert exported(flow)["initial_node"] == "confirm"


def test_a_new_node_whose_subflow_was_deleted_meanwhile_gives_its_text_back(ada, flow):
    subflow = Subflow.objects.create(flow=flow, name="extra")
    mine = ada.open(url("node_add", flow=flow.pk, subflow=subflow.pk))
    subflow.delete()
    typed = {"messages-0-content": "My words.", "metadata": pairs(("screen", "text", "mine"))}
    text = mine.submit(typed, name="first").text
    assert ("My words." in text, '"mine"' in text) == (True, True)


def test_a_stale_page_does_not_undo_the_rename_of_a_subflow(ada, bob, flow):
    path = url("subflow_change", Subflow.objects.get().pk)
    mine = ada.open(path)
    bob.open(path).submit(name="theirs")
    refused = mine.submit(name="mine")
    assert ("What bob changed" in refused.text, Subflow.objects.get().name) == (True, "theirs")
    assert go_ahead(refused).saved
    assert Subflow.objects.get().name == "mine"


def test_people_on_different_nodes_do_not_collide(ada, bob, flow):
    mine, home = ada.open(node_url("confirm")), ada.open(url("flow_change", flow.pk))
    bob.open(node_url("goodbye")).submit({"messages-0-content": "Theirs."}, name="farewell")
    assert mine.submit({"messages-0-content": "Mine."}).saved
    assert home.submit(notes="Mine too.").saved
    assert exported(flow)["nodes"]["confirm"]["functions"][0]["transition_to"] == "farewell"


def test_duplicating_another_node_does_not_make_a_page_stale(ada, bob, flow):
    ada.open(node_url("confirm")).add("messages", content="Third.").submit()
    mine = ada.open(node_url("confirm"))
    bob.client.post(url("node_duplicate", node_id("greet")))
    assert mine.submit({"messages-2-content": "Mine."}).saved


def test_editing_one_row_keeps_the_order_of_rows_with_gaps(ada, flow):
    Message.objects.filter(node__name="confirm").update(position=F("position") + 10)
    ada.open(node_url("confirm")).submit({"messages-1-content": "Second."})
    assert contents(flow)[1] == "Second."


def test_the_flow_page_is_guarded_too(ada, bob, flow):
    mine = ada.open(url("flow_change", flow.pk))
    bob.open(url("flow_change", flow.pk)).submit(notes="Theirs")
    assert "What bob changed" in mine.submit(notes="Mine").text


def test_a_change_made_by_code_is_not_blamed_on_the_last_person(ada, bob, flow):
    bob.open(node_url("confirm")).submit(notes="Earlier")
    mine = ada.open(node_url("confirm"))
    Message.objects.filter(node__name="confirm").update(content="By a script.")
    assert "What was changed" in mine.submit(notes="Mine").text


def test_text_typed_in_a_deleted_node_is_handed_back(ada, bob, flow):
    bob.client.post(url("node_duplicate", node_id("confirm")))
    mine = ada.open(node_url("confirm_copy"))
    Node.objects.get(name="confirm_copy").delete()
    assert "An hour of work." in mine.submit({"messages-0-content": "An hour of work."}).text


def test_a_page_from_before_a_new_secret_key_asks_first(ada, flow):
    page = ada.open(node_url("confirm"))
    refused = page.submit(notes="Mine", shown=page.fields["shown"] + "x")
    assert not refused.saved
    assert go_ahead(refused).saved


def test_words_typed_in_a_row_whose_kind_changed_are_not_dropped(ada, bob, flow):
    mine = ada.open(node_url("confirm"))
    bob.open(node_url("confirm")).submit(
        {"pre_actions-0-kind": "function", "pre_actions-0-handler": "log_call"}
    )
    refused = mine.submit({"pre_actions-0-text": "Mine."})
    assert ("You both changed this" in refused.text, "log_call" in refused.text) == (True, True)
    assert go_ahead(refused).saved
    assert exported(flow)["nodes"]["confirm"]["pre_actions"] == [
        {"type": "tts_say", "text": "Mine."}
    ]


def test_a_writer_must_let_go_of_words_in_a_row_that_they_cannot_bring_back(writer, bob, flow):
    mine = writer.open(node_url("confirm"))
    bob.open(node_url("confirm")).submit({"pre_actions-0-DELETE": "on"})
    refused = go_ahead(mine.submit({"messages-0-content": "Mine.", "pre_actions-0-text": "Late."}))
    assert "you cannot bring it back" in refused.text
    assert (refused.saved, refused.fields["pre_actions-0-text"]) == (False, "Late.")
    assert go_ahead(refused, yielding=True).saved
    assert contents(flow)[0] == "Mine."


@pytest.mark.parametrize(("yielding", "price"), [(False, 6), (True, 7)])
def test_a_prompt_merges_by_word_and_an_overlap_goes_to_the_chosen_side(
    ada, bob, flow, yielding, price
):
    ada.open(node_url("confirm")).submit({"messages-0-content": "Greet. It costs 5. Ask."})
    mine = ada.open(node_url("confirm"))
    bob.open(node_url("confirm")).submit({"messages-0-content": "Greet. It costs 7. Ask. Wait."})
    refused = mine.submit({"messages-0-content": "Smile. Greet. It costs 6. Ask."})
    assert ("<ins>7</ins>" in refused.html, "<ins>6</ins>" in refused.html) == (True, True)
    assert go_ahead(refused, yielding=yielding).saved
    assert contents(flow)[0] == f"Smile. Greet. It costs {price}. Ask. Wait."


def test_sample_values_and_cases_merge_by_name(ada, bob, flow):
    home = url("flow_change", flow.pk)
    mine = ada.open(home)
    bob.open(home).submit(sample_values=pairs(("theirs", "number", "1.0")))
    assert go_ahead(mine.submit(sample_values=pairs(("mine", "text", "a")))).saved
    flow.refresh_from_db()
    assert flow.sample_values == '{"theirs":1.0,"mine":"a"}'

    to, field = node_id("sorry"), "functions-0-cases"
    ada.open(node_url("greet")).submit({field: cases(a=to)})
    mine = ada.open(node_url("greet"))
    bob.open(node_url("greet")).submit({field: cases(a=to, b=to)})
    assert go_ahead(mine.submit({field: cases(c=to, a=to)})).saved
    branch = exported(flow)["nodes"]["greet"]["functions"][0]["transition_to"]
    assert list(branch["cases"]) == ["c", "a", "b"]


@pytest.mark.parametrize(("yielding", "order"), [(False, "bac"), (True, "acb")])
def test_two_orders_are_a_conflict(ada, bob, flow, yielding, order):
    page = ada.open(node_url("confirm")).add("messages", content="c")
    page.submit({"messages-0-content": "a", "messages-1-content": "b"})
    mine = ada.open(node_url("confirm"))
    bob.open(node_url("confirm")).submit({"messages-1-position": "5"})
    refused = mine.submit({"messages-0-position": "1", "messages-1-position": "0"})
    assert go_ahead(refused, yielding=yielding).saved
    assert contents(flow) == list(order)


def test_a_target_that_was_deleted_is_not_shown_as_its_id(ada, flow):
    spare = Node.objects.create(flow=flow, name="spare")
    mine, pk = ada.open(node_url("confirm")), spare.pk
    spare.delete()
    refused = mine.submit({"functions-0-target": pk})
    assert f'value="{pk}" selected>(a deleted node)<' in refused.html


def test_a_save_or_a_duplicate_that_is_sent_again_counts_once(ada, flow):
    changing = ada.open(node_url("confirm")).add("messages", content="Once.")
    adding = ada.open(url("node_add", flow=flow.pk))
    step = re.search('name="step" value="(.+?)"', changing.html)[1]
    for _attempt in range(2):
        assert changing.submit().saved
        assert adding.submit(name="new").saved
        copied = ada.client.post(url("node_duplicate", node_id("sorry")), {"step": step})
        assert copied.url == node_url("sorry_copy")
    assert go_ahead(changing.submit(notes="And then this.")).saved
    assert contents(flow).count("Once.") == 1


def test_the_operation_refuses_a_stale_sheet_whatever_its_caller_checked(flow):
    sheet = Sheet.stored(Node.objects.get(name="confirm"))
    seen = sheet.contents()
    sheet.lists["messages"][0].row.content = "Mine."
    Node.objects.filter(name="confirm").update(notes="Theirs.")
    with pytest.raises(editing.SaveRefused) as refused:
        editing.save_sheet(DESIGNER, seen, sheet)
    assert contents(flow)[0] != "Mine."
    editing.save_sheet(DESIGNER, seen, sheet, accepted=refused.value.preview.overtaken.now.token)
    assert (contents(flow)[0], Node.objects.get(name="confirm").notes) == ("Mine.", "Theirs.")
