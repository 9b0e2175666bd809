"""Read dev and test files, of which every row is scored, and compare them with training rows."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from sopa.data.reader import read_table
from sopa.data.segmentations import convert_boundaries, detect_boundary
from sopa.data.splits import MAX_SPLIT_ROWS
from sopa.data.table import SEGMENTATIONS, Row, Table
from sopa.data.workbook import WORKBOOK_SUFFIXES
from sopa.errors import SopaError


def read_heldout_table(
    path: str | Path,
    kind: str,
    encoding: str = "utf-8",
    columns: str | Sequence[str] | None = None,
    sheet: str | None = None,
) -> Table:
    """Read the rows of `path` in file order, with repeats. `sheet` applies only to a workbook."""
    if Path(path).suffix.lower() not in WORKBOOK_SUFFIXES:
        sheet = None
    table = read_table(path, kind, encoding, columns, sheet, is_heldout=True)
    if table.row_count > MAX_SPLIT_ROWS:
        raise SopaError(
            f"{path}: at most {MAX_SPLIT_ROWS:,} rows can be scored, got {table.row_count:,}."
        )
    return table


def match_training_notation(rows: list[Row], training_rows: Sequence[Row], kind: str) -> list[Row]:
    """Return `rows` with the morph boundary that a model of `training_rows` writes."""
    if kind != SEGMENTATIONS:
        return rows
    return convert_boundaries(rows, detect_boundary(training_rows))


def combine_hashes(table_hash: str, rows_by_split: Mapping[str, Sequence[Row]]) -> str:
    """Identify a training table and its held-out files, whose order and repeats affect results."""
    if not rows_by_split:
        return table_hash
    content = {split: [row[:3] for row in rows] for split, rows in rows_by_split.items()}
    return hashlib.sha256(json.dumps([table_hash, content]).encode()).hexdigest()[:16]


def count_shared_rows(rows: Sequence[Row], training_rows: Sequence[Row]) -> int:
    """Return the number of `rows` whose lemma, form and tags equal those of a training row."""
    training_keys = {row[:3] for row in training_rows}
    return sum(row[:3] in training_keys for row in rows)
