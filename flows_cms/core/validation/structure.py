"""Stage one: the rules that a flow must meet whichever bot runs it."""

from ..format.parts import RETURN, SPEECH_ACTIONS, Branch, FlowDraft, Node, NodeKey, Offer, Subflow
from ..graph.links import FlowGraph, function_links
from ..i18n import gettext as _
from ..problems import FlowProblem, Path, Problems, did_you_mean

_BLANK_NODE = Node()


def structure_problems(flow: FlowDraft) -> list[FlowProblem]:
    """Every reason why Pipecat would refuse to load the flow."""
    graph = FlowGraph(flow)
    problems = [*_start(flow, _("The flow"), ()), *_subflows(graph)]
    for key, node in graph.nodes.items():
        problems += _node_name(flow, key)
        if node.flow is None:
            problems += _prompting_node(key, node)
        else:
            problems += _subflow_node(graph, key, node)
        problems += _actions(key, node)

    global_names = {function.name for function in flow.global_functions}
    seen: set[tuple[NodeKey | None, str]] = set()
    for offer in flow.offers():
        name = offer.function.name
        if (offer.owner, name) in seen:
            message = _("%s is listed twice. Rename or remove one of the two.")
            problems.append(offer.problem("duplicate_function", message % offer.describe(), "name"))
        elif offer.owner and name in global_names:
            message = _("%s has the name of a global function. Rename or remove one of the two.")
            problems.append(offer.problem("duplicate_function", message % offer.describe(), "name"))
        seen.add((offer.owner, name))
        problems += _function(graph, offer)
    return problems


def _start(scope: FlowDraft | Subflow, subject: str, path: Path) -> Problems:
    if not scope.nodes:
        message = _("%s has no nodes yet. Add one.") % subject
        yield FlowProblem("no_nodes", message, path=(*path, "nodes"))
    elif scope.initial_node not in scope.nodes:
        if scope.initial_node:
            message = _("%(subject)s starts at '%(name)s', which is not one of its nodes.") % {
                "subject": subject,
                "name": scope.initial_node,
            } + did_you_mean(scope.initial_node, scope.nodes)
        else:
            message = _("%s needs a node to start at. Mark one as the start.") % subject
        yield FlowProblem("unknown_initial_node", message, path=(*path, "initial_node"))


def _subflows(graph: FlowGraph) -> Problems:
    for name, subflow in graph.flow.flows.items():
        subject = _("Subflow '%s'") % name
        yield from _start(subflow, subject, ("flows", name))
        if name not in graph.runners:
            message = _("%s is never used. Add a node that runs it, or delete it.") % subject
            yield FlowProblem("unused_subflow", message, path=("flows", name))


def _node_name(flow: FlowDraft, key: NodeKey) -> Problems:
    if flow.flows and "." in key.name:
        message = _("%s has a dot in its name, which a flow with subflows forbids. Rename it.")
        yield key.problem("invalid_node_name", message % key.describe())
    if key.subflow is not None and key.name == RETURN:
        message = _("%s needs another name: in a subflow, 'return' means leaving it.")
        yield key.problem("invalid_node_name", message % key.describe())


def _prompting_node(key: NodeKey, node: Node) -> Problems:
    if "task_messages" not in node.model_fields_set:
        message = _("%s needs 'task_messages' (the list may be empty), or a 'flow' to run.")
        yield key.problem("missing_task_messages", message % key.describe())
    if node.return_to is not None:
        message = _("%s says where to return to, but runs no subflow. Choose one, or clear this.")
        yield key.problem("stray_return", message % key.describe(), "return_to")


