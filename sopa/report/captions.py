"""Caption text and number formatting shared by the figures, the page and the summary."""

import polars as pl

from sopa.analysis.similarity import PAPER, Measure


def describe_measure(measure: Measure, top: int) -> str:
    if measure is PAPER:
        return f"The overlap of the subwords of each model's {top} highest-scoring patterns"
    return "The overlap of the importance that two models give to a word's letters"


def format_noise_note(similarity: pl.DataFrame) -> str:
    """Return a note on the sources of variance in the intervals of `similarity`."""
    sources = set(similarity["noise"].drop_nulls())
    note = "Intervals cover the choice of words and of seeds."
    if "assumed" not in sources:
        return note
    condition = "Where a language has one seed" if "measured" in sources else "With one seed"
    return (
        f"{note} {condition}, seed noise is assumed to be of its usual size, and there is no "
        "same-task level: train with seed=0,1,2 to measure both."
    )


def format_interval(
    value: float | None, low: float | None = None, high: float | None = None
) -> str:
    """Format a value and its interval for a table cell."""
    if value is None:
        return "–"
    return f"{value:.3f}" if low is None else f"{value:.3f} [{low:.3f}, {high:.3f}]"
