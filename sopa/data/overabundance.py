"""Split a cell that lists alternative forms, such as `burned/burnt`."""

import re

import polars as pl

from sopa.data.cells import compute_similarity

_SEPARATORS = "/|,~"
_SEPARATOR_PATTERN = f"[{_SEPARATORS}]"
_MIN_SIMILARITY = 0.5


def contains_separator(forms: pl.Series) -> bool:
    """Return whether any form has a separator; this is faster than `has_alternatives`."""
    text = forms.str.join("").cast(pl.Binary).item()
    return any(separator in text for separator in _SEPARATORS.encode())


def has_alternatives() -> pl.Expr:
    """Return an expression that selects rows with a separator in the form but not the lemma."""
    lemma, form = (pl.col(name).str.contains(_SEPARATOR_PATTERN) for name in ("lemma", "form"))
    return form & ~lemma


def split_alternatives(lemma: str, form: str) -> list[str]:
    """Return the alternatives in `form`, or `[form]` unless each is evidently a whole form."""
    parts = [part.strip() for part in re.split(_SEPARATOR_PATTERN, form)]
    is_complete = all(
        len(part) > 1
        and "-" not in (part[0], part[-1])
        and part.count(" ") == parts[0].count(" ")
        and max(compute_similarity(part, other) for other in (lemma, parts[index - 1]))
        >= _MIN_SIMILARITY
        for index, part in enumerate(parts)
    )
    return parts if is_complete else [form]
