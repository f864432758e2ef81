"""Takes a scenario through its expected calls with no LLM, to prove its route and placeholders.

A turn that lists no calls leaves the route open. So the walk keeps a few conversations, one for
each node that the LLM could have reached, and fails only when none of them can go on.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from ..format.parts import ContextStrategy, FlowDraft
from ..graph.links import FlowGraph, Link
from ..i18n import gettext as _
from ..problems import FlowError
from .conversation import Conversation, ConversationEvent, FunctionUse
from .outcome import ScenarioFailure
from .scenario import MAX_CALLS_IN_TURN, Scenario, StandIn, Turn
from .starting import find_node, is_called
from .state import lay_over

MAX_OPEN_ROUTES = 50


class Walk(NamedTuple):
    failure: ScenarioFailure | None
    links: list[Link]
    """Those that were taken, by the shortest route where that was left open."""

    events: Sequence[ConversationEvent] = ()


def begin(flow: FlowDraft, samples: Mapping[str, Any], scenario: Scenario) -> Conversation:
    state = deepcopy(dict(samples))
    lay_over(state, scenario.state)
    lay_over(state, scenario.turns[0].state)
    strategy: ContextStrategy = "reset" if scenario.resets else "append"
    return Conversation(flow, state, context_strategy=strategy, start=scenario.start)


def walk(flow: FlowDraft, samples: Mapping[str, Any], scenario: Scenario) -> Walk:
    try:
        routes = [begin(flow, samples, scenario)]
    except FlowError as error:
        return Walk(ScenarioFailure.at(1, None, str(error)), [])
    for number, turn in enumerate(scenario.turns, 1):
        reached: dict[str, Conversation] = {}
        failures = []
        for route in routes:
            for call, error_text in _ways_through(route, turn, opens=number == 1):
                if error_text:
                    failures.append(ScenarioFailure.at(number, call, error_text))
                elif turn.expect.node and not is_called(call.current, turn.expect.node):
                    failures.append(_wrong_node(flow, number, call, turn))
                elif len(reached) < MAX_OPEN_ROUTES:
                    reached.setdefault(call.node, call)
        if not reached:
            # Where the route is open, a way that broke says more than one that led elsewhere.
            return Walk(min(failures, key=lambda failure: bool(failure.expected)), routes[0].links)
        routes = list(reached.values())
    return Walk(None, routes[0].links, routes[0].events)


def names_what_is_absent(flow: FlowDraft, scenario: Scenario) -> bool:
    """Whether the scenario expects a node or a function that the flow does not have at all."""
    nodes = {scenario.start, *(turn.expect.node for turn in scenario.turns)} - {""}
    calls = {name for turn in scenario.turns for name in turn.expect.calls or ()}
    present = FlowGraph(flow).runtime_nodes.values()
    return bool(calls - {offer.function.name for offer in flow.offers()}) or not all(
        any(is_called(at, name) for at in present) for name in nodes
    )


def expected_node(name: str) -> str:
    return _("The call is in node '%s'.") % name


def _wrong_node(flow: FlowDraft, number: int, call: Conversation, turn: Turn) -> ScenarioFailure:
    try:
        find_node(FlowGraph(flow), turn.expect.node)
    except FlowError as error:
        happened = str(error)
    else:
        happened = _("The route leads to node '%s'.") % call.node
    return ScenarioFailure.at(number, call, happened, expected_node(turn.expect.node))


def _ways_through(
    route: Conversation, turn: Turn, *, opens: bool
) -> Iterator[tuple[Conversation, str]]:
    """Each state that the turn can end in, with the error that stopped it there, if any."""
    call = route.fork()
    try:
        lay_over(call.state, turn.state)
        if opens and turn.caller:
            call.say("…")
        if turn.caller or not opens:
            call.hear(turn.caller)
        if turn.expect.calls is None:
            yield from _open_ways(call, turn)
            return
        for index, name in enumerate(turn.expect.calls):
            _use(call, name, turn.stand_in(name, turn.expect.calls[:index]))
    except FlowError as error:
        yield call, str(error)
    else:
        yield _finished(call)


def _open_ways(start: Conversation, turn: Turn) -> Iterator[tuple[Conversation, str]]:
    """The nodes that some calls lead to, nearest first. Tools with a stand-in are tried first."""
    ways: list[tuple[Conversation, list[str]]] = [(start, [])]
    seen = {start.node}
    for call, made in ways:
        names = sorted((f.name for f in call.functions), key=lambda name: name not in turn.tools)
        for name in names if call.prompt and len(made) < MAX_CALLS_IN_TURN else ():
            stand_in, onward = turn.stand_in(name, made), call.fork()
            try:
                _use(onward, name, stand_in)
            except FlowError as error:
                if stand_in or call.offer(name).function.transition_only:
                    yield onward, str(error)
                continue
            is_new = onward.node not in seen or (stand_in and name not in made)
            if is_new and len(ways) < MAX_OPEN_ROUTES:
                seen.add(onward.node)
                ways.append((onward, [*made, name]))
    # A stand-in is there because its tool is likely to be called.
    ways.sort(key=lambda way: -len(turn.tools.keys() & way[1]))
    for call, _made in ways:
        yield _finished(call)


def _use(call: Conversation, name: str, stand_in: StandIn | None) -> None:
    call.use([stand_in_use(call, name, stand_in)])


def stand_in_use(
    call: Conversation, name: str, stand_in: StandIn | None, **details: Any
) -> FunctionUse:
    """Store what the tool would have, and give what it would return."""
    function = call.offer(name).function
    if stand_in is None and not isinstance(function.transition_to, str | None):
        message = _("'%s' branches on its result, and this turn gives it no stand-in.")
        raise FlowError(message % name)
    if stand_in is None or function.transition_only:
        stand_in = StandIn()
    lay_over(call.state, stand_in.state)
    return FunctionUse(
        name=name, result=stand_in.result, no_response=stand_in.no_response, **details
    )


def _finished(call: Conversation) -> tuple[Conversation, str]:
    try:
        call.say("…")
    except FlowError as error:
        return call, str(error)
    return call, ""
