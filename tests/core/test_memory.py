"""A check that reuses an earlier one finds exactly what a fresh one does."""

from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json

from flows_cms.core.format.parts import FlowDraft, document_nodes
from flows_cms.core.graph.links import FlowGraph
from flows_cms.core.manifest import Handler, Outcome
from flows_cms.core.validation import check
from flows_cms.core.validation.memory import CheckMemory
from flows_cms.core.validation.preflight import branches

from .sketches import END, bot, branch, flow, flows, go, last, node, run, say, sets, tool

TEXTS = [
    "Use the help tool to pay.",
    "Call onwards.",
    "Use the onward tool.",
    "Goodbye.",
    "",
    "Hi {{ name }}",
    "Hi {name}",
    "{{ city }}",
    "{city} {{ x",
    "Call look_up.",
]
ACTIONS = [
    END,
    END | {"text": "Bye {{ name }}"},
    say(""),
    say("[city]", txet="a b"),
    run("pay"),
    run("note", "functon"),
    run("look_up", "transfer"),
    {"type": "transfer", "to": "{{ city }}"},
]
DRAFTS = flows(
    texts=st.sampled_from(TEXTS),
    actions=st.sampled_from(ACTIONS),
    tools=["look_up", "pay", "bad name", "note", "help"],
    cases=["yes", "no", "yess"],
)
HANDLERS = {
    "look_up": sets("city", status=("yes", "no")),
    "pay": Handler(results={"status": ()}, seen={"status": ("yes",)}, action_fault="it is a tool"),
    "note": Handler(outcomes=(Outcome(empty=True),)),
}
MANIFESTS = [
    bot(("name",), version="1.15.0", **HANDLERS),
    bot(("name",), version="1.19.0", **HANDLERS | {"look_up": sets("city", status=("no",))}),
    bot(pay=sets()),
    None,
]


def edit(draw, document, donor):
    nodes, spare = document["nodes"], [node for _key, node in document_nodes(deepcopy(donor))]
    name = draw(st.sampled_from("abcde"))
    match draw(st.sampled_from(["node", "words", "delete", "move", "start", "rest"])):
        case "node":
            nodes[name] = draw(st.sampled_from(spare))
        case "words":
            message = {"role": "nobody", "content": draw(st.sampled_from(TEXTS))}
            nodes.setdefault(name, {})["task_messages"] = [message]
        case "delete":
            nodes.pop(name, None)
        case "move" if name in nodes:
            nodes[draw(st.sampled_from([name, "z"]))] = nodes.pop(name)
        case "start":
            document["initial_node"] = name
        case "rest":
            document.update(deepcopy(donor), nodes=nodes)


@settings(max_examples=60)
@given(DRAFTS, DRAFTS, st.data())
def test_no_run_of_edits_makes_a_remembered_check_differ(first, donor, data):
    document, memory, earlier = first.document(), CheckMemory(), []
    manifest, samples = data.draw(st.sampled_from(MANIFESTS)), []
    for _step in range(8):
        body = to_json(document)
        fresh = FlowDraft.model_validate_json(body)
        assert memory.check(body, manifest, samples) == check(fresh, manifest, samples=samples)
        assert memory.reader.read(body).links == FlowGraph(fresh).links
        earlier.append(deepcopy(document))
        match data.draw(st.integers(0, 8)):
            case 8:
                document = deepcopy(data.draw(st.sampled_from(earlier)))
            case 6:
                manifest = data.draw(st.sampled_from(MANIFESTS))
            case 7:
                samples = data.draw(st.lists(st.sampled_from(["city", "name", "nme"]), max_size=2))
            case _:
                edit(data.draw, document, donor.document())


def test_a_key_that_one_node_starts_to_use_changes_what_another_is_told():
    memory = CheckMemory()

    def codes(text):
        draft = flow(a=node("In {city}.", go("b")), b=last(text))
        return [each.code for each in memory.check(to_json(draft.document()), None, ()).problems]

    assert codes("Goodbye.") == []
    assert codes("Goodbye, {{ city }}.") == ["malformed_placeholder"]


def test_only_the_edited_node_is_looked_at_again(monkeypatch):
    memory, manifest, seen = CheckMemory(), MANIFESTS[0], []

    def body(text):
        look_up = tool("look_up", branch(maybe="b"))
        return to_json(flow(a=node("Ask.", look_up), b=node(text, go("a"))).document())

    memory.check(body("Before."), manifest, ())
    monkeypatch.setattr(branches, "tool_of", lambda function, _bot: seen.append(function.name))
    found = memory.check(body("After."), manifest, ())
    assert seen == ["to_a"]
    assert "impossible_case" in [each.code for each in found.problems]
