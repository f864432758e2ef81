"""Giving nodes other names, together with everything that leads to them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

from pydantic_core import to_json

from ..format.parts import RETURN, NodeKey
from ..graph.links import FlowGraph
from .snapshot import Content, Snapshot, noted

Name = TypeVar("Name")

Renames = Mapping[NodeKey, NodeKey]
"""Old keys to new ones. A key in a subflow of another name renames that subflow."""

Retarget = Callable[[NodeKey], str | None]
"""The name to lead to in place of a node's, or None to drop the link."""


def renamed(snapshot: Snapshot, renames: Renames) -> Snapshot:
    """The snapshot under the new names, which must be ``possible``."""
    if not renames:
        return snapshot
    subflows = {old.subflow: new.subflow for old, new in renames.items()}
    led = _relinked(
        snapshot, lambda key: renames.get(key, key).name, lambda name: subflows.get(name, name)
    )
    starts = {subflows.get(name, name): start for name, start in led.settings["flows"].items()}
    nodes = {renames.get(key, key): node for key, node in led.nodes.items()}
    return Snapshot(led.settings | {"flows": starts}, nodes)


def possible(snapshot: Snapshot, renames: Renames) -> dict[NodeKey, NodeKey]:
    """The renames that can be made without two nodes or subflows sharing a name.

    Each node of a renamed subflow is listed.
    """
    wanted = {old: new for old, new in renames.items() if old in snapshot.nodes and old != new}
    if not wanted:
        return {}
    subflows = _without_clashes(
        snapshot.settings["flows"], {old.subflow: new.subflow for old, new in wanted.items()}
    )
    names = _without_clashes(
        snapshot.nodes, {old: old._replace(name=new.name) for old, new in wanted.items()}
    )
    keys = {
        old: NodeKey(subflows.get(old.subflow, old.subflow), names.get(old, old).name)
        for old in snapshot.nodes
    }
    return {old: new for old, new in keys.items() if old != new}


def _without_clashes(names: Collection[Name], moves: dict[Name, Name]) -> dict[Name, Name]:
    moves = {old: new for new, old in {new: old for old, new in moves.items()}.items()}
    while staying := {name for name in names if name not in moves} & set(moves.values()):
        moves = {old: new for old, new in moves.items() if new not in staying}
    return moves


def inverse(renames: Renames) -> dict[NodeKey, NodeKey]:
    return {new: old for old, new in renames.items()}


def in_sequence(steps: Iterable[Renames]) -> dict[NodeKey, NodeKey]:
    """From the names before the first step to those after the last."""
    first_names: dict[NodeKey, NodeKey] = {}
    for step in steps:
        # A name that an earlier step gave up belongs to a node that was made since.
        given_up = set(first_names.values()) - set(first_names)
        moved = {new: first_names.pop(old, old) for old, new in step.items() if old not in given_up}
        first_names |= moved
    return {old: new for new, old in first_names.items() if old != new}


def with_evident_renames(old: Snapshot, new: Snapshot, known: Renames) -> dict[NodeKey, NodeKey]:
    """The ``known`` renames, and those of nodes that differ only in name from one new node."""
    known = {before: after for before, after in known.items() if after in new.nodes}
    gone = _by_content(old, old.nodes.keys() - new.nodes.keys() - known.keys())
    come = _by_content(new, new.nodes.keys() - old.nodes.keys() - set(known.values()))
    evident = {
        keys[0]: come[content][0]
        for content, keys in gone.items()
        if len(keys) == len(come.get(content, ())) == 1
    }
    return possible(old, evident | known)


def with_edited_renames(old: Snapshot, new: Snapshot, known: Renames) -> dict[NodeKey, NodeKey]:
    """The evident renames, and those of nodes that were edited too.

    Such a node has taken over exactly the links that led to one that is gone, and has kept at least
    one telling field. With less in common it may be another step, which must not get its edits.
    """
    found = with_evident_renames(old, new, known)
    now, first_names = renamed(old, found), inverse(found)
    gone, come = now.nodes.keys() - new.nodes.keys(), new.nodes.keys() - now.nodes.keys()
    if not (gone and come):
        return found
    successors = {ways: key for key, ways in _ways_in(new, come).items()}
    for key, ways in _ways_in(now, gone).items():
        if (successor := successors.get(ways)) and successor.subflow == key.subflow:
            before, after = now.nodes[key], new.nodes[successor]
            if any(before.get(name) and before[name] == after.get(name) for name in _TELLING):
                found[first_names.get(key, key)] = successor
    return possible(old, found)


