"""The overrides whose default has changed since they were written."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Self

from ..core.changes.values import Cell, CellChange, Rename
from ..core.format.served import compact_json
from ..core.format.values import ValueSet
from ..models import BotValues


class Outdated(dict[Cell, str]):
    """For each such override, the default that it was written against."""

    @classmethod
    def of(cls, bot: str) -> Self:
        stored = BotValues.objects.filter(bot=bot).values_list("outdated", flat=True)
        return cls.from_json(stored.first() or "")

    @classmethod
    def from_json(cls, text: str) -> Self:
        groups = json.loads(text or "[]")
        return cls(
            (Cell("override", name, each), was) for name, was, group in groups for each in group
        )

    def as_json(self) -> str:
        groups = defaultdict(list)
        for cell, was in self.items():
            groups[cell.name, was].append(cell.variant)
        return compact_json([[*key, variants] for key, variants in groups.items()])

    def follow(
        self,
        changes: list[CellChange],
        confirmed: Collection[Cell],
        renamed: Rename | None,
        after: ValueSet,
    ) -> None:
        found = dict(self)
        if renamed:
            found = {renamed.cell(cell): renamed.text(was) for cell, was in self.items()}
        for (kind, name, _variant), old, _new in changes:
            for variant in after.variants if kind == "default" and old is not None else ():
                found.setdefault(Cell("override", name, variant), old or "")
        settled = {*confirmed, *(change.cell for change in changes)}
        self.clear()
        for cell, was in found.items():
            exists = cell.variant in after.variants and cell.name in after.overrides(cell.variant)
            if exists and cell not in settled and was != after.defaults[cell.name]:
                self[cell] = was
