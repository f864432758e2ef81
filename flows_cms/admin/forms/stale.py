"""Showing what others saved while a page was open, and where that clashes with the page's edit."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from ...core.changes.fields import FieldChange
from ...core.changes.merge import ABSENT, Conflict
from ...core.format.parts import RETURN
from ...editing.merging import place_of
from ...editing.saving import Overtaken
from ...editing.sheets import OWN, Columns
from ...models.serializer import read_mapping
from .base import CALLED_BY, row_title
from .fields import write_mapping
from .page import PageForm

GO_AHEAD = "go_ahead"
"""The check box that accepts one particular state of a colleague's changes."""

YIELD = "theirs-"
"""Starts the name of the check box that settles one conflict in the colleague's favour."""


def answer(sent: Mapping[str, str]) -> dict[str, Any]:
    """What was ticked, as ``save_sheet`` takes it."""
    yielded = {name.removeprefix(YIELD) for name in sent if name.startswith(YIELD)}
    return {"accepted": sent.get(GO_AHEAD, ""), "yielded": yielded}


@dataclass
class StaleNotice:
    form: PageForm
    overtaken: Overtaken

    @property
    def goes_ahead(self) -> bool:
        return bool(self.form.data.get(GO_AHEAD) == self.overtaken.now.token)

    def conflicts(self) -> list[dict[str, Any]]:
        return [
            {
                "theirs": list(self._side(conflict, conflict.theirs)),
                "ours": list(self._side(conflict, conflict.ours)),
                "is_removed": conflict.theirs is ABSENT,
                "we_removed": conflict.ours is ABSENT,
                "name": YIELD + place_of(conflict),
                "is_yielded": YIELD + place_of(conflict) in self.form.data,
                "must_yield": place_of(conflict) in self.overtaken.must_yield,
            }
            for conflict in self.overtaken.conflicts
        ]

    def other_changes(self) -> list[FieldChange]:
        """Those that clash with nothing."""
        clashing = {conflict.path for conflict in self.overtaken.conflicts}
        found: list[FieldChange] = []
        for name, old in self.overtaken.seen.lists.items():
            new = self.overtaken.now.lists[name]
            for key in new | old:
                if (name, key) not in clashing:
                    changes = self._row(name, old.get(key, {}), new.get(key, {}))
                    for column, change in changes:
                        if (name, key, "extras" if column == "text" else column) not in clashing:
                            found.append(change)
            if (name,) not in clashing:
                found += self._order(name, old, new)
        return found

    def _side(self, conflict: Conflict, value: Any) -> Iterator[FieldChange]:
        name, *place = map(str, conflict.path)
        base = conflict.base
        if not place:
            yield from self._order(name, base, value)
            return
        if len(place) == 2:
            base = self.overtaken.seen.lists[name][place[0]]
            value = base | {place[1]: value}
        yield from dict(self._row(name, base, {} if value is ABSENT else value)).values()

    def _model(self, name: str) -> Any:
        return type(self.form.subject if name == OWN else self.form.sheet.blank(name).row)

    def _title(self, name: str, row: Columns) -> str:
        return row_title(self._model(name), map(_with_speech_apart(row).get, CALLED_BY))

    def _order(
        self, name: str, old: dict[str, Columns], new: dict[str, Columns]
    ) -> Iterator[FieldChange]:
        orders = [[key for key in one if key in other] for one, other in ((old, new), (new, old))]
        if orders[0] != orders[1]:
            was, now = ("\n".join(self._title(name, old[key]) for key in keys) for keys in orders)
            yield FieldChange(_("Order"), was, now)

    def _row(self, name: str, old: Columns, new: Columns) -> Iterator[tuple[str, FieldChange]]:
        title = "" if name == OWN else self._title(name, old or new)
        old, new = _with_speech_apart(old), _with_speech_apart(new)
        for column in old | new:
            was, now = old.get(column), new.get(column)
            if was != now and (was or now):
                label = ": ".join(filter(None, [title, self._label(name, column)]))
                yield column, FieldChange(label, self._text(column, was), self._text(column, now))

    def _label(self, name: str, column: str) -> str:
        labels = {"content": "", "cases": _("Cases"), "text": _("Words to say")}
        if column in labels:
            return labels[column]
        return str(capfirst(self._model(name)._meta.get_field(column).verbose_name))

    def _text(self, column: str, value: Any) -> str | None:
        if isinstance(value, bool):
            return "✓" if value else "✗"
        if value is None:
            return None
        if column in ("metadata", "extras", "sample_values"):
            return "\n".join(
                f"{key}: {item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)}"
                for key, item in read_mapping(value).items()
            )
        if column == "cases":
            return "\n".join(f"{case} → {self._text('target', to or RETURN)}" for case, to in value)
        if column in ("target", "return_to_id"):
            return self.form.choices.targets.label(str(value))
        if column in ("runs_id", "context_strategy"):
            return str(
                self.form.fields[column.removesuffix("_id")].widget.options.label(str(value))
            )
        return str(value)


def _with_speech_apart(row: Columns) -> Columns:
    """An action stores its words among its extras, but they have a field of their own."""
    extras = read_mapping(row.get("extras", ""))
    if not isinstance(extras.get("text"), str):
        return row
    return row | {"text": extras.pop("text"), "extras": write_mapping(extras)}
