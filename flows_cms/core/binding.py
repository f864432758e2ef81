"""``BoundFlow``: a flow joined to the Python that it names."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from .config import FlowConfig
from .format.parts import ACTION_LISTS, Action, Branch, NodeKey, Offer
from .graph.links import FlowGraph, RuntimeNode, function_links
from .i18n import gettext as _
from .inspection.namespaces import all_names, installed_pipecat, load_handlers, look_up
from .inspection.signatures import describe, judge
from .manifest import Handler, Manifest, Parameter
from .problems import FlowError, FlowProblem, FlowReferenceError, did_you_mean
from .validation.references import reference_problems

NodeConfig = dict[str, Any]

# Runners times faults could otherwise make millions of problems from one flow.
MAX_REPEATS = 200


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
        self._graph = FlowGraph(config)
        namespaces = load_handlers(handlers)
        self._found: dict[str, list[Any]] = {
            name: look_up(namespaces, name) for name in _names_used(config)
        }
        if reference_problems(config, _manifest(self._found, judge)):
            # Only a refusal needs the bot's other names, to suggest the nearest.
            others = {name: look_up(namespaces, name) for name in all_names(namespaces)}
            manifest = _manifest(others | self._found, describe)
            problems = reference_problems(config, manifest)
            raise FlowReferenceError(_under_runtime_names(problems, self._graph))
        self._tools: dict[str, Handler] = {}
        self._nodes: dict[str, NodeConfig] = {}

    @property
    def initial_node(self) -> NodeConfig:
        return self.node(self.config.initial_node)

    @property
    def global_functions(self) -> list[BoundFunction]:
        return [self._function(offer, None) for offer in self.config.offers_of(None)]

    def node(self, name: str) -> NodeConfig:
        """A node by its own name or as ``outer.inner``. One that runs a subflow gives its start."""
        found = self._graph.enter(NodeKey(None, name)) or self._graph.runtime_nodes.get(name)
        if found is None:
            message = _("The flow has no node '%s'.") % name
            raise FlowError(message + did_you_mean(name, self._graph.runtime_nodes))
        if found.name not in self._nodes:
            self._nodes[found.name] = self._node(found)
        return self._nodes[found.name]

    def _node(self, found: RuntimeNode) -> NodeConfig:
        node, offers = found.node, self.config.offers_of(found.key)
        optional = {
            "role_message": node.role_message,
            "functions": [self._function(offer, found.runner) for offer in offers] or None,
            **{when: list(map(self._action, getattr(node, when))) or None for when in ACTION_LISTS},
            "context_strategy": node.context_strategy,
            "metadata": node.metadata,
            "parent": found.runner,
        }
        return {
            "name": found.name,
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

    def _function(self, offer: Offer, runner: str | None) -> BoundFunction:
        function = offer.function
        reached = {link.case: self._graph.follow(link, runner) for link in function_links(offer)}
        names = {case: target.name for case, target in reached.items() if target}
        to: str | Branch | None = names.get(None)
        if isinstance(branch := function.transition_to, Branch):
            cases = {case: names[case] for case in branch.cases}
            to = Branch(field=branch.field, cases=cases, default=names.get(None))
        tool = None if function.transition_only else self._tool(function.name)
        return BoundFunction(
            name=function.name,
            description=tool.description if tool else function.description or "",
            parameters=tool.parameters if tool else (),
            handler=self._found[function.name][0] if tool else None,
            transition_to=to,
            metadata=function.metadata,
        )


def _under_runtime_names(problems: list[FlowProblem], graph: FlowGraph) -> list[FlowProblem]:
    """As Pipecat's ``Flow`` lists them: a subflow's problems once for each node that runs it."""
    listed, repeats = [], MAX_REPEATS
    names_of = cache(graph.runtime_names)
    for problem in problems:
        key = NodeKey.split(problem.path)[0]
        names = names_of(key)[: 1 + repeats] if key else [None]
        repeats -= len(names) - 1
        listed += [replace(problem, node=name) for name in names]
    return listed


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
