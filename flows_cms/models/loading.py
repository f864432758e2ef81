"""Reads drafts' rows as plain tuples, which is many times faster than building models."""

from collections.abc import Collection
from typing import Any

from django.apps import apps

from ..serializer import ActionRow, CaseRow, FunctionRow, MessageRow, NodeRow, Rows, SubflowRow

TABLES: dict[str, tuple[str, Any, tuple[str, ...]]] = {
    "subflow": ("subflows", SubflowRow, ("flow",)),
    "node": ("nodes", NodeRow, ("flow",)),
    "message": ("messages", MessageRow, ("node__flow",)),
    "function": ("functions", FunctionRow, ("node__flow", "flow")),
    "case": ("cases", CaseRow, ("function__node__flow", "function__flow")),
    "action": ("actions", ActionRow, ("node__flow",)),
}
"""For each model: its list in ``Rows``, its tuple, and the lookups that lead to its flow."""


def load_rows(flow_ids: Collection[int]) -> dict[int, Rows]:
    """The rows of any number of flows, in one query for each table."""
    flows = {flow_id: Rows() for flow_id in flow_ids}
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
