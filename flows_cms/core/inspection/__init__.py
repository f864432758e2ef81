"""What a bot's Python offers, learned by looking at it. No handler is ever called."""

from .build import Declarations, build_manifest
from .namespaces import installed_pipecat, load_handlers

__all__ = ["Declarations", "build_manifest", "installed_pipecat", "load_handlers"]
