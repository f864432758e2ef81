"""The form of a whole page: one flow or node, and the lists of rows that it holds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any
from uuid import UUID, uuid4, uuid5

from django import forms
from django.core import signing
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ...access import Actor, Right
from ...core.problems import FlowProblem
from ...editing.sheets import Contents, Sheet
from ...models import Case, Flow
from ...models.validation import Refusal
from ...operations import seal
from ..places import anchor, form_field
from .base import PartForm, PartFormSet, RowForm
from .choices import Choices

SHOWN = "shown"
"""The hidden input that carries what the page held when it was opened."""

MAX_NEW_ROWS = 1000


class PageForm(RowForm, forms.Form):
    """Turns what was typed into a ``Sheet``. ``subject`` is as stored, and is never changed.

    Its fields follow ``offered``, the rights with which the page was opened, since those decided
    what a browser sends. ``rights`` are the actor's now.
    """

    choices: Choices

    def __init__(self, data: Mapping[str, str] | None, *, subject: Any, actor: Actor) -> None:
        super().__init__(data)
        self.subject, self.actor = subject, actor
        self.flow: Flow = subject if isinstance(subject, Flow) else subject.flow
        self.rights = actor.on(self.flow.bot) if self.flow.pk else actor.anywhere
        self._signer = signing.Signer(salt=f"flows_cms.shown.{self.part}.{subject.pk}")
        self.opening, self.seen, self.offered = self._opened()
        self.sheet = Sheet.as_seen(subject, self.seen)
        self.formsets: dict[str, PartFormSet] = {}
        self.prepare(self.sheet.own, self.offered)

    def _opened(self) -> tuple[UUID, Contents, frozenset[Right]]:
        """What tells this opening of the page from others, and what it showed and offered."""
        if not (token := self.data.get(SHOWN)):
            return uuid4(), Sheet.stored(self.subject).contents(), self.rights
        try:
            opening, lists, edited_at, *withheld = self._signer.unsign_object(token)
        except signing.BadSignature:
            # As after a change of SECRET_KEY.
            stored = Sheet.stored(self.subject).contents()
            return uuid4(), replace(stored, edited_at=""), self.rights
        offered = frozenset(right for right in Right if right.name not in withheld)
        return UUID(opening), Contents(lists, edited_at), offered

    @cached_property
    def shown_token(self) -> str:
        withheld = (right.name for right in Right if right not in self.offered)
        shown = [self.opening.hex, self.seen.lists, self.seen.edited_at, *withheld]
        return str(self.data.get(SHOWN) or self._signer.sign_object(shown, compress=True))

    def add_rows(self, prefix: str, form: type[PartForm], blank: int = 0) -> None:
        editable, entries = form.right_for("position") in self.offered, self.sheet.lists[prefix]
        most = len(entries) + MAX_NEW_ROWS
        factory: Any = forms.formset_factory(
            form,
            PartFormSet,
            extra=blank if editable else 0,
            can_delete=editable,
            max_num=most,
            absolute_max=most,
        )
        self.formsets[prefix] = factory(
            data=self.data if self.is_bound else None,
            prefix=prefix,
            entries=entries,
            blank=partial(self.sheet.blank, prefix),
            form_kwargs={"rights": self.offered, "choices": self.choices},
        )

    def row_forms(self) -> Iterator[Any]:
        for formset in self.formsets.values():
            yield from formset.in_order()

    def is_valid(self) -> bool:
        """Also puts all that is right into the sheet."""
        valid = [super().is_valid(), *(rows.is_valid() for rows in self.formsets.values())]
        self.sheet.lists = {name: rows.wanted() for name, rows in self.formsets.items()}
        lapsed = self._lapsed_fields()
        for form, name in lapsed:
            form.fault(name, _("You may no longer change this. Put it back to save the rest."))
        return all(valid) and not lapsed

    @property
    def is_demoted(self) -> bool:
        return Right.STRUCTURE in self.offered - self.rights

    def _lapsed_fields(self) -> list[tuple[RowForm, str]]:
        """The changed fields that need a right which the actor has lost since opening the page."""
        if not self.is_demoted:
            return []
        return [
            (form, name)
            for form in [self, *(row for row in self.row_forms() if row.is_wanted())]
            for name in form.changed_data
            if name in form.shown and form.right_for(name) not in self.rights
        ]

    @property
    def step(self) -> UUID:
        """The same whenever this opening of the page sends the same edit."""
        return uuid5(self.opening, seal(self.sheet.contents().lists))

    def all_errors(self) -> list[tuple[str, str]]:
        """Every error on the page, each with the id of a control near it if it has one."""
        if not self.is_bound:
            return []
        found = [("", text) for rows in self.formsets.values() for text in rows.non_form_errors()]
        found += (("", text) for text in self.non_field_errors())
        found += ((f.auto_id, f"{f.label}: {text}") for f in self for text in f.errors)
        for row in self.row_forms():
            if row.errors and not row.is_removed:
                found += ((row["id"].auto_id, f"{row.title}: {t}") for t in row.non_field_errors())
                found += (
                    (f.auto_id, f"{row.title}, {f.label}: {t}") for f in row for t in f.errors
                )
        return [(anchor, str(text)) for anchor, text in found]

    def add_refusals(self, errors: Mapping[str, list[ValidationError]]) -> None:
        """Put each of an operation's errors beside the field at fault, in whichever row it is."""
        forms_by_row = {id(form.instance): form for form in self.row_forms()}
        for name, found in errors.items():
            for error in found:
                row, at = (error.row, error.field) if isinstance(error, Refusal) else (None, None)
                if isinstance(row, Case):
                    row, at = row.function, "cases"
                if form := forms_by_row.get(id(row)):
                    form.fault(form_field(row, at), error)
                else:
                    self.fault(name, error)

    def show_problems(self, problems: Iterable[FlowProblem]) -> None:
        """Attach the stored draft's problems to the fields that they are about."""
        by_anchor = {anchor(form.instance): form for form in [self, *self.row_forms()]}
        for problem in problems:
            row, name = self.choices.review.draft.place(problem.path)
            if row is not None and (form := by_anchor.get(anchor(row))):
                at = form_field(row, name)
                form.problems[at if at in form.fields else None].append(problem)
