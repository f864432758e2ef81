"""Rules on how the nodes are joined, going by the arrows alone."""

from collections.abc import Iterable

from ...format.parts import RETURN, FlowDraft, Function, NodeKey, Subflow
from ...i18n import gettext as _
from .review import Problems, Review


def unreachable_nodes(review: Review) -> Problems:
    flow = review.flow
    scopes: list[tuple[str | None, FlowDraft | Subflow]] = [(None, flow), *flow.flows.items()]
    finished = {name for name, sub in flow.flows.items() if sub.nodes and not sub.returns}
    for subflow, scope in scopes:
        reached = {scope.initial_node}
        if subflow is None:
            reached |= _targets(flow.global_functions)
        pending = list(reached)
        while pending:
            name = pending.pop()
            if subflow is not None and name == RETURN:
                continue
            node = scope.nodes.get(name)
            if node is None:
                # Stage one reports the loose end, which may well be meant for the nodes left over.
                reached = set(scope.nodes)
                break
            targets = _targets(node.functions)
            if node.flow is not None and node.flow not in finished:
                targets.add(node.return_to or "")
            pending += targets - reached
            reached |= targets
        for name in scope.nodes:
            if name not in reached:
                key = NodeKey(subflow, name)
                message = _(
                    "%s cannot be reached from the start, so no caller gets there. Lead a "
                    "function to it, or delete it."
                )
                yield key.problem("unreachable_node", message % key.describe(), severity="warning")


def dead_ends(review: Review) -> Problems:
    anywhere = {NodeKey(None, name) for name in _targets(review.flow.global_functions)}
    for key, node in review.nodes.items():
        if len(anywhere) > 1 or anywhere - {key}:
            continue
        if not any(_leaves(key, function) for function in node.functions) and not node.ends_call:
            message = _(
                "%s leads nowhere and never ends the call, so the caller stays there until they "
                "hang up. Add a function that moves on, or an action that ends the call."
            )
            yield key.problem("dead_end", message % key.describe(), "functions", severity="warning")


def _leaves(key: NodeKey, function: Function) -> bool:
    # One that only moves on is meant to leave, even while it has no target yet.
    if function.transition_only and function.transition_to is None:
        return True
    return any(target != key.name for _case, target in function.exits())


def _targets(functions: Iterable[Function]) -> set[str]:
    return {target for function in functions for _case, target in function.exits()}
