"""What is known of Pipecat and of common libraries without reading their source."""

import copy
import dataclasses
import json
import logging
import re
from collections.abc import Mapping

from pydantic import BaseModel

from .signatures import MANAGER
from .values import Outside, Value

NO_RESPONSE = "NO_RESPONSE"

HARMLESS = {
    "context_aggregator",
    "current_node",
    "get_current_context",
    "llm",
    "task",
    "transport",
    "worker",
}
"""Parts of a FlowManager, public or private, through which its state cannot be reached."""

_PURE = (float, hasattr, int, isinstance, len, print, repr, round, str, json.dumps, copy.deepcopy)
PURE = set(map(id, _PURE))
"""Functions that only look at their arguments."""

ITERATING = set(map(id, (all, any, enumerate, list, set, sorted, tuple, zip)))
"""Functions that get no more from a dictionary than its keys."""

REFLECTIVE = set(map(id, (eval, exec, locals, vars)))
"""Functions that can reach a local variable without naming it."""

MAY_NAME_MANAGER = re.compile(r"manager|mgr|fm|flow|^self$", re.IGNORECASE)

MAY_NAME_STATE = re.compile(r"(?:^|_)(?:state|session)$")
"""What a reference to the call's state is likely to be called, where it was kept beforehand."""


def names_manager(name: str) -> bool:
    """A bot has one manager for a call, however a handler comes by it."""
    return name.lstrip("_") == MANAGER


def is_no_response(value: Value) -> bool:
    return isinstance(value, Outside) and type(value.target).__name__ == "_NoResponse"


def is_logger(value: Value) -> bool:
    if not isinstance(value, Outside):
        return False
    kind = type(value.target)
    return (
        value.target is logging
        or issubclass(kind, logging.Logger)
        or kind.__module__.startswith(("loguru.", "structlog."))
    )


def is_typed_dict(target: object) -> bool:
    """Unlike ``typing.is_typeddict``, also true for those made with ``typing_extensions``."""
    return issubclass(type(target), type) and "__required_keys__" in vars(target)


def record_fields(target: object) -> tuple[str, ...] | None:
    """The keys that ``asdict`` or ``model_dump`` gives for this class, if that is certain."""
    if not (issubclass(type(target), type) and isinstance(target, type)):
        return None
    if issubclass(target, Mapping):
        return None
    if dataclasses.is_dataclass(target):
        return tuple(field.name for field in dataclasses.fields(target))
    if (
        not issubclass(target, BaseModel)
        or target.model_dump is not BaseModel.model_dump
        or target.__pydantic_root_model__
        or target.__pydantic_decorators__.model_serializers
        or target.model_config.get("extra") == "allow"
        or target.model_config.get("serialize_by_alias")
    ):
        return None
    return (*target.model_fields, *target.model_computed_fields)
