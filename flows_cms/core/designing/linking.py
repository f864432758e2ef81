"""Adding, changing and removing links. A link is named by its ``fingerprint``."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Literal, Self

from ..changes.snapshot import Content, Snapshot, in_written_order
from ..format.parts import RETURN, Branch, Function, NodeKey, case_key
from ..graph.links import FlowGraph, Link
from ..i18n import gettext as _
from .refusals import DesignError, existing, storable_name, storable_text
from .wording import merged_text

LinkKind = Literal["move", "tool", "case", "otherwise", "resume"]


@dataclass(frozen=True, slots=True)
class Via:
    """What takes a call along a link. ``name`` is a plain transition's own, or a tool's."""

    kind: LinkKind
    name: str = ""
    description: str = ""
    field: str = ""
    case: str = ""

    @classmethod
    def of(cls, link: Link) -> Self:
        if (function := link.function) is None:
            return cls("resume")
        if isinstance(branch := function.transition_to, Branch):
            kind: LinkKind = "otherwise" if link.otherwise else "case"
            return cls(kind, function.name, field=branch.field, case=link.case or "")
        kind = "move" if function.transition_only else "tool"
        return cls(kind, function.name, function.description or "")


@dataclass(frozen=True, slots=True)
class NewNode:
    """A target that has yet to be made, in the subflow that the link is in."""

    name: str
    message: str = ""
    ends_call: bool = False


Target = NodeKey | NewNode
"""The way out of a subflow is that subflow's key for ``RETURN``."""


def connect(snapshot: Snapshot, source: NodeKey | None, via: Via, target: Target) -> Snapshot:
    """Add a link, and never replace one. With no ``source`` it is a global function's."""
    node = existing(snapshot, source) if source else {}
    if ("flow" in node) != (via.kind == "resume"):
        raise DesignError(_("'%s' has changed since the map was drawn.") % str(source))
    snapshot, to = _with_target(snapshot, source, target)
    if source and via.kind == "resume":
        _refuse_if_taken(node.get("return_to"), "")
        return snapshot.with_node(source, in_written_order(node | {"return_to": to}))
    functions = _functions(snapshot, source)
    name = storable_name(via.name, "name" if via.kind == "move" else "tool")
    function = next((each for each in functions if each["name"] == name), None)
    if function and (via.kind == "move" or function.get("transition_only")):
        raise DesignError(_("There is already a function '%s' here.") % name, "name")
    if function is None:
        functions.append(function := {"name": name})
    if via.kind == "move":
        description = storable_text(via.description, "description")
        function |= {"transition_only": True, "description": description, "transition_to": to}
    else:
        function["transition_to"] = _leading_also(function.get("transition_to"), via, to)
    return _with_functions(snapshot, source, functions)


def _leading_also(now: Content | str | None, via: Via, to: str) -> Content | str:
    """A tool's ``transition_to`` with one more link. A first case keeps its target as default."""
    if via.kind == "tool":
        if isinstance(now, dict):
            message = _("'%s' branches on its result here, so add a case.")
            raise DesignError(message % via.name, "tool")
        _refuse_if_taken(now, "tool")
        return to
    if not isinstance(now, dict):
        if via.kind == "otherwise":
            raise DesignError(_("'%s' has no cases here yet. Add one first.") % via.name, "tool")
        branch: Content = {"field": storable_name(via.field, "field"), "cases": {}}
        now = branch | {"default": now} if now else branch
    if via.kind == "otherwise":
        _refuse_if_taken(now.get("default"), "tool")
        return now | {"default": to}
    if via.field != now["field"]:
        message = _("'%(tool)s' already branches on '%(field)s' here.")
        raise DesignError(message % {"tool": via.name, "field": now["field"]}, "field")
    case = case_key(storable_text(via.case, "case"))
    _refuse_if_taken(now["cases"].get(case), "case")
    return now | {"cases": now["cases"] | {case: to}}


def retarget(snapshot: Snapshot, fingerprints: Sequence[str], target: Target) -> Snapshot:
    """Lead links that have one source somewhere else."""
    links = find_links(FlowGraph(snapshot.flow), fingerprints)
    source = links[0].source
    snapshot, to = _with_target(snapshot, source, target)
    if source and links[0].resumes:
        return snapshot.with_node(source, snapshot.nodes[source] | {"return_to": to})
    functions = _functions(snapshot, source)
    for link in links:
        holder, key = _field_of(link, functions)
        holder[key] = to
    return _with_functions(snapshot, source, functions)


