"""Stage two: whether a bot can supply every tool and action handler that a flow names."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .i18n import gettext as _
from .manifest import Manifest
from .parts import FlowDraft, Function, Node
from .problems import FlowProblem, Path, did_you_mean

# A suggestion is slow beside the check itself, and nobody reads past the first screenful.
MAX_SUGGESTIONS = 50


class _Fault(NamedTuple):
    """A name that cannot be supplied. ``path`` starts at the node or the list it is written in."""

    code: str
    name: str
    path: Path


def reference_problems(flow: FlowDraft, manifest: Manifest) -> list[FlowProblem]:
    """Every reason why Pipecat would refuse to join the flow to this bot's handlers.

    A subflow's node is reported once for each node that runs it, as ``outer.inner``, or under the
    subflow's own name while nothing runs it.
    """
    runners = defaultdict(list)
    for name, node in flow.nodes.items():
        if node.flow is not None:
            runners[node.flow].append(name)

    wording = _Wording(manifest)
    problems = []
    for key, node in flow.all_nodes():
        for fault in _node_faults(node, manifest):
            outers = runners.get(key.subflow, []) if key.subflow is not None else []
            names = [f"{outer}.{key.name}" for outer in outers] or [str(key)]
            problems += [wording.problem(fault, name, key.path) for name in names]
    for fault in _tool_faults(flow.global_functions, "global_functions", manifest):
        problems.append(wording.problem(fault, None, ()))
    return problems


def _node_faults(node: Node, manifest: Manifest) -> Iterator[_Fault]:
    yield from _tool_faults(node.functions, "functions", manifest)
    if not (node.pre_actions or node.post_actions):
        return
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


class _Wording:
    """Puts faults into words, remembering the suggestions it has made."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.tools = list(manifest.tools)
        self.action_handlers = list(manifest.action_handlers)
        self.suggestions: dict[tuple[str, str], str] = {}

    def problem(self, fault: _Fault, node: str | None, start: Path) -> FlowProblem:
        names = {
            "subject": _("The flow") if node is None else _("Node '%s'") % node,
            "name": fault.name,
        }
        hint = ""
        if fault.code == "missing_tool":
            message = _("%(subject)s offers '%(name)s', which the bot does not have.")
            hint = self._suggest(fault, self.tools) or " " + _("Choose one of its tools.")
        elif fault.code == "missing_handler":
            message = _("%(subject)s runs the handler '%(name)s', which the bot does not have.")
            hint = self._suggest(fault, self.action_handlers) or " " + _("Choose another.")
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
        return FlowProblem(
            fault.code, message % names + hint, node, function, path=start + fault.path
        )

    def _suggest(self, fault: _Fault, known: Collection[str]) -> str:
        key = (fault.code, fault.name)
        if key not in self.suggestions and len(self.suggestions) < MAX_SUGGESTIONS:
            self.suggestions[key] = did_you_mean(fault.name, known)
        return self.suggestions.get(key, "")
