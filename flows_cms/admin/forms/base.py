"""Forms that write only the fields that a person changed.

Comparing with what the page showed, and not with what is stored now, has two effects. Saving an
untouched page changes nothing, whatever a browser does to its text. And an edit can be laid over
a colleague's without undoing the rest of it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.forms.formsets import DELETION_FIELD_NAME
from django.utils.translation import gettext as _

from ...access import Right
from ...core.format.wording import WORDING
from ...core.problems import FlowProblem
from ...models.validation import Edit
from ..places import anchor
from .choices import Choices
from .widgets import Hidden, Options

Values = dict[str, Any]


class EditorField(forms.BoundField):
    form: "RowForm"

    @property
    def template_name(self) -> str:
        return "flows_cms/parts/field.html"

    @property
    def data(self) -> Any:
        """A field that was not sent is unchanged, which keeps large pages in Django's limit."""
        if self.field.widget.value_omitted_from_data(self.form.data, {}, self.html_name):
            return self.initial
        return super().data

    @property
    def is_pristine(self) -> bool:
        return not self.form.is_bound or self.name not in self.form.changed_data

    @property
    def anchor(self) -> str:
        return anchor(self.form.instance, self.name) if self.form.instance.pk else ""

    @property
    def kinds(self) -> str:
        return self.form.kinds.get(self.name, "")

    @property
    def problems(self) -> list[FlowProblem]:
        return self.form.problems.get(self.name, [])


class RowForm(forms.BaseForm):
    """Subclasses say how a row becomes values (``read``) and how values change it (``write``)."""

    bound_field_class = EditorField
    instance: Any
    part: ClassVar[str]
    """What the form edits, as ``WORDING`` names it."""

    kinds: ClassVar[dict[str, str]] = {}
    """For a field that only some kinds of row use, those kinds."""

    def prepare(self, rights: frozenset[Right], shown: Values | None) -> None:
        """``shown`` is what the page held when it was opened, if that is known."""
        self.stored = self.read(self.instance) if self.instance.pk or not shown else shown
        self.initial = self.stored | (shown or {})
        self.problems: dict[str | None, list[FlowProblem]] = defaultdict(list)
        for name, field in self.fields.items():
            field.disabled = self.right_for(name) not in rights

    @classmethod
    def right_for(cls, field: str) -> Right:
        return Right.WORDING if field in WORDING.get(cls.part, ()) else Right.STRUCTURE

    @classmethod
    def read(cls, row: Any) -> Values:
        raise NotImplementedError

    def write(self, row: Any, values: Values, changed: set[str]) -> None:
        """Set the row's attributes, or raise ``ValidationError`` before setting any."""
        raise NotImplementedError

    def offer(self, name: str, options: Options) -> None:
        self.fields[name].widget.options = options

    def clean(self) -> Values:
        super().clean()
        changed = set(self.changed_data) & set(self.stored)
        # What was left in a field that this kind of row hides must not block the save.
        changed -= self.errors.keys() & self.unused_by(self.cleaned_data.get("kind"))
        for name in set(self.stored) - changed:
            self.errors.pop(name, None)
        if not self.errors and self.is_wanted():
            values = self.stored | {name: self.cleaned_data[name] for name in changed}
            self.write(self.instance, values, changed if self.instance.pk else set(values))
        return self.cleaned_data

    def is_wanted(self) -> bool:
        return True

    def unused_by(self, kind: str | None) -> set[str]:
        return {name for name, kinds in self.kinds.items() if kind and kind not in kinds.split()}


def require(values: Values, *names: str) -> None:
    if missing := [name for name in names if not values[name]]:
        raise ValidationError({name: _("This field is required.") for name in missing})


