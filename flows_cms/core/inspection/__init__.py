"""What a bot's Python offers, read without calling it. docs/architecture.md has a tour."""

from .build import Declarations, build_manifest
from .namespaces import installed_pipecat, load_handlers

__all__ = ["Declarations", "build_manifest", "installed_pipecat", "load_handlers"]
