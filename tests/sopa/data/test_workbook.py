"""Test reading Excel workbooks."""

import datetime

import pytest

from sopa.data import workbook
from sopa.data.dataset import load_dataset
from sopa.data.reader import read_rows
from tests.sopa.data.samples import (
    CLEAN_ROWS,
    TABLE_DIRECTORY,
    get_read_error,
    to_triples,
    write_file,
    write_workbook,
)

HEADER = ("lemma", "form", "tags")


def test_line_numbers_are_row_numbers(tmp_path):
    rows = [(), ("", "My words"), ("", *HEADER, "added")]
    rows += [("", *row, datetime.date(2024, 3, 1)) for row in CLEAN_ROWS]
    path = write_workbook(
        tmp_path, lambda sheet: sheet.merge_range("B2:E2", "My words"), words=rows
    )
    table = read_rows(path)
    assert to_triples(table.rows) == CLEAN_ROWS
    assert [row.line for row in table.rows] == [4, 5, 6, 7, 8, 9]


def test_grid_workbook_has_hash_of_text_file(tmp_path):
    lines = (TABLE_DIRECTORY / "paradigm-grid.csv").read_text(encoding="utf-8").splitlines()
    sheets = {"2023": CLEAN_ROWS, "2024": [line.split(",") for line in lines]}
    actual = load_dataset("mine", write_workbook(tmp_path, **sheets), sheet=2024)
    expected = load_dataset("mine", TABLE_DIRECTORY / "nouns.tsv")
    assert actual.facts["data_hash"] == expected.facts["data_hash"]


def test_only_sheet_with_table_is_selected(tmp_path):
    path = write_workbook(
        tmp_path,
        lambda sheet: sheet.hide(),
        about=[("Collected in Pécs",)],
        words=CLEAN_ROWS,
        legend=[("SG", "singular"), ("PL", "plural")],
        backup=CLEAN_ROWS[:3],
    )
    table = read_rows(path)
    assert to_triples(table.rows) == CLEAN_ROWS
    assert "ignored the sheets 'about', 'legend'" in table.notes[0]


def test_several_tables_require_sheet_name(tmp_path):
    path = write_workbook(tmp_path, Nouns=CLEAN_ROWS, Verbs=CLEAN_ROWS[:3])
    assert "data.sheet to one of 'Nouns', 'Verbs'" in get_read_error(path)
    assert "no sheet 'x'. Set data.sheet to one of 'Nouns'" in get_read_error(path, sheet="x")
    assert read_rows(path, sheet="verbs").row_count == 3


@pytest.mark.parametrize(
    ("value", "kind"), [(True, "Boolean"), (datetime.date(2024, 3, 1), "date"), (1.5, "number")]
)
@pytest.mark.parametrize("index", range(3))
def test_converted_cell_raises_error(value, kind, index, tmp_path):
    row = ["a", "as", "N;PL"]
    row[index] = value
    message = get_read_error(write_workbook(tmp_path, words=[HEADER, *CLEAN_ROWS, row]))
    assert f"cell {'ABC'[index]}8: Excel stored the {kind}" in message


def test_integer_is_read_as_digits_with_warning_for_words(tmp_path):
    rows = [(*HEADER, "person"), ("go", "goes", "V;PRS", 3), (7, "7th", "ADJ", "")]
    table = read_rows(write_workbook(tmp_path, words=rows))
    assert to_triples(table.rows) == [("go", "goes", "V;PRS;3"), ("7", "7th", "ADJ")]
    assert "1 numeric cell" in table.notes[-1] and "(A3)" in table.notes[-1]


def test_merged_multiline_and_error_cells(tmp_path):
    def edit_sheet(sheet):
        sheet.merge_range("A2:A4", "burn")
        sheet.write_formula("B4", "=-ing", value="#NAME?")

    rows = [HEADER, ("", "burned\nburnt", "V;PST"), ("", '"burns,"', "V;PRS"), ("", "", "V;PTCP")]
    table = read_rows(write_workbook(tmp_path, edit_sheet, words=rows))
    assert [row[:2] for row in table.rows] == [
        ("burn", form) for form in ("burned", "burnt", '"burns,"')
    ]
    assert table.dropped["gaps"] == 1


def test_unreadable_workbook_raises_error(tmp_path, monkeypatch):
    assert "no file" in get_read_error(tmp_path / "absent.xlsx")
    assert "not an Excel workbook" in get_read_error(write_file(tmp_path, "a,b,c", "a.xlsx"))
    assert "no visible sheet" in get_read_error(write_workbook(tmp_path, words=[]))
    path = write_workbook(tmp_path, words=CLEAN_ROWS)
    monkeypatch.setattr(workbook, "MAX_CELLS", 17)
    assert "extends to cell C6" in get_read_error(path)
    monkeypatch.setattr(workbook, "MAX_UNCOMPRESSED_BYTES", 100)
    assert "limit of 100 uncompressed bytes" in get_read_error(path)
