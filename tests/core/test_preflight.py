"""Each rule fires at the field at fault, and not on the nearest flow that works."""

import pytest

from flows_cms.core.inspection import build_manifest
from flows_cms.core.manifest import Handler, Writes
from flows_cms.core.validation import all_problems

from .sketches import END, bot, branch, flow, go, last, node, run, say, sets, subflow, tool

BOT = bot(
    ["name"],
    {"ring": Writes()},
    "1.19.0",
    check=sets(status=("ok", "busy"), note=None),
    opaque=sets(),
    one=sets(),
    two=sets(),
    three=Handler(tool_fault="it is not async", refuses_action=True),
    bare=Handler(action_fault="it is written as a tool"),
    sync=Handler(tool_fault="it is not async", action_fault="it is not async"),
)
WARNINGS = {
    "mistyped_action_type",
    *("malformed_placeholder", "impossible_case", "shadowed_tool"),
    *("action_after_end", "early_hangup", "deferred_hangup", "system_role", "empty_message"),
    *("unreachable_node", "dead_end", "placeholder_for_handler", "ignored_action_key"),
    *(
        "tool_as_handler",
        "undescribed_tool",
        "unclear_description",
        "early_action",
        "silent_hangup",
    ),
}
CONTENT = ("task_messages", 0, "content")
TEXT = ("pre_actions", 0, "text")
TO = ("functions", 0, "transition_to")


def told(role, **fields):
    return last(task_messages=[{"role": role, "content": "Hi."}], **fields)


def before(*actions):
    return last(pre_actions=list(actions))


def offering(function):
    return node("Ask.", function, go("end", "finish"))


def around(start):
    return flow(a=start, end=last()) if start["functions"] else flow(a=start)


