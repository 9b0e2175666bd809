"""Detect and expand paradigm grids, which have one lemma per row and one tag bundle per column."""

import re
from dataclasses import dataclass
from statistics import fmean

import polars as pl

from sopa.data.cells import (
    PADDING_CHARACTERS,
    NumberedLines,
    compute_column_similarity,
    get_column,
    is_missing_value,
)
from sopa.data.column_names import resolve_column_name, resolve_column_role
from sopa.data.tag_notation import is_tag_like
from sopa.errors import SopaError

_MAX_HEADER_LINES = 20
_MIN_FORM_SIMILARITY = 0.35
"""A column of forms is at least this similar to the lemmas; a column of glosses is less so."""


@dataclass(frozen=True)
class Grid:
    header_line: int
    header: list[str]
    lemma_index: int
    form_indices: list[int]
    pos_index: int | None
    ignored_names: list[str]

    def expand_lines(self, file_name: str, lines: pl.DataFrame) -> pl.DataFrame:
        """Return one line of lemma, form, tags and part of speech for each form in `lines`."""
        records, width = [], len(self.header)
        for line, text in lines.iter_rows():
            cells = [cell.strip(PADDING_CHARACTERS) for cell in text.split("\t")]
            cells += [""] * (width - len(cells))
            if not any(cells) or cells[:width] == self.header or cells[0].startswith("# "):
                continue
            if any(cells[width:]):
                raise SopaError(
                    f"{file_name}, line {line}: there are more fields than the {width} of the "
                    "header. Name every column, and quote a field that contains the separator."
                )
            pos = "" if self.pos_index is None else cells[self.pos_index]
            records += [
                (line, f"{cells[self.lemma_index]}\t{cells[index]}\t{self.header[index]}\t{pos}")
                for index in self.form_indices
            ]
        return pl.DataFrame(records, lines.schema, orient="row")


def detect_grid(file_name: str, lines: NumberedLines) -> Grid | None:
    """Return the grid that `lines` start, or None if they have one form per row."""
    lines = [(number, cells) for number, cells in lines if sum(map(bool, cells)) >= 2]
    for position, (number, header) in enumerate(lines[:_MAX_HEADER_LINES]):
        if {"lemma", "form"} <= set(map(resolve_column_name, header)):
            return None
        rows = [cells for _, cells in lines[position + 1 :]]
        if rows and (grid := _match_header(number, header, rows)):
            _validate_header(file_name, grid, rows)
            return grid
    return None


def _is_bundle_name(name: str) -> bool:
    return bool(re.search(r"\w(; ?|[.=])\w", name))


def _match_header(line_number: int, header: list[str], rows: list[list[str]]) -> Grid | None:
    names = list(map(resolve_column_name, header))
    roles = list(map(resolve_column_role, header))
    has_bundle_names = sum(map(is_tag_like, header)) >= 2 or sum(map(_is_bundle_name, header)) >= 2
    if "tags" in names:
        return None
    if "lemma" in names:
        lemma_index = names.index("lemma")
    elif has_bundle_names:
        lemma_index = next(
            (i for i in range(len(header)) if re.search(r"[^\W\d]", "".join(get_column(rows, i)))),
            0,
        )
        if is_tag_like(header[lemma_index]):
            return None
    else:
        return None
    lemmas = get_column(rows, lemma_index)
    form_indices, ignored_names = [], []
    for index, (name, role) in enumerate(zip(header, roles, strict=True)):
        if index == lemma_index or role == "pos":
            continue
        column = get_column(rows, index)
        values = [cell for cell in column if not is_missing_value(cell)]
        if role or not name:
            ignored_names += [name or f"column {index + 1}"] * bool(values)
        elif not values or compute_column_similarity(lemmas, column) >= _MIN_FORM_SIMILARITY:
            form_indices.append(index)
        elif fmean(map(is_tag_like, values)) > 0.5:
            if not has_bundle_names or is_tag_like(name) or any(map(_is_bundle_name, values)):
                return None
            ignored_names.append(name)
        elif _is_bundle_name(name):
            form_indices.append(index)
        else:
            ignored_names.append(name)
    if sum(any(get_column(rows, index)) for index in form_indices) < 2:
        return None
    if "lemma" not in names and not all(
        is_tag_like(header[index]) or _is_bundle_name(header[index]) for index in form_indices
    ):
        return None
    pos_index = roles.index("pos") if "pos" in roles else None
    return Grid(line_number, header, lemma_index, form_indices, pos_index, ignored_names)


def _validate_header(file_name: str, grid: Grid, rows: list[list[str]]) -> None:
    names = [grid.header[index] for index in grid.form_indices]
    has_unnamed_forms = any(
        not name
        and compute_column_similarity(get_column(rows, grid.lemma_index), get_column(rows, index))
        > 0.6
        for index, name in enumerate(grid.header)
        if index != grid.lemma_index
    )
    # Unquoted bundles in a semicolon-separated header make it twice as wide as the rows.
    is_split_header = grid.form_indices[-1] >= 2 * max(map(len, rows)) - 2
    if len(set(names)) < len(names) or has_unnamed_forms or is_split_header:
        raise SopaError(
            f"{file_name}, line {grid.header_line}: the header of a paradigm grid must give each "
            'column of forms all its tags, in one field on one line, as in "N;NOM;PL".'
        )
