"""Telling other systems, such as Slack, what has happened."""

from .events import announce
from .sending import keep_sending, retry, retry_all

__all__ = ["announce", "keep_sending", "retry", "retry_all"]
