"""Noticing that a page was opened before somebody else's save, and saying what they changed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django import forms
from django.core import signing
from django.utils.text import Truncator, capfirst

from ...core.changes.fields import FieldChange
from ...core.format.served import compact_json
from .base import Values
from .widgets import Select

SALT = "flows_cms.shown"


@dataclass(frozen=True, slots=True)
class PageValues:
    """The values on a page, by row, and when its subject had last been edited."""

    rows: dict[str, Values]
    edited_at: str

    def dumps(self) -> str:
        return signing.Signer(salt=SALT).sign_object([self.rows, self.edited_at], compress=True)

    @classmethod
    def loads(cls, text: str) -> "PageValues":
        """After a change of SECRET_KEY nothing is known, so the page counts as stale."""
        try:
            return cls(*signing.Signer(salt=SALT).unsign_object(text))
        except signing.BadSignature:
            return cls({}, "")

    @property
    def own(self) -> dict[str, Values]:
        """Without the start, which a save of another node moves."""
        return self.rows | {"": self.rows.get("", {}) | {"is_initial": None}}

    @property
    def digest(self) -> str:
        return sha256(compact_json(self.rows).encode()).hexdigest()


def differences(
    old: PageValues,
    new: PageValues,
    blank_forms: Mapping[str, forms.BaseForm],
    titles: Mapping[str, str],
) -> Iterator[FieldChange]:
    """Each field that differs. Rows are keyed ``prefix:id``, and the other two by prefix."""
    for key in {**new.rows, **old.rows}:
        prefix = key.partition(":")[0]
        before, after = old.rows.get(key, {}), new.rows.get(key, {})
        row = f"{titles[prefix]} {_called(before or after)}" if prefix else ""
        for name, field in blank_forms[prefix].fields.items():
            was, now = before.get(name), after.get(name)
            if was != now and (was or now) and (name != "position" or (before and after)):
                label = capfirst(str(field.label or name))
                yield FieldChange(
                    f"{row.strip()}: {label}" if row else label,
                    _text(field, was),
                    _text(field, now),
                )


def _called(row: Values) -> str:
    words = row.get("name") or row.get("tool") or row.get("content") or row.get("text")
    return f"“{Truncator(words).chars(30)}”" if words else ""


def _text(field: forms.Field, value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(field.widget, Select):
        return field.widget.options.labels.get(value, value)
    if isinstance(value, list):
        names = field.targets.labels if hasattr(field, "targets") else {}
        return "\n".join(
            f"{row['key']}: {row['value']}"
            if "key" in row
            else f"{row['value']} → {names.get(row['target'], '?')}"
            for row in value
        )
    return {True: "✓", False: "✗"}[value] if isinstance(value, bool) else str(value)
