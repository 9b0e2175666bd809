"""Store the rows of a data file in compressed blocks, so that millions use little memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

Column = Literal["lemma", "form", "tags"]
COLUMNS: tuple[Column, ...] = ("lemma", "form", "tags")

PARADIGMS, SEGMENTATIONS = KINDS = ("paradigms", "segmentations")
"""The values of `data.kind`."""


class Row(NamedTuple):
    """An inflected form and its 1-based line number in the source file."""

    lemma: str
    form: str
    tags: str
    line: int


@dataclass
class Table:
    """Rows in file order, notes for the user, and the number of skipped rows by reason."""

    notes: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)
    row_count: int = 0
    has_spaced_symbols: bool = False
    """True if forms and lemmas are space-separated phonemes rather than multi-word expressions."""
    _compressed_blocks: list[bytes] = field(default_factory=list, repr=False)

    def append(self, block: pl.DataFrame) -> None:
        """Add a frame that has the fields of `Row` as its columns."""
        if block.height:
            self.row_count += block.height
            self._compressed_blocks.append(
                block.write_ipc_stream(None, compression="zstd").getvalue()
            )

    def iter_blocks(self) -> Iterator[pl.DataFrame]:
        """Iterate over the rows as small data frames."""
        return map(pl.read_ipc_stream, self._compressed_blocks)

    @cached_property
    def rows(self) -> list[Row]:
        return [Row(*values) for block in self.iter_blocks() for values in block.iter_rows()]


def is_multiword() -> pl.Expr:
    """Return an expression that selects rows with a space in the form or lemma.

    The paper dropped such rows.
    """
    return pl.any_horizontal(pl.col("lemma", "form").str.contains(" ", literal=True))
