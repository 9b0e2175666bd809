"""Distinguish the lemma column from the form column in a file that does not name them."""

import polars as pl

from sopa.data.cells import MISSING_VALUE_PATTERN, PADDING_CHARACTERS
from sopa.data.layout import Layout
from sopa.errors import SopaError

_MIN_EXCESS_COUNT = 4
"""Homographs can give a few more distinct lemmas than forms."""
_MIN_PREFIX_ROWS = 6


def correct_word_order(file_name: str, layout: Layout, lines: pl.DataFrame) -> None:
    """Swap the lemma and form columns of `layout` if `lines` show that the form comes first.

    Lemmas repeat across a paradigm, so they have fewer distinct values than forms. Raise
    `SopaError` if the evidence is against the default order but is not conclusive.
    """
    first_index, second_index, tags_index = layout.column_indices
    cells = pl.col("text").str.split_exact("\t", max(first_index, second_index))
    first, second = pl.col("first"), pl.col("second")
    words = (
        lines.select(first=cells.struct[first_index], second=cells.struct[second_index])
        .select(pl.all().str.strip_chars(PADDING_CHARACTERS))
        .filter(~pl.any_horizontal(pl.all().str.contains(MISSING_VALUE_PATTERN)))
    )
    first_count, second_count = words["first"].n_unique(), words["second"].n_unique()
    has_default_order = first_index < tags_index
    if has_default_order and first_count < second_count:
        return
    names = layout.list_column_names()
    default_setting = f"data.columns=[{','.join(names)}]"
    names[first_index], names[second_index] = "form", "lemma"
    swapped_setting = f"data.columns=[{','.join(names)}]"
    has_excess = first_count - second_count >= _MIN_EXCESS_COUNT
    evidence = (
        f"column {first_index + 1} has {first_count:,} distinct words and column "
        f"{second_index + 1} has {second_count:,}"
    )
    smaller_count, larger_count = sorted((first_count, second_count))
    if smaller_count >= 2 and larger_count >= max(
        2 * smaller_count, smaller_count + _MIN_EXCESS_COUNT
    ):
        if has_excess:
            layout.column_indices = (second_index, first_index, tags_index)
        setting = swapped_setting if has_excess else default_setting
        layout.notes.append(f"{file_name}: {evidence}, so it was read as {setting}.")
        return
    if not has_default_order:
        evidence = "the tags come first"
    elif not has_excess or first_count < 1.1 * second_count:
        pairs = words.filter(first != second).unique()
        extended_count = pairs.filter(first.str.starts_with(second)).height
        if extended_count < max(_MIN_PREFIX_ROWS, 0.8 * pairs.height):
            return
        evidence = (
            f"the words of column {first_index + 1} extend those of column {second_index + 1}"
        )
    raise SopaError(
        f"{file_name}: the form may come before the lemma, since {evidence}. Add a header line, "
        f"or set {swapped_setting} or {default_setting}."
    )
