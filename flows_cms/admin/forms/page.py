"""The form of a whole page: one flow or node, and the lists of rows that it holds."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from ...access import Actor
from ...core.changes.fields import FieldChange
from ...core.problems import FlowProblem
from ...models import Flow
from ...models.validation import Edit, Refusal
from ..places import anchor, form_field
from .base import PartForm, PartFormSet, RowForm
from .choices import Choices
from .stale import PageValues, differences

SHOWN = "shown"
"""The hidden input that carries what the page held when it was opened."""

GO_AHEAD = "go_ahead"
"""The check box that accepts one particular state of a colleague's changes."""


class PageForm(RowForm, forms.Form):
    """Gathers its rows' edits into one ``Edit``, so that they are judged together."""

    choices: Choices

    def __init__(self, data: Any, *, instance: Any, actor: Actor) -> None:
        super().__init__(data)
        self.instance, self.actor = instance, actor
        self.rights = actor.on(self.flow.bot) if self.flow.pk else actor.anywhere
        self.shown = PageValues.loads(self.data[SHOWN]) if self.data.get(SHOWN) else None
        self.formsets: dict[str, PartFormSet] = {}
        self.edit = Edit()
        self.prepare(self.rights, self.shown.rows.get("") if self.shown else None)

    @property
    def flow(self) -> Flow:
        flow: Flow = self.instance if isinstance(self.instance, Flow) else self.instance.flow
        return flow

    def add_rows(
        self,
        prefix: str,
        form: type[PartForm],
        rows: Iterable[Model],
        new_row: Callable[[], Model],
        blank: int = 0,
    ) -> None:
        editable = form.right_for("position") in self.rights
        factory: Any = forms.formset_factory(
            form, PartFormSet, extra=blank if editable else 0, can_delete=editable
        )
        self.formsets[prefix] = factory(
            data=self.data if self.is_bound else None,
            prefix=prefix,
            rows=rows,
            new_row=new_row,
            shown=self.shown.rows if self.shown else {},
            form_kwargs={"rights": self.rights, "choices": self.choices},
        )

    def row_forms(self) -> Iterator[Any]:
        for formset in self.formsets.values():
            yield from formset

    @cached_property
    def current(self) -> PageValues:
        """The page as it would be if it were opened now."""
        rows = {"": self.stored}
        for formset in self.formsets.values():
            rows |= formset.stored()
        return PageValues(rows, self.instance.edited_at.isoformat())

    @property
    def shown_token(self) -> str:
        return str(self.data.get(SHOWN) or self.current.dumps())

    @cached_property
    def is_stale(self) -> bool:
        return bool(self.instance.pk and self.shown and self.shown.own != self.current.own)

    @property
    def goes_ahead(self) -> bool:
        return self.is_stale and self.data.get(GO_AHEAD) == self.current.digest

    @property
    def other_editor(self) -> str:
        """Who made the page stale, unless it was done by code, which leaves no name."""
        unnamed = self.shown and self.shown.edited_at == self.current.edited_at
        return "" if unnamed else self.instance.edited_by

    def other_changes(self) -> list[FieldChange]:
        blanks = {prefix: formset.empty_form for prefix, formset in self.formsets.items()}
        titles = {p: capfirst(form.instance._meta.verbose_name) for p, form in blanks.items()}
        return list(
            differences(self.shown or self.current, self.current, {"": self, **blanks}, titles)
        )

    def full_clean(self) -> None:
        # Asked before cleaning, which changes the rows that the answer is read from.
        refused = self.is_stale and not self.goes_ahead
        super().full_clean()
        if refused:
            message = _("Somebody changed this after you opened the page.")
            self.add_error(None, ValidationError(message, code="stale"))

    def clean(self) -> dict[str, Any]:
        if all([formset.is_valid() for formset in self.formsets.values()]):  # noqa: C419
            for form in self.row_forms():
                form.add_to(self.edit)
        return super().clean()

    def is_valid(self) -> bool:
        return super().is_valid() and all(rows.is_valid() for rows in self.formsets.values())

    def all_errors(self) -> list[tuple[str, str]]:
        """Every error on the page, each with the id of its control if it has one."""
        if not self.is_bound:
            return []
        found = [("", text) for rows in self.formsets.values() for text in rows.non_form_errors()]
        for form in [self, *(row for row in self.row_forms() if not row.is_removed)]:
            found += (("", text) for text in form.non_field_errors())
            found += ((f.auto_id, f"{f.label}: {text}") for f in form for text in f.errors)
        return [(anchor, str(text)) for anchor, text in found]

    def add_error(self, field: str | None, error: Any) -> None:
        """Put each of ``clean()``'s refusals beside the field at fault, in whichever row it is."""
        if not hasattr(error, "error_dict"):
            return super().add_error(field, error)
        forms_by_row = {id(form.instance): form for form in self.row_forms()}
        for name, found in error.error_dict.items():
            for one in found:
                if isinstance(one, Refusal) and (form := forms_by_row.get(id(one.row))):
                    at = form_field(one.row, one.field)
                    form.add_error(at if at in form.fields else None, one)
                else:
                    super().add_error(name if name in self.fields else None, one)
        return None

    def show_problems(self, problems: Iterable[FlowProblem]) -> None:
        """Attach the stored draft's problems to the fields that they are about."""
        by_anchor = {anchor(form.instance): form for form in [self, *self.row_forms()]}
        for problem in problems:
            row, name = self.choices.review.draft.place(problem.path)
            if row is not None and (form := by_anchor.get(anchor(row))):
                at = form_field(row, name)
                form.problems[at if at in form.fields else None].append(problem)

    def has_edits(self) -> bool:
        return bool(
            self.changed_data or self.edit.saved or self.edit.deleted or not self.instance.pk
        )

    def summary(self) -> str:
        """What was changed, for the admin's log."""
        parts = [str(self.fields[name].label) for name in self.changed_data]
        parts += (
            str(capfirst(row._meta.verbose_name)) for row in self.edit.saved + self.edit.deleted
        )
        return _("Changed: %s.") % ", ".join(dict.fromkeys(parts))
