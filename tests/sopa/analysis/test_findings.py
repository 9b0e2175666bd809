"""Test the verdicts and their sentences."""

import polars as pl
import pytest

from sopa.analysis.findings import Finding, Verdict, decide_verdict
from sopa.analysis.similarity import IMPORTANCE, MEASURES
from sopa.report.figures.rendering import get_file_stem
from sopa.report.findings import format_finding
from tests.support.paths import ROOT


@pytest.mark.parametrize(
    ("similarity", "versus_chance", "versus_same_task", "expected"),
    [
        (0.3, "below", "below", "use different pieces: they overlap by 0.30, less than the 0.70"),
        (0.6, "above", "below", "share only some pieces"),
        (0.7, "above", "within noise", "use the same pieces"),
        (0.3, "below", "within noise", "cannot be told apart"),
        (0.7, None, "above", "cannot be told apart"),
        (0.3, "below", None, "probably use different pieces"),
        (0.4, "below", None, "need more seeds"),
        (0.3, "within noise", None, "need more seeds"),
        (0.6, "above", None, "share some pieces"),
        (None, None, None, "cannot be compared"),
    ],
)
def test_sentence_follows_the_controls(similarity, versus_chance, versus_same_task, expected):
    row = {"task_a": "lemma", "task_b": "parse", "similarity": similarity}
    row |= {"chance": versus_chance and 0.5, "versus_chance": versus_chance}
    row |= {"same_task": versus_same_task and 0.7, "versus_same_task": versus_same_task}
    verdict = decide_verdict(row, IMPORTANCE, "default")
    text = str(format_finding(Finding(verdict, IMPORTANCE, row, True, ("attention", "edit"))))
    assert text.startswith(f"Lemma and parse {expected}")
    assert text.endswith("; their decoders also differ (attention and edit).")


@pytest.mark.parametrize("measure", MEASURES, ids=lambda measure: measure.name)
def test_two_seeds_of_a_published_task_are_never_probably_different(measure):
    table = pl.read_csv(ROOT / "results" / f"{get_file_stem('similarity', measure)}.csv")
    rows = table.filter(pl.col("task_a") == pl.col("task_b")).to_dicts()
    recipes = {"sopa": "default", "sopa-paper": "paper"}
    verdicts = {decide_verdict(row, measure, recipes[row["model"]]) for row in rows}
    assert Verdict.UNDECIDED in verdicts and Verdict.PROBABLY_DIFFERENT not in verdicts
