"""The three-way merge of whole drafts, which follows renames and leaves no link dangling."""

from dataclasses import dataclass, field
from typing import Any

from ..problems import Path
from .merge import ABSENT, Conflict, Merged, functions, json_text, keyed, mapping, node, prose
from .renaming import Renames, led_to, possible, renamed, with_evident_renames
from .snapshot import Snapshot


@dataclass(frozen=True)
class MergedSnapshot(Merged[Snapshot]):
    our_renames: Renames = field(default_factory=dict)
    """From the names in ``ours`` to those in the result, as a ``Plan`` over ours needs."""

    their_renames: Renames = field(default_factory=dict)


def merge_snapshots(
    base: Snapshot,
    ours: Snapshot,
    theirs: Snapshot,
    *,
    renamed_by_us: Renames | None = None,
    renamed_by_them: Renames | None = None,
) -> MergedSnapshot:
    """Merge by node and field. A node that changed only its name needs no entry in the renames.

    Paths use the result's names. Beside a document's there are ``notes``, ``bot`` and
    ``sample_values``, and a node's ``name`` and ``notes``.
    """
    own = with_evident_renames(base, ours, renamed_by_us or {})
    others = with_evident_renames(base, theirs, renamed_by_them or {})
    wanted = others | own
    moves = [_moves(side, had, wanted) for side, had in ((base, {}), (ours, own), (theirs, others))]
    conflicts = []
    if None in moves:
        # One side has another node under a new name. Merged by name, that shows as a conflict.
        moves, wanted = [{}, {}, {}], {}
    for old, new in wanted.items():
        names = [
            str(key) if (key := had.get(old, old)) in side.nodes else ABSENT
            for side, had in ((ours, own), (theirs, others))
        ]
        if len({str(old), *names}) == 3:
            conflicts.append(Conflict((*new.path, "name"), str(old), *names))
    renames = [each or {} for each in moves]
    base, ours, theirs = map(renamed, (base, ours, theirs), renames)

    rules = {"global_functions": functions, "notes": prose, "sample_values": json_text}
    settings = mapping(base.settings, ours.settings, theirs.settings, (), rules)
    nodes = keyed(base.nodes, ours.nodes, theirs.nodes, lambda key: (node, key.path))
    merged = Snapshot({name: settings.value.get(name, []) for name in ours.settings}, nodes.value)
    conflicts += settings.conflicts + nodes.conflicts
    merged, missed = _with_what_is_needed(merged, base, ours, theirs)
    reported = {conflict.path for conflict in conflicts}
    conflicts += (conflict for conflict in missed if conflict.path not in reported)
    return MergedSnapshot(merged, conflicts, renames[1], renames[2])


def _moves(side: Snapshot, had: Renames, wanted: Renames) -> Renames | None:
    """What gives a side, which has made the renames ``had``, all those wanted. None if it can't."""
    asked = {had.get(old, old): new for old, new in wanted.items()}
    moves = possible(side, asked)
    fits = all(
        moves.get(now, now) == new if now in side.nodes else new not in side.nodes
        for now, new in asked.items()
    )
    return moves if fits else None


def _with_what_is_needed(
    merged: Snapshot, base: Snapshot, ours: Snapshot, theirs: Snapshot
) -> tuple[Snapshot, list[Conflict]]:
    """Puts back, as conflicts, the nodes and subflows that one side removed and the other uses."""
    conflicts = []
    starts, nodes = dict(merged.settings["flows"]), dict(merged.nodes)
    # A file may lead to a node that it lacks, which is no fault of the merge.
    dangling = {key for side in (ours, theirs) for key in led_to(side) if key not in side.nodes}

    def put_back(held: dict[Any, Any], key: Any, path: Path, *sides: dict[Any, Any]) -> None:
        was, own, others = (side.get(key, ABSENT) for side in sides)
        if key not in held and (kept := others if own is ABSENT else own) is not ABSENT:
            held[key] = kept
            conflicts.append(Conflict(path, was, own, others))

    while True:
        count = len(conflicts)
        merged = Snapshot(merged.settings | {"flows": starts}, nodes)
        used = [name for key, content in nodes.items() for name in (key[0], content.get("flow"))]
        for name in dict.fromkeys(filter(None, used)):
            sides = (side.settings["flows"] for side in (base, ours, theirs))
            put_back(starts, name, ("flows", name), *sides)
        for key in [key for key in led_to(merged) if key not in dangling]:
            put_back(nodes, key, key.path, base.nodes, ours.nodes, theirs.nodes)
        if len(conflicts) == count:
            return merged, conflicts
