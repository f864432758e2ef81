"""A flow as Pipecat runs it, with each subflow copied in under every node that runs it."""

from dataclasses import dataclass

from .parts import RETURN, FlowDraft, Node, NodeKey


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
        self.steps: dict[str, Step] = {}
        for name, node in flow.nodes.items():
            if node.flow is None:
                self.steps[name] = Step(name, NodeKey(None, name), node)
            elif node.flow in flow.flows:
                for inner_name, inner in flow.flows[node.flow].nodes.items():
                    step = Step(f"{name}.{inner_name}", NodeKey(node.flow, inner_name), inner, name)
                    self.steps[step.name] = step
        self.start = self.enter(flow.initial_node)

    def enter(self, name: str) -> Step | None:
        """The step reached by going to a node of the main flow."""
        node = self.flow.nodes.get(name)
        if node is not None and node.flow in self.flow.flows:
            name = f"{name}.{self.flow.flows[node.flow].initial_node}"
        return self.steps.get(name)

    def follow(self, step: Step, target: str) -> Step | None:
        """The step reached by a target of one of ``step``'s own functions."""
        if step.runner is None:
            return self.enter(target)
        if target != RETURN:
            return self.steps.get(f"{step.runner}.{target}")
        return_to = self.flow.nodes[step.runner].return_to
        return None if return_to is None else self.enter(return_to)
