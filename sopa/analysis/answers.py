"""Classify a run's predictions, of which the exact matches are not the only valid ones."""

from collections import defaultdict
from enum import IntEnum

from sopa.analysis.run_data import RunData
from sopa.data.symbols import Notation
from sopa.tasks import TASKS


class AnswerStatus(IntEnum):
    MATCHING = 0
    """The row's target, with its tags in any order."""
    ALTERNATIVE = 1
    """The target of another row with the same input."""
    UNLISTED = 2


def classify_answers(run_data: RunData) -> list[AnswerStatus]:
    """Return the status of each prediction.

    Without the column `valid`, which the matches of format 1 lack, only
    the rows of the predictions file can show an alternative.
    """
    field = TASKS[run_data.run.task].apply_notation(Notation(tag_format="mixed")).target
    rows = run_data.predictions["form", "features", "target", "prediction"].rows()
    target_keys = {target: field.get_comparison_key(target) for _, _, target, _ in rows}
    valid_keys = defaultdict(set)
    for form, features, target, _ in rows:
        valid_keys[form, features].add(target_keys[target])
    valid_flags = run_data.predictions.get_column("valid", default=[False] * len(rows))
    statuses = []
    for (form, features, target, prediction), is_valid in zip(rows, valid_flags, strict=True):
        if prediction == target or (
            (key := field.get_comparison_key(prediction)) == target_keys[target]
        ):
            statuses.append(AnswerStatus.MATCHING)
        elif is_valid or key in valid_keys[form, features]:
            statuses.append(AnswerStatus.ALTERNATIVE)
        else:
            statuses.append(AnswerStatus.UNLISTED)
    return statuses


def count_unidentified_alternatives(run_data: RunData, statuses: list[AnswerStatus]) -> int:
    """Return how many `UNLISTED` predictions the data lists in rows outside the predictions file.

    Training scores against all rows, but stores only the share of valid answers.
    """
    run = run_data.run
    share = run.metrics.get("test_any_valid" if run.has_test_set else "dev_any_valid") or 0
    identified_count = len(statuses) - statuses.count(AnswerStatus.UNLISTED)
    return max(0, round(share * len(statuses)) - identified_count)
