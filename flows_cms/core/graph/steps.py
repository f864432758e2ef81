"""A flow as Pipecat runs it: its steps, and what happens on entering one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from ..format.parts import (
    BUILT_IN_ACTIONS,
    RETURN,
    SPEECH_ACTIONS,
    Action,
    FlowDraft,
    Node,
    NodeKey,
)
from ..problems import Path


@dataclass(frozen=True, slots=True)
class Step:
    """A node under its run-time name. ``runner`` is the node that runs its subflow."""

    name: str
    key: NodeKey
    node: Node
    runner: str | None = None


class Graph:
    """The steps of a flow. In a half-built flow, a name that leads nowhere resolves to None."""

    def __init__(self, flow: FlowDraft) -> None:
        self.flow = flow
        self.start = self.enter(flow.initial_node)

    @cached_property
    def steps(self) -> dict[str, Step]:
        """Every step by name. A subflow's nodes appear once for each node that runs it."""
        steps: list[Step | None] = []
        for name, node in self.flow.nodes.items():
            if node.flow in self.flow.flows:
                steps += [self._inside(name, inner) for inner in self.flow.flows[node.flow].nodes]
            else:
                steps.append(self.enter(name))
        return {step.name: step for step in steps if step}

    def enter(self, name: str) -> Step | None:
        """The step reached by going to a node of the main flow."""
        node = self.flow.nodes.get(name)
        if node is None:
            return None
        if node.flow is None:
            return Step(name, NodeKey(None, name), node)
        subflow = self.flow.flows.get(node.flow)
        return None if subflow is None else self._inside(name, subflow.initial_node)

    def follow(self, step: Step, target: str) -> Step | None:
        """The step reached by a target of one of ``step``'s own functions."""
        if step.runner is None:
            return self.enter(target)
        if target != RETURN:
            return self._inside(step.runner, target)
        return_to = self.flow.nodes[step.runner].return_to
        return None if return_to is None else self.enter(return_to)

    def _inside(self, runner: str, name: str) -> Step | None:
        subflow = str(self.flow.nodes[runner].flow)
        node = self.flow.flows[subflow].nodes.get(name)
        if node is None:
            return None
        return Step(f"{runner}.{name}", NodeKey(subflow, name), node, runner)


def filled_texts(node: Node) -> Iterator[tuple[Path, str]]:
    """The texts whose placeholders are filled, all at once, before any of the node's actions."""
    if node.role_message:
        yield ("role_message",), node.role_message
    for index, message in enumerate(node.task_messages):
        yield ("task_messages", index, "content"), message.content
    for path, action in node.actions():
        if action.type == "tts_say" and isinstance(text := action.extras.get("text"), str):
            yield (*path, "text"), text


def hang_up_at(actions: list[Action]) -> int | None:
    """The index of the first ``end_conversation``."""
    for index, action in enumerate(actions):
        if action.type == "end_conversation":
            return index
    return None


def running_actions(node: Node) -> tuple[list[Action], list[Action]]:
    """The leading pre-actions and post-actions that no hang-up cuts off."""
    if (end := hang_up_at(node.pre_actions)) is not None:
        # Built-in actions queue behind the hang-up, but a custom handler is called directly.
        custom = takewhile(lambda action: action.type not in BUILT_IN_ACTIONS, node.post_actions)
        return node.pre_actions[: end + 1], list(custom) if node.respond_immediately else []
    end = hang_up_at(node.post_actions)
    return node.pre_actions, node.post_actions if end is None else node.post_actions[: end + 1]


def hangs_up_on_entry(node: Node) -> bool:
    """Whether the call ends before the caller can say anything in this node."""
    if hang_up_at(node.pre_actions) is not None:
        return True
    return node.respond_immediately and hang_up_at(node.post_actions) is not None


def joins_context(action: Action) -> bool:
    """Whether the LLM gets to see what the action says."""
    speaks = action.type in SPEECH_ACTIONS
    return speaks and bool(action.extras.get("append_text_to_context", True))
