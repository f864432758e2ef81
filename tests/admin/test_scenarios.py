import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from flows_cms.access import Actor
from flows_cms.core.format.values import ValueSet
from flows_cms.core.rehearsal.scenario import scenarios_to_yaml
from flows_cms.drafts.exporting import export
from flows_cms.editing import save_edit
from flows_cms.models import Flow
from flows_cms.models.validation import Edit
from flows_cms.publishing import publish
from flows_cms.scenarios.asking import web_thread
from flows_cms.scenarios.saving import scenarios_of
from flows_cms.values.importing import import_values

from ..drafts import DESIGNER, reword
from ..llm import Raw
from ..scenarios.samples import keep, ordering, played
from .staff import node_url, url

STREAM = {"Accept": "application/x-ndjson"}


@pytest.fixture
def flow(flow):
    flow.sample_values = '{"shop_name": "Leaf"}'
    flow.save()
    return flow


def press(page, button, value="1", **fields):
    """Press a button, and then do as the page's script does until the LLM has answered."""
    page = page.submit({button: value}, **fields)
    return page.submit(ask="1") if 'name="ask"' in page.html else page


def updates(page, **fields):
    response = page.client.post(page.url, page.fields | fields, headers=STREAM)
    return [json.loads(line) for line in response.streaming_content]


def chat_until_delivery(person, flow):
    page = press(person.open(url("flow_chat", flow.pk)), "ask")
    page = press(page, "say", line='check_stock {"item": "tea"}')
    assert page.fields["stores:item"] == "tea"
    return press(page, "stand_in", "check_stock", result='{"status": "in_stock"}')


def test_a_chat_becomes_a_scenario_that_passes_without_asking_again(writer, flow, llm):
    page = chat_until_delivery(writer, flow)
    assert "greet → delivery.ask" in page.text
    assert "84 tokens" in page.text
    page.submit(save="1")
    assert page.submit(save="1").saved
    [scenario] = scenarios_of(flow)
    assert (scenario.turns[1].expect.calls, scenario.turns[1].expect.node) == (
        ["check_stock"],
        "delivery.ask",
    )
    assert (played(flow)[0].status, len(llm.requests)) == ("passed", 3)


@pytest.mark.parametrize("door", ["chat", "rehearsal", "kept draft"])
def test_what_is_recorded_on_earlier_content_is_saved_in_the_drafts_names(writer, flow, llm, door):
    publish(flow)
    node = flow.nodes.get(name="greet")
    node.name = "welcome"
    save_edit(DESIGNER, node, Edit())
    if door == "chat":
        page = press(writer.open(url("flow_chat", flow.pk, at=1)), "ask")
    else:
        at = 1 if door == "rehearsal" else f"kept:{flow.kept_drafts.first().pk}"
        page = writer.open(url("flow_rehearse", flow.pk, at=at))
    page.submit(save="1", name="Greeting")
    assert scenarios_of(flow)[0].turns[0].expect.node == "welcome"


def test_again_shows_old_and_new_and_asks_only_what_changed(writer, flow, llm):
    page = chat_until_delivery(writer, flow)
    flow.nodes.get(name="ask").messages.update(content="Ask for the <b>postcode</b>.")
    assert "the chat has changed" in page.submit(save="1").text
    page = press(page, "again")
    assert "Ask where to deliver." in page.text
    assert "Ask for the &lt;b&gt;postcode" in page.html
    assert len(llm.requests) == 4
    press(page, "again")
    assert len(llm.requests) == 7


def test_a_chat_streams_and_waits_its_turn_for_a_thread(writer, flow, llm):
    page = writer.open(url("flow_chat", flow.pk))
    with web_thread(), web_thread():
        assert "Others are using the LLM" in updates(page)[0]["error"]
    assert llm.requests == []
    *words, last = updates(page)
    assert (next(each["words"] for each in words if each["words"]), last) == (
        "Gre",
        {"finished": True},
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"say": "1", "line": "a" * 5000}, "at most 4000 characters"),
        ({"set_up": "1", "state": "a: [1"}, "not valid YAML"),
        ({"set_up": "1", "start_at": "confirn"}, "Did you mean 'confirm'?"),
        ({"set_up": "1", "start_at": "confirm"}, "{{ item }} has no value"),
        ({"set_up": "1", "variant_name": "york"}, "no variant called 'york'"),
        ({"chat": "{"}, "could not be read"),
    ],
)
def test_a_chat_explains_bad_input(writer, flow, llm, fields, message):
    assert message in writer.open(url("flow_chat", flow.pk)).submit(fields).text


@pytest.mark.parametrize("state", ["1: a", "a: 2027-01-04", "a: .nan", "a: [1", "- a"])
def test_a_stand_in_takes_or_explains_any_state(writer, flow, llm, state):
    page = press(writer.open(url("flow_chat", flow.pk)), "ask")
    page = press(page, "say", line='check_stock {"item": "tea"}')
    page = page.submit(stand_in="check_stock", result='{"status": "in_stock"}', other_state=state)
    assert "greet → delivery.ask" in page.text or "data-trouble>" in page.html


