"""Write CSV files that open correctly in Excel and are safe to print in a terminal."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from sopa.data.text import escape_control_characters
from sopa.files import replace_atomically

_FORMULA_PREFIXES = ("=", "+", "-", "@")


def write_csv(table: pl.DataFrame, target: Path) -> None:
    """Write `table` atomically, with control characters and formula-like strings escaped.

    Without the byte-order mark, Excel decodes the file with the system's legacy code page.
    """
    text_columns = table.select((cs.string() | cs.categorical() | cs.enum()).cast(pl.String))
    escaped = table.with_columns(map(_escape_column, text_columns)).rename(_escape_text)
    with replace_atomically(target) as temporary_path, temporary_path.open("wb") as file:
        escaped.write_csv(file, float_precision=6, include_bom=True)


def _escape_column(column: pl.Series) -> pl.Series:
    replacements = {
        text: escaped
        for text in column.drop_nulls().unique()
        if (escaped := _escape_text(text)) != text
    }
    return column.replace(replacements) if replacements else column


def _escape_text(text: str) -> str:
    return "'" * text.startswith(_FORMULA_PREFIXES) + escape_control_characters(text)
