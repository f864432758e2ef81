"""Telling a flow from anything else that a server or a fallback file may hold."""

import json
import os
from pathlib import Path

from ..core.problems import FlowError
from .copies import Copy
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


def read_answer(content: bytes, content_type: str) -> Copy | None:
    """A flow alone or, from a bot that has values, a line with the flow and one with those."""
    if not content_type.startswith("application/jsonl"):
        return Copy(text) if (text := flow_text(content)) else None
    flow, _newline, rest = content.partition(b"\n")
    try:
        about = json.loads(rest)
    except (ValueError, RecursionError):
        return None
    match flow_text(flow), about:
        case str(text), {"values": dict(values), "variant": variant, "aliases": list(aliases)}:
            return Copy(text, values=values, variant=variant, aliases=aliases)
    return None


def read_fallback(file: Path, variant: str | None) -> Copy:
    """The flow in a JSON or YAML file, filled from any ``values.yaml`` beside it.

    Raises ``UnavailableError``.
    """
    try:
        text = flow_text(file.read_bytes()) or _converted(file)
        # Looked for here, since the reader takes a while to import.
        has_values = file.with_name("values.yaml").exists()
        return _filled(text, file, variant) if has_values else Copy(text)
    except (OSError, FlowError) as error:
        raise UnavailableError(f"the fallback {file} is unusable: {error}") from error


def _converted(file: Path) -> str:
    from ..core.reading import read_file

    # The bot's own file, so it may include any other.
    return json.dumps(read_file(file, root=os.sep).config.document())


def _filled(text: str, file: Path, variant: str | None) -> Copy:
    from ..core.format.editions import Edition
    from ..core.reading.values import values_beside

    if not (values := values_beside(file, root=os.sep)):
        return Copy(text)
    name = None if variant is None else values.variant_name(variant)
    body = Edition.of(json.loads(text), values).body(name)
    return Copy(body.decode(), values=values.filled(name), variant=name)
