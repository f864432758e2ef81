import json
import time
from itertools import count, repeat
from threading import Barrier

import pytest

from flows_cms.core.rehearsal.judging import contains
from flows_cms.core.rehearsal.scenario import Scenario
from flows_cms.scenarios.trials import Testbed
from tests.drafts import exported, report, reword, store
from tests.llm import KEY, Raw, parrot, use

from .samples import TURNS, keep, ordering, played


def configure(settings, llm, **changes):
    settings.FLOWS_CMS = settings.FLOWS_CMS | {"LLMS": {"shop": llm.settings | changes}}


def test_a_rerun_asks_nothing_and_an_edit_only_what_it_can_affect(flow, llm):
    keep(flow)
    [trial] = played(flow)
    assert (trial.status, len(llm.requests)) == ("passed", 10)
    assert trial.result.turns[-1].words == "Thank the caller. Goodbye."
    assert played(flow)[0].status == "passed"
    assert len(llm.requests) == 10
    reword(flow, "We are closed.")
    [trial] = played(flow)
    assert len(llm.requests) == 11
    assert (trial.failure.turn, trial.failure.node.name) == (4, "goodbye")
    assert trial.failure.happened == "The bot said: “We are closed. Goodbye.”"


@pytest.mark.parametrize("change", ["wording", "scenario", "model", "tools", "samples"])
def test_a_result_holds_only_for_what_it_was_got_with(flow, llm, settings, change):
    keep(flow)
    played(flow)
    keep(flow, ordering("Another name"))
    assert Testbed.at(flow, None).trials()[0].status == "passed"
    flow.sample_values = '{"unused": 1}'
    {
        "wording": lambda: reword(flow, "Bye."),
        "scenario": lambda: keep(flow, ordering(expect={"says": ["where"]})),
        "model": lambda: configure(settings, llm, MODEL="other"),
        "tools": lambda: report("production"),
        "samples": flow.save,
    }[change]()
    assert Testbed.at(flow, None).trials()[0].status == "outstanding"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"expect": {"calls": ["place_order"]}}, "node 'greet' does not offer"),
        ({"expect": {"node": "sorry"}}, "The route leads to node 'delivery.ask'."),
        ({"expect": {"node": "sory"}}, "no node 'sory'. Did you mean 'sorry'?"),
        ({"tools": {}}, "gives it no stand-in"),
        ({"turn": 1, "tools": {}}, "{{ address }} has no value"),
    ],
)
def test_a_broken_route_fails_before_an_llm_is_asked(flow, llm, changes, message):
    keep(flow, ordering(**changes))
    assert message in played(flow)[0].failure.happened
    assert llm.requests == []


def test_with_no_llm_a_route_that_lists_no_calls_is_found(flow):
    turns = [turn | {"expect": {}} for turn in TURNS]
    turns[-1]["expect"] = {"calls": ["place_order"], "node": "goodbye"}
    keep(flow, Scenario(name="Open", state={"shop_name": "Leaf"}, turns=turns))
    assert played(flow)[0].status == "walked"
    assert "wording was not tested" in Testbed.at(flow, None).caveats[0]


def test_a_scenario_can_start_anywhere_under_the_role_that_leads_there(flow, llm):
    state = {"shop_name": "Leaf", "item": "tea", "address": "Leeds"}
    keep(flow, Scenario(name="Late", start="confirm", state=state, turns=TURNS[-1:]))
    assert played(flow)[0].status == "passed"
    assert llm.requests[0]["messages"][0]["content"].startswith("You answer the phone at Leaf.")


CUT_OFF = 'data: {"choices": [{"index": 0, "delta": {"content": "We are"}}]}\n\n'


def trickle():
    for delta in repeat({"content": "a"}, 400):
        time.sleep(0.02)
        yield delta


