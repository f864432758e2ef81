"""Rules on wording and timing: the flow that each reports and its repair, both on real calls."""

from pipecat.flows import TRANSITION_IN_YAML, ContextStrategy, ContextStrategyConfig, FlowConfig

from flows_cms.core import Conversation
from flows_cms.core.inspection import build_manifest, installed_pipecat
from flows_cms.core.manifest import release
from flows_cms.core.validation import all_problems
from project.examples import handlers as example_handlers
from tests.core.sketches import END, flow, go, last, node, run, say, tool
from tests.core.test_examples import FLOWS

from .harness import FILLER, Call, place_call, run_call, together, use

LOSES_ACTIONS = release(installed_pipecat()) < (1, 19)


async def transfer(action, flow_manager):
    flow_manager.state["heard"] = list(flow_manager.state["call"].spoken)


async def note(action, flow_manager):
    flow_manager.state["noted"] = action.get("who")


async def three(action, flow_manager, extra): ...
async def optional_third(action, flow_manager, extra=None): ...


async def look_up(flow_manager):
    """Find the booking."""
    flow_manager.state["found"] = True
    return {"found": True}, TRANSITION_IN_YAML


async def bare(flow_manager):
    return {"done": True}, TRANSITION_IN_YAML


async def gives_empty(flow_manager):
    """Take a note."""
    return {}, TRANSITION_IN_YAML


async def gives_none(flow_manager):
    """Take a note."""
    return None, TRANSITION_IN_YAML


HANDLERS = {f.__name__: f for f in (transfer, note, three, optional_third, look_up, bare)} | {
    "heed": transfer
}


def codes(config, version="1.19.0"):
    manifest = build_manifest(HANDLERS, session_facts=["name"], pipecat_version=version)
    return [problem.code for problem in all_problems(config, manifest)]


def calls(configs, *script, **options):
    def place(config):
        call = Call()
        state = {"name": "Ada", "call": call}
        return place_call(config.document(), HANDLERS, script, state=state, call=call, **options)

    return together(*map(place, configs))


def compared(code, faulty, repaired, *script):
    """The calls of a flow whose only problem is ``code``, and of one that has none."""
    assert (codes(faulty), codes(repaired)) == ([code], [])
    return calls([faulty, repaired], *script)


def then(second):
    return flow(a=node("Ask.", go("b")), b=second)


def test_slips_of_the_braces_reach_the_caller():
    heard_as = {"{name}": "{name}", "{{{name}}}": "{Ada}", "{{ name": "{{ name", "{{name}}": "Ada"}
    configs = [flow(a=last(pre_actions=[say(f"Hi {typed}")])) for typed in heard_as]
    assert list(map(codes, configs)) == [["malformed_placeholder"]] * 3 + [[]]
    assert [call.spoken[0] for call in calls(configs)] == [f"Hi {h}" for h in heard_as.values()]


def test_a_handler_gets_the_braces_in_an_actions_other_keys():
    configs = (
        flow(a=last(pre_actions=[run("note") | {"who": who}])) for who in ("{{ name }}", "Bo")
    )
    bad, good = compared("placeholder_for_handler", *configs)
    assert (bad.state["noted"], good.state["noted"]) == ("{{ name }}", "Bo")


def test_a_function_that_is_only_named_in_a_prompt_does_not_run():
    def offering(*functions):
        return flow(a=node("Call look_up.", go("b"), *functions), b=last())

    bad, good = compared("absent_function", offering(), offering(tool("look_up")), use("look_up"))
    assert (bad.tools[0], "found" in bad.state, good.state["found"]) == (["to_b"], False, True)


def test_a_custom_post_action_runs_before_the_bot_speaks_just_as_rehearsed():
    configs = [
        flow(a=node("Explain.", post_actions=actions))
        for actions in (
            [run("transfer", "custom")],
            [run("transfer")],
            [say("Hold on."), run("transfer", "custom")],
        )
    ]
    assert list(map(codes, configs)) == [["early_action"], [], []]
    assert [call.state["heard"] for call in calls(configs)] == [[], [FILLER], [FILLER, "Hold on."]]
    assert [[event.kind for event in Conversation(config).events[2:]] for config in configs] == [
        ["action", "reply"],
        ["reply", "action"],
        ["reply", "spoken", "action"],
    ]


def test_a_mistyped_function_action_does_not_wait():
    configs = (
        flow(a=last(post_actions=[run("heed", kind), END])) for kind in ("functoin", "function")
    )
    bad, good = compared("mistyped_action_type", *configs)
    assert (bad.state["heard"], good.state["heard"]) == ([], [FILLER])


def test_a_custom_handler_with_three_parameters_keeps_the_node_from_starting():
    configs = (then(last(pre_actions=[run(name, "x")])) for name in ("three", "optional_third"))
    bad, good = compared("invalid_action_handler", *configs, use("to_b"))
    assert (bad.nodes, bad.spoken, good.ended) == (["a"], [], True)


