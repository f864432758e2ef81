"""The forms of a node's page and a subflow's."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from ...core.format.parts import ACTION_LISTS
from ...drafts.review import review
from ...models import Node, Subflow
from ...models.serializer import read_mapping
from .base import Values
from .choices import DELETED_NODE, Choices
from .fields import Choice, Pairs, Text, from_pairs, like, to_pairs, write_mapping
from .page import PageForm
from .parts import ActionForm, FunctionForm, MessageForm, name_field
from .widgets import Options, Prose, Select


class NodeForm(PageForm):
    name = name_field(**like(Node, "name"))
    role_message = Text(widget=Prose(placeholders=True), **like(Node, "role_message"))
    notes = Text(widget=Prose(), **like(Node, "notes"))
    is_initial = forms.BooleanField(required=False, **like(Node, "is_initial"))
    respond_immediately = forms.BooleanField(required=False, **like(Node, "respond_immediately"))
    context_strategy = Choice(**like(Node, "context_strategy"))
    runs = Choice(**like(Node, "runs"))
    return_to = Choice(widget=Select(attrs={"data-targets": True}), **like(Node, "return_to"))
    metadata = Pairs(**like(Node, "metadata"))

    part = "node"

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        node = self.instance
        self.choices = Choices(review(self.flow), node.subflow_id)
        subflows = [] if node.subflow_id else sorted(self.choices.review.draft.rows.subflows)
        self.may_run_subflow = bool(subflows)
        none = ("", "---------")
        self.offer("context_strategy", Options(Node.ContextStrategy.choices))
        self.offer(
            "runs",
            Options([none, *((row.id, row.name) for row in subflows)], _("(a deleted subflow)")),
        )
        self.offer(
            "return_to", Options([none, *(self.choices.nodes if subflows else ())], DELETED_NODE)
        )

        blank = int(not self.sheet.lists["messages"] and not node.runs_id)
        self.add_rows("messages", MessageForm, blank)
        self.add_rows("functions", FunctionForm)
        for when in ACTION_LISTS:
            self.add_rows(when, ActionForm)

    def read(self, row: Node) -> Values:
        return {
            "name": row.name,
            "role_message": row.role_message or "",
            "notes": row.notes,
            "is_initial": row.is_initial,
            "respond_immediately": row.respond_immediately,
            "context_strategy": row.context_strategy,
            "runs": str(row.runs_id or ""),
            "return_to": str(row.return_to_id or ""),
            "metadata": to_pairs(read_mapping(row.metadata)),
        }

    def write(self, row: Node, values: Values, changed: set[str]) -> None:
        self.require(values, "name")
        for name in ("name", "notes", "is_initial", "respond_immediately", "context_strategy"):
            setattr(row, name, values[name])
        for name in ("runs", "return_to"):
            setattr(row, f"{name}_id", int(values[name]) if values[name] else None)
        if "role_message" in changed:
            row.role_message = values["role_message"] or None
        if "metadata" in changed:
            row.metadata = write_mapping(from_pairs(values["metadata"]))


class SubflowForm(PageForm):
    name = name_field(**like(Subflow, "name"))

    part = "subflow"

    def read(self, row: Subflow) -> Values:
        return {"name": row.name}

    def write(self, row: Subflow, values: Values, changed: set[str]) -> None:
        self.require(values, "name")
        row.name = values["name"]
