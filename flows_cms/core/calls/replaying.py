"""A recorded call as the steps of a rehearsal."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from pydantic import JsonValue

from ..format import placeholders
from ..format.parts import Branch
from ..graph.entry import filled_texts
from ..graph.links import FlowGraph
from ..rehearsal.steps import RehearsalStep, unmatched_value
from .records import CallRecord, Cause


def steps_of(
    record: CallRecord, graph: FlowGraph, samples: Mapping[str, object]
) -> list[RehearsalStep]:
    """The steps that take the call's route, and then fail as it did if a key was missing.

    A record has no state, so each key that the route needs and ``samples`` lacks gets a stand-in.
    """
    steps = [RehearsalStep(state=_stand_ins(record, graph, samples))]
    steps += _moves(record, graph)
    last = record.route[-1] if record.route else None
    target = next((use.to for use in reversed(last.functions) if use.to), None) if last else None
    for trouble in record.troubles:
        if trouble.cause == Cause.MISSING_KEY and (last is None or trouble.node == target):
            steps[-1] = steps[-1].with_state({trouble.name: None})
    return steps


def _moves(record: CallRecord, graph: FlowGraph) -> Iterator[RehearsalStep]:
    for visit, following in zip_longest(record.route, record.route[1:]):
        if (at := graph.runtime_nodes.get(visit.node)) is None:
            return
        offered = {f.name: f for f in (*graph.flow.global_functions, *at.node.functions)}
        uses = [use for use in visit.functions if use.name in offered]
        moves = [use for use in uses if use.to and (not following or use.to == following.node)]
        for use in uses:
            if offered[use.name].transition_to is None:
                yield RehearsalStep(function=use.name)
        for use in moves[-1:]:
            result: JsonValue = None
            if isinstance(branch := offered[use.name].transition_to, Branch):
                result = {branch.field: unmatched_value(branch) if use.case is None else use.case}
            yield RehearsalStep(function=use.name, result=result)


def _stand_ins(
    record: CallRecord, graph: FlowGraph, samples: Mapping[str, object]
) -> dict[str, JsonValue]:
    nodes = [graph.runtime_nodes[name].node for name in record.nodes() & graph.runtime_nodes.keys()]
    keys = {
        key for n in nodes for _path, text in filled_texts(n) for key in placeholders.keys(text)
    }
    return {key: f"({key})" for key in sorted(keys) if not placeholders.is_set(key, samples)}