@pytest.mark.parametrize(
    ("code", "start", "path"),
    [
        ("unfilled_placeholder", last(post_actions=[END | {"text": "{{ name }}"}]),
         ("post_actions", 0, "text")),
        ("unfilled_placeholder", offering(go("end") | {"description": "{{ name }}"}),
         ("functions", 0, "description")),
        ("malformed_placeholder", last("{{ first-name }}"), CONTENT),
        ("malformed_placeholder", last("{{ items.0 }}"), CONTENT),
        ("malformed_placeholder", last("{{ name } is here"), CONTENT),
        ("malformed_placeholder", last("{{ name | default('you') }}"), CONTENT),
        ("malformed_placeholder", before(say("{{ prénom }}")), TEXT),
        ("empty_speech", before({"type": "tts_say"}), TEXT),
        ("empty_speech", before(say(" ")), TEXT),
        ("empty_speech", before(say(911)), TEXT),
        ("empty_speech", last(post_actions=[END | {"text": 1}]), ("post_actions", 0, "text")),
        ("unknown_action_type", before({"type": "tts_sya"}), ("pre_actions", 0, "type")),
        ("unknown_action_type", before({"type": "x"}, run("one", "x")), ("pre_actions", 0, "type")),
        ("conflicting_action_handlers", before(run("one", "x"), run("two", "x")),
         ("pre_actions", 1, "handler")),
        ("invalid_action_handler", before(run("sync")), ("pre_actions", 0, "handler")),
        ("invalid_tool_name", offering(go("end", "go on")), ("functions", 0, "name")),
        ("invalid_tool_name", offering(go("end", "x" * 65)), ("functions", 0, "name")),
        ("invalid_tool_name", offering(go("end", "go\n")), ("functions", 0, "name")),
        ("invalid_role", told("Developer"), ("task_messages", 0, "role")),
        ("unknown_branch_field", offering(tool("check", branch(field="state", ok="end"))),
         (*TO, "field")),
        ("impossible_case", offering(tool("check", branch("a", OK="end"))), (*TO, "cases", "OK")),
        ("placeholder_for_handler", before({"type": "ring", "to": {"who": ["{{ name }}"]}}),
         ("pre_actions", 0, "to")),
        ("ignored_action_key", last(post_actions=[END | {"message": "Bye now."}]),
         ("post_actions", 0, "message")),
        ("ignored_action_key", before(say("Hi.", append_to_context=False)),
         ("pre_actions", 0, "append_to_context")),
        ("ignored_action_key", before(say("Hi.", append_text_to_context="false")),
         ("pre_actions", 0, "append_text_to_context")),
        ("invalid_action_handler", before(run("three", "x")), ("pre_actions", 0, "handler")),
        ("tool_as_handler", before(run("bare", "x")), ("pre_actions", 0, "handler")),
        ("undescribed_tool", offering(tool("bare")), ("functions", 0, "name")),
        ("unclear_description", offering(go("a") | {"description": " "}),
         ("functions", 0, "description")),
        ("early_action", node(post_actions=[run("one", "transfer_call")]),
         ("post_actions", 0, "type")),
        ("silent_hangup", node("Say goodbye.", pre_actions=[END]), ("pre_actions", 0, "type")),
        ("system_role", offering(go("end")) | {"task_messages": told("system")["task_messages"]},
         ("task_messages", 0, "role")),
        ("shadowed_tool", offering(go("end", "check")), ("functions", 0, "name")),
        ("action_after_end", last(post_actions=[END, say("Bye.")]), ("post_actions", 1, "type")),
        ("action_after_end", node(pre_actions=[END], post_actions=[{"type": "ring"}, say("Bye.")]),
         ("post_actions", 1, "type")),
        ("early_hangup", last(functions=[go("end")]), ("post_actions", 0, "type")),
        ("deferred_hangup", last(respond_immediately=False), ("post_actions", 0, "type")),
        ("system_role", told("system", role_message="Be kind."), ("task_messages", 0, "role")),
        ("empty_message", last(" \n"), CONTENT),
        ("empty_message", last(task_messages=[]), ("task_messages",)),
        ("mistyped_action_type", before(run("one", "functoin")), ("pre_actions", 0, "type")),
        ("malformed_placeholder", offering(go("a") | {"description": "If {name} agrees."}),
         ("functions", 0, "description")),
        ("dead_end", node(), ("functions",)),
    ],
)  # fmt: skip
def test_a_fault_is_reported_once_at_its_field(code, start, path):
    [problem] = all_problems(around(start), BOT)
    assert (problem.code, problem.node, problem.path) == (code, "a", ("nodes", "a", *path))
    assert problem.severity == ("warning" if code in WARNINGS else "error")
    assert problem.function == (start["functions"][0]["name"] if len(path) > 1 and
                                path[0] == "functions" else None)  # fmt: skip


@pytest.mark.parametrize(
    "start",
    [
        last(r'\{{ first-name }} \{{ later }} {{"json": 1}} {"a": {"b": 1}} {{ name }}'),
        before({"type": "ring", "text": r"\{{ for_the_handler }}"}),
        before(run("three", "ring"), say("Hi.", note="Agreed with legal")),
        node(post_actions=[say("Hold on."), run("one", "transfer_call")]),
        last(post_actions=[run("one", "log_outcome"), END]),
        before(run("one", "x"), {"type": "x"}, run("one", "x")),
        before(run("sync", "x"), run("one"), run("two")),
        offering(go("end", "_Go-on2")),
        offering(tool("check", branch(ok="end", busy="a"))),
        offering(tool("check", branch(field="note", anything="end"))),
        offering(tool("opaque", branch(field="anything", at_all="end"))),
        told("system"),
        last(task_messages=[], pre_actions=[say("Hello.")]),
        node(task_messages=[], pre_actions=[END], respond_immediately=False),
    ],
)
def test_a_flow_that_works_has_no_problem(start):
    assert all_problems(around(start), BOT) == []


def found(config, manifest=BOT):
    return [(problem.code, problem.node) for problem in all_problems(config, manifest)]


def test_a_mistyped_action_type_gets_a_suggestion():
    [problem] = all_problems(flow(a=before({"type": "tts_sya"})), BOT)
    assert "Did you mean 'tts_say'?" in problem.message


