"""Decide from the controls whether two tasks use the same subwords."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import polars as pl

from sopa.analysis.similarity import IMPORTANCE, PAPER, Measure
from sopa.analysis.study import Study

MAX_SAME_TASK_DEFICIT = {
    "default": {PAPER: 0.02, IMPORTANCE: 0.14},
    "paper": {PAPER: 0.05, IMPORTANCE: 0.22},
}
"""By recipe, the most that two seeds of one task fall below chance in results/, rounded up."""


class Verdict(StrEnum):
    DIFFERENT = "different"
    """Below the same-task level, and not above chance."""
    PARTLY_SHARED = "partly shared"
    """Below the same-task level, and above chance."""
    SAME = "same"
    """Not below the same-task level, and above chance."""
    NO_DIFFERENCE_FOUND = "no difference found"
    """Not below the same-task level, and not above chance."""
    PROBABLY_DIFFERENT = "probably different"
    """No same-task level, and below chance by more than `MAX_SAME_TASK_DEFICIT`."""
    ABOVE_CHANCE = "above chance"
    """No same-task level, and above chance."""
    UNDECIDED = "undecided"
    NO_WORDS = "no words"
    """No word is correct in both tasks."""


_DIFFERENT_VERDICTS = {Verdict.DIFFERENT, Verdict.PARTLY_SHARED, Verdict.PROBABLY_DIFFERENT}


@dataclass(frozen=True)
class Finding:
    """The verdict on one pair of tasks, in one language and model."""

    verdict: Verdict
    measure: Measure
    row: Mapping[str, Any]
    """The row of the similarity table that `verdict` is derived from."""
    is_confirmed: bool
    """False if `verdict` is a difference that the other measure does not show."""
    decoders: tuple[str, str]


def decide_verdict(row: Mapping[str, Any], measure: Measure, recipe: str) -> Verdict:
    """Return the verdict on a row of the similarity table that compares two tasks."""
    if row["similarity"] is None:
        return Verdict.NO_WORDS
    is_above_chance = row["versus_chance"] == "above"
    if row["versus_same_task"] == "below":
        return Verdict.PARTLY_SHARED if is_above_chance else Verdict.DIFFERENT
    if row["versus_same_task"] is not None:
        return Verdict.SAME if is_above_chance else Verdict.NO_DIFFERENCE_FOUND
    if is_above_chance:
        return Verdict.ABOVE_CHANCE
    max_deficit = MAX_SAME_TASK_DEFICIT.get(recipe, MAX_SAME_TASK_DEFICIT["default"])[measure]
    if row["versus_chance"] == "below" and row["chance"] - row["similarity"] > max_deficit:
        return Verdict.PROBABLY_DIFFERENT
    return Verdict.UNDECIDED


def iterate_findings(study: Study, model_name: str) -> Iterator[Finding]:
    """Yield one finding per language and pair, by the importance measure where it exists."""
    runs = study.runs.filter(model=model_name)
    decoders = {(row[0], row[1]): row[2] for row in runs["language", "task", "decoder"].rows()}
    rows_by_pair: dict[tuple[str, str, str], dict[Measure, dict[str, Any]]] = {}
    for measure, tables in study.measure_tables.items():
        pairs = tables.similarity.filter(pl.col("task_a") != pl.col("task_b"), model=model_name)
        for row in pairs.iter_rows(named=True):
            key = row["language"], row["task_a"], row["task_b"]
            rows_by_pair.setdefault(key, {})[measure] = row
    for (language, task_a, task_b), rows in rows_by_pair.items():
        verdicts = {m: decide_verdict(row, m, runs["recipe"][0]) for m, row in rows.items()}
        measure = IMPORTANCE if IMPORTANCE in rows else PAPER
        yield Finding(
            verdicts[measure],
            measure,
            rows[measure],
            verdicts[measure] not in _DIFFERENT_VERDICTS
            or set(verdicts.values()) <= _DIFFERENT_VERDICTS,
            (decoders[language, task_a], decoders[language, task_b]),
        )
