"""Every write to a draft. Each operation takes an actor, and checks all that it needs to."""

from .accepting import preview_acceptance, set_accepted
from .creating import create_flow, duplicate_flow, duplicate_node
from .deleting import (
    FlowsDeletion,
    PartDeletion,
    delete_flows,
    delete_part,
    preview_delete_flows,
    preview_delete_part,
)
from .designing import design
from .importing import (
    FlowFile,
    Import,
    check_field,
    import_flow,
    preview_import,
    refusal_problems,
    slug_for,
)
from .plans import Plan
from .replacing import Replacement, preview_replace, replace
from .restoring import preview_restore, restore, undo
from .saving import SaveRefused, SheetSave, preview_save_sheet, save_edit, save_sheet

__all__ = [
    "FlowFile",
    "FlowsDeletion",
    "Import",
    "PartDeletion",
    "Plan",
    "Replacement",
    "SaveRefused",
    "SheetSave",
    "check_field",
    "create_flow",
    "delete_flows",
    "delete_part",
    "design",
    "duplicate_flow",
    "duplicate_node",
    "import_flow",
    "preview_acceptance",
    "preview_delete_flows",
    "preview_delete_part",
    "preview_import",
    "preview_replace",
    "preview_restore",
    "preview_save_sheet",
    "refusal_problems",
    "replace",
    "restore",
    "save_edit",
    "save_sheet",
    "set_accepted",
    "slug_for",
    "undo",
]
