"""What a bot imports to fetch its flows and to report what it offers."""

from .answers import FetchedFlow, LiveProblem, Report
from .client import FlowClient
from .errors import ClientError, RefusedError, UnavailableError

__all__ = [
    "ClientError",
    "FetchedFlow",
    "FlowClient",
    "LiveProblem",
    "RefusedError",
    "Report",
    "UnavailableError",
]
