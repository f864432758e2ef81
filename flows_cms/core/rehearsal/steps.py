"""A rehearsal as a list of steps. They are plain data, so they can be kept, edited and replayed."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, JsonValue

from ..format.parts import Branch, ContextStrategy, FlowDraft
from ..problems import FlowError
from .conversation import Conversation
from .state import assign


class RehearsalStep(BaseModel):
    """Changes to the state, and then one move.

    The first step starts the call. In each later one the LLM calls ``function``, whose tool returns
    ``result``, or with no function it replies to the caller.
    """

    model_config = ConfigDict(frozen=True)

    state: dict[str, JsonValue] = {}
    """New values by dotted key. None removes a key."""

    function: str | None = None
    result: JsonValue = None

    def with_state(self, state: Mapping[str, JsonValue]) -> Self:
        """The same move after further changes, which are made last."""
        earlier = {key: value for key, value in self.state.items() if key not in state}
        return self.model_copy(update={"state": earlier | dict(state)})


@dataclass(frozen=True, slots=True, kw_only=True)
class Rehearsal:
    """How far some steps got."""

    steps: list[RehearsalStep]
    """Those that were tried. If there is a ``failure``, it is the last one's."""

    state: dict[str, Any]
    conversation: Conversation | None
    """None if the call could not start."""

    failure: str | None = None


def replay(
    flow: FlowDraft,
    state: Mapping[str, Any],
    steps: Sequence[RehearsalStep],
    *,
    context_strategy: ContextStrategy = "append",
) -> Rehearsal:
    """Take the steps in order, on a copy of ``state``, until one fails."""
    values, call = deepcopy(dict(state)), None
    tried, failure = [], None
    for step in steps:
        tried.append(step)
        for key, value in step.state.items():
            assign(values, key, deepcopy(value))
        try:
            if call is None:
                call = Conversation(flow, values, context_strategy=context_strategy)
                values = call.state
            elif step.function is None:
                call.finish_turn()
            else:
                call.call(step.function, step.result)
        except FlowError as error:
            failure = str(error)
            break
    return Rehearsal(steps=tried, state=values, conversation=call, failure=failure)


def unmatched_value(branch: Branch) -> str:
    """A value that is none of the branch's cases."""
    return max(branch.cases, key=len, default="") + "?"


def restarted(steps: Sequence[RehearsalStep]) -> RehearsalStep:
    """A first step that makes all the changes that ``steps`` made to the state."""
    start = RehearsalStep()
    for step in steps:
        start = start.with_state(step.state)
    return start
