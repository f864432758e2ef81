"""Adds to a manifest what only the Pipecat beside the handlers can say."""

from importlib import import_module

from ..manifest import Manifest
from .namespaces import load_handlers, look_up


def with_tool_schemas(manifest: Manifest, handlers: object) -> Manifest:
    """The manifest with what Pipecat tells an LLM of its tools. Unchanged without Pipecat."""
    try:
        # By name, since core and the client have to work where Pipecat is absent.
        schemas = import_module("flows_cms.pipecat.schemas")
    except ImportError:
        return manifest
    namespaces = load_handlers(handlers)
    described = {
        name: handler.model_copy(update=schemas.describe_tool(name, look_up(namespaces, name)[0]))
        for name, handler in manifest.handlers.items()
        if not (handler.fault or handler.tool_fault)
    }
    return manifest.model_copy(
        update={"handlers": manifest.handlers | described, "tool_guidance": schemas.TOOL_GUIDANCE}
    )
