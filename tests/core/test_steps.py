from flows_cms.core.rehearsal.steps import RehearsalStep, replay, restarted

from .sketches import flow, go, last, node

FLOW = flow(a=node("Greet {{ caller.name }}.", go("b")), b=last("{{ price }} euros."))


def test_a_replay_stops_at_the_first_failure_and_changes_nothing_that_it_was_given():
    state = {"caller": {"name": "Ada"}}
    steps = [RehearsalStep(state={"caller.name": "Bo"}), RehearsalStep(function="to_b")]
    done = replay(FLOW, state, [*steps, RehearsalStep()])
    assert (done.steps, done.conversation.route) == (steps, ["a"])
    assert "{{ price }} has no value" in done.failure
    assert (done.state, state) == ({"caller": {"name": "Bo"}}, {"caller": {"name": "Ada"}})


def test_a_restart_keeps_the_last_value_of_each_key():
    changes = [{"caller.name": "Ada"}, {"caller": None, "price": 0}, {"caller.name": "Bo"}]
    start = restarted([RehearsalStep(state=state) for state in changes])
    assert replay(FLOW, {}, [start]).state == {"caller": {"name": "Bo"}, "price": 0}
