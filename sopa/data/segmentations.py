"""Read files of words and their morphs into rows whose `lemma` holds the morphs."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from sopa.data.cells import PADDING_CHARACTERS, NumberedLines, is_missing_value
from sopa.data.line_counter import LineCounter
from sopa.data.lines import read_first_lines, read_text_blocks
from sopa.data.symbols import MORPH_BOUNDARY
from sopa.data.table import Row, Table
from sopa.data.tag_notation import is_tag_like
from sopa.data.text import MAX_WORD_LENGTH
from sopa.data.workbook import WORKBOOK_SUFFIXES, read_sheet
from sopa.errors import SopaError

BAR = "|"

_DETECTION_LINES = 300
_COLUMN_NAMES = {
    "word": re.compile(r"(word ?)?forms?|words?|tokens?|source|surface"),
    "morphs": re.compile(r"morph(eme)?s?|segment(s|ed|ations?)?|target"),
}
_SCHEMA = {"lemma": pl.String, "form": pl.String, "tags": pl.String, "line": pl.UInt32}
_FORMAT_HINT = "Each line needs a word, a tab, and its morphs with ' @@' or '|' between them."


def read_segmentations(
    path: str | Path,
    encoding: str = "utf-8",
    columns: str | Sequence[str] | None = None,
    sheet: str | None = None,
    is_heldout: bool = False,
) -> Table:
    """Read a segmentation file. Unless `is_heldout`, it must use exactly one boundary notation."""
    path = Path(path).expanduser()
    workbook_sheet = read_sheet(path, sheet) if path.suffix.lower() in WORKBOOK_SUFFIXES else None
    name = workbook_sheet.label if workbook_sheet else str(path)
    blocks = (
        workbook_sheet.iter_text_blocks() if workbook_sheet else read_text_blocks(path, encoding)
    )
    first_block = next(blocks, "")
    first_lines = read_first_lines(path, first_block, _DETECTION_LINES)
    parser = _SegmentationParser(name, first_lines, columns)
    table, line_number = Table(), 1
    for block in chain([first_block], blocks):
        lines = block.removesuffix("\n").split("\n")
        rows = list(parser.parse_lines(lines, line_number))
        table.append(pl.DataFrame(rows, _SCHEMA, orient="row"))
        line_number += len(lines)
    parser.finalize_table(table, is_heldout)
    return table


def has_segmentations(first_lines: Sequence[str]) -> bool:
    """Return whether a file that starts with `first_lines` holds words and their morphs."""
    rows = [cells for _, cells in _split_sample(first_lines) if len(cells) >= 2]
    segmented_count = sum(
        any(map(_is_segmentation_of, cells[1:3], [cells[0]] * 2)) and not _has_tags(cells)
        for cells in rows
    )
    return segmented_count > len(rows) / 5


def detect_boundary(rows: Iterable[Row]) -> str:
    """Return the boundary notation of the first segmented row."""
    notations = (_find_boundaries(row.form, row.lemma) for row in rows)
    return next(filter(None, notations), [MORPH_BOUNDARY])[0]


def convert_boundaries(rows: Iterable[Row], boundary: str) -> list[Row]:
    """Return `rows` with `boundary` between their morphs."""
    converted = []
    for row in rows:
        morphs = row.lemma
        for notation in _find_boundaries(row.form, morphs):
            morphs = morphs.replace(notation, boundary)
        converted.append(row._replace(lemma=morphs))
    return converted


def _find_boundaries(word: str, morphs: str) -> list[str]:
    """Return the notations in `morphs`. One that also occurs in `word` is a part of the word."""
    return [mark for mark in (MORPH_BOUNDARY, BAR) if mark in morphs and mark not in word]


def _is_segmentation_of(morphs: str, word: str) -> bool:
    # A bar also separates alternative forms and UD features.
    return MORPH_BOUNDARY in morphs or (BAR in morphs and morphs.replace(BAR, "") == word)


def _has_tags(cells: Sequence[str]) -> bool:
    """The shared task's category, such as `110`, is no tag, and `NATO NATO` has none."""
    return any(
        is_tag_like(cell)
        and not cell.isdigit()
        and cell not in cells[:index]
        and not _is_segmentation_of(cell, cells[0])
        and (";" in cell or any(cells[2:]))
        for index, cell in enumerate(cells[1:4], 1)
    )


