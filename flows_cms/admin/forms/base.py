"""Forms that write only the fields that a person changed.

They are bound to rows as the page showed them, and know nothing of what is stored now. So saving an
untouched page changes nothing, whatever a browser does to its text.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from django import forms
from django.db.models import Model
from django.forms.formsets import DELETION_FIELD_NAME
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ...access import Right
from ...core.format.wording import WORDING
from ...core.problems import FlowProblem
from ...editing.sheets import Entry
from ..places import anchor
from .choices import Choices
from .fields import RowsField
from .widgets import Hidden, Options, Select

Values = dict[str, Any]

CALLED_BY = ("name", "tool", "content", "text", "handler", "type")
NO_PLACE = gettext_lazy("This kind has no place for this. Clear it, or change “What it does” back.")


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

    def prepare(self, entry: Entry, rights: frozenset[Right]) -> None:
        self.entry, self.instance = entry, entry.row
        self.shown = self.read(entry.row)
        self.initial = dict(self.shown)
        self.problems: dict[str | None, list[FlowProblem]] = defaultdict(list)
        for name, field in self.fields.items():
            field.disabled = self.right_for(name) not in rights

    @classmethod
    def right_for(cls, field: str) -> Right:
        return Right.WORDING if field in WORDING.get(cls.part, ()) else Right.STRUCTURE

    def read(self, row: Any) -> Values:
        raise NotImplementedError

    def write(self, row: Any, values: Values, changed: set[str]) -> None:
        """Set the row's attributes, and add an error for each field that is wrong."""
        raise NotImplementedError

    def offer(self, name: str, options: Options) -> None:
        self.fields[name].widget.options = options

    def clean(self) -> Values:
        """Writes every field that is right, so that later checks can find the other faults."""
        super().clean()
        changed = set(self.changed_data) & set(self.shown)
        unused = self.unused_by(self.cleaned_data.get("kind"))
        # Half a table that this kind of row hides must not block the save.
        changed -= self.errors.keys() & unused
        for name in set(self.shown) - changed:
            self.errors.pop(name, None)
        if not self.is_wanted():
            return self.cleaned_data
        changed -= self.errors.keys()
        values = self.shown | {name: self.cleaned_data[name] for name in changed}
        for name in changed:
            self._check_typed(name, values[name], is_unused=name in unused)
        self.write(self.instance, values, changed if self.instance.pk else set(values))
        return self.cleaned_data

    def _check_typed(self, name: str, value: Any, *, is_unused: bool) -> None:
        field = self.fields[name]
        if is_unused and value and not isinstance(field.widget, Select):
            self.fault(name, NO_PLACE)
        elif isinstance(field, RowsField) and field.gains_nameless(self.shown[name], value):
            self.fault(name, field.nameless)

    def is_wanted(self) -> bool:
        return True

    def unused_by(self, kind: str | None) -> set[str]:
        return {name for name, kinds in self.kinds.items() if kind and kind not in kinds.split()}

    def fault(self, name: str | None, error: Any) -> None:
        """Add an error, unless it may only follow from one that the field has."""
        if name not in self.fields:
            self.add_error(None, error)
        elif name not in self.errors:
            self.add_error(name, error)

    def require(self, values: Values, *names: str) -> None:
        for name in names:
            if not values[name]:
                self.fault(name, _("This field is required."))


class PartForm(RowForm, forms.Form):
    """One row in a list of messages, functions or actions."""

    id = forms.IntegerField(required=False, widget=Hidden)
    position = forms.IntegerField(required=False, min_value=0, max_value=2**30, widget=Hidden)
    row_template: ClassVar[str]

    def __init__(
        self, *, entry: Entry, rights: frozenset[Right], choices: Choices, **options: Any
    ) -> None:
        super().__init__(**options)
        self.choices = choices
        self.prepare(entry, rights)
        self.pk = entry.row.pk
        self.initial.update(id=self.pk, position=entry.row.position)
        self.fields["id"].disabled = False

    @property
    def is_removed(self) -> bool:
        return DELETION_FIELD_NAME in self.fields and bool(self[DELETION_FIELD_NAME].data)

    def is_wanted(self) -> bool:
        """Whether there is something to write. A new row that was only moved is still blank."""
        return bool(set(self.changed_data) & set(self.shown)) and not self.is_removed

    @property
    def title(self) -> str:
        words = (self[name].value() for name in CALLED_BY if name in self.fields)
        return row_title(type(self.instance), words)

    @property
    def anchor(self) -> str:
        return anchor(self.instance) if self.instance.pk else ""

    @property
    def own_problems(self) -> list[FlowProblem]:
        return self.problems.get(None, [])

    @property
    def is_open(self) -> bool:
        return not self.pk or bool(
            self.problems or self.errors or (self.is_bound and self.is_wanted())
        )


def row_title(model: type[Model], words: Iterable[object]) -> str:
    """A row's kind, with the first of some words that may tell it from others."""
    kind, called = capfirst(str(model._meta.verbose_name)), next(filter(None, words), "")
    return f"{kind} “{Truncator(str(called)[:100]).chars(30)}”" if called else kind


class PartFormSet(forms.BaseFormSet):  # type: ignore[type-arg]
    """Matches forms to the rows that the page showed, by id."""

    def __init__(self, *, entries: list[Entry], blank: Callable[[], Entry], **options: Any) -> None:
        self.entries, self.blank = entries, blank
        self.unclaimed = {str(entry.row.pk): entry for entry in entries}
        for index, entry in enumerate(entries):
            entry.row.position = index
        super().__init__(**options)

    def initial_form_count(self) -> int:
        return super().initial_form_count() if self.is_bound else len(self.entries)

    def get_form_kwargs(self, index: int | None) -> Values:
        entry = None
        if index is not None and self.is_bound:
            entry = self.unclaimed.pop(str(self.data.get(f"{self.add_prefix(index)}-id")), None)
        elif index is not None and index < len(self.entries):
            entry = self.entries[index]
        return super().get_form_kwargs(index) | {"entry": entry or self.blank()}

    def in_order(self) -> list[Any]:
        """The forms as the person arranged them."""

        def position(form: Any) -> int:
            text = str(form["position"].value())
            return int(text) if text.isascii() and text.isdigit() and len(text) < 11 else 0

        return sorted(self.forms, key=position)

    def wanted(self) -> list[Entry]:
        """The list as it is to be. A row that was not sent stays."""
        kept = (f for f in self.in_order() if f.is_wanted() or (f.pk and not f.is_removed))
        return [form.entry for form in kept] + list(self.unclaimed.values())
