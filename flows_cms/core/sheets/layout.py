"""What the rows and columns of a spreadsheet of values mean."""

import re
from collections.abc import Iterator

from ..changes.values import ALIAS_SEPARATOR, Cell, cells, split_aliases, with_cells
from ..format.values import COLUMNS, DEFAULT, ValueSet, value_name_fault, variant_name_fault
from ..i18n import gettext as _
from ..problems import ProblemsError
from ..reading.messages import ProblemLog, ReadError
from .files import Grid, heading
from .guarding import unguarded

VARIANT, ALIASES = COLUMNS

_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]{2}")


def as_rows(values: ValueSet) -> Iterator[list[str | None]]:
    yield [*COLUMNS, *values.defaults]
    yield [DEFAULT, None, *(text or None for text in values.defaults.values())]
    for name, (aliases, overrides) in values.variants.items():
        yield [name, ALIAS_SEPARATOR.join(aliases) or None, *map(overrides.get, values.defaults)]


def with_table(values: ValueSet, table: Grid) -> ValueSet:
    """The set with the table's cells in it. What has no row or no column is left as it is.

    Raises ``ReadError``, which names each row.
    """
    return _Reading(values, table).result()


class _Reading:
    def __init__(self, values: ValueSet, table: Grid) -> None:
        self.values, self.table, self.log = values, table, ProblemLog()
        self.stored = cells(values)
        self.written: dict[Cell, str | None] = {}
        self.variants = {name.casefold(): name for name in (*values.variants, DEFAULT)}
        self.rows: dict[str, int] = {}
        self.number, self.header = table.rows[0]

    def result(self) -> ValueSet:
        columns = self._columns()
        for name in columns:
            if name and name not in (*COLUMNS, *self.values.defaults):
                self.written[Cell("default", name)] = ""
        for number, row in () if self.log.problems else self.table.rows[1:]:
            self.number = number
            if row != self.header:
                self._row(columns, row)
        if not self.log.problems:
            try:
                return with_cells(self.values, self.written).checked()
            except ProblemsError as error:
                for problem in error.problems:
                    variant = problem.path[1] if problem.path[:1] == ("variants",) else DEFAULT
                    self.log.add_problem((self.table.file, self.rows.get(str(variant), 0)), problem)
        raise ReadError(self.log.problems)

    def _fault(self, message: str) -> None:
        self.log.add("invalid_values", (self.table.file, self.number), message)

    def _columns(self) -> list[str]:
        """Each column's name, or nothing. "Clinic name" is taken for a ``clinic_name``."""
        known = {name.lower(): name for name in (*self.values.defaults, *COLUMNS)}
        columns: list[str] = []
        for cell in self.header:
            name = re.sub(r"[\s-]+", "_", heading(unguarded(cell) or ""))
            if name not in self.values.defaults:
                name = known.get(name.lower(), name)
            if name and name in columns:
                self._fault(_("There are two columns called '%s'. Remove one.") % name)
            elif name and name not in COLUMNS and (fault := value_name_fault(name)):
                self._fault(fault)
            columns.append(name)
        return columns

    def _row(self, columns: list[str], row: list[str]) -> None:
        padded = [*row, *[""] * (len(columns) - len(row))]
        if any(cell.strip() for at, cell in enumerate(row) if not any(columns[at : at + 1])):
            self._fault(_("A cell has text, but its column has no heading. Add one, or clear it."))
            return
        named = {name: cell for name, cell in zip(columns, padded, strict=False) if name}
        if (variant := self._variant(named.pop(VARIANT))) is None:
            return
        aliases = named.pop(ALIASES, None)
        if variant == DEFAULT:
            if aliases and aliases.strip():
                self._fault(_("The defaults cannot have aliases. Give them to a variant."))
            for name, cell in named.items():
                self._set(Cell("default", name), cell, "")
            return
        if aliases is not None or variant not in self.values.variants:
            self._set(Cell("aliases", "", variant), aliases or "", "")
        for name, cell in named.items():
            self._set(Cell("override", name, variant), cell, None)

    def _variant(self, cell: str) -> str | None:
        name = (unguarded(cell) or "").strip()
        name = self.variants.setdefault(name.casefold(), name)
        if not name:
            self._fault(_("This row has no name in the column 'variant'."))
        elif name in self.rows:
            message = _("'%(name)s' is also in row %(row)d. Remove one of the two.")
            self._fault(message % {"name": name, "row": self.rows[name]})
        elif name != DEFAULT and (fault := variant_name_fault(name)):
            self._fault(fault)
        else:
            self.rows[name] = self.number
            return name
        return None

    def _set(self, cell: Cell, typed: str, if_empty: str | None) -> None:
        text, stored = unguarded(typed), self.stored.get(cell, "")
        if text is None:
            self.written[cell] = if_empty
        elif text == typed and _is_mangled(text, stored):
            message = _(
                "%(cell)s is now %(text)s, which looks as if the spreadsheet program took it for "
                "a number. Type it again with an apostrophe in front."
            )
            self._fault(message % {"cell": cell.describe(), "text": text})
        elif cell.kind == "aliases":
            self.written[cell] = ALIAS_SEPARATOR.join(split_aliases(text))
        # A spreadsheet does not keep the kind of a line break.
        elif text != re.sub("\r\n?", "\n", stored) or cell not in self.stored:
            self.written[cell] = text


def _is_mangled(text: str, stored: str) -> bool:
    lost_its_start = text.isdigit() and stored.lstrip("+0") == text
    return text != stored and (lost_its_start or bool(_ROUNDED.fullmatch(text)))
