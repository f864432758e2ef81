"""Values as CSV files and workbooks."""

import csv
import datetime
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from flows_cms.core.format.values import NO_VALUES, ValueSet, Variant
from flows_cms.core.reading import ReadError
from flows_cms.core.sheets.files import read_table, to_csv, to_xlsx
from flows_cms.core.sheets.layout import as_rows, with_table

RISKY = ["+441134960000", "007", "=1+1", "@x", "-1", "1/2", "9:30", "TRUE", "#N/A", "1e5"]
ODD = [*RISKY, "", " ", "'", "'007", "'Tis", " a ", "a\n", "_x0041_", "\x0b", 'a,"b";c']
TEXTS = st.sampled_from(ODD) | st.text(st.characters(codec="utf-8", exclude_characters="\0\r"))
STORED = ValueSet(
    {"name": "Smiles", "desk": ""},
    ("desk",),
    {"leeds": Variant(("+44113",), {"desk": "007"}), "york": Variant((), {"name": "York"})},
)


def read(content, values=STORED):
    content = content.encode() if isinstance(content, str) else content
    return with_table(values, read_table("v.csv", content))


def workbook(*rows, formats=()):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in formats:
        book.active[cell].number_format = number_format
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("write", [to_csv, to_xlsx])
@settings(max_examples=15)
@given(st.lists(TEXTS, min_size=2, max_size=6))
def test_an_export_comes_back_unchanged(write, texts):
    defaults = {f"v{n}": text for n, text in enumerate([*texts, *ODD])}
    own = dict(zip(defaults, [*reversed(texts), *ODD], strict=True))
    values = ValueSet(defaults, (), {"007": Variant(("+44", "0113"), own), "york": Variant()})
    content = write(as_rows(values))
    assert read(content, NO_VALUES) == read(content, values) == values


def test_a_spreadsheet_program_is_given_only_text():
    values = ValueSet({f"v{n}": text for n, text in enumerate(RISKY)})
    assert [*csv.reader(io.StringIO(to_csv(as_rows(values))))][1][2:] == [f"'{t}" for t in RISKY]
    row = load_workbook(io.BytesIO(to_xlsx(as_rows(values)))).active[2][2:]
    assert [(cell.value, cell.data_type) for cell in row] == [(text, "s") for text in RISKY]


@pytest.mark.parametrize(
    "content",
    [
        "variant,name\nyork,Café\n",
        "\ufeffsep=;\r\nVariant ;NAME;\r\n\r\nYork; Café ;\r\n;;\r\n",
        "Our sites\n\nname\tvariant\nCafé\tyork".encode("utf-16"),
        "variant,name\ryork,Café",
        workbook(
            ["Our sites", datetime.date(2027, 1, 1)],
            [],
            [None, "variant", "name"],
            [None, "york", "Café"],
        ),
    ],
)
def test_a_sheet_changes_only_its_cells_however_it_was_saved(content):
    variants = {**STORED.variants, "york": Variant((), {"name": "Café"})}
    assert read(content) == ValueSet(STORED.defaults, STORED.required, variants)


def test_a_phone_number_that_excel_took_for_a_number_is_pointed_out():
    rows = ["variant", "aliases", "price"], ["york", "+441904000000", 35]
    assert not read_table("v.xlsx", workbook(*rows)).remarks
    (remark,) = read_table("v.xlsx", workbook(*rows, ["hull", 441482000000])).remarks
    assert "B3 holds a long number" in remark


def test_no_other_separator_starts_a_cell():
    assert '"a;=1+1"' in to_csv(as_rows(ValueSet({"name": "a;=1+1"})))


def test_numbers_are_read_as_excel_shows_them():
    rows = ["variant", "a", "b", "c"], [12, 35, 7, 9.5]
    content = workbook(*rows, formats=[("C2", "000"), ("D2", "0.00")])
    assert read(content).overrides("12") == {"a": "35", "b": "007", "c": "9.50"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("variant,desk\nleeds,7", "line 2: .*took it for a number"),
        ("variant,aliases\nhull,4.41135E+11", "line 2: .*took it for a number"),
        ("variant,aliases\nhull,+44113", "line 2: '.44113' already stands for"),
        ("variant,name\nyork,a\nYork,b", "line 3: 'york' is also in row 2"),
        ("variant,name,Name\nyork,a,b", "line 1: There are two columns"),
        ("variant,name\nyork,a,b", "line 2: .*no heading"),
        ('variant,name\nyork,"a\nleeds,b', "line 2: A quotation mark"),
        ("variant,name\nyork,{{ name }}", "line 2: .*cannot hold itself"),
        ("variant,name\nyork,a\0", "line 2: .*NUL"),
        ("variant,name\r\nyork,Café".encode("cp1252"), 'line 2: .*xlsx or "CSV UTF-8"'),
        ("variant\ryork\rÉvry".encode("mac-roman"), "line 3: This is not UTF-8"),
        ("name\nYork", "heading 'variant'"),
        (b"PK\3\4 damaged", "could not be read"),
        (workbook(["variant", "name"], ["york", datetime.time(9)]), "The cell B2"),
        (workbook(["variant", "name"], ["york", "=A1"]), "The cell B2"),
    ],
    ids=lambda each: str(each)[:30] if isinstance(each, str) else "bytes",
)
def test_what_is_in_doubt_is_refused(content, said):
    with pytest.raises(ReadError, match=said):
        read(content)
