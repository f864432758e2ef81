"""Adds to a built ``Flow`` the events that Pipecat lacks.

Each function and each ``function`` action gets a wrapper. Each list of actions gets marks: custom
actions that tell how far the list has come. A mark goes only where Pipecat would wait anyway, or
has nothing to wait for, so the timing of a call stays the same.

A probe finds its listener by the ``FlowManager`` that runs it. So calls may share a ``Flow``, and
those that nobody watches run as before.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakSet, WeakValueDictionary

from pipecat.flows import Flow, FlowManager

PRE_ACTIONS, POST_ACTIONS = "pre_actions", "post_actions"
BUILT_IN = ("tts_say", "end_conversation", "function")

Action = dict[str, Any]
Step = Callable[[], Awaitable[Any]]


@dataclass(frozen=True, eq=False, slots=True)
class ActionList:
    """A node's pre-actions or post-actions, without the marks."""

    node: Any
    phase: str
    actions: list[Action]

    def place(self, position: int) -> str:
        return f"{self.phase}.{position}"


class Listener(Protocol):
    def reach(self, actions: ActionList, position: int) -> None:
        """All the actions before ``position`` are done."""

    async def run_action(self, actions: ActionList, position: int, step: Step) -> None: ...

    async def run_function(self, written: Any, timeout: float | None, step: Step) -> Any: ...


# A listener holds its manager, so the id stays its own.
_listeners: WeakValueDictionary[int, Listener] = WeakValueDictionary()
_probed: WeakSet[Flow] = WeakSet()


def listen(flow: Flow, manager: FlowManager, listener: Listener) -> None:
    _listeners[id(manager)] = listener
    if flow in _probed:
        return
    _probed.add(flow)
    _probe_functions(flow.global_functions, flow.config.global_functions)
    for name, written in _runtime_nodes(flow.config):
        node: Any = flow.node(name)
        _probe_functions(node.get("functions", []), written.functions)
        node[PRE_ACTIONS] = _marked(ActionList(node, PRE_ACTIONS, node.get(PRE_ACTIONS, [])))
        if POST_ACTIONS in node:
            node[POST_ACTIONS] = _marked(ActionList(node, POST_ACTIONS, node[POST_ACTIONS]))


def is_watched(manager: FlowManager) -> bool:
    return id(manager) in _listeners


def is_probed(node: Any) -> bool:
    """Whether a node is a flow's, and not one that the bot's code built."""
    return any(action.get("handler") is _reach for action in node.get(PRE_ACTIONS, []))


def unmarked(node: Any, phase: str) -> list[Action]:
    return [action for action in node.get(phase, []) if action.get("handler") is not _reach]


def _runtime_nodes(config: Any) -> Iterator[tuple[str, Any]]:
    for name, node in config.nodes.items():
        # Pipecat has subflows from 1.17.
        if subflow := getattr(node, "flow", None):
            for inner_name, inner in config.flows[subflow].nodes.items():
                yield f"{name}.{inner_name}", inner
        else:
            yield name, node


def _probe_functions(schemas: list[Any], written: list[Any]) -> None:
    by_name = {function.name: function for function in written}
    for schema in schemas:
        # The bot's code may have added functions of its own to a node.
        if function := by_name.get(getattr(schema, "name", None)):
            schema.handler = _function_probe(schema.handler, function, schema.timeout_secs)


def _function_probe(handler: Any, written: Any, timeout: float | None) -> Any:
    async def probe(arguments: Any, manager: FlowManager) -> Any:
        if listener := _listeners.get(id(manager)):
            return await listener.run_function(
                written, timeout, lambda: handler(arguments, manager)
            )
        return await handler(arguments, manager)

    return probe


def _action_probe(handler: Any, actions: ActionList, position: int) -> Any:
    async def probe(action: Action, manager: FlowManager) -> None:
        if listener := _listeners.get(id(manager)):
            await listener.run_action(actions, position, lambda: handler(action, manager))
        else:
            await handler(action, manager)

    return probe


def _marked(listed: ActionList) -> list[Action]:
    def mark(position: int) -> Action:
        return {"type": "flows_cms_mark", "handler": _reach, "at": (listed, position)}

    marked = [mark(0)]
    for position, action in enumerate(listed.actions):
        if action["type"] == "function":
            action["handler"] = _action_probe(action["handler"], listed, position)
        marked.append(action)
        following = listed.actions[position + 1 : position + 2]
        # After speech Pipecat queues a built-in action at once, and a mark would make it wait.
        if not (action["type"] == "tts_say" and following and following[0]["type"] in BUILT_IN):
            marked.append(mark(position + 1))
    return marked


async def _reach(mark: Action, manager: FlowManager) -> None:
    if listener := _listeners.get(id(manager)):
        listener.reach(*mark["at"])
