"""Read text files and workbooks into a `Table`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from sopa.data.layout import Layout, detect_layout
from sopa.data.lines import read_first_lines, read_numbered_lines, read_text_blocks
from sopa.data.row_parser import RowParser
from sopa.data.segmentations import has_segmentations, read_segmentations
from sopa.data.table import COLUMNS, PARADIGMS, SEGMENTATIONS, Row, Table
from sopa.data.transcription import is_spaced_transcription
from sopa.data.word_order import correct_word_order
from sopa.data.workbook import WORKBOOK_SUFFIXES, read_sheet
from sopa.errors import SopaError

__all__ = ["Row", "Table", "detect_kind", "read_files", "read_rows", "read_table"]

MAX_ROWS = 40_000_000
_LAYOUT_DETECTION_LINES = 300


def read_table(
    path: str | Path,
    kind: str,
    encoding: str = "utf-8",
    columns: str | Sequence[str] | None = None,
    sheet: str | None = None,
    is_heldout: bool = False,
) -> Table:
    """Read a user's file of this `kind`. `is_heldout` marks one that is scored, not trained on."""
    read_file = read_segmentations if kind == SEGMENTATIONS else read_rows
    # YAML reads the sheet name 2024 as a number.
    return read_file(
        str(path), encoding, columns, sheet if sheet is None else str(sheet), is_heldout
    )


def detect_kind(path: str | Path, encoding: str = "utf-8") -> str:
    """Return the `data.kind` of a text file. A workbook is assumed to hold paradigms."""
    path = Path(path).expanduser()
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return PARADIGMS
    first_block = next(read_text_blocks(path, encoding), "")
    first_lines = read_first_lines(path, first_block, _LAYOUT_DETECTION_LINES)
    return SEGMENTATIONS if has_segmentations(first_lines) else PARADIGMS


def read_rows(
    path: str | Path,
    encoding: str = "utf-8",
    columns: str | Sequence[str] | None = None,
    sheet: str | None = None,
    is_heldout: bool = False,
) -> Table:
    """Read a file of lemma, form and tags. `columns` names its columns, in order."""
    table = read_files(
        [Path(path).expanduser()], encoding, columns, sheet=sheet, is_heldout=is_heldout
    )
    rows = next(table.iter_blocks())
    if is_spaced_transcription(rows["form"]):
        table.has_spaced_symbols = is_spaced_transcription(rows["lemma"])
        table.notes.append(
            f"{path}: read the words as space-separated phonemes."
            if table.has_spaced_symbols
            else f"Warning: {path}: the forms are space-separated phonemes but the lemmas are "
            "not, so both were read as characters. Transcribe the lemmas to model phonemes."
        )
    return table


def read_files(
    paths: Sequence[Path],
    encoding: str = "utf-8",
    columns: str | Sequence[str] | None = None,
    published: bool = False,
    sheet: str | None = None,
    is_heldout: bool = False,
) -> Table:
    """Read several files into one table. `published` files keep UniMorph's order and notation."""
    table = Table()
    for path in paths:
        previous_row_count = table.row_count
        file_name, layout, line_blocks = _open_lines(path, encoding, columns, sheet)
        if grid := layout.grid:
            line_blocks = (grid.expand_lines(file_name, lines) for lines in line_blocks)
            layout = replace(
                layout, grid=None, header=list(COLUMNS), column_count=4, pos_indices=(3,)
            )
        elif layout.is_inferred and published:
            if layout.column_count == 3:
                # Slavic files have gender and aspect in a fourth column, on some rows only.
                layout.feature_indices, layout.column_count = (3,), 4
        elif layout.is_inferred and (first_lines := next(line_blocks, None)) is not None:
            correct_word_order(file_name, layout, first_lines)
            line_blocks = chain([first_lines], line_blocks)
        parser = RowParser(file_name, layout, published, is_heldout)
        for lines in line_blocks:
            table.append(parser.parse_block(lines))
            if table.row_count > MAX_ROWS:
                raise SopaError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
        parser.finalize_table(table, table.row_count - previous_row_count)
    return table


def _open_lines(
    path: Path, encoding: str, columns: str | Sequence[str] | None, sheet_name: str | None
) -> tuple[str, Layout, Iterator[pl.DataFrame]]:
    """Return the file's name for messages, its layout, and its blocks of numbered lines."""
    sheet = read_sheet(path, sheet_name) if path.suffix.lower() in WORKBOOK_SUFFIXES else None
    file_name = sheet.label if sheet else str(path)
    blocks = sheet.iter_text_blocks() if sheet else read_text_blocks(path, encoding)
    first_block = next(blocks, "")
    first_lines = read_first_lines(path, first_block, _LAYOUT_DETECTION_LINES)
    if has_segmentations(first_lines):
        raise SopaError(
            f"{file_name} has words and their morphs, not lemmas, forms and tags. "
            "Use it with task=segmentation."
        )
    layout = detect_layout(file_name, first_lines, columns, is_workbook=bool(sheet))
    if sheet:
        layout.notes += sheet.notes + sheet.check_cell_types(
            layout.first_data_line, layout.word_indices, layout.tag_indices
        )
    return file_name, layout, read_numbered_lines(path, chain([first_block], blocks), layout)
