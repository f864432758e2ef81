"""Every write to a draft."""

from .creating import add_empty_node, create_starter, duplicate_flow, duplicate_node
from .drafts import Editor, restore
from .importing import Imported, import_flow, slug_for
from .replacing import Match, find, preview_token, replace, undo
from .saving import delete_row, save_edit, start_in_the_way

__all__ = [
    "Editor",
    "Imported",
    "Match",
    "add_empty_node",
    "create_starter",
    "delete_row",
    "duplicate_flow",
    "duplicate_node",
    "find",
    "import_flow",
    "preview_token",
    "replace",
    "restore",
    "save_edit",
    "slug_for",
    "start_in_the_way",
    "undo",
]
