"""Makes a flow's rows match a document. The reverse of the serializer."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import inf
from operator import attrgetter, itemgetter
from typing import Any
from uuid import uuid4

from django.db.models import Model, QuerySet

from ..core.changes.renaming import Renames
from ..core.changes.snapshot import STAFF_ONLY, Snapshot, same
from ..core.changes.substitution import with_texts
from ..core.format.parts import ACTION_LISTS, RETURN, Document, NodeKey, Notes, document_nodes
from ..core.format.served import compact_json
from ..core.format.wording import words
from ..models import Action, Case, Flow, Function, Message, Node, Subflow
from ..models.base import LAST
from ..models.serializer import ActionRow, Draft, FunctionRow, MessageRow, NodeRow
from .inserting import BATCH, insert

Values = dict[str, Any]


class TableWriter:
    """One model's stored rows, being turned into the wanted ones.

    A wanted row takes over the stored row with the same ``identity``, so ids survive. Rows that
    share an identity are told apart by their ``content``. The rest are paired in order, but only
    if they are equal in number: a guess could put a colleague's open edit on the wrong row.
    """

    def __init__(
        self, model: type[Model], stored: Iterable[Any], *identity: str, content: str = ""
    ) -> None:
        self.model, self.identity, self.content = model, identity, content
        self.unclaimed = {row.id: row for row in sorted(stored)}

    def write(self, wanted: Sequence[Values], **of_new_rows: Any) -> list[int]:
        """Insert or update, in a few queries, and return the wanted rows' ids."""
        claimed = self._claim(wanted)
        changed = [
            self.model(id=row.id, **wanted[index], **of_new_rows)
            for index, row in claimed.items()
            if any(getattr(row, name, value) != value for name, value in wanted[index].items())
        ]
        if changed:
            # An upsert is one plain statement, where bulk_update() builds a CASE for each row.
            unwatched(self.model).bulk_create(
                changed, BATCH, update_conflicts=True, unique_fields=["id"], update_fields=wanted[0]
            )
        new = [values | of_new_rows for index, values in enumerate(wanted) if index not in claimed]
        new_ids = iter(insert(self.model, new))
        return [claimed[i].id if i in claimed else next(new_ids) for i in range(len(wanted))]

    def _claim(self, wanted: Sequence[Values]) -> dict[int, Any]:
        """The stored row that each wanted row takes over, by the wanted row's index."""
        claimed: dict[int, Any] = {}
        exact = [(*self.identity, self.content)] if self.content else []
        for names in [*exact, self.identity] if self.unclaimed else ():
            of_row, of_values = attrgetter(*names), itemgetter(*names)
            ids, indexes = defaultdict(list), defaultdict(list)
            for row in self.unclaimed.values():
                ids[of_row(row)].append(row.id)
            for index, values in enumerate(wanted):
                if index not in claimed:
                    indexes[of_values(values)].append(index)
            for key, group in indexes.items():
                if names in exact or len(group) == len(ids[key]):
                    claimed.update(zip(group, map(self.unclaimed.pop, ids[key]), strict=False))
        return claimed


def rename_rows(flow: Flow, stored: Draft, renames: Renames) -> Draft:
    """Rename a locked flow's nodes and subflows in place, and return the draft that results."""
    subflow_ids = {row.name: row.id for row in stored.rows.subflows}
    names: dict[type[Model], dict[int, str]] = {Node: {}, Subflow: {}}
    for old, new in renames.items():
        names[Node][stored.nodes[old].id] = new.name
        if old.subflow and new.subflow:
            names[Subflow][subflow_ids[old.subflow]] = new.subflow
    for model, wanted in names.items():
        # Names are unique even within a statement, so a swap has to go through spare ones.
        for step in ({pk: uuid4().hex for pk in wanted}, wanted):
            rows = [model(id=pk, name=name) for pk, name in step.items()]
            unwatched(model).bulk_update(rows, ["name"], BATCH)
    return flow.draft()


