"""The notes of a draft that a file replaces."""

from .renaming import Renames, inverse
from .snapshot import Content, Snapshot, noted


def with_notes_kept(now: Snapshot, filed: Snapshot, renames: Renames) -> Snapshot:
    """The file, with the draft's note wherever it has none or has only rewrapped it."""
    former = inverse(renames)
    nodes = {
        key: noted(node, _notes(now.nodes.get(former.get(key, key), {}), node))
        for key, node in filed.nodes.items()
    }
    return Snapshot(filed.settings | {"notes": _notes(now.settings, filed.settings)}, nodes)


def _notes(stored: Content, filed: Content) -> str:
    old, new = str(stored.get("notes", "")), str(filed.get("notes", ""))
    return old if new.split() in ([], old.split()) else new
