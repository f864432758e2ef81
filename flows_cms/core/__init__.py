"""The flow format and everything that can be said about a flow without Django."""

from importlib import import_module
from typing import TYPE_CHECKING

from .problems import FlowError, FlowProblem, FlowReferenceError

if TYPE_CHECKING:
    from .binding import BoundFlow
    from .config import FlowConfig
    from .rehearsal.conversation import Conversation

__all__ = [
    "BoundFlow",
    "Conversation",
    "FlowConfig",
    "FlowError",
    "FlowProblem",
    "FlowReferenceError",
]

_MODULES = {
    "BoundFlow": ".binding",
    "FlowConfig": ".config",
    "Conversation": ".rehearsal.conversation",
}


def __getattr__(name: str) -> object:
    # A bot that starts a process for each call imports the client, which needs none of these.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
