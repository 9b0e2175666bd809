"""Read the analysis inputs of one SoPa run, and check that its files are consistent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from sopa import runs
from sopa.analysis.similarity import MEASURES, PAPER, Measure, Spans
from sopa.errors import SopaError
from sopa.explain import catalogue

_MEASURE_COLUMNS = ["sample", *(column for measure in MEASURES for column in measure.columns)]


@dataclass(frozen=True)
class RunData:
    """A run's test predictions, and the subword spans that each measure selects."""

    run: runs.Run
    predictions: pl.DataFrame
    """Sorted by `sample`, like the rows of every `Spans`.

    `form` is the word that the spans index, and `features` the input's tags, if it has any.
    """
    trained: dict[Measure, Spans]
    untrained: dict[Measure, Spans]
    """From the randomly initialised model. Both dicts omit the measures that lack data."""
    patterns: Sequence[catalogue.PatternEntry] = ()


def read_run_data(run: runs.Run, top: int, with_patterns: bool) -> RunData:
    """Read `run`. Raise SopaError if its predictions or matches are missing or corrupt."""
    stored_predictions = runs.read_predictions(run.directory).sort("sample")
    source = pl.col("form").str.splitn("\t", 2).struct
    predictions = stored_predictions.with_columns(
        form=source.field("field_0"), features=source.field("field_1").fill_null("")
    )
    columns = list(dict.fromkeys(_MEASURE_COLUMNS + catalogue.MATCH_COLUMNS * with_patterns))
    matches = _read_validated_matches(run, runs.MATCHES, [*columns, "valid"], predictions)
    if "valid" in matches:
        valid_samples = matches.filter("valid")["sample"].cast(pl.Int64).unique()
        predictions = predictions.with_columns(
            valid=pl.col("sample").is_in(valid_samples.implode())
        )
    trained = _select_spans_by_measure(matches, len(predictions), top)
    try:
        control = _read_validated_matches(
            run, runs.UNTRAINED_MATCHES, _MEASURE_COLUMNS, predictions
        )
        untrained = _select_spans_by_measure(control, len(predictions), top)
    except SopaError:
        untrained = {}
    # A control stored with fewer ranks than the trained model is not comparable with it.
    if untrained and untrained[PAPER].start.shape[1] < trained[PAPER].start.shape[1]:
        untrained = {}
    patterns = []
    if set(catalogue.MATCH_COLUMNS) <= set(matches.columns):
        patterns = catalogue.build_catalogue(matches, stored_predictions, run.task)
    # Drop the per-word `uses` of each pattern, which would dominate memory usage.
    return RunData(
        run, predictions, trained, untrained, [entry._replace(uses=()) for entry in patterns]
    )


def _read_validated_matches(
    run: runs.Run, file_name: str, columns: list[str], predictions: pl.DataFrame
) -> pl.DataFrame:
    """Read a matches table and add the column `word`, the row index into `predictions`."""
    matches = runs.read_matches(run.directory, file_name, columns)
    if missing := [column for column in ("sample", *PAPER.columns) if column not in matches]:
        raise SopaError(f"{run.directory / file_name} has no column {missing[0]}.")
    sample_ids, match_sample_ids = predictions["sample"].to_numpy(), matches["sample"].to_numpy()
    word_indices = np.searchsorted(sample_ids, match_sample_ids).clip(max=len(sample_ids) - 1)
    symbol_counts = (predictions["form"].str.len_chars().to_numpy() + 2)[word_indices]
    is_valid = (sample_ids[word_indices] == match_sample_ids) & (matches["rank"].to_numpy() > 0)
    for measure in _get_available_measures(matches):
        start, end = (matches[column].to_numpy() for column in measure.columns[1:])
        is_valid &= (start >= 0) & (start < end) & (end <= symbol_counts)
    if not is_valid.all():
        raise SopaError(
            f"{run.directory / file_name} does not fit the words in {runs.PREDICTIONS}."
        )
    return matches.with_columns(word=word_indices)


def _get_available_measures(matches: pl.DataFrame) -> list[Measure]:
    return [measure for measure in MEASURES if set(measure.columns) <= set(matches.columns)]


def _select_spans_by_measure(
    matches: pl.DataFrame, word_count: int, top: int
) -> dict[Measure, Spans]:
    return {
        measure: measure.select_spans(matches, word_count, top)
        for measure in _get_available_measures(matches)
    }
