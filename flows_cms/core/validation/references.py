"""Stage two: whether a bot can supply every tool and action handler that a flow names."""

from collections.abc import Iterator
from typing import NamedTuple

from ..format.parts import FlowDraft, Function, Node, NodeKey
from ..i18n import gettext as _
from ..manifest import Manifest
from ..problems import FlowProblem, Hints, Path, suggestion


class _Fault(NamedTuple):
    """A name that cannot be supplied. ``path`` starts at the node or the list it is written in."""

    code: str
    name: str
    path: Path


def reference_problems(flow: FlowDraft, manifest: Manifest) -> list[FlowProblem]:
    """Every reason why Pipecat would refuse to join the flow to this bot's handlers."""
    wording = _FaultWording(manifest)
    problems = [
        wording.problem(fault, key)
        for key, node in flow.all_nodes()
        for fault in _node_faults(node, manifest)
    ]
    for fault in _tool_faults(flow.global_functions, "global_functions", manifest):
        problems.append(wording.problem(fault, None))
    return problems


def _node_faults(node: Node, manifest: Manifest) -> Iterator[_Fault]:
    yield from _tool_faults(node.functions, "functions", manifest)
    for path, action in node.actions():
        if action.handler is None:
            continue
        handler = manifest.handlers.get(action.handler)
        if handler is None or handler.fault == "not_callable":
            yield _Fault("missing_handler", action.handler, (*path, "handler"))
        elif handler.fault:
            yield _Fault("ambiguous_handler", action.handler, (*path, "handler"))


def _tool_faults(functions: list[Function], field: str, manifest: Manifest) -> Iterator[_Fault]:
    for position, function in enumerate(functions):
        if function.transition_only:
            continue
        handler = manifest.handlers.get(function.name)
        if handler is None:
            code = "missing_tool"
        elif handler.fault == "ambiguous":
            code = "ambiguous_tool"
        elif handler.fault or handler.tool_fault:
            code = "invalid_tool"
        else:
            continue
        yield _Fault(code, function.name, (field, position, "name"))


class _FaultWording:
    """Puts faults into words."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.tools = list(manifest.tools)
        self.action_handlers = list(manifest.action_handlers)
        self.hints = Hints()

    def problem(self, fault: _Fault, key: NodeKey | None) -> FlowProblem:
        names = {
            "subject": _("The flow") if key is None else key.describe(),
            "name": fault.name,
        }
        hint = ""
        if fault.code == "missing_tool":
            message = _("%(subject)s offers '%(name)s', which the bot does not have.")
            hint = suggestion(self.hints.nearest("tool", fault.name, self.tools))
            hint = hint or " " + _("Choose one of its tools.")
        elif fault.code == "missing_handler":
            message = _("%(subject)s runs the handler '%(name)s', which the bot does not have.")
            hint = suggestion(self.hints.nearest("handler", fault.name, self.action_handlers))
            hint = hint or " " + _("Choose another.")
        elif fault.code == "invalid_tool":
            message = _(
                "%(subject)s offers '%(name)s', which cannot be a tool: %(reason)s. "
                "Choose another, or have the bot's code fixed."
            )
            reason = self.manifest.handlers[fault.name].tool_fault
            names["reason"] = reason or _("it is not a function")
        else:
            message = _(
                "%(subject)s uses '%(name)s', which the bot's code defines more than once. "
                "Have all but one of them renamed."
            )
        function = fault.name if fault.code.endswith("_tool") else None
        node, start = (str(key), key.path) if key else (None, ())
        return FlowProblem(
            fault.code, message % names + hint, node, function, path=start + fault.path
        )
