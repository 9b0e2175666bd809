"""Limit the output for a hyperparameter search, which gives one model per trial."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from sopa.analysis.selection import Group

MAX_DETAILED_MODELS = 8
"""The number of distinct colours in a figure."""


def select_detailed_groups(groups: Sequence[Group]) -> list[Group]:
    """Return the groups to analyse beyond their accuracy, in their original order.

    Of the single-task groups of one language and task, only the `MAX_DETAILED_MODELS` with the
    highest dev accuracy are kept. A group of several tasks is always kept, for its similarity.
    """
    candidates = defaultdict(list)
    for group in groups:
        if len({run.task for run in group.runs}) == 1:
            candidates[group.language, group.runs[0].task].append(group)
    omitted = set()
    for task_groups in candidates.values():
        task_groups.sort(key=lambda group: -fmean(run.dev_accuracy for run in group.runs))
        omitted.update(task_groups[MAX_DETAILED_MODELS:])
    return [group for group in groups if group not in omitted]
