"""What a bot's Python offers, learned by looking at it. No handler is ever called."""

from .build import build_manifest
from .namespaces import load_handlers

__all__ = ["build_manifest", "load_handlers"]