def _detect_dialect(lines: Sequence[str]) -> tuple[str, bool]:
    """Return the field separator, and whether quotes delimit fields."""
    lines = [line for line in lines if line.strip(PADDING_CHARACTERS) and not line.startswith("#")]
    for separator in "\t,;":
        separated = [line for line in lines if separator in line]
        if len(separated) >= len(lines) / 3:
            quoted_count = sum(bool(re.search(r'\t"[^\t]+"(\t|$)', line)) for line in separated)
            return separator, separator != "\t" or quoted_count > len(separated) / 2
    return "\t", False


def _split_cells(line: str, separator: str, quoted: bool) -> list[str]:
    if quoted and '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    else:
        cells = line.split(separator)
    return [cell.strip(PADDING_CHARACTERS) for cell in cells]


def _split_sample(lines: Sequence[str]) -> NumberedLines:
    """Return the number and cells of each line that is neither blank nor a comment."""
    dialect = _detect_dialect(lines)
    numbered = ((number, _split_cells(line, *dialect)) for number, line in enumerate(lines, 1))
    return [(number, cells) for number, cells in numbered if not _is_skipped(cells)]


def _is_skipped(cells: Sequence[str]) -> bool:
    if not any(cells):
        return True
    return cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:]))


def _find_named_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the indices of the word and morphs columns, if `names` has both."""
    word_indices, morph_indices = (
        [index for index, name in enumerate(names) if pattern.fullmatch(name.casefold())]
        for pattern in _COLUMN_NAMES.values()
    )
    return (word_indices[0], morph_indices[0]) if word_indices and morph_indices else None


class _SegmentationParser:
    """Detects the layout of one file from its first lines, and parses its lines into rows."""

    def __init__(
        self, file_name: str, first_lines: Sequence[str], columns: str | Sequence[str] | None
    ) -> None:
        self.file_name, self.dialect = file_name, _detect_dialect(first_lines)
        self.notes: list[str] = []
        self.gaps = LineCounter()
        self.boundary_lines: dict[str, int] = {}
        self.header: list[str] | None = None
        self.first_data_line = 1
        rows = self._skip_preamble(_split_sample(first_lines))
        self.indices = self._find_columns(rows, columns)
        extended_count = sum(map(self._has_extra_text, rows))
        self.has_extra_columns = columns is not None or extended_count > max(1, len(rows) / 10)
        self.has_extra_columns |= self._has_extra_text(self.header or [])

    def _has_extra_text(self, cells: Sequence[str]) -> bool:
        """Return whether text other than a category number follows the word and its morphs."""
        return any(cell and not cell.isdigit() for cell in cells[max(self.indices) + 1 :])

    def _skip_preamble(self, lines: NumberedLines) -> list[list[str]]:
        """Set `header` and `first_data_line`, and return the cells of the data lines."""
        complete = [(number, cells) for number, cells in lines if sum(map(bool, cells)) >= 2]
        if not complete:
            return []
        header = next((line for line in complete[:10] if _find_named_columns(line[1])), None)
        first_number = (header or complete[0])[0]
        if header:
            self.header, self.first_data_line = header[1], first_number + 1
        elif not any(_find_boundaries("", cells[0]) for n, cells in lines if n < first_number):
            self.first_data_line = first_number
        if lines[0][0] < min(first_number, self.first_data_line):
            self.notes.append(f"{self.file_name}: skipped the title before line {first_number}.")
        return [cells for number, cells in complete if number >= self.first_data_line]

    def _find_columns(
        self, rows: list[list[str]], columns: str | Sequence[str] | None
    ) -> tuple[int, int]:
        if columns is not None:
            names = columns.split(",") if isinstance(columns, str) else list(map(str, columns))
            names = [name.strip("[] ") for name in names]
            if indices := _find_named_columns(names):
                return indices
            raise SopaError(
                "With task=segmentation, data.columns must list word and morphs, and _ for any "
                f"other column, got [{','.join(names)}]."
            )
        if self.header and (indices := _find_named_columns(self.header)):
            return indices
        if sum(map(_has_tags, rows)) > len(rows) / 2:
            raise SopaError(
                f"{self.file_name} has lemmas, forms and tags, but task=segmentation needs words "
                "and their morphs. Choose another task, such as task=inflection or task=lemma."
            )
        counts = [
            sum(bool(_find_boundaries("", cell)) for row in rows for cell in row[index : index + 1])
            for index in range(max(map(len, rows), default=2))
        ]
        offset = min((next(i for i, cell in enumerate(row) if cell) for row in rows), default=0)
        morph_index = max((offset + 1, *range(len(counts))), key=counts.__getitem__)
        if morph_index == offset:
            self.notes.append(f"{self.file_name}: read the first column as the morphs.")
            return offset + 1, offset
        if morph_index != offset + 1:
            raise SopaError(
                f"{self.file_name}: the morphs are in column {morph_index + 1}, so the column of "
                "the words is unclear. Name the columns in a header line or in data.columns, "
                "as in [word,_,morphs]."
            )
        return offset, morph_index

    def parse_lines(self, lines: Sequence[str], first_number: int) -> Iterator[Row]:
        word_index, morph_index = self.indices
        for number, line in enumerate(lines, first_number):
            if number < self.first_data_line:
                continue
            cells = _split_cells(line, *self.dialect)
            if _is_skipped(cells) or cells == self.header:
                continue
            # In a file of two columns, a third field indicates a separator within a field.
            is_shifted = not self.has_extra_columns and self._has_extra_text(cells)
            if is_shifted or len(cells) <= max(self.indices):
                raise SopaError(
                    f"{self.file_name}, line {number}: expected {max(self.indices) + 1} fields, "
                    f"got {len(cells)}. {_FORMAT_HINT}"
                )
            word, morphs = cells[word_index], cells[morph_index]
            # A corpus's word list has punctuation, which is its own segmentation.
            if not word or (is_missing_value(morphs) and morphs != word):
                self.gaps.add_line(number)
            else:
                yield Row(self._check_morphs(number, word, morphs), word, "", number)

    def _check_morphs(self, number: int, word: str, morphs: str) -> str:
        location = f"{self.file_name}, line {number}"
        if max(len(word), len(morphs)) > MAX_WORD_LENGTH:
            raise SopaError(
                f"{location}: a field is over the limit of {MAX_WORD_LENGTH} characters."
            )
        if "\t" in word + morphs:
            raise SopaError(f"{location}: a field contains a tab. {_FORMAT_HINT}")
        if " " not in word:
            morphs = re.sub(r"\s+@@\s*", MORPH_BOUNDARY, re.sub(r"\s*\|\s*", BAR, morphs))
        if "@" not in word and "@@" in morphs.replace(MORPH_BOUNDARY, ""):
            raise SopaError(
                f"{location}: '@@' must follow a space, as in 'walk @@ed', got {morphs!r}."
            )
        for boundary in _find_boundaries(word, morphs):
            self.boundary_lines.setdefault(boundary, number)
        return morphs

    def finalize_table(self, table: Table, is_heldout: bool) -> None:
        """Add the notes and counts to `table`; raise `SopaError` if it is unusable."""
        if not table.row_count:
            raise SopaError(f"{self.file_name} has no row. {_FORMAT_HINT}")
        if not self.boundary_lines and not (
            is_heldout and all(row.lemma == row.form for row in table.rows)
        ):
            raise SopaError(
                f"{self.file_name} has no morph boundary, which task=segmentation needs. "
                f"{_FORMAT_HINT}"
            )
        if len(self.boundary_lines) > 1 and not is_heldout:
            raise SopaError(
                f"{self.file_name} has ' @@' on line {self.boundary_lines[MORPH_BOUNDARY]} and '|' "
                f"on line {self.boundary_lines[BAR]}. Use one boundary notation in a file."
            )
        table.notes += self.notes
        table.dropped["gaps"] = self.gaps.count
        if self.gaps.count:
            summary = self.gaps.format_summary("with no word or morphs")
            table.notes.append(f"Warning: {self.file_name}: skipped {summary}.")
