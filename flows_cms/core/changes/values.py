"""How two sets of values differ, cell by cell, and how to put such changes into a third."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from ..format.placeholders import renamed
from ..format.values import ValueSet, Variant
from ..i18n import gettext as _
from .words import Piece, word_diff

YES = "yes"
ALIAS_SEPARATOR = ", "


class Cell(NamedTuple):
    """One thing that can be set. A value exists if it has a default, and a variant its aliases."""

    kind: Literal["default", "required", "aliases", "override"]
    name: str = ""
    variant: str = ""

    def describe(self) -> str:
        return {
            "default": _("'%(name)s', the default"),
            "required": _("'%(name)s', required of every variant"),
            "aliases": _("Variant '%(variant)s' and its aliases"),
            "override": _("'%(name)s' for '%(variant)s'"),
        }[self.kind] % self._asdict()


class CellChange(NamedTuple):
    """``old`` or ``new`` is None where the cell is not set."""

    cell: Cell
    old: str | None
    new: str | None

    @property
    def pieces(self) -> list[Piece]:
        return word_diff(self.old or "", self.new or "")

    @property
    def summary(self) -> str:
        """What the texts alone do not show."""
        is_whole = self.cell.kind in ("default", "aliases")
        if self.new is None and self.cell.kind == "override":
            return _("takes the default")
        if self.old is None and self.new == "" and self.cell.kind == "override":
            return _("empty")
        if is_whole and None in (self.old, self.new):
            return _("new") if self.old is None else _("deleted")
        return ""


class Rename(NamedTuple):
    """A new name for a value, whose cells have it as ``name``, or for a ``variant``."""

    part: Literal["name", "variant"]
    old: str
    new: str

    def cell(self, cell: Cell) -> Cell:
        if self.part == "variant":
            return cell._replace(variant=self.new) if cell.variant == self.old else cell
        return cell._replace(name=self.new) if cell.name == self.old else cell

    def text(self, text: str) -> str:
        return renamed(text, {self.old: self.new}) if self.part == "name" else text

    def values(self, values: ValueSet) -> ValueSet:
        if self.part == "name":
            return with_renames(values, {self.old: self.new})
        variants = {self.new if n == self.old else n: each for n, each in values.variants.items()}
        return replace(values, variants=variants)


def cells(values: ValueSet) -> dict[Cell, str]:
    found = {Cell("default", name): text for name, text in values.defaults.items()}
    found |= {Cell("required", name): YES for name in values.required}
    for variant, (aliases, overrides) in values.variants.items():
        found[Cell("aliases", "", variant)] = ALIAS_SEPARATOR.join(aliases)
        for name, text in overrides.items():
            found[Cell("override", name, variant)] = text
    return found


def text_in(values: ValueSet, cell: Cell) -> str | None:
    """What one cell holds, if it is set."""
    if cell.kind == "default":
        return values.defaults.get(cell.name)
    if cell.kind == "required":
        return YES if cell.name in values.required else None
    if (variant := values.variants.get(cell.variant)) is None:
        return None
    if cell.kind == "aliases":
        return ALIAS_SEPARATOR.join(variant.aliases)
    return variant.overrides.get(cell.name)


def split_aliases(text: str) -> tuple[str, ...]:
    """The aliases in a list that is separated by commas, semicolons or line breaks."""
    lines = text.replace(",", "\n").replace(";", "\n").splitlines()
    return tuple(dict.fromkeys(filter(None, map(str.strip, lines))))


def cell_changes(old: ValueSet, new: ValueSet) -> list[CellChange]:
    if old.digest == new.digest:
        return []
    before, after = cells(old), cells(new)
    found = (CellChange(cell, before.get(cell), after.get(cell)) for cell in after | before)
    return [change for change in found if change.old != change.new and not _reorders(change)]


def _reorders(change: CellChange) -> bool:
    cell, old, new = change
    if cell.kind != "aliases" or old is None or new is None:
        return False
    return set(split_aliases(old)) == set(split_aliases(new))


def with_cells(values: ValueSet, written: Mapping[Cell, str | None]) -> ValueSet:
    """The set with these cells set, or with None cleared, and nothing left of what is deleted."""
    held = {cell: text for cell, text in {**cells(values), **written}.items() if text is not None}
    defaults = {cell.name: text for cell, text in held.items() if cell.kind == "default"}
    aliases = {cell.variant: text for cell, text in held.items() if cell.kind == "aliases"}
    own: dict[str, dict[str, str]] = {name: {} for name in aliases}
    for cell, text in held.items():
        if cell.kind == "override" and cell.name in defaults and cell.variant in own:
            own[cell.variant][cell.name] = text
    return ValueSet(
        defaults,
        tuple(cell.name for cell in held if cell.kind == "required" and cell.name in defaults),
        {name: Variant(split_aliases(aliases[name]), own[name]) for name in own},
    )


def with_renames(values: ValueSet, renames: Mapping[str, str]) -> ValueSet:
    """The set with values renamed, also where other values hold them."""

    def carried(texts: Mapping[str, str]) -> dict[str, str]:
        return {renames.get(name, name): renamed(text, renames) for name, text in texts.items()}

    return ValueSet(
        carried(values.defaults),
        tuple(renames.get(name, name) for name in values.required),
        {name: Variant(v.aliases, carried(v.overrides)) for name, v in values.variants.items()},
    )


def affected_variants(changes: Iterable[CellChange], old: ValueSet, new: ValueSet) -> list[str]:
    """The variants that are served something else after the changes."""
    named = {change.cell.variant for change in changes if change.cell.kind == "aliases"}
    return [
        name
        for name in {**new.variants, **old.variants}
        if name in named or old.filled(name) != new.filled(name)
    ]
