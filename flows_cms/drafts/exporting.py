"""A draft or a version as the text of a file."""

from ..core.format.parts import NO_NOTES
from ..core.writing import to_json, to_yaml
from ..models import Flow
from .sources import find_version

FORMATS = {"yaml": "application/yaml", "json": "application/json"}


def export(flow: Flow, *, at: str | None = None, format: str = "yaml") -> str:
    """The draft, with its notes as comments in YAML, or the version at a label or number."""
    if at is None:
        draft = flow.draft()
        document, notes = draft.document, draft.notes(flow.notes)
    else:
        document, notes = find_version(flow, at).document(), NO_NOTES
    return to_json(document) if format == "json" else to_yaml(document, notes)