def _subflow_node(graph: FlowGraph, key: NodeKey, node: Node) -> Problems:
    flow = graph.flow
    names = {"node": key.describe(), "subflow": node.flow, "target": node.return_to}
    if own := _prompting_parts(node):
        message = _("%(node)s runs a subflow, so it cannot also have: %(fields)s. Remove them.")
        yield key.problem("mixed_node", message % (names | {"fields": ", ".join(own)}), "flow")
    if key.subflow is not None:
        message = _("%(node)s runs a subflow, which only nodes of the main flow can do.")
        yield key.problem("nested_subflow", message % names, "flow")
        return
    if node.flow not in flow.flows:
        message = _("%(node)s runs the subflow '%(subflow)s', which does not exist.") % names
        yield key.problem(
            "unknown_subflow", message + did_you_mean(str(node.flow), flow.flows), "flow"
        )
    if node.return_to is None:
        if node.flow in graph.returns:
            message = _("%(node)s runs '%(subflow)s', which returns. Choose the node to return to.")
            yield key.problem("missing_return", message % names, "return_to")
    elif node.return_to not in flow.nodes:
        message = _("%(node)s returns to '%(target)s', which is not a node of the main flow.")
        hint = did_you_mean(node.return_to, flow.nodes)
        yield key.problem("unknown_target", message % names + hint, "return_to")


def _prompting_parts(node: Node) -> list[str]:
    words = {
        "role_message": _("a role message"),
        "task_messages": _("messages"),
        "pre_actions": _("actions before"),
        "functions": _("functions"),
        "post_actions": _("actions after"),
        "context_strategy": _("a memory setting (context_strategy)"),
        "respond_immediately": _("a wait for the caller (respond_immediately)"),
    }
    return [words[name] for name in words if getattr(node, name) != getattr(_BLANK_NODE, name)]


def _actions(key: NodeKey, node: Node) -> Problems:
    for path, action in node.actions():
        if action.type == "function" and not action.handler:
            message = _("%(node)s has a 'function' action with no handler. Choose the one to run.")
        elif action.type in SPEECH_ACTIONS and action.handler is not None:
            message = _("%(node)s gives a handler to '%(type)s', which takes none. Remove it.")
        else:
            continue
        message %= {"node": key.describe(), "type": action.type}
        yield key.problem("invalid_action", message, *path, "handler")


def _function(graph: FlowGraph, offer: Offer) -> Problems:
    function, to = offer.function, offer.function.transition_to
    if function.transition_only:
        if not function.description:
            message = _("%s only moves on, so it needs a description of when to call it.")
            yield offer.problem("missing_description", message % offer.describe(), "description")
        if not isinstance(to, str):
            message = _("%s only moves on, so it needs exactly one node to go to.")
            yield offer.problem("missing_target", message % offer.describe(), "transition_to")
    elif function.description is not None:
        message = _(
            "%s runs a tool, and a tool's description comes from the bot's code. "
            "Remove this one, or make the function transition_only."
        )
        yield offer.problem("stray_description", message % offer.describe(), "description")
    if isinstance(to, Branch) and not to.cases:
        message = _("%s branches on a result but has no cases. Add one.")
        yield offer.problem("empty_branch", message % offer.describe(), "transition_to", "cases")

    subflow = offer.owner.subflow if offer.owner else None
    scope = graph.flow if subflow is None else graph.flow.flows[subflow]
    # Making the links costs more than all the rest of this stage.
    for _case, name in function.exits():
        if name not in scope.nodes:
            yield from _unknown_targets(graph, offer, scope)
            break


def _unknown_targets(graph: FlowGraph, offer: Offer, scope: FlowDraft | Subflow) -> Problems:
    for link in function_links(offer):
        if link.target is None or not graph.is_loose(link):
            continue
        subflow, target = link.target
        if subflow is None:
            message = _("%(function)s leads to '%(target)s', which is not a node of the main flow.")
        else:
            message = _("%(function)s leads to '%(target)s', which is not a node of its subflow.")
        message %= {"function": offer.describe(), "target": target}
        path = link.path[len(offer.path) :]
        yield offer.problem("unknown_target", message + did_you_mean(target, scope.nodes), *path)
