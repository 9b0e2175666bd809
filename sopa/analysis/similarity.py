"""Per-word similarity of two models' subwords: the paper's measure and the importance measure."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_MAX_CHUNK_ELEMENTS = 1 << 21


@dataclass(frozen=True)
class Spans:
    """One model's selected subwords, by descending weight. All arrays are [word, slot]."""

    start: NDArray[np.int16]
    end: NDArray[np.int16]
    weight: Floats
    """0 in the unused slots of a word with fewer matches than the others."""

    @classmethod
    def from_frame(cls, selected: pl.DataFrame, word_count: int) -> "Spans":
        """Build from the columns `word slot start end weight`; `word` and `slot` are 0-based."""
        word, slot = selected["word"].to_numpy(), selected["slot"].to_numpy()

        def scatter_column(column: str, dtype: type) -> np.ndarray:
            array: np.ndarray = np.zeros((word_count, int(slot.max(initial=0)) + 1), dtype)
            array[word, slot] = selected[column].to_numpy()
            return array

        return cls(
            scatter_column("start", np.int16),
            scatter_column("end", np.int16),
            scatter_column("weight", np.float64),
        )

    def __getitem__(self, word_slice: slice) -> "Spans":
        return Spans(self.start[word_slice], self.end[word_slice], self.weight[word_slice])

    def compute_profile(self, symbol_count: int) -> Floats:
        """Return [word, position] weights, dividing each subword's evenly among its symbols."""
        symbol_weights = (self.weight / np.maximum(self.end - self.start, 1)).ravel()
        row_offsets = np.arange(len(self.start))[:, None] * (symbol_count + 1)
        increments, decrements = (
            np.bincount(
                (row_offsets + boundary).ravel(),
                symbol_weights,
                row_offsets.size * (symbol_count + 1),
            )
            for boundary in (self.start, self.end)
        )
        return (
            (increments - decrements)
            .reshape(row_offsets.size, -1)
            .cumsum(1)[:, :symbol_count]
            .clip(min=0)
        )


def select_top_by_score(matches: pl.DataFrame, word_count: int, top: int) -> Spans:
    """Select the subwords of the `top` highest-scoring patterns, all with weight 1."""
    selected = matches.filter(pl.col("rank") <= top)
    return Spans.from_frame(selected.with_columns(slot=pl.col("rank") - 1, weight=1.0), word_count)


def select_top_by_importance(matches: pl.DataFrame, word_count: int, top: int) -> Spans:
    """Select the `top` most important subwords, weighted by normalised importance."""
    selected = (
        matches.lazy()
        .filter(pl.col("importance") > 0, pl.col("importance").is_finite())
        .group_by("word", start="key_start", end="key_end")
        .agg(pl.col("importance").cast(pl.Float64).sum())
        .sort("word", "importance", "start", "end", descending=[False, True, False, False])
        .with_columns(slot=pl.int_range(pl.len()).over("word"))
        .filter(pl.col("slot") < top)
        .with_columns(weight=pl.col("importance") / pl.col("importance").sum().over("word"))
    )
    return Spans.from_frame(selected.collect(), word_count)


def compute_jaccard(a: Spans, b: Spans) -> Floats:
    """Return the Jaccard index of the spans' positions, as [word, slot of a, slot of b]."""
    overlap_end = np.minimum(a.end[:, :, None], b.end[:, None, :])
    overlap_start = np.maximum(a.start[:, :, None], b.start[:, None, :])
    intersection = np.maximum(overlap_end - overlap_start, 0)
    union = (a.end - a.start)[:, :, None] + (b.end - b.start)[:, None, :] - intersection
    return intersection / np.maximum(union, 1)


def compute_best_match_similarity(a: Spans, b: Spans) -> Floats:
    """Return Eq. 2 for each word; NaN if either model has no subword."""
    matched = np.empty(len(a.start))
    chunk_size = max(1, _MAX_CHUNK_ELEMENTS // (a.start.shape[1] * b.start.shape[1]))
    for offset in range(0, len(matched), chunk_size):
        chunk = slice(offset, offset + chunk_size)
        overlap = compute_jaccard(a[chunk], b[chunk])
        best_for_a, best_for_b = overlap.max(2) * a.weight[chunk], overlap.max(1) * b.weight[chunk]
        matched[chunk] = best_for_a.sum(1) + best_for_b.sum(1)
    mass_a, mass_b = a.weight.sum(1), b.weight.sum(1)
    return matched / np.where((mass_a > 0) & (mass_b > 0), mass_a + mass_b, np.nan)


def compute_profile_similarity(a: Spans, b: Spans) -> Floats:
    """Return the weighted Jaccard index of each word's profiles; NaN if either is empty."""
    symbol_count = int(max(a.end.max(), b.end.max()))
    first, second = a.compute_profile(symbol_count), b.compute_profile(symbol_count)
    intersection, union = np.minimum(first, second).sum(1), np.maximum(first, second).sum(1)
    return intersection / np.where(a.weight.any(1) & b.weight.any(1), union, np.nan)


@dataclass(frozen=True)
class Measure:
    """A similarity measure: a span selection function and a comparison function."""

    name: str
    title: str
    columns: tuple[str, str, str]
    """The required columns of the matches table: weight or rank, span start, span end."""
    select_spans: Callable[[pl.DataFrame, int, int], Spans]
    compare_spans: Callable[[Spans, Spans], Floats]


PAPER = Measure(
    name="paper",
    title="The paper's measure",
    columns=("rank", "start", "end"),
    select_spans=select_top_by_score,
    compare_spans=compute_best_match_similarity,
)
IMPORTANCE = Measure(
    name="importance",
    title="The importance measure",
    columns=("importance", "key_start", "key_end"),
    select_spans=select_top_by_importance,
    compare_spans=compute_profile_similarity,
)
MEASURES = (PAPER, IMPORTANCE)
