"""Test the classification of predictions."""

from pathlib import Path

import polars as pl
import pytest

from sopa.analysis.answers import AnswerStatus, classify_answers, count_unidentified_alternatives
from sopa.analysis.run_data import RunData
from sopa.runs import Run


@pytest.mark.parametrize(
    ("columns", "expected", "unidentified_count"),
    [({}, AnswerStatus.UNLISTED, 1), ({"valid": [True, True]}, AnswerStatus.ALTERNATIVE, 0)],
)
def test_valid_column_identifies_alternatives(columns, expected, unidentified_count):
    table = pl.DataFrame(
        {
            "form": ["cats", "walked"],
            "features": ["", ""],
            "target": ["Case=Nom|Number=Plur", "V;PST"],
            "prediction": ["Number=Plur|Case=Nom", "V;V.PTCP;PST"],
        }
        | columns
    )
    run_data = RunData(Run(Path(), {"task": "analysis", "test_any_valid": 1.0}), table, {}, {})
    statuses = classify_answers(run_data)
    assert statuses == [AnswerStatus.MATCHING, expected]
    assert count_unidentified_alternatives(run_data, statuses) == unidentified_count
