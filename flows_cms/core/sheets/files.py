"""Rows of text, to and from CSV files and Excel workbooks."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from ..format.served import MAX_BYTES
from ..format.values import COLUMNS, MAX_VALUES, MAX_VARIANTS
from ..i18n import gettext as _
from ..reading.files import decode
from ..reading.limits import too_large
from ..reading.messages import refusal
from .guarding import guarded

MAX_ROWS = 4 * MAX_VARIANTS
MAX_COLUMNS = 2 * MAX_VALUES
MAX_UNPACKED = 10 * MAX_BYTES
MAX_IN_CELL = 32_767
HEADER_WITHIN = 50

_NOT_XML = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_PLAIN_NUMBER = re.compile(r"(0+)(?:\.(0+))?")

Rows = Iterable[list[str | None]]
"""None is an empty cell."""


class Grid(NamedTuple):
    """The header and the rows below it, each with its number."""

    file: str
    rows: list[tuple[int, list[str]]]
    remarks: tuple[str, ...] = ()


def to_csv(rows: Rows) -> str:
    # Without the byte order mark, Excel does not read the file as UTF-8.
    out = io.StringIO()
    out.write("\ufeff")
    plain, quoting = csv.writer(out), csv.writer(out, quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = ["" if text is None else guarded(text, typed=False) for text in row]
        # Some programs also split at these, where a formula could then start a cell.
        (quoting if re.search("[;\t|]", "".join(cells)) else plain).writerow(cells)
    return out.getvalue()


def to_xlsx(rows: Rows) -> bytes:
    written = [
        ["" if text is None else _for_xml(guarded(text, typed=True)) for text in row]
        for row in rows
    ]
    if any(len(text) > MAX_IN_CELL for row in written for text in row):
        message = _("A value is longer than the %d characters that Excel holds. Export as YAML.")
        raise refusal("too_large", ("values.xlsx", 0), message % MAX_IN_CELL)
    book = Workbook(write_only=True)
    sheet, wrapped = book.create_sheet("values"), Alignment(wrap_text=True, vertical="top")
    sheet.freeze_panes = "B2"
    for column in range(1, len(written[0]) + 1):
        dimension = sheet.column_dimensions[get_column_letter(column)]
        dimension.width, dimension.number_format = 30, "@"
    for number, row in enumerate(written):
        cells = [WriteOnlyCell(sheet, text or None) for text in row]
        for cell in cells:
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
            if not number:
                cell.font = Font(bold=True)
        sheet.append(cells)
    book.save(out := io.BytesIO())
    return out.getvalue()


def _for_xml(text: str) -> str:
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def read_table(file: str, content: bytes) -> Grid:
    """From a workbook or a CSV file, whatever its name. Raises ``ReadError``."""
    if len(content) > MAX_BYTES:
        raise too_large((file, 0))
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        message = _("This workbook is in the old format, or has a password. Save it as .xlsx.")
        raise refusal("unreadable", (file, 0), message)
    table = _from_xlsx(file, content) if content.startswith(b"PK\3\4") else _from_csv(file, content)
    if table is None:
        message = _("No row has the heading 'variant'. Export the values to see the layout.")
        raise refusal("no_header", (file, 0), message)
    return table


def heading(cell: object) -> str:
    return str(cell).strip("\ufeff \t\u00a0\r\n")


def _is_header(row: Iterable[object]) -> bool:
    return any(heading(cell).lower() == COLUMNS[0] for cell in row)


def _from_csv(file: str, content: bytes) -> Grid | None:
    text = decode(file, content, _('In Excel, choose Save As, then .xlsx or "CSV UTF-8".'))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    for delimiter in ",;\t|":
        start = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        if any(map(_is_header, islice(start, HEADER_WITHIN))):
            return Grid(file, _below_header(file, _csv_rows(file, text, delimiter)))
    return None


def _csv_rows(file: str, text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(text.rstrip("\x1a"))
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 0
    try:
        for row in reader:
            line = reader.line_num
            yield row
    except csv.Error:
        message = _('A quotation mark is not closed, or has text after it. Inside a cell write "".')
        raise refusal("syntax", (file, line + 1), message) from None


def _below_header(file: str, rows: Iterable[list[Any]]) -> list[tuple[int, list[Any]]]:
    found: list[tuple[int, list[Any]]] = []
    for number, row in enumerate(rows, 1):
        if not any(str(cell).strip() for cell in row):
            continue
        if number > MAX_ROWS:
            message = _("A bot can have at most %d variants.") % MAX_VARIANTS
            raise refusal("too_large", (file, number), message)
        if found or _is_header(row):
            found.append((number, row))
    return found


def _from_xlsx(file: str, content: bytes) -> Grid | None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                raise OverflowError
        names, grid = _first_table(content, data_only=False)
        has_formulas = any(cell.data_type == "f" for row in grid for cell in row)
        results = _first_table(content, data_only=True)[1] if has_formulas else grid
    except OverflowError:
        raise too_large((file, 0)) from None
    # openpyxl has no error of its own, and a damaged file can raise nearly any.
    except Exception as error:
        message = _("This could not be read as an Excel workbook. Save it again as .xlsx or CSV.")
        raise refusal("unreadable", (file, 0), message) from error
    if not names:
        return None
    remarks = [_("Only the sheet '%s' was read.") % names[0]] if len(names) > 1 else []
    start = next(at for at, row in enumerate(grid) if _is_header(cell.value for cell in row))
    if long := next((c for row in results[start:] for c in row if _is_long_number(c)), None):
        message = _(
            "The cell %s holds a long number, from which Excel drops a leading + or 0. If it is a "
            "phone number, format its column as Text and type those again."
        )
        remarks.append(message % long.coordinate)
    rows = (
        [_text(file, *pair) for pair in zip(row, shown, strict=True)] if at >= start else []
        for at, (row, shown) in enumerate(zip(grid, results, strict=True))
    )
    return Grid(file, _below_header(file, rows), (*remarks,))


def _first_table(content: bytes, *, data_only: bool) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The names of the visible sheets that have the header, and the cells of the first."""
    # openpyxl warns of each feature that it skips, such as a drop-down list.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)) as book,
    ):
        sheets: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()
        top = {"max_row": HEADER_WITHIN, "max_col": MAX_COLUMNS, "values_only": True}
        sheets = [sheet for sheet in sheets if any(map(_is_header, sheet.iter_rows(**top)))]
        grid = []
        for number, row in enumerate(sheets[0].iter_rows() if sheets else ()):
            if number <= MAX_ROWS:
                grid.append(tuple(row[:MAX_COLUMNS]))
            elif any(cell.value is not None for cell in row):
                raise OverflowError
        return [sheet.title for sheet in sheets], grid


def _is_long_number(cell: Any) -> bool:
    return isinstance(cell.value, int | float) and abs(cell.value) >= 1e8


def _text(file: str, cell: Any, shown: Any) -> str:
    """A cell as Excel shows it, where that is beyond doubt."""
    value = shown.value
    if value is None and (cell.data_type != "f" or shown.data_type in ("s", "str")):
        return ""
    if isinstance(value, str) and shown.data_type != "e":
        return unescape(value).replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and abs(value) < 1e15:
        if shown.number_format in ("General", "@"):
            return f"{value:.15g}"
        if digits := _PLAIN_NUMBER.fullmatch(shown.number_format):
            return f"{value:0{len(digits[0])}.{len(digits[2] or '')}f}"
    message = _(
        "The cell %s holds a date, a time, a formatted number or a formula with no result, so its "
        "wording is in doubt. Format it as Text, and type it again."
    )
    raise refusal("not_text", (file, cell.row), message % cell.coordinate)
