"""Hypothesis strategies for flow documents: valid ones, and ones that are a slip away from it."""

import copy

from hypothesis import strategies as st

NODE_NAMES = ["start", "menu", "end", "Ünï cödé", "true"]
TEXTS = st.sampled_from(["Hello.", "", " padded\n", "Hi {{ name }}", "नमस्ते"])
METADATA = st.sampled_from([{}, {"id": 1}, {"at": [1.5, None, {"deep": True}]}])
MESSAGES = st.fixed_dictionaries({"role": st.sampled_from(["developer", "user"]), "content": TEXTS})
CASES = st.sampled_from(["ok", "OK", "True", "false", "1", ""])


@st.composite
def documents(draw, *, tools=("a", "b", "c", "d"), handlers=("h", "i"), newest=True):
    """Documents that pass stage one. Without ``newest`` they have no subflows or metadata."""
    metadata = {"metadata": METADATA} if newest else {}
    tools, handlers = st.sampled_from(list(tools)), st.sampled_from(list(handlers))
    actions = st.lists(
        st.fixed_dictionaries(
            {"type": st.sampled_from(["tts_say", "end_conversation"])}, optional={"text": TEXTS}
        )
        | st.fixed_dictionaries({"type": st.just("function"), "handler": handlers})
        | st.fixed_dictionaries(
            {"type": st.just("custom")}, optional={"handler": handlers, "extra": METADATA}
        ),
        max_size=2,
    )

    def names(most):
        return draw(st.lists(st.sampled_from(NODE_NAMES), min_size=1, max_size=most, unique=True))

    def functions(targets, taken=()):
        target = st.sampled_from(targets)
        branch = st.fixed_dictionaries(
            {"field": st.just("status"), "cases": st.dictionaries(CASES, target, min_size=1)},
            optional={"default": target},
        )
        tool = st.fixed_dictionaries(
            {"name": tools}, optional={"transition_to": target | branch, **metadata}
        )
        move = st.fixed_dictionaries(
            {
                "name": tools,
                "transition_only": st.just(True),
                "description": st.just("Move on."),
                "transition_to": target,
            },
            optional=metadata,
        )
        drawn = draw(st.lists(tool | move, max_size=3))
        return list({f["name"]: f for f in drawn if f["name"] not in taken}.values())

    def node(targets):
        optional = {
            "role_message": TEXTS,
            "pre_actions": actions,
            "post_actions": actions,
            "context_strategy": st.sampled_from(["append", "reset"]),
            "respond_immediately": st.booleans(),
            **metadata,
        }
        required = {"task_messages": st.lists(MESSAGES, max_size=2)}
        drawn = draw(st.fixed_dictionaries(required, optional=optional))
        offered = functions(targets, {function["name"] for function in everywhere})
        return drawn | ({"functions": offered} if offered else {})

    main = names(4)
    everywhere = functions(main)
    nodes, flows = {}, {}
    for name in main:
        subflow = draw(st.sampled_from([None, None, "sub", "other"])) if newest else None
        if subflow is None:
            nodes[name] = node(main)
            continue
        nodes[name] = {"flow": subflow, "return_to": draw(st.sampled_from(main))}
        if subflow not in flows:
            inner = names(2)
            flows[subflow] = {
                "initial_node": inner[-1],
                "nodes": {each: node([*inner, "return"]) for each in inner},
            }
    document = {"initial_node": draw(st.sampled_from(main)), "nodes": nodes}
    document |= {k: v for k, v in [("global_functions", everywhere), ("flows", flows)] if v}
    return copy.deepcopy(document)


_KEYS = [
    *("description", "transition_only", "transition_to", "default", "handler", "task_messages"),
    *("role_message", "respond_immediately", "context_strategy", "unknown", "a.b", "return", 1),
]
_NEWEST_KEYS = ["flow", "return_to", "metadata", "flows"]
_VALUES = [
    *(None, True, False, 0, 1.5, [], {}, "", "no", "nowhere", "return", "start", "sub", "a"),
    *("function", "tts_say", "reset_with_summary", {"task_messages": []}, {"flow": "sub"}),
]


def _containers(value):
    if isinstance(value, dict | list):
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _containers(inner)


def slips(document, random, *, newest=True):
    """Copies of a document with one key or item removed, changed or added. Some are still valid."""
    values = _VALUES if newest else _VALUES[:-1]
    added = _KEYS + (_NEWEST_KEYS if newest else [])
    while True:
        slipped = copy.deepcopy(document)
        container = random.choice(list(_containers(slipped)))
        value = copy.deepcopy(random.choice(values))
        if isinstance(container, list):
            container.append(random.choice([value, *container]))
        elif not container or random.random() < 0.4:
            container[random.choice(added)] = value
        elif random.random() < 0.3:
            del container[random.choice(list(container))]
        else:
            container[random.choice(list(container))] = value
        yield slipped
