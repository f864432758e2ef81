"""A draft or a version as the text of a file."""

from ..core.format.editions import Edition
from ..core.format.parts import NO_NOTES
from ..core.format.values import DEFAULT
from ..core.writing import to_json, to_yaml
from ..models import Flow, values_of
from .sources import find_version

FORMATS = {"yaml": "application/yaml", "json": "application/json"}


def export(
    flow: Flow, *, at: str | None = None, format: str = "yaml", variant: str | None = None
) -> str:
    """The draft, with its notes as comments in YAML, or the version at a label or number.

    It keeps its ``{{ name }}`` unless a variant, or "default", is named to fill them.
    """
    if at is None:
        draft = flow.draft()
        edition, notes = Edition(draft.served, values_of(flow.bot)), draft.notes(flow.notes)
    else:
        edition, notes = find_version(flow, at).edition, NO_NOTES
    if variant is None:
        document = edition.editable()
    else:
        document = edition.document(None if variant == DEFAULT else variant)
    return to_json(document) if format == "json" else to_yaml(document, notes)