def write_rows(flow: Flow, stored: Draft, snapshot: Snapshot) -> None:
    """Replace the ``stored`` draft of a locked flow. The snapshot may be half built."""
    document, notes = snapshot.document, snapshot.notes
    subflows = TableWriter(Subflow, stored.rows.subflows, "name")
    names = list(document.get("flows", ()))
    wanted = [{"name": name, "position": position} for position, name in enumerate(names)]
    subflow_ids = dict(zip(names, subflows.write(wanted, flow_id=flow.pk), strict=True))

    nodes = TableWriter(Node, stored.rows.nodes, "subflow_id", "name")
    node_ids = _write_nodes(nodes, flow, stored, document, notes, subflow_ids)
    parts = _write_parts(flow, stored, document, node_ids)

    for table in parts:
        ids = list(table.unclaimed)
        for start in range(0, len(ids), BATCH):
            unwatched(table.model).filter(pk__in=ids[start : start + BATCH]).delete()
    for table in (nodes, subflows):
        unwatched(table.model).filter(pk__in=list(table.unclaimed)).delete()

    own = {name: snapshot.settings[name] for name in STAFF_ONLY}
    Flow.objects.filter(pk=flow.pk).touch(
        **{name: value for name, value in own.items() if value != getattr(flow, name)}
    )


TextCells = dict[tuple[type[Model], str], dict[int, str]]
"""By model and column, the new value for each row."""


def reworded_cells(stored: Draft, before: Snapshot, after: Snapshot) -> TextCells | None:
    """What to write where only the texts of existing rows differ. None if anything else does."""
    old = {each.path: each.text for each in words(before.document)}
    new = [each for each in words(after.document) if each.text != old.get(each.path)]
    if any(each.path not in old for each in new):
        return None
    expected = before.with_document(with_texts(before.document, {e.path: e.text for e in new}))
    if not same(*((side.settings, [*side.nodes.items()]) for side in (expected, after))):
        return None
    cells: TextCells = defaultdict(dict)
    for each in new:
        row, column = stored.place(each.path)
        if row is None or column is None:
            return None
        if isinstance(row, ActionRow):
            cells[Action, "extras"][row.id] = _action(row.when, each.holder)["extras"]
        else:
            cells[_MODELS[type(row)], column][row.id] = each.text
    return cells


_MODELS: dict[type, type[Model]] = {NodeRow: Node, MessageRow: Message, FunctionRow: Function}


def unwatched(model: type[Model]) -> QuerySet[Any]:
    """Rows whose writes leave the flow's revision alone, for ``write_rows`` to replace once."""
    return QuerySet(model)


def _write_nodes(
    table: TableWriter,
    flow: Flow,
    stored: Draft,
    document: Document,
    notes: Notes,
    subflow_ids: dict[str, int],
) -> dict[NodeKey, int]:
    nodes = dict(document_nodes(document))
    scopes = {None: document, **document.get("flows", {})}
    starts = {NodeKey(name, scope["initial_node"]) for name, scope in scopes.items()}
    # Two nodes cannot be the start at once, even within a statement.
    former = [row.id for key, row in stored.nodes.items() if row.is_initial and key not in starts]
    unwatched(Node).filter(pk__in=former).update(is_initial=False)
    wanted = [
        {
            "position": position,
            "subflow_id": subflow_ids.get(key.subflow or ""),
            "name": key.name,
            "is_initial": key in starts,
            "role_message": node.get("role_message"),
            "context_strategy": node.get("context_strategy", ""),
            "respond_immediately": node.get("respond_immediately", True),
            "runs_id": subflow_ids.get(node.get("flow", "")),
            "metadata": _metadata(node),
            "notes": notes.nodes.get(key, ""),
        }
        for position, (key, node) in zip(_positions(stored, nodes), nodes.items(), strict=True)
    ]
    ids = dict(zip(nodes, table.write(wanted, flow_id=flow.pk), strict=True))
    returning = []
    for key, node in nodes.items():
        target = ids.get(NodeKey(None, node["return_to"])) if "return_to" in node else None
        if target != (stored.nodes[key].return_to_id if key in stored.nodes else None):
            returning.append(Node(id=ids[key], return_to_id=target))
    unwatched(Node).bulk_update(returning, ["return_to"], BATCH)
    return ids


