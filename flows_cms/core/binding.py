"""``BoundFlow``: a flow joined to the Python that it names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .config import FlowConfig
from .format.parts import ACTION_LISTS, Action, Branch, Function
from .graph.steps import Graph, Step
from .i18n import gettext as _
from .inspection.namespaces import all_names, installed_pipecat, load_handlers, look_up
from .inspection.signatures import describe, judge
from .manifest import Handler, Manifest, Parameter
from .problems import FlowError, FlowReferenceError, did_you_mean
from .validation.references import reference_problems

NodeConfig = dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class BoundFunction:
    """A function as the LLM is offered it. Its targets are the names of run-time nodes."""

    name: str
    description: str
    parameters: tuple[Parameter, ...]
    handler: Callable[..., Any] | None
    """The bot's tool, or None if the function only moves on."""

    transition_to: str | Branch | None
    metadata: dict[str, Any] | None


class BoundFlow:
    """A flow that has passed stage two. Raises ``FlowReferenceError`` with every problem."""

    def __init__(self, config: FlowConfig, *, handlers: object) -> None:
        self.config = config
        namespaces = load_handlers(handlers)
        self._found: dict[str, list[Any]] = {
            name: look_up(namespaces, name) for name in _names_used(config)
        }
        if reference_problems(config, _manifest(self._found, judge)):
            # Only a refusal needs the bot's other names, to suggest the nearest.
            others = {name: look_up(namespaces, name) for name in all_names(namespaces)}
            manifest = _manifest(others | self._found, describe)
            raise FlowReferenceError(reference_problems(config, manifest))
        self._tools: dict[str, Handler] = {}
        self._graph = Graph(config)
        self._nodes: dict[str, NodeConfig] = {}

    @property
    def initial_node(self) -> NodeConfig:
        return self.node(self.config.initial_node)

    @property
    def global_functions(self) -> list[BoundFunction]:
        return [self._function(function, None) for function in self.config.global_functions]

    def node(self, name: str) -> NodeConfig:
        """A node by its own name or as ``outer.inner``. One that runs a subflow gives its start."""
        step = self._graph.enter(name) or self._graph.steps.get(name)
        if step is None:
            message = _("The flow has no node '%s'.") % name
            raise FlowError(message + did_you_mean(name, self._graph.steps))
        if step.name not in self._nodes:
            self._nodes[step.name] = self._node(step)
        return self._nodes[step.name]

    def _node(self, step: Step) -> NodeConfig:
        node = step.node
        optional = {
            "role_message": node.role_message,
            "functions": [self._function(function, step) for function in node.functions] or None,
            **{when: list(map(self._action, getattr(node, when))) or None for when in ACTION_LISTS},
            "context_strategy": node.context_strategy,
            "metadata": node.metadata,
            "parent": step.runner,
        }
        return {
            "name": step.name,
            "task_messages": [message.model_dump() for message in node.task_messages],
            "respond_immediately": node.respond_immediately,
            "render_placeholders": True,
            **{key: value for key, value in optional.items() if value is not None},
        }

    def _tool(self, name: str) -> Handler:
        if name not in self._tools:
            self._tools[name] = describe(self._found[name], installed_pipecat())
        return self._tools[name]

    def _action(self, action: Action) -> dict[str, Any]:
        handler = {} if action.handler is None else {"handler": self._found[action.handler][0]}
        return {"type": action.type, **handler, **action.extras}

    def _function(self, function: Function, step: Step | None) -> BoundFunction:
        def resolve(target: str) -> str:
            reached = self._graph.follow(step, target) if step else self._graph.enter(target)
            assert reached, "Stage one has checked every target."
            return reached.name

        to = function.transition_to
        if isinstance(to, Branch):
            cases = {case: resolve(target) for case, target in to.cases.items()}
            to = Branch(
                field=to.field, cases=cases, default=resolve(to.default) if to.default else None
            )
        elif to is not None:
            to = resolve(to)
        tool = None if function.transition_only else self._tool(function.name)
        return BoundFunction(
            name=function.name,
            description=tool.description if tool else function.description or "",
            parameters=tool.parameters if tool else (),
            handler=self._found[function.name][0] if tool else None,
            transition_to=to,
            metadata=function.metadata,
        )


def _names_used(config: FlowConfig) -> set[str]:
    nodes = [node for _key, node in config.all_nodes()]
    functions = [f for node in nodes for f in node.functions] + config.global_functions
    actions = [a for node in nodes for a in node.pre_actions + node.post_actions]
    tools = {function.name for function in functions if not function.transition_only}
    return tools | {action.handler for action in actions if action.handler is not None}


def _manifest(
    found: dict[str, list[Any]], examine: Callable[[list[Any], str | None], Handler]
) -> Manifest:
    version = installed_pipecat()
    return Manifest(handlers={name: examine(each, version) for name, each in found.items() if each})
