"""Widgets that stay quick when a page has hundreds of them."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.forms.utils import flatatt
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django_jsonform.widgets import JSONFormWidget


class Options:
    """Choices that are rendered once, however many lists on the page offer them."""

    def __init__(self, choices: Iterable[tuple[object, object]]) -> None:
        self.labels = {str(value): str(label) for value, label in choices}
        self._html = "".join(_option(value, label) for value, label in self.labels.items())

    def html(self, selected: str) -> SafeString:
        """A value that is not on offer is added, so that showing a row never changes it."""
        html = self._html if selected in self.labels else self._html + _option(selected, selected)
        tag = f'<option value="{escape(selected)}"'
        return mark_safe(html.replace(f"{tag}>", f"{tag} selected>", 1))


def _option(value: str, label: str) -> str:
    return f'<option value="{escape(value)}">{escape(label)}</option>'


class Select(forms.Widget):
    def __init__(self, options: Options | None = None, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(attrs)
        self.options = options or Options(())

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        options = self.options.html(str(value or ""))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, options)


class Prose(forms.Textarea):
    """A text area that grows. ``placeholders`` turns on highlighting, completion and preview."""

    def __init__(self, *, placeholders: bool = False, rows: int = 2) -> None:
        super().__init__({"rows": rows, "dir": "auto", "data-prompt": placeholders})


class LargeText(forms.Textarea):
    """Text that a script may send as a file, since Django limits the size of other fields."""

    def value_from_datadict(self, data: Any, files: Mapping[str, Any], name: str) -> Any:
        if isinstance(sent := files.get(name), UploadedFile):
            return sent.read().decode(errors="replace")
        return super().value_from_datadict(data, files, name)  # type: ignore[arg-type]


class RowsWidget(JSONFormWidget):  # type: ignore[misc]
    """django-jsonform over a list of all-text rows, the one shape that it never alters.

    ``schema`` names one of the page's schemas. They are sent once, and a script starts each
    editor when it comes into view.
    """

    def __init__(self, schema: str) -> None:
        super().__init__(schema)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return format_html(
            '<div class="django-jsonform-container"></div>'
            '<textarea name="{}" data-rows="{}" hidden{}>{}</textarea>',
            name,
            self.schema,
            flatatt(attrs or {}),
            value,
        )