def test_a_publisher_is_shown_what_was_weakened_and_it_can_be_brought_back(writer, ada, flow):
    keep(flow, ordering(), ordering("<b>Spare</b>"))
    publish(flow)
    reword(flow, "We are closed.")
    stale = ada.open(url("flow_publish", flow.pk))
    assert "changed or deleted" not in stale.text
    first, spare = flow.scenarios.all()
    form = writer.open(url("flow_scenario", flow.pk, id=first.pk))
    form.submit({"name": "Tea", "turns-3-never_says": ""})
    writer.open(url("flow_delete_scenario", flow.pk, id=spare.pk)).submit()
    who = flow.scenario_edits.first().author
    assert not stale.submit().saved
    for path in url("flow_publish", flow.pk), url("flow_group", flow=flow.pk):
        page = ada.open(path)
        assert f"Tea</strong>: changed by {who}" in page.html
        assert f"&lt;b&gt;Spare&lt;/b&gt;</strong>: deleted by {who}" in page.html
    history = writer.open(url("flow_scenario_history", flow.pk))
    assert "<b>" not in history.html
    for link in (link for link in history.links if "?edit=" in link):
        page = writer.open(link)
        assert page.submit().saved
        assert page.submit().saved
    assert scenarios_of(flow) == [ordering(), ordering("<b>Spare</b>")]


def test_a_rehearsal_is_saved_with_its_route(writer, flow, llm):
    page = writer.open(url("flow_rehearse", flow.pk))
    step = json.dumps({"function": "check_stock", "result": {"status": "sold_out"}})
    page = page.submit({"next": step, "state:item": "tea"}).submit(save="1")
    assert "route holds, wording not tested" in page.text
    assert [turn.expect.node for turn in scenarios_of(flow)[0].turns] == ["greet", "sorry"]


def test_the_form_keeps_what_is_untouched_and_warns_of_a_colleagues_save(writer, ada, flow):
    keep(flow)
    path = url("flow_scenario", flow.pk, id=flow.scenarios.get().pk)
    stale = writer.open(path)
    assert ada.open(path).submit().saved
    assert scenarios_of(flow) == [ordering()]
    ada.open(path).submit({"turns-0-says": "theirs", "turns-3-DELETE": "on"})
    refused = stale.submit({"turns-0-says": "mine\r\nand more", "turns-4-caller": "Bye."})
    assert not refused.saved
    assert "- theirs" in refused.text
    assert refused.submit().saved
    turns = scenarios_of(flow)[0].turns
    assert (turns[0].expect.says, len(turns)) == (["mine", "and more"], 5)
    page = writer.open(path).submit({"turns-0-tools": "check_stock: {reslt: 1}"})
    assert "Turn 1: 'reslt' is not a key that belongs here. Did you mean 'result'?" in page.text


def test_the_list_shows_a_failure_and_the_untaken_links(writer, flow, llm):
    keep(flow)
    reword(flow, "We are closed.")
    page = writer.open(url("flow_scenarios", flow.pk))
    assert "take 4 of 9 links" in page.text
    assert updates(page, run="outstanding")[-2]["text"] == "1 of 1 scenarios have run."
    page = writer.open(page.url)
    assert "Turn 4 “place_order”" in page.text
    assert node_url("goodbye") in page.links
    assert "0 of 2 runs passed" in page.submit(run="afresh", times="2").text


def test_the_publish_page_runs_what_is_outstanding_and_takes_an_override(ada, flow, llm):
    keep(flow)
    assert ada.open(url("flow_publish", flow.pk)).submit().saved
    reword(flow, "We are closed.")
    page = ada.open(url("flow_publish", flow.pk)).submit()
    assert not page.saved
    assert "Override and publish" in page.html
    reword(flow, "Goodbye now.")
    llm.reply = lambda request: Raw(500, "{}")
    page = ada.open(url("flow_publish", flow.pk)).submit()
    assert "error 500" in page.text
    assert page.submit(override="An outage.").saved
    assert flow.moves.first().override == "An outage."


def test_flows_that_go_out_together_run_their_scenarios_too(ada, flow, llm):
    keep(flow)
    reword(flow, "We are closed.")
    page = ada.open(url("flow_group", flow=flow.pk))
    assert updates(page, run="outstanding")[-1] == {"finished": True}
    assert "never says “closed”" in ada.open(page.url).text
    reword(flow, "Goodbye now.")
    assert ada.open(page.url).submit().saved


def test_a_variant_is_played_with_its_values(writer, flow, llm):
    variants = {"leeds": {"values": {"shop_name": "Leeds Leaf"}}}
    values = ValueSet.from_data({"values": {"shop_name": "Any Leaf"}, "variants": variants})
    import_values(Actor.trusted(""), "shop", values, previewed=None)
    press(writer.open(url("flow_chat", flow.pk, variant="leeds")), "ask").submit(save="1")
    assert "at Leeds Leaf." in llm.requests[0]["messages"][0]["content"]
    [trial] = played(flow)
    assert (trial.scenario.variant, trial.status, len(llm.requests)) == ("leeds", "passed", 1)


def test_an_upload_brings_its_scenarios(ada, flow):
    texts = {"new.yaml": export(flow), "new.scenarios.yaml": scenarios_to_yaml([ordering()])}
    files = [SimpleUploadedFile(name, text.encode()) for name, text in texts.items()]
    page = ada.open(url("flow_import")).submit(upload=files)
    assert "Added: Tea is ordered" in page.text
    page.submit()
    assert scenarios_of(Flow.objects.get(slug="new")) == [ordering()]
