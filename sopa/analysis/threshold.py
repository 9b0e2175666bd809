"""Decide which runs and languages reach `min_accuracy`."""

from collections.abc import Iterable, Sequence

from sopa.analysis.options import AnalysisOptions
from sopa.analysis.scores import get_selection_score
from sopa.runs import Run


def reaches_threshold(run: Run, options: AnalysisOptions) -> bool:
    return get_selection_score(run, options.exact_match)[1] >= options.min_accuracy


def get_exclusion_reason(runs: Sequence[Run], options: AnalysisOptions) -> str | None:
    """Return why `runs` cannot be compared, or None.

    As in the paper, every task needs a run that reaches `min_accuracy`.
    """
    ranked_runs = sorted(runs, key=lambda run: get_selection_score(run, options.exact_match)[1])
    best_runs = {run.task: run for run in ranked_runs}
    reasons = []
    if missing := [task for task in options.tasks if task not in best_runs]:
        reasons.append(f"no usable run for {' or '.join(missing)}")
    if below_threshold := [
        best_runs[task]
        for task in options.tasks
        if task in best_runs and not reaches_threshold(best_runs[task], options)
    ]:
        reasons.append(format_low_accuracy(below_threshold, options))
    return "; ".join(reasons) or None


def format_low_accuracy(runs: Iterable[Run], options: AnalysisOptions) -> str:
    scores = ((run.task, *get_selection_score(run, options.exact_match)) for run in runs)
    details = ", ".join(f"{task} {name} {value:.2%}" for task, name, value in scores)
    return f"below min_accuracy={options.min_accuracy:g} ({details})"
