"""Widgets that write their HTML directly, because a page can have a thousand of them."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.safestring import SafeString, mark_safe
from django_jsonform.widgets import JSONFormWidget


class Options:
    """Choices that are rendered once, however many lists on the page offer them."""

    def __init__(self, choices: Iterable[tuple[object, object]], gone: object = "") -> None:
        """``gone`` labels a value that is not on offer, where the value is only an id."""
        self.labels = {str(value): str(label) for value, label in choices}
        self.gone = str(gone)
        self._html = "".join(_option(value, label) for value, label in self.labels.items())

    def label(self, value: str) -> str:
        return self.labels.get(value, self.gone or value)

    def html(self, selected: str) -> str:
        """A value that is not on offer is added, so that showing a row never changes it."""
        html = self._html
        if selected not in self.labels:
            html += _option(selected, self.label(selected))
        tag = f'<option value="{escape(selected)}"'
        return html.replace(f"{tag}>", f"{tag} selected>", 1)


def _option(value: str, label: str) -> str:
    return f'<option value="{escape(value)}">{escape(label)}</option>'


def _tag(tag: str, attrs: dict[str, Any], html: str | None = None) -> SafeString:
    written = "".join(
        f" {name}" if value is True else f' {name}="{escape(str(value))}"'
        for name, value in attrs.items()
        if value is not False and value is not None
    )
    return mark_safe(f"<{tag}{written}>" if html is None else f"<{tag}{written}>{html}</{tag}>")


class Select(forms.Widget):
    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(attrs)
        self.options = Options(())

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        attrs = {"name": name} | self.build_attrs(self.attrs, attrs)
        return _tag("select", attrs, self.options.html(str(value or "")))


class Line(forms.TextInput):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        own = {"type": self.input_type, "name": name, "value": value}
        return _tag("input", own | self.build_attrs(self.attrs, attrs))


class Hidden(Line):
    input_type = "hidden"


class Prose(forms.Textarea):
    """A text area that grows. ``placeholders`` turns on highlighting, completion and preview.

    ``served`` turns them on for values alone, in a text that Pipecat does not fill.
    """

    def __init__(self, *, placeholders: bool = False, served: bool = False, rows: int = 2) -> None:
        super().__init__(
            {"rows": rows, "dir": "auto", "data-prompt": placeholders, "data-served": served}
        )

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        attrs = {"name": name} | self.build_attrs(self.attrs, attrs)
        # A browser drops the first line break, which must not be the text's own.
        return _tag("textarea", attrs, "\n" + escape(value or ""))


class LargeText(forms.Textarea):
    """Text that a script may send as a file, since Django limits the size of other fields."""

    def value_from_datadict(self, data: Any, files: Mapping[str, Any], name: str) -> Any:
        if isinstance(sent := files.get(name), UploadedFile):
            return b"".join(sent.chunks()).decode(errors="replace")
        return super().value_from_datadict(data, files, name)  # type: ignore[arg-type]


class RowsWidget(JSONFormWidget):  # type: ignore[misc]
    """django-jsonform over a list of all-text rows, the one shape that it never alters.

    ``schema`` names one of the page's schemas. They are sent once, and a script starts each
    editor when it comes into view.
    """

    def __init__(self, schema: str) -> None:
        super().__init__(schema)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        attrs = {"name": name, "data-rows": self.schema, "hidden": True} | (attrs or {})
        container = _tag("div", {"class": "django-jsonform-container"}, "")
        return container + _tag("textarea", attrs, escape(value))
