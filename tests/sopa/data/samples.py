"""Rows and files that several data tests use."""

import csv
from pathlib import Path

import pytest
import xlsxwriter

from sopa.data.reader import read_rows
from sopa.errors import SopaError

INPUT_DIRECTORY = Path(__file__).parent / "inputs"
TABLE_DIRECTORY = INPUT_DIRECTORY / "tables"
CLEAN_TEXT = (INPUT_DIRECTORY / "clean.tsv").read_text(encoding="utf-8")
CLEAN_ROWS = [tuple(line.split("\t")) for line in CLEAN_TEXT.splitlines()]


def to_triples(rows):
    return [row[:3] for row in rows]


def format_rows(rows, template="{0}\t{1}\t{2}\n"):
    return "".join(template.format(*row) for row in rows)


def write_file(directory, content, name="rows.tsv"):
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def get_read_error(path, **options):
    with pytest.raises(SopaError) as error_info:
        read_rows(path, **options)
    assert "\n" not in str(error_info.value)
    return str(error_info.value)


def read_records(path, delimiter="\t"):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def write_workbook(directory, edit_sheet=None, **rows_by_sheet):
    """Write one sheet per keyword; `edit_sheet` receives the last one."""
    path = directory / "rows.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as workbook:
        for name, rows in rows_by_sheet.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
        if edit_sheet:
            edit_sheet(sheet)
    return path
