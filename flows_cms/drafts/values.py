"""Reading the history of a bot's values."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet

from ..core.changes.values import (
    Cell,
    CellChange,
    Rename,
    affected_variants,
    cell_changes,
    with_renames,
)
from ..core.format.editions import with_values_renamed
from ..core.format.parts import Document
from ..core.format.values import NO_VALUES, ValueSet
from ..models import PRODUCTION, KeptCell, ValueEdit, Version
from ..models.parsed import parsed_values


def _edits(bot: str, start: datetime | None, end: datetime | None) -> QuerySet[ValueEdit]:
    edits: QuerySet[ValueEdit] = ValueEdit.objects.filter(bot=bot).order_by("pk")
    edits = edits.filter(created_at__gt=start) if start else edits
    return edits.filter(created_at__lte=end) if end else edits


def value_authors(bot: str, start: datetime | None, end: datetime | None) -> dict[Cell, list[str]]:
    """Who changed each cell between two times, by its name at the end."""
    edits = _edits(bot, start, end)
    written = defaultdict(list)
    rows = KeptCell.objects.filter(edit__in=edits).values_list("edit", "kind", "name", "variant")
    for edit_id, *cell in rows:
        written[edit_id].append(Cell._make(cell))
    found: dict[Cell, list[str]] = {}
    for edit in edits:
        if rename := edit.rename:
            earlier = {cell: found[cell] for cell in found if rename.cell(cell) != cell}
            for moved, names in earlier.items():
                found.setdefault(rename.cell(moved), []).extend(names)
            # A review shows a renamed variant as one deleted and one new, so both keep authors.
            if rename.part == "name":
                found = {cell: found[cell] for cell in found if cell not in earlier}
                written[edit.pk].append(Cell("default", rename.new))
        for changed in written[edit.pk]:
            found.setdefault(changed, []).append(edit.author)
    return {cell: list(filter(None, dict.fromkeys(names))) for cell, names in found.items()}


def renames_made(bot: str, start: datetime, end: datetime | None = None) -> list[Rename]:
    """Each rename of a value or a variant between two times, oldest first."""
    edits = _edits(bot, start, end).exclude(renamed_part="")
    return [edit.rename for edit in edits if edit.rename]


def value_renames(bot: str, start: datetime, end: datetime | None = None) -> dict[str, str]:
    """From the names that values had at one time to those at a later one, or now."""
    renames: dict[str, str] = {}
    for _part, old, new in (each for each in renames_made(bot, start, end) if each.part == "name"):
        first = next((name for name, latest in renames.items() if latest == old), None)
        if first or old not in renames:
            renames[first or old] = new
    return {old: new for old, new in renames.items() if old != new}


def in_present_names(document: Document, bot: str, written: datetime) -> Document:
    """A document of an earlier time, with the values that were renamed since then carried along."""
    renames = value_renames(bot, written)
    return with_values_renamed(document, renames) if renames else document


@dataclass(frozen=True, kw_only=True)
class ValueChanges:
    """How values differ between two times. ``old`` is in the later names."""

    bot: str
    old: ValueSet
    new: ValueSet
    renames: dict[str, str]
    start: datetime | None
    end: datetime | None

    def __bool__(self) -> bool:
        return bool(self.renames) or self.old.digest != self.new.digest

    @cached_property
    def cells(self) -> list[CellChange]:
        return cell_changes(self.old, self.new)

    @cached_property
    def variants(self) -> list[str]:
        return affected_variants(self.cells, self.old, self.new)

    @cached_property
    def authors(self) -> dict[Cell, list[str]]:
        """Who changed each cell that differs. Whoever renamed a value changed its default."""
        differing = {change.cell for change in self.cells}
        differing.update(Cell("default", name) for name in self.renames.values())
        found = value_authors(self.bot, self.start, self.end) if differing else {}
        return {cell: names for cell, names in found.items() if cell in differing}


def value_changes(bot: str, old: Version | None, new: Version) -> ValueChanges:
    """From one version to another, which may be unsaved."""
    before, after = old.edition.values if old else NO_VALUES, new.edition.values
    start, end = old.created_at if old else None, new.created_at if new.pk else None
    renames = value_renames(bot, start, end) if start and before else {}
    renames = {
        was: name
        for was, name in renames.items()
        if was in before.defaults
        and name in after.defaults
        and (name in renames or name not in before.defaults)
    }
    before = with_renames(before, renames) if renames else before
    return ValueChanges(bot=bot, old=before, new=after, renames=renames, start=start, end=end)


def cells_named(bot: str, part: str, name: str) -> Q:
    """Matches the kept cells of a value or a variant, under this name and its earlier ones."""
    earlier, before = Q(pk__in=[]), Q()
    for edit in ValueEdit.objects.filter(bot=bot, renamed_part=part):
        if edit.renamed_to == name:
            earlier |= before & Q((part, name), edit__gte=edit.pk)
            name, before = edit.renamed_from, Q(edit__lt=edit.pk)
        elif edit.renamed_from == name:
            # Until then the name was another's.
            before &= Q(edit__gt=edit.pk)
            break
    return earlier | (before & Q((part, name)))


def live_values(bot: str) -> list[ValueSet]:
    """Each set of values that one of the bot's flows has on production."""
    live = Version.objects.filter(flow__bot=bot, labels__name=PRODUCTION).order_by()
    return [parsed_values(body) for body in live.values_list("values_json", flat=True).distinct()]
