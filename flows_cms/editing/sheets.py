"""What one page edits: a flow, node or subflow, and the lists of rows that it holds.

A ``Sheet`` has them as models, for a form to change. ``Contents`` has them as plain data, which a
page can carry and a merge can compare.
"""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

from ..core.format.parts import ACTION_LISTS, RETURN
from ..models import Action, Flow, Function, Message, Node, Subflow
from ..models.fields import JSONText
from ..operations import seal

Subject = Flow | Node | Subflow
Columns = dict[str, Any]

OWN = "own"
"""The list whose one entry is the subject itself."""

COLUMNS = {
    Flow: ("slug", "bot", "notes", "sample_values"),
    Subflow: ("name",),
    Node: (
        *("name", "is_initial", "role_message", "context_strategy", "respond_immediately"),
        *("runs_id", "return_to_id", "metadata", "notes"),
    ),
    Message: ("role", "content"),
    Function: ("name", "transition_only", "description", "branch_field", "metadata"),
    Action: ("type", "handler", "extras"),
}


@dataclass(eq=False)
class Entry:
    row: Any
    cases: list[list[Any]] = field(default_factory=list)
    """Of a function: each value, with the id of its target."""

    def columns(self) -> Columns:
        row = self.row
        columns = {name: getattr(row, name) for name in COLUMNS[type(row)]}
        if isinstance(row, Function):
            columns |= {"target": RETURN if row.returns else row.target_id, "cases": self.cases}
        # Code may have set a mapping where the database holds its text.
        return {n: JSONText().to_python(v) if type(v) is dict else v for n, v in columns.items()}

    def fill(self, columns: Columns) -> Self:
        for name in COLUMNS[type(self.row)]:
            setattr(self.row, name, columns[name])
        if isinstance(self.row, Function):
            self.cases, self.row.returns = columns["cases"], columns["target"] == RETURN
            self.row.target_id = None if self.row.returns else columns["target"]
        return self


@dataclass(frozen=True)
class Contents:
    lists: dict[str, dict[str, Columns]]
    """Each list's rows in order, by key."""

    edited_at: str
    """When the subject was last edited. Empty if it is not known what the page showed."""

    @property
    def token(self) -> str:
        """Leaves out which node is the start, since a save of another node moves that."""
        return seal(self.lists | {OWN: self.lists[OWN][OWN] | {"is_initial": None}})


@dataclass
class Sheet:
    own: Entry
    lists: dict[str, list[Entry]]

    @classmethod
    def stored(cls, subject: Subject) -> Self:
        lists: dict[str, list[Entry]] = {}
        if isinstance(subject, Node):
            lists = {name: [] for name in ("messages", "functions", *ACTION_LISTS)}
            if subject.pk:
                lists["messages"] = list(map(Entry, subject.messages.all()))
                lists["functions"] = _functions(subject.functions)
                for action in subject.actions.all():
                    lists.get(action.when, lists["post_actions"]).append(Entry(action))
        elif isinstance(subject, Flow) and subject.pk:
            lists["global_functions"] = _functions(subject.global_functions)
        return cls(Entry(subject), lists)

    @classmethod
    def as_seen(cls, subject: Subject, seen: Contents) -> Self:
        """On a copy of the subject, and with rows that may since have been changed or deleted."""
        sheet = cls(Entry(copy(subject)).fill(seen.lists[OWN][OWN]), {})
        for name, rows in seen.lists.items():
            if name != OWN:
                sheet.lists[name] = [sheet.blank(name, int(pk)).fill(rows[pk]) for pk in rows]
        return sheet

    def blank(self, name: str, pk: int | None = None) -> Entry:
        """A row for one of the lists."""
        subject = self.own.row
        if name in ACTION_LISTS:
            return Entry(Action(pk=pk, node=subject, when=name))
        if name == "global_functions":
            return Entry(Function(pk=pk, flow=subject))
        return Entry((Message if name == "messages" else Function)(pk=pk, node=subject))

    def entries(self) -> dict[str, dict[str, Entry]]:
        """By list and key, which is a stored row's id."""
        return {OWN: {OWN: self.own}} | {
            name: {str(entry.row.pk or f"new{index}"): entry for index, entry in enumerate(rows)}
            for name, rows in self.lists.items()
        }

    def contents(self) -> Contents:
        lists = {
            name: {key: entry.columns() for key, entry in rows.items()}
            for name, rows in self.entries().items()
        }
        return Contents(lists, self.own.row.edited_at.isoformat())


def _functions(functions: Any) -> list[Entry]:
    return [
        Entry(function, [[case.value, case.target_id] for case in function.cases.all()])
        for function in functions.prefetch_related("cases")
    ]
