"""What this process's Pipecat tells an LLM about tools. It differs between releases."""

import json
import logging
from typing import Any

from pipecat.flows.types import FlowsDirectFunctionWrapper
from pipecat.processors.aggregators.async_tool_messages import ASYNC_TOOL_INSTRUCTIONS

logger = logging.getLogger(__name__)

TOOL_GUIDANCE = ASYNC_TOOL_INSTRUCTIONS


def describe_tool(name: str, tool: Any) -> dict[str, Any]:
    """Fields for the tool's entry in a manifest. Empty if Pipecat cannot describe it."""
    try:
        wrapper = FlowsDirectFunctionWrapper(tool)
        schema = wrapper.to_function_schema().to_default_dict() | {"name": name}
        as_sent = json.loads(json.dumps(schema, allow_nan=False))
    except Exception:  # Pipecat evaluates the tool's type hints, which can raise anything.
        logger.debug("Pipecat could not describe the tool '%s'.", name, exc_info=True)
        return {}
    return {"tool_schema": as_sent, "interruptible": bool(wrapper.cancel_on_interruption)}
