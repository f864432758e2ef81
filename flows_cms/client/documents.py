"""Telling a flow from anything else that a server or a fallback file may hold."""

import json
import os
from pathlib import Path

from ..core.problems import FlowError
from .errors import UnavailableError


def flow_text(content: bytes) -> str | None:
    """The content as text, if it is a flow. Only its outline is checked: the CMS may be newer."""
    try:
        document = json.loads(text := content.decode())
    except (ValueError, RecursionError):
        return None
    match document:
        case {"initial_node": str(start), "nodes": dict(nodes)} if isinstance(
            nodes.get(start), dict
        ):
            return text
    return None


def read_fallback(file: Path) -> str:
    """The flow in a JSON or YAML file, as JSON. Raises ``UnavailableError``."""
    try:
        return flow_text(file.read_bytes()) or _converted(file)
    except (OSError, FlowError) as error:
        raise UnavailableError(f"the fallback {file} is unusable: {error}") from error


def _converted(file: Path) -> str:
    from ..core.reading import read_file

    # The bot's own file, so it may include any other.
    return json.dumps(read_file(file, root=os.sep).config.document())
