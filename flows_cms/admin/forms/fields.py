"""Form fields that give back what was typed, and know when nothing was."""

import json
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import ProhibitNullCharactersValidator
from django.db.models import Model
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ...core.format.parts import case_key
from ...core.format.served import compact_json
from ...core.format.storable import parse_json
from ...core.problems import FlowError
from ...models.fields import validate_text
from .widgets import Line, Options, RowsWidget, Select

TextRows = list[dict[str, str]]


def like(model: type[Model], name: str) -> dict[str, Any]:
    """The label and help text of a model's field."""
    field: Any = model._meta.get_field(name)
    return {"label": capfirst(field.verbose_name), "help_text": field.help_text}


class Text(forms.CharField):
    """Keeps the edges of text, and undoes the CRLF that a browser makes of every line break."""

    widget: Any = Line

    def __init__(self, *, strip: bool = False, required: bool = False, **options: Any) -> None:
        super().__init__(strip=strip, required=required, **options)
        # validate_text says the same as Django's check for NUL, in plainer words.
        others = (v for v in self.validators if not isinstance(v, ProhibitNullCharactersValidator))
        self.validators = [validate_text, *others]

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n").replace("\r", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return not self.disabled and self.to_python(initial) != self.to_python(data)


class Choice(Text):
    """One of the widget's options."""

    widget: Any = Select

    def validate(self, value: str) -> None:
        if value not in self.widget.options.labels:
            raise ValidationError(_("That choice no longer exists. Pick another."), code="choice")


class RowsField(forms.Field):
    """A list of rows, each with a text for every one of ``columns``."""

    columns: tuple[str, ...]
    nameless: Any
    """The error for a row whose first column is empty."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> str:
        return value if isinstance(value, str) else compact_json(value or [])

    def to_python(self, value: Any) -> TextRows:
        try:
            rows = parse_json(value or "[]") if isinstance(value, str) else value or []
            rows = [{name: str(row.get(name) or "") for name in self.columns} for row in rows]
        except FlowError as error:
            raise ValidationError(str(error), code="invalid") from None
        except (AttributeError, TypeError):
            raise ValidationError(_("This must be a list of rows."), code="invalid") from None
        return [row for row in rows if any(row[name] for name in self.columns if name != "kind")]

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return not self.disabled and self.to_python(initial) != self.to_python(data)
        except ValidationError:
            return True

    def gains_nameless(self, before: TextRows, after: TextRows) -> bool:
        """A file may hold such a row, so only a new one is taken for a slip."""
        was, now = ({row[self.columns[0]] for row in rows} for rows in (before, after))
        return any(not name.strip() for name in now - was)


class Cases(RowsField):
    columns = ("value", "target")
    nameless = gettext_lazy("Give each case the value that it is for.")

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=RowsWidget("cases"), **options)
        self.targets = Options(())

    def validate(self, value: TextRows) -> None:
        seen = set()
        for row in value:
            if not row["target"] or row["target"] not in self.targets.labels:
                raise ValidationError(_("Choose where the case '%s' leads.") % row["value"])
            if case_key(row["value"]) in seen:
                raise ValidationError(_("There are two cases for '%s'.") % row["value"])
            seen.add(case_key(row["value"]))


class Pairs(RowsField):
    """A JSON object as rows of name, kind and value, so that no number passes through a script."""

    columns = ("key", "kind", "value")
    nameless = gettext_lazy("Give each value a name.")

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=RowsWidget("pairs"), **options)

    def validate(self, value: TextRows) -> None:
        validate_text(from_pairs(value))


def to_pairs(mapping: dict[str, Any]) -> TextRows:
    kinds = {str: "text", int: "number", float: "number", bool: "boolean"}
    return [
        {
            "key": key,
            "kind": kinds.get(type(value), "json"),
            "value": value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
        }
        for key, value in mapping.items()
    ]


def from_pairs(rows: TextRows) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for row in rows:
        if row["key"] in mapping:
            raise ValidationError(_("The name '%s' is used twice.") % row["key"])
        mapping[row["key"]] = _value(**row)
    return mapping


def _value(key: str, kind: str, value: str) -> Any:
    if kind in ("text", ""):
        return value
    expected, types = {
        "number": (_("a number, such as 12 or 0.5"), (int, float)),
        "boolean": (_("true or false"), (bool,)),
    }.get(kind, ("JSON", ()))
    message = _("The value of '%(key)s' must be %(expected)s.") % {"key": key, "expected": expected}
    try:
        parsed = parse_json(value.lower() if kind == "boolean" else value)
    except FlowError as error:
        raise ValidationError(message if types else f"{message} {error}") from None
    if types and type(parsed) not in types:
        raise ValidationError(message)
    return parsed


def write_mapping(mapping: dict[str, Any]) -> str:
    return compact_json(mapping) if mapping else ""
