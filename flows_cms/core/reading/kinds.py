"""Recognises documents that are not a flow in today's format, and says what to do with them."""

from typing import Any

from ..format.parts import RETURN, Node
from ..i18n import gettext as _
from .messages import refusal
from .tree import UNREAD, SourceMap


def check_fence(file: str, text: str) -> None:
    if text.lstrip().startswith("```"):
        message = _(
            "The flow is wrapped in a Markdown fence. Remove the lines that start with ```."
        )
        raise refusal("syntax", (file, text.count("\n", 0, text.index("`")) + 1), message)


def check_kind(source: SourceMap) -> None:
    if message := _other_kind(source.data):
        raise refusal("not_a_flow", source.line_of(()), message)


def _other_kind(data: Any) -> str | None:
    if data is None or data == {}:
        return _("This is empty. A flow needs 'initial_node' and 'nodes'.")
    if isinstance(data, list) and any({"model", "fields"} <= set(item) for item in _dicts(data)):
        return _(
            "This is a Django fixture, not a flow. Load it with 'manage.py loaddata', "
            "or export the flow with 'manage.py flows_export' and import that."
        )
    if not isinstance(data, dict):
        if data is UNREAD:
            return None
        return _(
            "This is not a flow, which has 'initial_node' and 'nodes' at the top. "
            "If a flow includes this file, import that flow together with it."
        )
    nodes = data.get("nodes")
    if isinstance(nodes, list) and any({"id", "data"} <= set(node) for node in _dicts(nodes)):
        return _(
            "This was saved by an older Pipecat Flows editor, in a format that Pipecat does not "
            "load. Rewrite it with 'initial_node' and with 'nodes' keyed by name, turning each "
            "'next_node_id' into 'transition_to', or build the flow in the admin."
        )
    functions = [
        function
        for node in (_dicts(list(nodes.values())) if isinstance(nodes, dict) else [])
        for function in _dicts(node.get("functions"))
    ]
    if any(_defines_a_tool(function) for function in functions):
        return _(
            "This is a static flow in the older Pipecat Flows format, which Pipecat no longer "
            "loads. Move each function's description and parameters into a Python tool, list it "
            "here by 'name' and 'transition_to', and turn 'role_messages' into one 'role_message'."
        )
    if (
        isinstance(nodes, dict)
        and RETURN not in nodes
        and set(data) <= {"initial_node", "nodes"}
        and any(RETURN in _targets(function) for function in functions)
    ):
        return _(
            "This is a subflow, not a whole flow: it leads to 'return'. Import the flow that "
            "includes it under 'flows', together with this file."
        )
    if set(data) <= set(Node.model_fields) and "task_messages" in data:
        return _("This is one node, not a whole flow. Import the flow that includes it.")
    return None


def _dicts(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _defines_a_tool(function: dict[str, Any]) -> bool:
    """Whether it is a tool's schema as OpenAI, Anthropic or Gemini spell one."""
    if isinstance(function.get("function"), dict):
        return True
    return "input_schema" in function or "function_declarations" in function


def _targets(function: dict[str, Any]) -> list[object]:
    to = function.get("transition_to")
    if isinstance(to, dict) and isinstance(to.get("cases"), dict):
        return [*to["cases"].values(), to.get("default")]
    return [to]
