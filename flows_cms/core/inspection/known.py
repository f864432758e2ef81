"""What is known of Pipecat and of common libraries without reading their source."""

import asyncio
import copy
import json
import logging

from .signatures import MANAGER
from .values import Outside, Value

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


def names_manager(name: str) -> bool:
    """A bot has one manager for a call, however a handler comes by it."""
    return name.lstrip("_") == MANAGER


def only_waits(target: object) -> bool:
    """Whether a function, once awaited, gives what its first argument gives.

    They are looked up afresh, since importing Pipecat replaces ``wait_for`` on Python 3.11.
    """
    waiting = (asyncio.create_task, asyncio.ensure_future, asyncio.shield, asyncio.wait_for)
    return any(target is each for each in (*waiting, asyncio.tasks.wait_for))


def is_logger(value: Value) -> bool:
    if not isinstance(value, Outside):
        return False
    kind = type(value.target)
    return (
        value.target is logging
        or issubclass(kind, logging.Logger)
        or kind.__module__.startswith(("loguru.", "structlog."))
    )
