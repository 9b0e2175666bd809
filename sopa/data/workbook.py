"""Read one sheet of an Excel workbook as tab-separated text."""

import datetime
import re
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

from sopa.errors import SopaError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MAX_UNCOMPRESSED_BYTES = 500_000_000
MAX_CELLS = 20_000_000
_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class Sheet:
    label: str
    """The file and sheet name, for messages."""
    rows: list[list[Any]]
    notes: list[str]

    def iter_text_blocks(self) -> Iterator[str]:
        """Yield blocks of lines in NFC; line numbers equal the sheet's row numbers."""
        for rows in batched(self.rows, _BLOCK_ROWS):
            text = "".join("\t".join(map(_format_cell, row)) + "\n" for row in rows)
            yield unicodedata.normalize("NFC", text.replace("\ufeff", ""))

    def check_cell_types(
        self, first_line: int, word_indices: Sequence[int], tag_indices: Sequence[int]
    ) -> list[str]:
        """Raise `SopaError` for a cell whose text Excel has discarded, and return warnings."""
        integer_addresses, indices = [], sorted({*word_indices, *tag_indices})
        for line, row in enumerate(self.rows[first_line - 1 :], first_line):
            for index in indices:
                if index >= len(row) or not (kind := _get_converted_type(row[index])):
                    continue
                address = f"{_format_column_letters(index)}{line}"
                if kind != "integer":
                    raise SopaError(
                        f"{self.label}, cell {address}: Excel stored the {kind} {row[index]}, not "
                        "the text that was typed. Format the column as Text and retype the cell."
                    )
                if index in word_indices:
                    integer_addresses.append(address)
        if not integer_addresses:
            return []
        return [
            f"Warning: {self.label}: read {len(integer_addresses):,} numeric cell(s) as digits, "
            f"without leading zeros or formatting ({', '.join(integer_addresses[:10])})."
        ]


def read_sheet(path: Path, sheet_name: str | None) -> Sheet:
    """Read the sheet `sheet_name`, or by default the only visible sheet that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > MAX_UNCOMPRESSED_BYTES:
                raise SopaError(
                    f"{path} is over the limit of {MAX_UNCOMPRESSED_BYTES:,} uncompressed bytes. "
                    "Save it as CSV UTF-8."
                )
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return _select_sheet(path, workbook, sheet_name)
    except FileNotFoundError:
        raise SopaError(f"There is no file {path}.") from None
    except OSError as error:
        raise SopaError(f"Could not read {path}: {error}.") from None
    except CalamineError as error:
        raise SopaError(f"Could not read {path}: {error}. Save it as CSV UTF-8.") from None
    except zipfile.BadZipFile:
        raise SopaError(
            f"{path} is damaged, password-protected or not an Excel workbook. "
            "Save it again as .xlsx without a password, or as CSV UTF-8."
        ) from None


def _select_sheet(path: Path, workbook: Any, sheet_name: str | None) -> Sheet:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    worksheets = [item for item in workbook.sheets_metadata if item.typ == SheetTypeEnum.WorkSheet]
    if sheet_name is not None:
        names = [item.name for item in worksheets]
        matches = [name for name in names if _fold_name(name) == _fold_name(sheet_name)]
        if not matches:
            raise SopaError(
                f"{path} has no sheet {sheet_name!r}. Set data.sheet to one of "
                f"{_format_names(names)}."
            )
        return Sheet(f"{path}, sheet {matches[0]!r}", _read_rows(path, workbook, matches[0]), [])
    names, table_names = [], []
    rows: list[list[Any]] = []
    for item in worksheets:
        if item.visible == SheetVisibleEnum.Visible and (
            sheet_rows := _read_rows(path, workbook, item.name)
        ):
            names.append(item.name)
            if has_table := _has_table(sheet_rows):
                table_names.append(item.name)
            if has_table or not rows:
                rows = sheet_rows
    if not names:
        raise SopaError(f"{path} has no visible sheet with any content.")
    if len(candidates := table_names or names) > 1:
        raise SopaError(
            f"{path} has several sheets that could hold the data. Set data.sheet to one of "
            f"{_format_names(candidates)}."
        )
    label = f"{path}, sheet {candidates[0]!r}"
    other_names = _format_names([name for name in names if name != candidates[0]])
    return Sheet(label, rows, [f"{label}: ignored the sheets {other_names}."] * (len(names) > 1))


def _read_rows(path: Path, workbook: Any, name: str) -> list[list[Any]]:
    """Return the rows from A1 on, with the value of each merged range in all its cells."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        raise SopaError(
            f"{path}, sheet {name!r} extends to cell {_format_column_letters(sheet.end[1])}"
            f"{sheet.end[0] + 1}, over the limit of {MAX_CELLS:,} cells."
        )
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top < len(rows) and left < len(rows[top]):
            # A range across a whole row is a title, which must remain a single field.
            is_title = right > left and sum(cell != "" for cell in rows[top]) == 1
            width = 1 if is_title else min(right + 1, len(rows[top])) - left
            for row in rows[top : top + 1 if is_title else bottom + 1]:
                row[left : left + width] = [rows[top][left]] * width
    return rows


def _has_table(rows: list[list[Any]]) -> bool:
    return sum(sum(cell != "" for cell in row) >= 3 for row in rows[:300]) >= 2


def _fold_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _format_names(names: list[str]) -> str:
    return ", ".join(map(repr, names))


def _format_column_letters(index: int) -> str:
    prefix = _format_column_letters(index // 26 - 1) if index >= 26 else ""
    return prefix + chr(ord("A") + index % 26)


def _format_cell(value: Any) -> str:
    if isinstance(value, str):
        # The lines of a cell are alternatives, like burned/burnt.
        return re.sub(r"\s*[\r\n]\s*", " / ", value.strip()).replace("\t", " ")
    if _get_converted_type(value) == "integer":
        return str(int(value))
    return str(getattr(value, "value", value))  # An error cell has its text in `value`.


def _get_converted_type(value: Any) -> str | None:
    """Return the type that Excel converted a cell to, or None for text and error values."""
    if isinstance(value, bool):
        return "Boolean"
    if isinstance(value, int | float):
        return "integer" if float(value).is_integer() and abs(value) < 1e15 else "number"
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return "date or time"
    return None
