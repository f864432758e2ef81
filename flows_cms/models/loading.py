"""Reads drafts' rows as plain tuples, which is many times faster than building models."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from django.apps import apps
from django.db.models import Model

from .serializer import ActionRow, CaseRow, DraftRows, FunctionRow, MessageRow, NodeRow, SubflowRow

FLOWS_PER_BATCH = 200

M = TypeVar("M", bound=Model)


class Table(NamedTuple):
    """A model's list in ``DraftRows``, its tuple, and the lookups that lead to its flow."""

    name: str
    row_type: Any
    lookups: tuple[str, ...]


TABLES = {
    "subflow": Table("subflows", SubflowRow, ("flow",)),
    "node": Table("nodes", NodeRow, ("flow",)),
    "message": Table("messages", MessageRow, ("node__flow",)),
    "function": Table("functions", FunctionRow, ("node__flow", "flow")),
    "case": Table("cases", CaseRow, ("function__node__flow", "function__flow")),
    "action": Table("actions", ActionRow, ("node__flow",)),
}


def table_of(model: type[Model]) -> Table:
    return TABLES[str((model._meta.concrete_model or model)._meta.model_name)]


def load_rows(flow_id: int) -> DraftRows:
    """The rows of a flow, in one query for each table."""
    return _load([flow_id])[flow_id]


def load_each(flows: Collection[M]) -> Iterator[tuple[M, DraftRows]]:
    """Each flow with its rows, which are read for a batch of flows at a time to bound memory."""
    waiting = iter(flows)
    while batch := list(islice(waiting, FLOWS_PER_BATCH)):
        rows = _load([flow.pk for flow in batch])
        yield from ((flow, rows.pop(flow.pk)) for flow in batch)


def _load(flow_ids: list[int]) -> dict[int, DraftRows]:
    flows = {flow_id: DraftRows() for flow_id in flow_ids}
    for model_name, (name, row_type, lookups) in TABLES.items():
        rows = apps.get_model("flows_cms", model_name)._base_manager.order_by()
        # An OR across the two joins would make the database scan the whole table.
        first, *others = (
            rows.filter(**{f"{lookup}__in": flow_ids}).values_list(*row_type._fields, lookup)
            for lookup in lookups
        )
        lists = {flow_id: getattr(flow, name) for flow_id, flow in flows.items()}
        for values in first.union(*others, all=True) if others else first:
            lists[values[-1]].append(tuple.__new__(row_type, values[:-1]))
    return flows
