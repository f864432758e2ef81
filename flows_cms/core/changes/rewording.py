"""Taking only the wording from another snapshot, as a prompt writer's restore or import does."""

from ..format.parts import ACTION_LISTS
from ..format.wording import FUNCTION_LISTS, WORDING, speaks
from .pairing import action_kind, function_name, paired
from .snapshot import Content, Snapshot, in_written_order, noted


def reworded(snapshot: Snapshot, source: Snapshot) -> Snapshot:
    """The snapshot's structure, with the source's words wherever both have a place for them."""
    nodes = {
        key: _node(node, source.nodes[key]) if key in source.nodes else node
        for key, node in snapshot.nodes.items()
    }
    return Snapshot(_with_items(snapshot.settings, source.settings, "flow"), nodes)


def _node(node: Content, source: Content) -> Content:
    if "flow" not in node and "flow" not in source:
        node = in_written_order(_with_items(node, source, "node"))
    return noted(node, source.get("notes"))


def _with_items(part: Content, source: Content, kind: str) -> Content:
    part = _part(part, source, kind)
    for name in {*FUNCTION_LISTS, *ACTION_LISTS} & part.keys():
        items, others = list(part[name]), source.get(name, [])
        is_action = name in ACTION_LISTS
        pairs = paired(others, items, action_kind if is_action else function_name)
        for index, other in ((index, others[at]) for index, at in pairs.items()):
            if is_action and speaks(items[index]) and speaks(other):
                items[index] = _part(items[index], other, "action")
            elif not is_action and "description" in items[index] and "description" in other:
                items[index] = _part(items[index], other, "function")
        part[name] = items
    return part


def _part(part: Content, source: Content, kind: str) -> Content:
    wording = WORDING[kind]
    kept = {name: value for name, value in part.items() if name in source or name not in wording}
    return kept | {name: source[name] for name in wording if name in source}
