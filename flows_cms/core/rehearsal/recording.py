"""Turning a chat or a rehearsal into a scenario that expects the route which it took."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..format.parts import FlowDraft
from ..i18n import gettext as _
from ..problems import FlowError
from .playing import Play
from .scenario import MAX_TURNS, Scenario, parse_scenario
from .steps import RehearsalStep, replay


def scenario_of_chat(name: str, play: Play) -> Scenario:
    """``play`` has run to its end, on a scenario whose first turn is the opening."""
    turns = []
    for turn, played in zip(play.scenario.turns, play.turns, strict=True):
        tools = {tool: turn.tools[tool] for tool in played.calls if tool in turn.tools}
        expect = {"calls": played.calls, "node": played.node}
        turns.append(dict(turn) | {"tools": tools, "expect": expect})
    return parse_scenario(dict(play.scenario) | {"name": name, "turns": turns})


def scenario_of_steps(
    name: str,
    flow: FlowDraft,
    state: Mapping[str, Any],
    steps: Sequence[RehearsalStep],
    *,
    resets: bool = False,
    variant: str = "",
) -> Scenario:
    """It has no lines of the caller's, and so proves only its route until someone adds them."""
    if len(steps) > MAX_TURNS:
        raise FlowError(_("A scenario has at most %d turns. Save a shorter route.") % MAX_TURNS)
    turns = []
    for count, step in enumerate(steps, 1):
        done = replay(flow, state, steps[:count], context_strategy="reset" if resets else "append")
        if done.failure or done.conversation is None:
            raise FlowError(done.failure)
        calls = [step.function] if step.function and count > 1 else []
        tools = {} if step.result is None else {name: {"result": step.result} for name in calls}
        expect = {"calls": calls, "node": done.conversation.node}
        turns.append({"state": step.state, "tools": tools, "expect": expect})
    return parse_scenario({"name": name, "variant": variant, "resets": resets, "turns": turns})