@pytest.mark.parametrize(
    ("reply", "status", "message"),
    [
        (Raw(429, "{}"), "error", "limiting requests"),
        (Raw(401, json.dumps({"error": {"message": KEY}})), "error", "refused the key"),
        (Raw(400, json.dumps({"error": {"message": f"Bad {KEY}"}})), "error", "error 400. Bad …"),
        (Raw(200, "<html>"), "error", "not an answer"),
        (Raw(200, CUT_OFF), "error", "broke off"),
        ([{"content": 5}], "error", "not an answer"),
        (trickle, "error", "timed out"),
        ([{"refusal": "No."}], "failed", "refused to answer. No."),
        ("", "failed", "said nothing"),
        ("a\0" * 9000, "failed", "too long"),
        (use("refund"), "failed", "called 'refund', which node 'greet' does not offer"),
        (use("check_stock", '{"item": '), "failed", "malformed arguments"),
        (use("check_stock"), "failed", "without the argument 'item'"),
        (use("opening_hours", '{"day": 1}'), "failed", "which it does not take"),
        (use("opening_hours"), "failed", "keeps calling functions"),
    ],
    ids=range(15),
)
def test_a_fault_of_the_llm_is_explained_and_never_passes(
    flow, llm, settings, caplog, reply, status, message
):
    caplog.set_level("DEBUG")
    if callable(reply):
        configure(settings, llm, TIMEOUT=0.3)
    llm.reply = lambda request: reply() if callable(reply) else reply
    keep(flow, Scenario(name="Any", state={"shop_name": "Leaf"}, turns=[{"caller": "Hello."}]))
    [trial] = played(flow)
    assert (trial.status, message in trial.summary) == (status, True), trial.summary
    assert KEY not in trial.summary + caplog.text
    configure(settings, llm)
    llm.reply = parrot
    assert played(flow)[0].status == ("passed" if status == "error" else "failed")


@pytest.mark.parametrize(
    "verdict", ["FAIL: no", "It may pass.", "Passable", "Pass/fail: no", "PASS? No: FAIL"]
)
def test_only_a_clear_pass_of_the_judge_counts(flow, llm, verdict):
    llm.reply = lambda request: verdict if "criterion" in str(request) else parrot(request)
    keep(flow)
    assert played(flow)[0].failure.expected == "Leeds"


def test_afresh_gives_a_pass_rate_and_a_failure_stays(flow, llm):
    keep(flow)
    played(flow)
    goodbyes = count()

    def moody(request):
        answer = parrot(request)
        return "We are closed." if "Thank" in answer and next(goodbyes) == 1 else answer

    llm.reply = moody
    assert played(flow, afresh=3)[0].verdict == "failed (2 of 3 runs passed)"
    assert len(llm.requests) == 40
    document = exported(flow)
    document["nodes"]["sorry"]["task_messages"] = []
    store(document)
    assert played(flow)[0].status == "failed"
    assert played(flow, afresh=1)[0].status == "passed"


def greetings(count):
    turns = [{"expect": {"node": "greet"}}]
    return [Scenario(name=str(n), state={"shop_name": n}, turns=turns) for n in range(count)]


def test_scenarios_run_side_by_side_up_to_the_limit(flow, llm, settings):
    configure(settings, llm, PARALLEL=4)
    together = Barrier(4, timeout=20)
    llm.reply = lambda request: f"Hello {together.wait()}"
    keep(flow, *greetings(12))
    assert {trial.status for trial in played(flow)} == {"passed"}
    assert llm.busiest == 4


def test_an_outage_ends_a_run_early(flow, llm, settings):
    configure(settings, llm, PARALLEL=1)
    llm.reply = lambda request: Raw(400, "{}")
    keep(flow, *greetings(30))
    assert {trial.status for trial in played(flow)} == {"error"}
    assert len(llm.requests) == 5


def test_nothing_is_taken_from_the_environment(flow, llm, settings, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.setenv("OPENAI_ORG_ID", "theirs")
    configure(settings, llm, API_KEY="", OPTIONS={"temperature": 0})
    keep(flow, *greetings(1))
    played(flow)
    assert "theirs" not in str(llm.headers)
    assert llm.requests[0]["temperature"] == 0


@pytest.mark.parametrize(
    ("words", "phrase", "found"),
    [
        ("It is FREE.", "free", True),
        ("The freeway", "free", False),
        ("That is €135", "35", False),
        ("That’s\n€35.", "that's €35", True),
        ("We are _closed_.", "closed", True),
        ("That is £35.99, or 1,35, or 35,000", "35", False),
        ("That is £35.00.", "35", True),
        ("今天是免费的", "免费", True),
    ],
)
def test_words_are_matched_whole_in_any_case(words, phrase, found):
    assert contains(words, phrase) == found
