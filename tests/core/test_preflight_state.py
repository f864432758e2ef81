"""Placeholders are checked along the routes that a call can take."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core.format.placeholders import keys
from flows_cms.core.graph.entry import filled_texts, hangs_up_on_entry
from flows_cms.core.graph.links import FlowGraph, function_links
from flows_cms.core.manifest import Handler, Writes
from flows_cms.core.validation import all_problems

from .sketches import END, bot, branch, flow, flows, go, last, node, run, say, sets, subflow, tool

SET, MAYBE, UNSET = None, "maybe_unset_placeholder", "unset_placeholder"
BOT = bot(
    ["shop"],
    {"ring": Writes(keys=["name"])},
    ask=sets("name"),
    decide=sets("name", status=("yes", "no")),
    check=sets(status=("yes", "no")),
    opaque=sets(unreadable=True),
    guard=Handler(reads=("name",)),
)
USE = last("Thank {{ name }}.")


def placeholder_problems(config, manifest=BOT):
    return [p for p in all_problems(config, manifest) if p.code in (MAYBE, UNSET)]


def offers(*functions, **fields):
    return node("Ask.", *functions, **fields)


def through(*functions):
    flows = {"sub": subflow(x=offers(*functions))}
    return flow(flows=flows, a={"flow": "sub", "return_to": "z"}, z=USE)


ROUTES = {
    "the only way in sets it": (SET, flow(a=offers(tool("ask", "z")), z=USE)),
    "a second way in does not": (UNSET, flow(a=offers(tool("ask", "z"), go("z")), z=USE)),
    "a shadowed tool": (UNSET, flow(a=offers(go("z", "ask")), z=USE)),
    "a tool that stays": (MAYBE, flow(a=offers(tool("ask"), go("z")), z=USE)),
    "a self-loop": (MAYBE, flow(a=offers(tool("ask", "a"), go("z")), z=USE)),
    "a branch that can stay": (
        MAYBE, flow(a=offers(tool("decide", branch(yes="z")), go("z")), z=USE)),
    "a branch that cannot stay": (
        UNSET, flow(a=offers(tool("decide", branch(yes="z", no="z")), go("z")), z=USE)),
    "a default that is never taken": (
        SET, flow(a=offers(tool("check", branch("z", yes="b", no="b"))),
                  b=offers(tool("ask", "z")), z=USE)),
    "a detour": (UNSET, flow(a=offers(go("b"), go("z")), b=offers(tool("ask", "a")), z=USE)),
    "a detour that a tool insists on": (
        MAYBE, flow(a=offers(tool("guard", branch(yes="z", no="b"))),
                    b=offers(tool("ask", "a")), z=USE)),
    "a tool that looks but cannot choose": (
        UNSET, flow(a=offers(tool("guard", "z"), go("b")), b=offers(tool("ask", "a")), z=USE)),
    "a global tool that stays": (MAYBE, flow([tool("ask")], a=offers(go("z")), z=USE)),
    "a global tool that loops": (MAYBE, flow([tool("ask", "a")], a=offers(go("z")), z=USE)),
    "a global tool that leads there": (SET, flow([tool("ask", "z")], a=offers(), z=USE)),
    "a global short cut": (UNSET, flow([go("z")], a=offers(tool("ask", "z")), z=USE)),
    "nothing runs before the start": (UNSET, flow([tool("ask"), tool("opaque")], z=USE)),
    "unreadable code on the way": (MAYBE, flow(a=offers(tool("opaque", "z")), z=USE)),
    "unreadable code on another way": (UNSET, flow(a=offers(tool("opaque", "z"), go("z")), z=USE)),
    "a missing tool": (MAYBE, flow(a=offers(tool("gone", "z")), z=USE)),
    "an earlier pre-action": (SET, flow(a=offers(go("z"), pre_actions=[run("ask")]), z=USE)),
    "a post-action that the LLM does not wait for": (
        MAYBE, flow(a=offers(go("z"), post_actions=[run("ask")]), z=USE)),
    "a custom post-action": (SET, flow(a=offers(go("z"), post_actions=[{"type": "ring"}]), z=USE)),
    "a registered action": (SET, flow(a=offers(go("z"), pre_actions=[{"type": "ring"}]), z=USE)),
    "a deferred post-action": (
        MAYBE, flow(a=offers(go("z"), post_actions=[run("ask")], respond_immediately=False),
                    z=USE)),
    "its own pre-action": (UNSET, flow(a=offers(go("z")), z=USE | {"pre_actions": [run("ask")]})),
    "a way on after the hang-up": (
        SET, flow(a=offers(tool("ask", "z"), go("b")), b=last(functions=[go("z")]), z=USE)),
    "a way on before a deferred hang-up": (
        UNSET, flow(a=last(functions=[go("z")], respond_immediately=False), z=USE)),
    "a subflow that sets it": (SET, through(tool("ask", "return"))),
    "a subflow that can skip it": (UNSET, through(tool("ask", "return"), go("return"))),
    "a subflow returns to its own runner": (
        SET, flow(flows={"sub": subflow(x=offers(go("return")))},
                  a={"flow": "sub", "return_to": "b"}, b=offers(tool("ask", "c")),
                  c={"flow": "sub", "return_to": "z"}, z=USE)),
    "no route at all": (SET, flow(a=last(), z=USE)),
}  # fmt: skip


@pytest.mark.parametrize(("code", "config"), ROUTES.values(), ids=ROUTES)
def test_verdict(code, config):
    assert [(p.code, p.node) for p in placeholder_problems(config)] == [(code, "z")] * bool(code)


@pytest.mark.parametrize(
    ("written", "used", "is_set"),
    [
        ("order", "order.size", True),
        ("order.size", "order", True),
        ("order.size", "order.size.label", True),
        ("order.size", "order.colour", False),
        ("order", "orders", False),
    ],
)
def test_dotted_paths(written, used, is_set):
    config = flow(a=offers(tool("ask", "z")), z=last("{{ " + used + " }}"))
    for manifest in bot(ask=sets(written)), bot([written], ask=sets()):
        assert [p.code for p in placeholder_problems(config, manifest)] == [UNSET] * (not is_set)


def test_a_mistyped_key_is_reported_at_each_field_with_a_suggestion():
    start = last("{{ shpo }} {{ shpo }}", role_message="{{ shpo }}", pre_actions=[say("{{shpo}}")])
    problems = placeholder_problems(flow(a=start, off_route=last("{{ shpo }}")))
    assert [problem.path[1:] for problem in problems] == [
        ("a", "role_message"),
        ("a", "task_messages", 0, "content"),
        ("a", "pre_actions", 0, "text"),
        ("off_route", "task_messages", 0, "content"),
    ]
    assert all("Did you mean 'shop'?" in problem.message for problem in problems)


@pytest.mark.parametrize(
    ("written", "used", "code", "meant"),
    [
        (["order"], "ordr.size", UNSET, "order.size"),
        (["order.crust_style"], "ordr", UNSET, "order"),
        (["order", "order.size"], "order.szie", MAYBE, "order.size"),
        (["order", *(f"key_{n}" for n in range(300))], "ordr", UNSET, "order"),
    ],
)
def test_a_slip_in_any_part_of_a_key_gets_a_suggestion(written, used, code, meant):
    config = flow(a=offers(tool("ask", "z")), z=last("{{ " + used + " }}"))
    [problem] = placeholder_problems(config, bot(ask=sets(*written)))
    assert problem.code == code
    assert problem.message.endswith(f"Did you mean '{meant}'?")


def test_a_slip_after_an_undeclared_action_type_is_a_warning_with_a_suggestion():
    start = offers(tool("ask", "z"), pre_actions=[{"type": "ring"}])
    manifest = bot([], {"ring": Writes(incomplete=True)}, ask=sets("name"))
    [problem] = placeholder_problems(flow(a=start, z=last("{{ nmae }}")), manifest)
    assert problem.code == MAYBE
    assert problem.message.endswith("Did you mean 'name'?")


def test_the_shortest_bad_route_is_shown_once_with_what_sets_the_key():
    config = flow(
        a=offers(tool("ask", "y"), go("b"), go("c")),
        b=offers(go("c")),
        c=offers(go("y")),
        y=node("{{ name }}", go("z")),
        z=USE,
    )
    [problem] = placeholder_problems(config)
    assert "a → c → y, arriving by 'to_y'" in problem.message
    assert "'ask'" in problem.message


def test_a_very_long_route_is_followed_and_abridged():
    chain = {f"n{i}": offers(go(f"n{i + 1}")) for i in range(3000)}
    [problem] = placeholder_problems(flow(**chain, n3000=USE))
    assert "n0 → … → n2984" in problem.message


WRITERS = {"p": "k", "q": "m", "r": "k", "s": "m", "t": "k"}


def lacking(config, key, *, hopeful):
    """The nodes that some call enters without ``key``, by walking every step of the flow."""
    graph = FlowGraph(config)
    seen, pending = {}, [graph.enter(graph.start)]
    while pending:
        step = pending.pop()
        if step.name in seen:
            continue
        seen[step.name] = str(step.key)
        here = step.node
        certain = here.pre_actions + here.post_actions * hopeful
        if (
            hangs_up_on_entry(here)
            or any(WRITERS.get(action.handler) == key for action in certain)
            or any(key in keys(text) for _path, text in filled_texts(here))
        ):
            continue
        onward = []
        for offer in config.offers_of(None) + config.offers_of(step.key):
            function, is_global = offer.function, offer.owner is None
            names = [target for _case, target in function.exits()]
            steps = [graph.follow(link, step.runner) for link in function_links(offer)]
            if function.transition_only or WRITERS.get(function.name) != key:
                onward += steps
                continue
            to = function.transition_to
            stays = to is None or not (isinstance(to, str) or to.default)
            loops = step.key in [s.key for s in steps] if is_global else step.key.name in names
            if hopeful and (stays or loops):
                break
        else:
            pending += onward
    return set(seen.values())


@settings(max_examples=200)
@given(
    flows(
        texts=st.sampled_from(["Hi."] * 6 + ["{{ k }}", "{{ m }}"]),
        actions=st.sampled_from([say("Hi.")] * 12 + [run("p"), run("q"), END]),
        tools=["idle", *WRITERS],
        cases=["yes", "no"],
    )
)
def test_verdicts_match_a_walk_of_every_route(config):
    manifest = bot(idle=sets(), **{name: sets(key) for name, key in WRITERS.items()})
    expected = set()
    for key in "km":
        unset, doubtful = (lacking(config, key, hopeful=hope) for hope in (True, False))
        for place, written in config.all_nodes():
            for path, text in filled_texts(written):
                if key in keys(text) and str(place) in doubtful:
                    expected.add((UNSET if str(place) in unset else MAYBE, place.path + path))
    assert {(p.code, p.path) for p in placeholder_problems(config, manifest)} == expected