def test_a_tool_fails_as_a_custom_handler():
    configs = (then(last(pre_actions=[run(name, "x")])) for name in ("look_up", "note"))
    bad, good = compared("tool_as_handler", *configs, use("to_b"))
    assert (bad.nodes, good.ended) == (["a"], True)


def test_words_under_another_key_are_not_said():
    configs = (flow(a=last(post_actions=[END | {key: "Bye now."}])) for key in ("message", "text"))
    bad, good = compared("ignored_action_key", *configs)
    assert (bad.spoken, good.spoken) == ([FILLER], [FILLER, "Bye now."])


def test_a_hang_up_before_the_goodbye_is_silent():
    bad, good = compared(
        "silent_hangup", flow(a=node("Say goodbye.", pre_actions=[END])), flow(a=last())
    )
    assert (bad.spoken, bad.ended, good.spoken) == ([], True, [FILLER])


def test_a_tool_with_no_docstring_is_sent_with_no_description():
    configs = (flow(a=node("Ask.", tool(name, "b")), b=last()) for name in ("bare", "look_up"))
    sent = [
        call.requests[0]["tools"][0]["function"] for call in compared("undescribed_tool", *configs)
    ]
    assert [function["description"] for function in sent] == ["", "Find the booking."]


def test_a_function_alone_gives_an_opening_system_message_a_rival():
    opening = {"task_messages": [{"role": "system", "content": "Be brief."}]}
    faulty = flow(a=node("", go("b")) | opening, b=last())
    bad, good = compared("system_role", faulty, flow(a=last() | opening))
    assert [message["role"] for message in bad.requests[0]["messages"]] == ["system", "system"]
    assert good.requests[0]["messages"] == opening["task_messages"]


def test_a_node_takes_the_managers_context_strategy_just_as_rehearsed():
    configs = [then(last()), then(last(context_strategy="append"))]
    reset = ContextStrategyConfig(strategy=ContextStrategy.RESET)
    real = calls(configs, use("to_b"), context_strategy=reset)
    assert ["Ask." in call.prompts[-1] for call in real] == [False, True]
    rehearsed = [Conversation(config, context_strategy="reset") for config in configs]
    for conversation in rehearsed:
        conversation.call("to_b")
    assert [len(conversation.context) for conversation in rehearsed] == [1, 2]


def test_an_interruption_stalls_an_older_pipecat_where_the_rule_says():
    hold = say("Hold on.")
    custom, function = run("note", "custom"), run("note")

    def asking(*post_actions, end):
        second = node("Ask.", go("c"), post_actions=list(post_actions))
        return flow(a=node("Ask.", go("b")), b=second, c=end)

    stalling = [
        then(last(pre_actions=[hold])),
        then(last(post_actions=[hold, custom, END])),
        asking(hold, end=last(pre_actions=[function])),
    ]
    safe = [
        then(node(pre_actions=[hold, END])),
        then(last(post_actions=[custom, hold, END])),
        asking(hold, end=last(pre_actions=[custom])),
    ]
    configs = stalling + safe
    assert [codes(c, "1.17.0") for c in configs] == [["interruptible_action"]] * 3 + [[]] * 3
    assert not any(map(codes, configs))
    real = calls(configs, use("to_b"), "Yes?", use("to_c"), interrupt="Hold on.")
    assert all(call.interrupted for call in real[:3])
    assert [call.ended for call in real] == [not LOSES_ACTIONS] * 3 + [True] * 3


def test_an_empty_result_that_stays_gets_no_reply_from_an_older_pipecat():
    staying = flow(a=node("Ask.", tool("jot"), go("b")), b=last())
    moving = flow(a=node("Ask.", tool("jot", "b")), b=last())
    cases = [(staying, gives_empty), (staying, gives_none), (moving, gives_empty)]
    assert [
        [p.code for p in all_problems(config, build_manifest({"jot": jot}, pipecat_version="1.15"))]
        for config, jot in cases
    ] == [["unanswered_result"], [], []]
    real = together(*(place_call(c.document(), {"jot": jot}, [use("jot")]) for c, jot in cases))
    is_old = release(installed_pipecat()) < (1, 17)
    assert [bool(call.spoken) for call in real] == [not is_old, True, True]


def test_the_status_example_survives_a_caller_who_talks_over_the_greeting():
    call = run_call(
        FlowConfig.from_file(FLOWS / "repair_status.yaml"),
        example_handlers,
        ["Your ticket?", use("find_ticket", number="1041"), use("finish_call")],
        state=example_handlers.SESSION_FACTS,
        actions={name: getattr(example_handlers, name) for name in example_handlers.ACTION_TYPES},
        interrupt="Your ticket?",
    )
    assert (call.interrupted, call.nodes) == (True, ["ask_ticket", "ready", "goodbye"])
