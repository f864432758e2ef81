"""Short ways to write flows and manifests in tests, and a strategy for whole flows."""

from hypothesis import strategies as st

from flows_cms.core.format.parts import FlowDraft
from flows_cms.core.manifest import Handler, Manifest, Writes

END = {"type": "end_conversation"}


def node(text="Help the caller.", *functions, **fields):
    messages = [{"role": "developer", "content": text}]
    return {"task_messages": messages, "functions": list(functions)} | fields


def last(text="Say goodbye.", **fields):
    return node(text, **{"post_actions": [END]} | fields)


def go(target, name=None):
    """A function that only moves on."""
    name = name or f"to_{target}"
    description = f"Go to {target}."
    return {
        "name": name,
        "transition_only": True,
        "description": description,
        "transition_to": target,
    }


def tool(name, to=None):
    return {"name": name, "transition_to": to}


def branch(default=None, field="status", **cases):
    return {"field": field, "cases": cases, "default": default}


def say(text, **extras):
    return {"type": "tts_say", "text": text} | extras


def run(handler, type="function"):
    return {"type": type, "handler": handler}


def subflow(**nodes):
    return {"initial_node": next(iter(nodes), ""), "nodes": nodes}


def flow(global_functions=(), flows=None, **nodes):
    """A draft that starts at the first of ``nodes``."""
    rest = {"global_functions": list(global_functions), "flows": flows or {}}
    return FlowDraft.model_validate(subflow(**nodes) | rest)


def sets(*keys, unreadable=False, **results):
    """A handler that writes ``keys`` and, if any are given, returns only ``results``."""
    return Handler(
        description="Does its job.",
        writes=Writes(keys=keys, incomplete=unreadable),
        results=results or None,
    )


def bot(facts=(), action_types=None, version=None, **handlers):
    return Manifest(
        handlers=handlers,
        session_facts=facts,
        global_tools={},
        action_types=action_types or {},
        pipecat_version=version,
    )


@st.composite
def flows(draw, *, texts, actions, tools, cases, subflows=True):
    """Flows that pass stage one. The last two of ``tools`` are kept for global functions."""

    def functions(names, targets, most):
        target = st.sampled_from(targets)
        table = st.dictionaries(st.sampled_from(cases), target, min_size=1)
        branches = st.builds(lambda d, c: branch(d) | {"cases": c}, st.none() | target, table)
        chosen = draw(st.lists(st.sampled_from(names), unique=True, max_size=most))
        return [
            go(draw(target), name)
            if draw(st.integers(0, 3)) == 3
            else tool(name, draw(st.one_of(target, branches, st.none())))
            for name in chosen
        ]

    def prompting(targets):
        message = st.fixed_dictionaries(
            {"role": st.sampled_from(["developer", "user"]), "content": texts}
        )
        onward = [go(draw(st.sampled_from(targets)), "onward")] if draw(st.booleans()) else []
        return {
            "role_message": draw(st.none() | texts),
            "task_messages": draw(st.lists(message, max_size=2)),
            "pre_actions": draw(st.lists(actions, max_size=2)),
            "post_actions": draw(st.lists(actions, max_size=2)),
            "functions": onward + functions(tools[:-2], targets, 3),
            "context_strategy": draw(st.sampled_from([None, "append", "reset"])),
            "respond_immediately": draw(st.booleans()),
        }

    names = ["a", "b", "c", "d", "e"][: draw(st.integers(2, 5))]
    runners = draw(st.sets(st.sampled_from(names), max_size=2)) if subflows else set()
    nodes = {
        name: {"flow": "sub", "return_to": draw(st.sampled_from(names))}
        if name in runners
        else prompting(names)
        for name in names
    }
    inner = {name: prompting(["y", "return", "x"]) for name in "xy"} if runners else None
    return flow(functions(tools[-2:], names, 2), inner and {"sub": subflow(**inner)}, **nodes)