class PartForm(RowForm, forms.Form):
    """One row in a list of messages, functions or actions."""

    id = forms.IntegerField(required=False, widget=Hidden)
    position = forms.IntegerField(required=False, min_value=0, max_value=2**30, widget=Hidden)
    row_template: ClassVar[str]

    def __init__(
        self,
        *,
        instance: Model,
        rights: frozenset[Right],
        choices: Choices,
        shown: Values | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.instance, self.choices = instance, choices
        self.prepare(rights, shown)
        self.initial["id"] = instance.pk
        self.fields["id"].disabled = False
        self.may_add = not self.fields["position"].disabled
        self.is_gone = bool(shown) and not instance.pk
        """Whether somebody deleted or replaced the row after the page was opened."""

    @classmethod
    def read(cls, row: Any) -> Values:
        return {"position": row.position}

    def write(self, row: Any, values: Values, changed: set[str]) -> None:
        if not row.pk and not self.may_add:
            raise ValidationError(_("You may change only wording, so you cannot add this."))
        rekinded = self.stored.get("kind") != self.initial.get("kind")
        if rekinded and (unused := changed & self.unused_by(values["kind"])):
            message = _("This row is now of another kind, which has no place for this. Copy it.")
            raise ValidationError(dict.fromkeys(unused, message))
        if values["position"] is not None:
            row.position = values["position"]

    @property
    def is_removed(self) -> bool:
        return DELETION_FIELD_NAME in self.fields and bool(self[DELETION_FIELD_NAME].data)

    def is_wanted(self) -> bool:
        """Whether there is something to save. A new row that was only moved is still blank."""
        changed = set(self.changed_data) - ({"id"} if self.instance.pk else {"id", "position"})
        return bool(changed) and not self.is_removed and (self.may_add or not self.is_gone)

    @property
    def anchor(self) -> str:
        return anchor(self.instance) if self.instance.pk else ""

    @property
    def own_problems(self) -> list[FlowProblem]:
        return self.problems.get(None, [])

    @property
    def is_open(self) -> bool:
        return not self.instance.pk or bool(self.problems or (self.is_bound and self.has_changed()))

    def add_to(self, edit: Edit) -> None:
        if self.is_wanted():
            edit.saved.append(self.instance)
        elif self.is_removed and self.instance.pk:
            edit.deleted.append(self.instance)


class PartFormSet(forms.BaseFormSet):  # type: ignore[type-arg]
    """Matches forms to rows by id, so it copes with rows that others added or deleted meanwhile."""

    def __init__(
        self, *, rows: Iterable[Any], new_row: Callable[[], Model], shown: Values, **options: Any
    ) -> None:
        self.rows = {str(row.pk): row for row in rows}
        # Stored positions may have gaps, which others' work can close without changing the order.
        for index, row in enumerate(self.rows.values()):
            row.position = index
        self.new_row, self.shown = new_row, shown
        super().__init__(**options)

    def initial_form_count(self) -> int:
        return super().initial_form_count() if self.is_bound else len(self.rows)

    def get_form_kwargs(self, index: int | None) -> Values:
        if index is None:
            pk = None
        elif self.is_bound:
            pk = self.data.get(f"{self.add_prefix(index)}-id")
        else:
            pk = self._ids[index] if index < len(self._ids) else None
        row = self.rows.get(str(pk)) or self.new_row()
        shown = self.shown.get(f"{self.prefix}:{pk}")
        return super().get_form_kwargs(index) | {"instance": row, "shown": shown}

    @cached_property
    def _ids(self) -> list[str]:
        return list(self.rows)

    def stored(self) -> dict[str, Values]:
        return {f"{self.prefix}:{pk}": self.form.read(row) for pk, row in self.rows.items()}

    def renumbered(self) -> list[Any]:
        """The rows whose positions have to be stored, which is all of them if any one is saved."""
        return list(self.rows.values()) if any(form.is_wanted() for form in self) else []

    def in_order(self) -> list[Any]:
        """The forms as the person arranged them, when the page is shown again."""

        def position(form: Any) -> int:
            text = str(form["position"].value())
            return int(text) if text.isascii() and text.isdigit() and len(text) < 11 else 0

        return sorted(self.forms, key=position)