def test_a_type_needs_no_handler_once_every_route_has_given_it_one():
    rest = {"b": node("Ask.", go("c"), pre_actions=[run("one", "x")]), "c": before({"type": "x"})}
    assert found(flow(a=node("Ask.", go("b")), **rest)) == []
    assert found(flow(a=node("Ask.", go("b"), go("c")), **rest)) == [("unknown_action_type", "c")]


@pytest.mark.parametrize(
    ("version", "refused"), [("1.9.0", True), ("1.17.0.dev3", False), ("2.0", False), (None, False)]
)
def test_subflows_need_a_recent_bot(version, refused):
    config = flow(flows={"bye": subflow(x=last())}, a={"flow": "bye"})
    assert found(config, bot(version=version)) == [("unsupported_by_bot", "a")] * refused


def test_unreachable_nodes_are_found_in_each_scope():
    flows = {"bye": subflow(x=last(), y=last())}
    config = flow([go("c")], flows, a={"flow": "bye", "return_to": "b"}, b=last(), c=last())
    assert found(config, None) == [("unreachable_node", "b"), ("unreachable_node", "bye.y")]


def test_a_self_loop_is_no_way_out_but_a_global_function_is():
    assert found(flow(a=node("Ask.", go("a")))) == [("dead_end", "a")]
    assert found(flow([go("b")], a=node(), b=node())) == [("dead_end", "b")]


def test_errors_come_before_warnings():
    assert found(flow(a=node("{{ nobody }}"))) == [("unset_placeholder", "a"), ("dead_end", "a")]


def test_nodes_that_hang_up_may_give_one_type_different_handlers():
    def codes(second):
        ends = {"b": last(pre_actions=[run("one", "x")]), "c": second}
        return [p.code for p in all_problems(flow(a=node("Ask.", go("b"), go("c")), **ends), None)]

    assert codes(last(pre_actions=[run("two", "x")])) == []
    leading_on = node("Ask.", go("b"), pre_actions=[run("two", "x")])
    assert codes(leading_on) == ["conflicting_action_handlers"]


def test_two_names_of_one_handler_do_not_conflict(module):
    source = """
        async def one(action, flow_manager): pass
        async def other(action, flow_manager): pass
        two = one
    """
    manifest = build_manifest(module(source))

    def codes(second):
        start = before(run("one", "x"), run(second, "x"))
        return [problem.code for problem in all_problems(around(start), manifest)]

    assert codes("two") == []
    assert codes("other") == ["conflicting_action_handlers"]


def test_a_node_with_nothing_in_it_is_pointed_out_even_if_a_global_function_leads_on():
    config = flow([go("end")], a=node("Ask.", go("b")), b={"task_messages": []}, end=last())
    assert found(config) == [("empty_message", "b")]


def test_metadata_needs_a_recent_bot():
    config = around(offering(go("end") | {"metadata": {"a": 1}}) | {"metadata": {}})
    assert [(p.code, p.path[2:]) for p in all_problems(config, bot(version="1.16.2"))] == [
        ("unsupported_by_bot", ("metadata",)),
        ("unsupported_by_bot", ("functions", 0, "metadata")),
    ]


@pytest.mark.parametrize(
    "typed",
    [
        *("{name}", "{ name }", "{{{name}}}", "{{{ name }}}", "{{ name", "{{name}", "{name}}"),
        *("name }}", "{{ name }}}", "{ { name } }", "${name}", "{first_name}", "{{}}"),
        *("{% if name %}", "[name.first]", "<name.first>", "[[name]]", "{{ name and {{ name }}"),
    ],
)
def test_each_slip_of_the_braces_is_one_warning(typed):
    assert found(flow(a=last(f"Thank {typed} and leave."))) == [("malformed_placeholder", "a")]


@pytest.mark.parametrize("typed", ["{anything}", "[name]", "<name>", "$name", "%(name)s"])
def test_a_blank_may_be_for_the_llm_but_never_for_the_voice(typed):
    assert found(flow(a=last(f"Say: Hello {typed}."))) == []
    for action in say(f"Hello {typed}."), END | {"text": f"Bye {typed}."}:
        config = flow(
            a=node(pre_actions=[action], post_actions=[END] * (action["type"] != END["type"]))
        )
        assert found(config) == [("malformed_placeholder", "a")]


