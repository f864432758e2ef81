"""The work behind ``clean()``: both stages, on a flow as it would be after an edit."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model

from ..core.format.wording import WORDING
from ..core.problems import FlowProblem
from ..core.validation import stage_problems
from .bots import load_bots
from .fields import JSONText
from .loading import TABLES, load_rows, table_of
from .serializer import AnyRow, CaseRow, Draft, DraftRows, FunctionRow

# A flow is built one row at a time, and cannot avoid passing through these.
HALF_BUILT = ("no_nodes", "unused_subflow")

_unsaved_ids = count(2**63)


@dataclass(slots=True)
class Edit:
    """DraftRows that are about to be saved or deleted together."""

    saved: list[Model] = field(default_factory=list)
    deleted: list[Model] = field(default_factory=list)


class Refusal(ValidationError):
    """A problem that an edit would cause, with the edited row and field at fault, if any."""

    def __init__(self, problem: FlowProblem, row: Model | None, field: str | None) -> None:
        super().__init__(problem.message, code=problem.code)
        self.row, self.field = row, field


def refuse_new_problems(
    subject: Model, flow_id: int | None, bot: str, edit: Edit, *, previous_bot: str | None = None
) -> None:
    """Raise ``ValidationError`` for the problems that the stored draft does not already have.

    Those at a field of ``subject`` are filed under that field.
    """
    if previous_bot in (None, bot) and _only_rewords(edit):
        return
    stored = load_rows(flow_id) if flow_id else DraftRows()
    rows = laid_over(stored, edit)
    if previous_bot in (None, bot):
        stored, rows = affected_parts(stored, rows)
    after = Draft(rows)
    problems = [found for found in _problems(after, bot) if found.code not in HALF_BUILT]
    if not problems:
        return
    before = Draft(stored)
    known = {_identity(before, found) for found in _problems(before, previous_bot or bot)}
    edited = {_reference(as_row(row)): row for row in edit.saved}
    refusals = defaultdict(list)
    for problem in problems:
        if (identity := _identity(after, problem)) in known:
            continue
        known.add(identity)
        row, name = _blame(after, problem, edited)
        key = name if name and row is subject else NON_FIELD_ERRORS
        refusals[key].append(Refusal(problem, row, name))
    if refusals:
        raise ValidationError(refusals)


def affected_parts(before: DraftRows, after: DraftRows) -> tuple[DraftRows, DraftRows]:
    """Both states, without the contents of nodes in which the edit cannot cause a problem.

    Links are stored by id, so a node's contents depend on the others only through the global
    functions, the subflows, and a target that goes away.
    """
    owners: set[int | None] = {row.id for row in set(before.nodes) ^ set(after.nodes)}
    for table in "messages", "functions", "actions":
        changed = set(getattr(before, table)) ^ set(getattr(after, table))
        owners.update(row.node_id for row in changed)
    branches = {row.function_id for row in set(before.cases) ^ set(after.cases)}
    owners.update(row.node_id for row in after.functions if row.id in branches)
    places, kept = ({(row.id, row.subflow_id) for row in each.nodes} for each in (before, after))
    inner = {row.id for row in before.nodes + after.nodes if row.subflow_id is not None}
    if None in owners or places - kept or set(before.subflows) != set(after.subflows):
        return before, after
    # Whether a subflow returns decides what the nodes that run it need.
    owners |= {None, *inner}
    return before.within(owners), after.within(owners)


def as_row(instance: Model) -> Any:
    """The serializer's tuple for a model instance, saved or not."""
    row_type = table_of(type(instance)).row_type
    values = []
    for name in row_type._fields:
        column: Any = instance._meta.get_field(name)
        value = getattr(instance, name)
        if name == "id":
            value = _id(instance)
        elif column.is_relation and value is None:
            # The related row may be one that has not been saved yet.
            related = getattr(instance, column.name, None)
            value = related and _id(related)
        elif isinstance(column, JSONText):
            value = column.to_python(value)
        values.append(value)
    return row_type(*values)


def _id(instance: Model) -> int:
    # An unsaved row needs an id that no stored row has, and that sorts as its real one will.
    return int(instance.pk or vars(instance).setdefault("_unsaved_id", next(_unsaved_ids)))


def _only_rewords(edit: Edit) -> bool:
    """Whether the edit cannot change the stages' verdict, so that the flow need not be read."""
    for row in edit.saved:
        stored = type(row)._base_manager.filter(pk=row.pk).first()
        if stored is None or _without_prose(stored) != _without_prose(row):
            return False
    return not edit.deleted


def _without_prose(instance: Model) -> list[object]:
    values = as_row(instance)._asdict() | {"flow_id": getattr(instance, "flow_id", None)}
    wording = WORDING.get(table_of(type(instance)).name.removesuffix("s"), ())
    # The two stages ask of wording only whether it is empty.
    return ["…" if value and name in wording else value for name, value in values.items()]


def laid_over(stored: DraftRows, edit: Edit) -> DraftRows:
    """The rows as they would be after the edit."""

    def of(model_name: str, instances: Iterable[Model]) -> list[Model]:
        return [row for row in instances if table_of(type(row)) is TABLES[model_name]]

    tables = {}
    for model_name, (name, _type, _lookups) in TABLES.items():
        gone = {row.pk for row in of(model_name, edit.saved + edit.deleted)}
        tables[name] = [row for row in getattr(stored, name) if row.id not in gone]
        tables[name] += map(as_row, of(model_name, edit.saved))
    rows = DraftRows(**tables)
    for start in map(as_row, of("node", edit.saved)):
        if start.is_initial:
            nodes = [
                node._replace(is_initial=node.id == start.id)
                if node.is_initial and node.subflow_id == start.subflow_id
                else node
                for node in rows.nodes
            ]
            rows = replace(rows, nodes=nodes)
    return rows


def _problems(draft: Draft, bot: str) -> list[FlowProblem]:
    # Unreadable JSON is refused by its own field.
    found = [problem for problem in draft.problems if problem.code != "invalid_json"]
    return found + stage_problems(draft.flow, load_bots([bot])[bot].draft_manifest)


def _reference(row: AnyRow | None) -> tuple[type, int] | None:
    return None if row is None else (type(row), row.id)


def _identity(draft: Draft, problem: FlowProblem) -> Hashable:
    """What stays the same about a problem when nodes are renamed and rows are moved."""
    row, name = draft.place(problem.path)
    code = "unknown_initial_node" if problem.code == "no_nodes" else problem.code
    value = problem.path[-1] if name == "cases" else getattr(row, name or "", None)
    return code, _reference(row), name, value


def _blame(
    draft: Draft, problem: FlowProblem, edited: dict[Any, Model]
) -> tuple[Model | None, str | None]:
    row, name = draft.place(problem.path)
    if problem.code == "invalid_node_name":
        name = "name"
    if _reference(row) in edited:
        return edited[_reference(row)], name
    # Some problems show at a row other than the one whose edit caused them.
    for instance in edited.values():
        candidate = as_row(instance)
        if isinstance(candidate, CaseRow) and name == "cases":
            return instance, "value" if problem.code == "duplicate_case" else "target"
        if isinstance(candidate, FunctionRow) and candidate.name == problem.function:
            return instance, "name"
        if problem.code == "unknown_initial_node" and hasattr(candidate, "is_initial"):
            return instance, "is_initial"
    return None, None
