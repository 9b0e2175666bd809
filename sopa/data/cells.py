"""Classify and compare the text of table cells."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from statistics import fmean

PADDING_CHARACTERS = (
    " \t\r\n\x0b\x0c\x1a\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
    + "".join(map(chr, range(0x2000, 0x200C)))
)
"""Whitespace and the invisible characters that editors insert around a field."""

PLACEHOLDER_CHARACTERS = r"\-‐-―−?_"
"""The body of a regular expression's character class."""
PLACEHOLDER_WORDS = ["NA", "N/A", "n/a"]
_PLACEHOLDER_PATTERN = "|".join([f"[{PLACEHOLDER_CHARACTERS}]+", *PLACEHOLDER_WORDS])
_ERROR_VALUE_PATTERN = r"#(?:DEF#|MISSING#|N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)"
MISSING_VALUE_PATTERN = f"^(?:{_PLACEHOLDER_PATTERN}|{_ERROR_VALUE_PATTERN})?$"
"""Matches an empty cell, a placeholder, Paralex's gap markers and Excel's error values."""

NumberedLines = list[tuple[int, list[str]]]


def is_missing_value(cell: str) -> bool:
    return bool(re.match(MISSING_VALUE_PATTERN, cell))


def has_missing_word(lemma: str, form: str) -> bool:
    """Return whether either word is a placeholder. `NA` is a lemma, and a form of `Na` or `NAs`."""
    is_form_missing = is_missing_value(form) and not (form == "NA" and lemma[:2].upper() == "NA")
    return is_form_missing or (is_missing_value(lemma) and not re.fullmatch(r"-|\?+|NA", lemma))


def get_column(rows: Iterable[list[str]], index: int) -> list[str]:
    """Return the cells of column `index`, with an empty string for each row that is too short."""
    return [row[index] if index < len(row) else "" for row in rows]


def compute_similarity(first: str, second: str) -> float:
    return SequenceMatcher(None, first[:30].casefold(), second[:30].casefold()).ratio()


def compute_column_similarity(first: list[str], second: list[str]) -> float:
    """Return the mean similarity of up to 50 pairs of cells that both have a value."""
    pairs = [pair for pair in zip(first, second, strict=True) if not has_missing_word(*pair)]
    return fmean([compute_similarity(*pair) for pair in pairs[:: len(pairs) // 50 + 1]] or [0])
