"""Naming a node from outside the flow, and beginning a call there."""

from collections import deque

from ..graph.links import FlowGraph, RuntimeNode
from ..i18n import gettext as _
from ..problems import FlowError, did_you_mean


def is_called(at: RuntimeNode, name: str) -> bool:
    """A subflow's node answers to ``runner.node``, to ``subflow.node`` and to its runner's name."""
    return name in (at.name, str(at.key), at.runner)


def find_node(graph: FlowGraph, name: str) -> RuntimeNode:
    """Raises ``FlowError`` if no node is called so."""
    found = graph.enter(graph.start._replace(name=name)) or next(
        (at for at in graph.runtime_nodes.values() if is_called(at, name)), None
    )
    if found is None:
        hint = did_you_mean(name, graph.runtime_nodes)
        raise FlowError(_("The flow has no node '%s'.") % name + hint)
    return found


def role_before(graph: FlowGraph, target: RuntimeNode) -> str | None:
    """The role message that is in force on arriving by the shortest way, unfilled."""
    start = graph.enter(graph.start)
    if start is None:
        return None
    seen, waiting = {start.name}, deque([(start, start.node.role_message)])
    while waiting:
        at, role = waiting.popleft()
        if at.name == target.name:
            return role
        for link in [*graph.outgoing.get(at.key, ()), *graph.outgoing.get(None, ())]:
            if (to := graph.follow(link, at.runner)) and to.name not in seen:
                seen.add(to.name)
                waiting.append((to, to.node.role_message or role))
    return start.node.role_message
