"""The flow format and everything that can be said about a flow without Django."""

from .config import FlowConfig
from .problems import FlowError, FlowProblem, FlowReferenceError

__all__ = ["FlowConfig", "FlowError", "FlowProblem", "FlowReferenceError"]
