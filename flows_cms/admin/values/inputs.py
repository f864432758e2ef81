"""One cell's inputs on a page. Each carries the text that it started from, for the stale check."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from django.core.exceptions import BadRequest
from django.http import QueryDict
from django.utils.text import normalize_newlines
from pydantic import TypeAdapter, ValidationError

from ...core.changes.values import ALIAS_SEPARATOR, YES, Cell, CellChange, split_aliases
from ...operations import seal

BASE = "base:"

_CELL: TypeAdapter[Cell] = TypeAdapter(Cell)
_SHOWN: TypeAdapter[str | None] = TypeAdapter(str | None)


@dataclass(kw_only=True)
class CellInput:
    cell: Cell
    shown: str | None
    text: str | None
    confirmed: str = ""
    """If "It is still right" was ticked, the ``default_seal`` of that page."""

    # What the page says beside it.
    editable: bool = True
    default: str | None = None
    earlier_default: str | None = None
    is_lacking: bool = False
    is_unpublished: bool = False
    clash: CellChange | None = None
    """From what was shown to what somebody else made of it."""

    @classmethod
    def posted(cls, data: QueryDict) -> Iterator[Self]:
        """All that the form had, whatever has happened to the values since."""
        for key in (name.removeprefix(BASE) for name in data if name.startswith(BASE)):
            try:
                cell = _CELL.validate_python(key.split(":", 2))
                shown = _SHOWN.validate_json(str(data[BASE + key]))
            except ValidationError:
                raise BadRequest from None
            typed = normalize_newlines(str(data.get(f"text:{key}", "")))
            text = _meant(cell, typed, shown, is_blank=f"blank:{key}" in data)
            yield cls(
                cell=cell, shown=shown, text=text, confirmed=str(data.get(f"confirm:{key}", ""))
            )

    @property
    def key(self) -> str:
        return ":".join(self.cell)

    @property
    def base(self) -> str:
        return json.dumps(self.shown, ensure_ascii=False)

    @property
    def change(self) -> CellChange:
        return CellChange(self.cell, self.shown, self.text)

    @property
    def lines(self) -> int:
        return min(12, 1 + (self.text or "").count("\n") + len(self.text or "") // 90)

    @property
    def default_seal(self) -> str:
        return seal(self.default)

    @property
    def default_change(self) -> CellChange:
        return CellChange(self.cell, self.earlier_default, self.default)


def _meant(cell: Cell, typed: str, shown: str | None, *, is_blank: bool) -> str | None:
    if shown and typed == normalize_newlines(shown):
        return shown
    if cell.kind == "aliases":
        return ALIAS_SEPARATOR.join(split_aliases(typed))
    if cell.kind == "required":
        return YES if typed else None
    # A box with only a space or a line break left in it looks empty.
    return typed if typed.strip() or is_blank or cell.kind == "default" else None
