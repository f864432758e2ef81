"""Every write to a draft that is more than saving one page's rows."""

from .drafts import (
    Editor,
    create_starter,
    delete_row,
    duplicate_flow,
    duplicate_node,
    keep,
    restore,
)
from .importing import Imported, import_flow, slug_for
from .replacing import Match, find, replace, replace_token, undo

__all__ = [
    "Editor",
    "Imported",
    "Match",
    "create_starter",
    "delete_row",
    "duplicate_flow",
    "duplicate_node",
    "find",
    "import_flow",
    "keep",
    "replace",
    "replace_token",
    "restore",
    "slug_for",
    "undo",
]