_TELLING = ("task_messages", "functions", "pre_actions", "post_actions", "flow")
"""The fields that set a node apart. A role or a context strategy is often the same in many."""


def _ways_in(snapshot: Snapshot, keys: Iterable[NodeKey]) -> dict[NodeKey, frozenset[object]]:
    """What leads to each of the nodes from elsewhere, for those that anything does."""
    graph, found = FlowGraph(snapshot.flow), {}
    for key in keys:
        ways: set[object] = {
            (link.source, link.function and link.function.name, link.case)
            for link in graph.incoming.get(key, ())
            if link.source != key
        }
        if key == graph.start_of(key.subflow):
            ways.add(key.subflow)
        if ways:
            found[key] = frozenset(ways)
    return found


def _by_content(snapshot: Snapshot, keys: Iterable[NodeKey]) -> dict[bytes, list[NodeKey]]:
    found: dict[bytes, list[NodeKey]] = {}
    for key in keys:
        unlinked = _node(noted(snapshot.nodes[key], None), key.subflow, lambda target: "", str)
        found.setdefault(to_json([key.subflow, unlinked]), []).append(key)
    return found


def without_loose_ends(snapshot: Snapshot) -> Snapshot:
    """Without the links to nodes and subflows that it lacks, which rows cannot hold."""
    return _relinked(
        snapshot,
        lambda key: key.name if key in snapshot.nodes else None,
        lambda name: name if name in snapshot.settings["flows"] else None,
    )


def led_to(snapshot: Snapshot) -> list[NodeKey]:
    """The target of every link and start, whether or not the snapshot has such a node."""
    targets: list[NodeKey] = []
    _relinked(snapshot, targets.append, str)
    return targets


def _relinked(
    snapshot: Snapshot, retarget: Retarget, rerun: Callable[[str], str | None]
) -> Snapshot:
    settings = snapshot.settings
    led = {
        "initial_node": retarget(NodeKey(None, settings["initial_node"])) or "",
        "global_functions": [_function(f, None, retarget) for f in settings["global_functions"]],
        "flows": {
            name: retarget(NodeKey(name, start)) or "" for name, start in settings["flows"].items()
        },
    }
    nodes = {key: _node(node, key.subflow, retarget, rerun) for key, node in snapshot.nodes.items()}
    return Snapshot(settings | led, nodes)


def _node(
    node: Content, subflow: str | None, retarget: Retarget, rerun: Callable[[str], str | None]
) -> Content:
    led: Content = {}
    if "functions" in node:
        led["functions"] = [_function(f, subflow, retarget) for f in node["functions"]]
    if "return_to" in node:
        led["return_to"] = retarget(NodeKey(None, node["return_to"]))
    if "flow" in node:
        led["flow"] = rerun(node["flow"])
        if led["flow"] is None:
            led["task_messages"] = node.get("task_messages", [])
    relinked = noted(_present(node | led), node.get("notes"))
    # Comparing snapshots is much quicker for the nodes that they share.
    return node if relinked == node else relinked


def _function(function: Content, subflow: str | None, retarget: Retarget) -> Content:
    def target(name: str | None) -> str | None:
        if name is None or (subflow is not None and name == RETURN):
            return name
        return retarget(NodeKey(subflow, name))

    to = function.get("transition_to")
    if not isinstance(to, dict):
        return _present(function | {"transition_to": target(to)})
    cases = _present({value: target(name) for value, name in to["cases"].items()})
    branch = _present(to | {"cases": cases, "default": target(to.get("default"))})
    return function | {"transition_to": branch}


def _present(mapping: Content) -> Content:
    return {name: value for name, value in mapping.items() if value is not None}