@pytest.mark.parametrize(
    "text",
    [
        'Answer {"who": {"name": {{ name }}}} or {"a": {"b": null}}.',
        "<name.first>{{ name.first }}</name.first> costs $5 [pause] <break/> {}",
    ],
)
def test_other_uses_of_brackets_are_left_alone(text):
    assert found(flow(a=last(text))) == []


TOOLS = bot(open_locker=sets(), find_locker=sets("door_code"), support=sets())


def prompting(text, **fields):
    ask = node("Ask for the code.", tool("find_locker", "b"))
    return flow(
        [go("end", "give_up")], a=ask, b=node(text, go("end", "say_done"), **fields), end=last()
    )


@pytest.mark.parametrize(
    "text",
    [
        "Then call open_locker.",
        "open_locker aufrufen, sobald der Code stimmt.",
        "If it is wrong, call find_locker again.",
        "When they are finished, call `finish_up`.",
        "Use wrap_up when they are finished.",
        "Finish with the wrapUp function.",
        "Finish with say_dne.",
        "Use the support tool.",
        "Then call support.",
        "When they are finished, use wrap_up.",
    ],
)
def test_a_prompt_that_names_a_function_which_is_not_offered(text):
    assert found(prompting(text), TOOLS) == [("absent_function", "b")]


@pytest.mark.parametrize(
    "text",
    [
        "Call say_done, or give_up.",
        "Read out what find_locker returned. Do not call find_locker again.",
        "Never use open_locker. Use door_code to get in, or {{ door_code }}.",
        "Tell them to call support, to call PayPal or to write to front_desk@example.com.",
        "Read out the opening_time from the result.",
    ],
)
def test_a_prompt_may_name_other_things(text):
    assert found(prompting(text), TOOLS) == []


def test_a_role_or_a_shared_prompt_may_name_the_functions_of_other_nodes():
    assert found(prompting("Ask.", role_message="Call find_locker first."), TOOLS) == []
    assert found(prompting("Ask.", role_message="Call open_locker."), TOOLS) == [
        ("absent_function", "b")
    ]
    shared = "Call to_b, and then call to_end."
    assert found(flow(a=node(shared, go("b")), b=node(shared, go("end")), end=last())) == []


def test_a_goodbye_that_does_not_hang_up_is_a_dead_end_in_spite_of_global_functions():
    def leaving(text):
        return flow([go("end")], a=node("Ask.", go("b")), b=node(text), end=last())

    assert found(leaving("Say goodbye.")) == [("dead_end", "b")]
    assert found(leaving("If they say goodbye, call to_end.")) == []


def test_a_loop_with_no_way_out_is_reported_once():
    nodes = {"a": node("Ask.", go("b"), go("end")), "b": node("Ask.", go("c")), "end": last()}
    assert found(flow(**nodes, c=node("Ask.", go("b")))) == [("endless_loop", "c")]
    assert found(flow(**nodes, c=node("Ask.", go("a")))) == []


def test_two_functions_that_lead_apart_need_different_descriptions():
    copy = go("a") | {"description": go("end")["description"]}
    assert found(flow(a=node("Ask.", go("end"), copy), end=last())) == [
        ("unclear_description", "a")
    ]


def test_a_system_message_in_mid_call_is_safe_unless_the_context_may_be_reset():
    def later(**fields):
        return flow(a=node("Ask.", go("b")), b=told("system", role_message="Be kind.", **fields))

    assert found(later(context_strategy="append")) == []
    assert found(later()) == found(later(context_strategy="reset")) == [("system_role", "b")]


def test_a_later_node_needs_a_message_unless_it_has_words_of_its_own():
    def later(**fields):
        return flow(a=node("Ask.", go("b")), b=last(task_messages=[], **fields))

    assert found(later()) == [("empty_message", "b")]
    assert found(later(pre_actions=[say("Bye.")])) == found(later(role_message="Be brief.")) == []