def _positions(stored: Draft, keys: Collection[NodeKey]) -> Sequence[int]:
    """The stored positions, if they give the wanted order, so that a deletion moves no row."""
    places = [stored.nodes[key][:2] if key in stored.nodes else (LAST, inf) for key in keys]
    scoped = [(key.subflow or "", place) for key, place in zip(keys, places, strict=True)]
    if stored.nodes and sorted(scoped) == sorted(scoped, key=itemgetter(0)):
        return [position for position, _id in places]
    return range(len(keys))


def _write_parts(
    flow: Flow, stored: Draft, document: Document, node_ids: dict[NodeKey, int]
) -> list[TableWriter]:
    """Write what nodes hold, and return the tables in the order in which to delete from them."""
    messages: list[Values] = []
    actions: list[Values] = []
    functions: list[tuple[str | None, dict[str, Any], Values]] = [
        (None, function, {"position": position, "node_id": None, "flow_id": flow.pk})
        for position, function in enumerate(document.get("global_functions", ()))
    ]
    for key, node in document_nodes(document):
        node_id = node_ids[key]
        for position, message in enumerate(node.get("task_messages", ())):
            messages.append({"position": position, "node_id": node_id, **message})
        for position, function in enumerate(node.get("functions", ())):
            owner = {"position": position, "node_id": node_id, "flow_id": None}
            functions.append((key.subflow, function, owner))
        for when in ACTION_LISTS:
            for position, action in enumerate(node.get(when, ())):
                actions.append({"position": position, "node_id": node_id, **_action(when, action)})

    function_table = TableWriter(Function, stored.rows.functions, "node_id", "name")
    function_ids = function_table.write(
        [owner | _function(function, scope, node_ids) for scope, function, owner in functions]
    )
    cases = [
        {
            "position": position,
            "function_id": function_id,
            "value": value,
            "target_id": node_ids.get(NodeKey(scope, target)),
        }
        for function_id, (scope, function, _owner) in zip(function_ids, functions, strict=True)
        if isinstance(branch := function.get("transition_to"), dict)
        for position, (value, target) in enumerate(branch["cases"].items())
    ]
    tables = {
        TableWriter(Case, stored.rows.cases, "function_id", "value"): cases,
        TableWriter(Message, stored.rows.messages, "node_id", content="content"): messages,
        TableWriter(
            Action, stored.rows.actions, "node_id", "when", "type", content="extras"
        ): actions,
    }
    for table, wanted in tables.items():
        table.write(wanted)
    return [*tables, function_table]


def _function(function: dict[str, Any], scope: str | None, node_ids: dict[NodeKey, int]) -> Values:
    to = function.get("transition_to")
    field, target = (to["field"], to.get("default")) if isinstance(to, dict) else ("", to)
    target_id = node_ids.get(NodeKey(scope, target)) if target else None
    return {
        "name": function["name"],
        "transition_only": function.get("transition_only", False),
        "description": function.get("description", ""),
        "branch_field": field,
        "target_id": target_id,
        "returns": scope is not None and target == RETURN and target_id is None,
        "metadata": _metadata(function),
    }


def _action(when: str, action: dict[str, Any]) -> Values:
    extras = {key: value for key, value in action.items() if key not in ("type", "handler")}
    return {
        "when": when,
        "type": action["type"],
        "handler": action.get("handler", ""),
        "extras": compact_json(extras) if extras else "",
    }


def _metadata(part: dict[str, Any]) -> str:
    return compact_json(part["metadata"]) if "metadata" in part else ""
