"""How two snapshots differ, node by node, and the way back from one to the other."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..format.parts import NodeKey
from ..format.wording import structure
from .fields import FieldChange, node_fields, settings_fields
from .renaming import Renames, inverse, possible, renamed
from .snapshot import STAFF_ONLY, Content, Snapshot, same


@dataclass(frozen=True, slots=True)
class Change:
    """A node that differs or, with no ``key``, those of the flow's settings that do.

    Both ``old`` and ``new`` call nodes by their new names, so a rename changes only its own node.
    """

    key: NodeKey | None
    old: Content | None
    new: Content | None
    former_key: NodeKey | None = None
    position: int = 0
    """Where a removed node stood among all nodes."""

    @property
    def kind(self) -> Literal["added", "removed", "changed"]:
        return "added" if self.old is None else "removed" if self.new is None else "changed"

    @property
    def only_rewords(self) -> bool:
        if self.old is None or self.new is None or self.former_key:
            return False
        kind = "node" if self.key else "flow"
        return same(structure(self.old, kind), structure(self.new, kind))

    @property
    def is_served(self) -> bool:
        """Whether bots would see a difference."""
        old, new = (
            part and {name: part[name] for name in part if name not in STAFF_ONLY}
            for part in (self.old, self.new)
        )
        return self.former_key is not None or not same(old, new)

    def fields(self) -> list[FieldChange]:
        if self.key is None:
            return settings_fields(self.old, self.new)
        names = (str(self.former_key), str(self.key)) if self.former_key else None
        return node_fields(self.old, self.new, names)

    def earlier_fields(self) -> list[FieldChange]:
        """The whole of ``old``, for reading."""
        return Change(self.key, None, self.old).fields()


def changes(old: Snapshot | None, new: Snapshot, renames: Renames | None = None) -> list[Change]:
    """What is removed, and then the rest in the new order. With no ``old``, all is added."""
    if old is None:
        return [Change(key, None, part) for key, part in [(None, new.settings), *new.nodes.items()]]
    renames = possible(old, renames or {})
    old, former = renamed(old, renames), inverse(renames)
    found = [
        Change(key, node, None, former.get(key), position)
        for position, (key, node) in enumerate(old.nodes.items())
        if key not in new.nodes
    ]
    before = old.settings | {"order": _order(old, new)}
    after = new.settings | {"order": _order(new, old)}
    if names := [name for name in after if not same(before[name], after[name])]:
        was, now = ({name: side[name] for name in names} for side in (before, after))
        found.append(Change(None, was, now))
    found += (
        Change(key, old.nodes.get(key), node, former.get(key))
        for key, node in new.nodes.items()
        if key in former or not same(old.nodes.get(key), node)
    )
    return found


def _order(snapshot: Snapshot, other: Snapshot) -> list[NodeKey]:
    return _by_subflow(snapshot, (key for key in snapshot.nodes if key in other.nodes))


def _by_subflow(snapshot: Snapshot, keys: Iterable[NodeKey]) -> list[NodeKey]:
    ranks = {name: rank for rank, name in enumerate(snapshot.settings["flows"], 1)}
    return sorted(keys, key=lambda key: ranks.get(key.subflow, 0)) if ranks else list(keys)


def undone(snapshot: Snapshot, found: Iterable[Change]) -> Snapshot:
    """The snapshot with each changed part as it was. The parts that did not change are left."""
    settings, nodes = dict(snapshot.settings), dict(snapshot.nodes)
    removed, renames = [], {}
    for change in found:
        if change.key is None:
            settings |= change.old or {}
        elif change.old is None:
            nodes.pop(change.key, None)
        elif change.new is None and change.key not in nodes:
            removed.append((change.position, change.key, change.old))
        else:
            nodes[change.key] = change.old
        if change.key and change.former_key:
            renames[change.key] = change.former_key
    order = [NodeKey(*key) for key in settings.pop("order", ())]
    if order or removed:
        keys = _by_subflow(Snapshot(settings, nodes), dict.fromkeys(order) | nodes)
        listed = [(key, nodes[key]) for key in keys if key in nodes]
        for position, key, node in removed:
            listed.insert(position, (key, node))
        nodes = dict(listed)
    earlier = Snapshot(settings, nodes)
    return renamed(earlier, possible(earlier, renames))


def still_stands(snapshot: Snapshot, change: Change) -> bool:
    """Whether the part is as the change left it."""
    if change.key:
        return same(snapshot.nodes.get(change.key), change.new)
    left = change.new or {}
    return all(same(snapshot.settings[name], left[name]) for name in left if name != "order")
