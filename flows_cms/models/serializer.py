"""Assembles a flow's rows into a document. It reads the rows it is handed and makes no query."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from django.utils.translation import gettext as _

from ..core.config import FlowConfig
from ..core.format.parts import RETURN, Document, FlowDraft, NodeKey, Notes, case_key
from ..core.format.served import Served, to_served
from ..core.format.storable import parse_json
from ..core.problems import FlowError, FlowProblem, Path


class SubflowRow(NamedTuple):
    position: int
    id: int
    name: str


class NodeRow(NamedTuple):
    position: int
    id: int
    subflow_id: int | None
    name: str
    is_initial: bool
    role_message: str | None
    context_strategy: str
    respond_immediately: bool
    runs_id: int | None
    return_to_id: int | None
    metadata: str
    notes: str


class MessageRow(NamedTuple):
    position: int
    id: int
    node_id: int
    role: str
    content: str


class FunctionRow(NamedTuple):
    position: int
    id: int
    node_id: int | None
    name: str
    transition_only: bool
    description: str
    branch_field: str
    target_id: int | None
    returns: bool
    metadata: str


class CaseRow(NamedTuple):
    position: int
    id: int
    function_id: int
    value: str
    target_id: int | None


class ActionRow(NamedTuple):
    position: int
    id: int
    node_id: int
    when: str
    type: str
    handler: str
    extras: str


AnyRow = SubflowRow | NodeRow | MessageRow | FunctionRow | CaseRow | ActionRow
R = TypeVar("R", bound=AnyRow)


@dataclass(frozen=True, slots=True)
class DraftRows:
    """The rows of one flow, in any order. A row sorts by its position and then its id."""

    subflows: list[SubflowRow] = field(default_factory=list)
    nodes: list[NodeRow] = field(default_factory=list)
    messages: list[MessageRow] = field(default_factory=list)
    functions: list[FunctionRow] = field(default_factory=list)
    cases: list[CaseRow] = field(default_factory=list)
    actions: list[ActionRow] = field(default_factory=list)

    def within(self, owners: Collection[int | None]) -> "DraftRows":
        """Every node and subflow, but only the contents of some nodes. None owns the globals."""
        functions = [row for row in self.functions if row.node_id in owners]
        function_ids = {row.id for row in functions}
        return replace(
            self,
            messages=[row for row in self.messages if row.node_id in owners],
            functions=functions,
            cases=[row for row in self.cases if row.function_id in function_ids],
            actions=[row for row in self.actions if row.node_id in owners],
        )


class RowField(NamedTuple):
    """The row and field that a path in the document came from. No row means the flow itself."""

    row: AnyRow | None
    field: str | None


_FIELDS: dict[type, dict[Path, str]] = {
    NodeRow: {("flow",): "runs"},
    FunctionRow: {
        ("transition_to",): "target",
        ("transition_to", "field"): "branch_field",
        ("transition_to", "cases"): "cases",
        ("transition_to", "default"): "target",
    },
}


class Draft:
    """The document that some rows make, and the way back from the document to the rows."""

    def __init__(self, rows: DraftRows) -> None:
        self.rows = rows
        self.problems: list[FlowProblem] = []
        """Faults in the rows that the document cannot show."""

        self._subflows = {row.id: row.name for row in sorted(rows.subflows)}
        self._nodes = {row.id: row for row in sorted(rows.nodes)}
        self._messages = _grouped(rows.messages, "node_id")
        self._functions = _grouped(rows.functions, "node_id")
        self._cases = _grouped(rows.cases, "function_id")
        self._actions = _grouped(rows.actions, "node_id")
        self.nodes = {self.key(row.id): row for row in self._nodes.values()}
        self.document = self._document()

    @cached_property
    def flow(self) -> FlowDraft:
        return FlowDraft.model_validate(self.document)

    @cached_property
    def served(self) -> Served:
        return to_served(self.document)

    def config(self) -> FlowConfig:
        """The draft as a ``FlowConfig``. Raises pydantic's error if it fails stage one."""
        return FlowConfig.model_validate(self.document)

    def notes(self, flow_notes: str) -> Notes:
        nodes = {key: row.notes for key, row in self.nodes.items() if row.notes}
        return Notes(flow=flow_notes, nodes=nodes)

    def key(self, node_id: int) -> NodeKey:
        row = self._nodes[node_id]
        return NodeKey(self._subflows.get(row.subflow_id or 0), row.name)

    def place(self, path: Path) -> RowField:
        key, rest = NodeKey.split(path)
        node = self.nodes[key] if key else None
        row: AnyRow | None = node
        match rest:
            case ("global_functions" | "functions", int(index), *inside):
                row = self._functions[node.id if node else None][index]
            case ("task_messages", int(index), *inside) if node:
                row = self._messages[node.id][index]
            case ("pre_actions" | "post_actions" as when, int(index), *inside) if node:
                row = [action for action in self._actions[node.id] if action.when == when][index]
            case ("flows", name, *_):
                return RowField(next(row for row in self.rows.subflows if row.name == name), None)
            case _:
                inside = list(rest) if node else []
        if not inside:
            return RowField(row, None)
        return RowField(row, _FIELDS.get(type(row), {}).get(tuple(inside[:2]), str(inside[0])))

    def _document(self) -> Document:
        scopes: dict[int | None, Document] = {
            scope: {"initial_node": "", "nodes": {}} for scope in [None, *self._subflows]
        }
        for key, row in self.nodes.items():
            scope = scopes.get(row.subflow_id, scopes[None])
            scope["nodes"][row.name] = self._node(row, key)
            if row.is_initial:
                scope["initial_node"] = row.name
        document = scopes.pop(None)
        if functions := self._functions.get(None):
            document["global_functions"] = [self._function(row, None, None) for row in functions]
        if scopes:
            document["flows"] = dict(zip(self._subflows.values(), scopes.values(), strict=True))
        return document

    def _node(self, row: NodeRow, key: NodeKey) -> dict[str, Any]:
        node: dict[str, Any] = {}
        if row.role_message is not None:
            node["role_message"] = row.role_message
        if messages := self._messages.get(row.id):
            node["task_messages"] = [{"role": m.role, "content": m.content} for m in messages]
        post_actions = []
        for action in self._actions.get(row.id, ()):
            if action.when == "pre_actions":
                node.setdefault("pre_actions", []).append(self._action(action, key))
            else:
                post_actions.append(self._action(action, key))
        if functions := self._functions.get(row.id):
            node["functions"] = [self._function(f, row.subflow_id, key) for f in functions]
        if post_actions:
            node["post_actions"] = post_actions
        if row.context_strategy in ("append", "reset"):
            node["context_strategy"] = row.context_strategy
        if not row.respond_immediately:
            node["respond_immediately"] = False
        if row.runs_id is not None:
            node["flow"] = self._subflows.get(row.runs_id) or _("(a subflow of another flow)")
        if row.return_to_id is not None:
            node["return_to"] = self._target(row.return_to_id, None)
        if row.metadata:
            node["metadata"] = self._mapping(row.metadata, key)
        if row.runs_id is None:
            # Last, as in FlowDraft.document(), so that one flow has one digest.
            node.setdefault("task_messages", [])
        return node

    def _function(self, row: FunctionRow, scope: int | None, key: NodeKey | None) -> dict[str, Any]:
        function: dict[str, Any] = {"name": row.name}
        if row.transition_only:
            function["transition_only"] = True
        if row.description:
            function["description"] = row.description
        target = self._target(row.target_id, scope) if row.target_id or row.returns else None
        if row.branch_field:
            cases = self._branch_cases(row, scope, key)
            function["transition_to"] = {"field": row.branch_field, "cases": cases}
            if target is not None:
                function["transition_to"]["default"] = target
        elif target is not None:
            function["transition_to"] = target
        if row.metadata:
            function["metadata"] = self._mapping(row.metadata, key)
        return function

    def _branch_cases(
        self, row: FunctionRow, scope: int | None, key: NodeKey | None
    ) -> dict[str, str]:
        cases: dict[str, str] = {}
        for case in self._cases.get(row.id, ()):
            value = case_key(case.value)
            if value in cases:
                message = _("Function '%(name)s' has two cases for '%(value)s'. Remove one.")
                message %= {"name": row.name, "value": value}
                owner = (*key.path, "functions") if key else ("global_functions",)
                index = self._functions[row.node_id].index(row)
                path = (*owner, index, "transition_to", "cases", value)
                node = str(key) if key else None
                problem = FlowProblem("duplicate_case", message, node, row.name, path=path)
                self.problems.append(problem)
            cases[value] = self._target(case.target_id, scope)
        return cases

    def _action(self, row: ActionRow, key: NodeKey) -> dict[str, Any]:
        action: dict[str, Any] = {"type": row.type}
        if row.handler:
            action["handler"] = row.handler
        if row.extras:
            for name, value in self._mapping(row.extras, key).items():
                if name not in ("type", "handler"):
                    action[name] = value
        return action

    def _target(self, node_id: int | None, scope: int | None) -> str:
        if node_id is None:
            # The main flow may have a node that is called "return".
            return _("(no node)") if scope is None else RETURN
        row = self._nodes.get(node_id)
        # Its own name might also be the name of a node that is in scope.
        if row is None or row.subflow_id != scope:
            return _("(a node of another flow or subflow)")
        return row.name

    def _mapping(self, text: str, key: NodeKey | None) -> dict[str, Any]:
        try:
            return parse_mapping(text)
        except FlowError as error:
            message = _("%(place)s holds metadata or extras that cannot be read. %(error)s") % {
                "place": key.describe() if key else _("A global function"),
                "error": error,
            }
            node, path = (str(key), key.path) if key else (None, ())
            self.problems.append(FlowProblem("invalid_json", message, node, path=path))
            return {}


def parse_mapping(text: str) -> dict[str, Any]:
    value = parse_json(text)
    if not isinstance(value, dict):
        raise FlowError(_('This must be a JSON object, such as {"key": "value"}.'))
    return value


def read_mapping(text: str) -> dict[str, Any]:
    """Stored text that is not a JSON object is shown under one name, so that it can be mended."""
    try:
        return parse_mapping(text) if text else {}
    except FlowError:
        return {"unreadable": text}


def _grouped(rows: Iterable[R], parent: str) -> dict[int | None, list[R]]:
    groups = defaultdict(list)
    for row in sorted(rows):
        groups[getattr(row, parent)].append(row)
    return groups
