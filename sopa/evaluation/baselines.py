"""Score the baselines on the same rows as a model, and report a model that loses to one."""

from collections.abc import Sequence
from statistics import fmean

from sopa.data.table import Row
from sopa.evaluation.rules import predict_with_rules
from sopa.evaluation.scoring import ScoredRows
from sopa.tasks.base import Task


def apply_copy_baseline(task: Task, rows: Sequence[Row]) -> ScoredRows:
    """Predict the input word itself."""
    return ScoredRows(task, rows, [task.source.partition(task.source.read(row))[0] for row in rows])


def apply_rule_baseline(
    task: Task, training_rows: Sequence[Row], rows: Sequence[Row]
) -> ScoredRows:
    return ScoredRows(task, rows, predict_with_rules(task, training_rows, rows))


def describe_loss(model: ScoredRows, rules: ScoredRows | None, metric_name: str) -> str | None:
    """Return a sentence that names each baseline with a higher accuracy than `model`, if any."""
    task = model.task
    if task.source.columns == task.target.columns:
        return None  # Copying is perfect by definition.
    baselines = {"the rule baseline": rules, "copying": apply_copy_baseline(task, model.rows)}
    accuracy = fmean(model.correct)
    winners = [
        f"{name} ({fmean(scored.correct):.2%})"
        for name, scored in baselines.items()
        if scored and fmean(scored.correct) > accuracy
    ]
    if not winners:
        return None
    return f"{metric_name} ({accuracy:.2%}) is below that of {' and '.join(winners)}."