def change_link(
    snapshot: Snapshot,
    fingerprint: str,
    via: Via,
    target: Target,
    *,
    described: str = "",
    overruling: str = "",
) -> Snapshot:
    """Change a link's target, and its name, description or case. It keeps its kind.

    ``described`` is the description that was shown, so that a colleague's change to it is kept.
    """
    (link,) = find_links(FlowGraph(snapshot.flow), [fingerprint])
    snapshot, was = retarget(snapshot, [fingerprint], target), Via.of(link)
    if link.function is None:
        return snapshot
    functions = _functions(snapshot, link.source)
    function = functions[_position(link)]
    if was.kind in ("move", "tool"):
        function["name"] = storable_name(via.name, "name" if was.kind == "move" else "tool")
    if was.kind == "move":
        typed = storable_text(via.description, "description")
        function["description"] = merged_text(described, typed, was.description, overruling)
    if was.kind == "case" and (case := case_key(storable_text(via.case, "case"))) != was.case:
        branch = function["transition_to"]
        _refuse_if_taken(branch["cases"].get(case), "case")
        branch["cases"] = {case if k == was.case else k: to for k, to in branch["cases"].items()}
    return _with_functions(snapshot, link.source, functions)


def disconnect(snapshot: Snapshot, fingerprints: Sequence[str]) -> Snapshot:
    """Remove links that have one source. A plain transition goes, and a tool stays on offer."""
    links = find_links(FlowGraph(snapshot.flow), fingerprints)
    source = links[0].source
    if source and links[0].resumes:
        node = {key: value for key, value in snapshot.nodes[source].items() if key != "return_to"}
        return snapshot.with_node(source, node)
    functions = _functions(snapshot, source)
    for link in links:
        holder, key = _field_of(link, functions)
        del holder[key]
    gone = set()
    for position in {_position(link) for link in links}:
        function = functions[position]
        to = function.get("transition_to")
        if function.get("transition_only"):
            gone.add(position)
        elif isinstance(to, dict) and not to["cases"]:
            function["transition_to"] = to.get("default")
    return _with_functions(snapshot, source, [f for n, f in enumerate(functions) if n not in gone])


def find_links(graph: FlowGraph, fingerprints: Sequence[str]) -> list[Link]:
    """Links from one node, which must all be as they were when they were drawn."""
    links = {link.fingerprint: link for link in graph.links if not link.runs}
    found = [links[each] for each in dict.fromkeys(fingerprints) if each in links]
    if len(found) != len(set(fingerprints)) or len({link.source for link in found}) != 1:
        raise DesignError(_("That arrow has been changed or removed since the map was drawn."))
    return found


def require_same_subflow(source: NodeKey | None, target: NodeKey) -> None:
    if target.subflow != (source.subflow if source else None):
        message = _("An arrow cannot lead into or out of a subflow. A node has to run the subflow.")
        raise DesignError(message, "target")


def _with_target(snapshot: Snapshot, source: NodeKey | None, to: Target) -> tuple[Snapshot, str]:
    """The snapshot with the target in it, and the name by which ``source`` leads there."""
    subflow = source.subflow if source else None
    if isinstance(to, NewNode):
        key = NodeKey(subflow, storable_name(to.name, "node_name"))
        if key in snapshot.nodes:
            raise DesignError(_("There is already a node with this name."), "node_name")
        node: Content = {}
        if storable_text(to.message, "message"):
            node["task_messages"] = [{"role": "developer", "content": to.message}]
        if to.ends_call:
            node["post_actions"] = [{"type": "end_conversation"}]
        return snapshot.with_node(key, in_written_order(node)), key.name
    require_same_subflow(source, to)
    if subflow is None or to.name != RETURN:
        existing(snapshot, to)
    return snapshot, to.name


def _refuse_if_taken(target: str | None, field: str) -> None:
    if target is not None:
        raise DesignError(_("That already leads to '%s'. Change its arrow.") % target, field)


def _position(link: Link) -> int:
    return next(step for step in link.path if isinstance(step, int))


def _field_of(link: Link, functions: list[Content]) -> tuple[Content, str]:
    """The mapping and the key that hold a link's target."""
    *keys, last = map(str, NodeKey.split(link.path)[1][2:])
    holder = functions[_position(link)]
    for key in keys:
        holder = holder[key]
    return holder, last


def _functions(snapshot: Snapshot, owner: NodeKey | None) -> list[Content]:
    """A copy, which may be changed."""
    if owner is None:
        return deepcopy(list(snapshot.settings["global_functions"]))
    return deepcopy(list(snapshot.nodes[owner].get("functions", ())))


def _with_functions(snapshot: Snapshot, owner: NodeKey | None, held: list[Content]) -> Snapshot:
    functions = [
        {key: f[key] for key in Function.model_fields if f.get(key) is not None} for f in held
    ]
    if owner is None:
        return snapshot.with_settings(global_functions=functions)
    node = snapshot.nodes[owner] | {"functions": functions}
    if not functions:
        del node["functions"]
    return snapshot.with_node(owner, in_written_order(node))
