"""Works out why a step failed. Only names from the flow come out, never an error's own words."""

import json
from collections.abc import Mapping
from typing import Any

from pipecat.flows import FlowError

from ..core.calls.records import Cause
from ..core.format import placeholders
from .probes import POST_ACTIONS, PRE_ACTIONS, unmarked


def of_function(error: Exception, name: str) -> Cause:
    # Pipecat has one class for all its complaints about a tool.
    if not (isinstance(error, FlowError) and f"tool '{name}'" in str(error)):
        return Cause.TOOL_RAISED
    return Cause.MISSING_FIELD if "branches on" in str(error) else Cause.BROKEN_CONTRACT


def is_json(result: object) -> bool:
    try:
        json.dumps(result)
    except (TypeError, ValueError, RecursionError):
        return False
    return True


def of_node(error: Exception, node: Any, state: Mapping[str, object]) -> tuple[Cause, str]:
    """Why a node failed before its first action, and the name that goes with the cause."""
    if key := missing_key(node, state):
        return Cause.MISSING_KEY, key
    for phase in (PRE_ACTIONS, POST_ACTIONS):
        for position, action in enumerate(unmarked(node, phase)):
            if f"'{action['type']}' not registered" in str(error):
                return Cause.UNKNOWN_ACTION, f"{phase}.{position}"
    return Cause.NODE_FAILED, ""


def missing_key(node: Any, state: Mapping[str, object]) -> str | None:
    actions = unmarked(node, PRE_ACTIONS) + unmarked(node, POST_ACTIONS)
    texts = [node.get("role_message"), *(each.get("content") for each in node["task_messages"])]
    texts += [action.get("text") for action in actions if action["type"] == "tts_say"]
    for text in texts:
        for key in placeholders.keys(text) if isinstance(text, str) else ():
            if not placeholders.is_set(key, state):
                return key
    return None
