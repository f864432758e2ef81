import pytest

from flows_cms.core import Conversation, FlowError

from .sketches import END, branch, flow, go, last, node, run, say, subflow, tool


def happened(conversation):
    return [(event.kind, event.at.name) for event in conversation.events]


def test_entering_follows_the_order_of_a_real_call():
    start = node(
        "Greet {{ name }}.",
        role_message="Serve {{ name }}.",
        pre_actions=[say("Hello {{ name }}."), run("look_up")],
        post_actions=[END | {"text": "Bye {{ name }}."}, say("Never said.")],
        context_strategy="reset",
    )
    conversation = Conversation(flow(start=start), {"name": "Ada"})
    assert [event.kind for event in conversation.events] == [
        *("entered", "spoken", "action", "role", "reset", "told", "reply", "spoken", "hangup")
    ]
    assert [message.content for message in conversation.context] == [
        "Greet Ada.",
        "Bye {{ name }}.",
    ]
    assert conversation.role_message == "Serve Ada."
    assert conversation.ended
    assert conversation.functions == []


def test_the_state_passed_in_is_left_alone():
    samples = {"order": {"size": 1}}
    Conversation(flow(start=node()), samples).state["order"]["size"] = 2
    assert samples == {"order": {"size": 1}}


def test_a_failed_entry_leaves_the_call_where_it_was_and_it_can_go_on():
    conversation = Conversation(flow(start=node("Ask.", go("end")), end=last("Bye {{ name }}.")))
    with pytest.raises(FlowError, match=r"'end'.*hears nothing.*\{\{ name \}\}"):
        conversation.call("to_end")
    assert conversation.route == ["start"]
    conversation.state["name"] = "Ada"
    conversation.call("to_end")
    assert conversation.route == ["start", "end"]


def test_a_branch_moves_stays_or_fails_by_the_result():
    conversation = Conversation(flow(a=node("Ask.", tool("check", branch(true="b"))), b=last()))
    with pytest.raises(FlowError, match="no 'status'"):
        conversation.call("check", {"state": True})
    conversation.call("check", {"status": False})
    assert happened(conversation)[-2:] == [("called", "a"), ("stayed", "a")]
    conversation.call("check", {"status": "TRUE"})
    assert conversation.node == "b"


def test_deferred_post_actions_wait_for_a_turn_and_are_dropped_on_leaving():
    waiting = flow(a=last(functions=[go("b")], respond_immediately=False), b=node())
    stays, leaves = Conversation(waiting), Conversation(waiting)
    assert happened(stays)[-1] == ("waiting", "a")
    stays.finish_turn()
    leaves.call("to_b")
    leaves.finish_turn()
    assert (stays.ended, leaves.ended) == (True, False)


def test_subflows_return_and_global_functions_leave_them():
    flows = {"ask": subflow(end=node("Ask.", go("return")))}
    config = flow([go("end")], flows, one={"flow": "ask", "return_to": "one"}, end=last())
    conversation = Conversation(config)
    assert [function.name for function in conversation.functions] == ["to_end", "to_return"]
    conversation.call("to_return")
    conversation.call("to_end")
    assert conversation.route == ["one.end", "one.end", "end"]


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        (flow(), "no node to start at"),
        (flow(a=node("{{ name }}")), "hears nothing"),
        (flow(a=node(pre_actions=[say("")])), "freezes"),
        (flow(a=node()), "does not offer"),
        (flow(a=node("Ask.", go("gone"))), "no node to go on with"),
        (flow(a=last()), "has ended"),
    ],
)
def test_what_cannot_happen_is_explained(config, complaint):
    with pytest.raises(FlowError, match=complaint):
        Conversation(config).call("to_gone")
