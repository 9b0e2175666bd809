"""Format an evaluation or a comparison for a terminal."""

from collections.abc import Sequence

from sopa.data.text import escape_control_characters
from sopa.evaluation.comparison import Comparison
from sopa.evaluation.evaluation import Evaluation
from sopa.evaluation.features import FeatureScore
from sopa.report.explanation.layout import align_columns

_METRIC_LABELS = {
    "accuracy": "Accuracy",
    "any_valid": "Any valid output",
    "lemma_accuracy": "Lemma accuracy",
    "cer": "Character error rate",
    "tag_f1": "Tag F1",
    "morpheme_f1": "Morpheme F1",
}


def format_evaluation(evaluation: Evaluation) -> str:
    """Return the scores as text, without the notes."""
    unit = _get_unit(evaluation.task)
    low, high = evaluation.accuracy_interval
    rows: list[tuple[str, ...]] = [("", "Rows", "Model", "Rules")]
    for name, value in evaluation.metrics.items():
        scores = map(_format_percent, (value, evaluation.baseline_metrics.get(name)))
        rows.append((_METRIC_LABELS.get(name, name), f"{evaluation.row_count:,}", *scores))
        if name != "accuracy":
            continue
        for subset_name, subset in evaluation.subsets.items():
            label = subset_name.replace("_", " ").replace("lemma", unit)
            baseline = evaluation.baseline_subsets[subset_name]
            scores = map(_format_percent, (subset.accuracy, baseline.accuracy))
            rows.append((f"  {label}", f"{subset.row_count:,}", *scores))
    lines = [
        f"{escape_control_characters(evaluation.path)}: task={evaluation.task}, "
        + _format_size(evaluation.row_count, evaluation.lemma_count, unit),
        f"Accuracy {evaluation.accuracy:.1%}, 95% interval {low:.1%} to {high:.1%}. "
        f"Copying the input scores {evaluation.copy_baseline:.1%}.",
    ]
    if len(top_k := evaluation.top_k_accuracy) > 1:
        lines.append(", ".join(f"top-{k} {value:.1%}" for k, value in top_k.items()).capitalize())
    return "\n".join(
        [*lines, "", *align_columns(rows, "<>>>"), *_format_features(evaluation.features)]
    )


def _format_features(features: Sequence[FeatureScore]) -> list[str]:
    if not features:
        return []
    column_count = 3 if features[0].f1 is None else 6
    rows = [("Feature", "Rows", "Accuracy", "Precision", "Recall", "F1")] + [
        (escape_control_characters(feature), f"{count:,}", *map(_format_percent, scores))
        for feature, count, *scores in features
    ]
    return ["", *align_columns((row[:column_count] for row in rows), "<" + ">" * 5)]


def format_comparison(comparison: Comparison) -> str:
    """Return the test's result as text, without the notes."""
    unit, difference = _get_unit(comparison.task), comparison.difference
    rows = [("", "Accuracy", "Seeds", "SD", "Runs")]
    for label, side in (("A", comparison.first), ("B", comparison.second)):
        deviation = "-" if side.seed_sd is None else f"{100 * side.seed_sd:.1f}"
        name = escape_control_characters(side.name)
        rows.append((label, f"{side.accuracy:.1%}", str(len(side.seeds)), deviation, name))
    low, high = difference.interval
    p_value = "p < 0.001" if difference.p_value < 0.001 else f"p = {difference.p_value:.3f}"
    seed_error = (
        "unknown" if difference.seed_error is None else f"{100 * difference.seed_error:.1f}"
    )
    winner, loser = "AB" if difference.estimate > 0 else "BA"
    if not comparison.is_significant:
        verdict = "The difference is not significant."
    elif difference.seed_error is None:
        verdict = f"Model {winner} is better than model {loser}; other seeds may differ."
    else:
        verdict = f"{winner} is better than {loser}."
    return "\n".join(
        [
            f"{escape_control_characters(comparison.data)}: task={comparison.task}, "
            + _format_size(comparison.row_count, comparison.lemma_count, unit),
            "",
            *align_columns(rows, "<>>><"),
            "",
            f"A - B = {100 * difference.estimate:+.1f} points, 95% interval {100 * low:+.1f} to "
            f"{100 * high:+.1f}, {p_value}.",
            f"Standard error: {100 * difference.group_error:.1f} from {unit}s, "
            f"{seed_error} from seeds.",
            verdict,
        ]
    )


def _get_unit(task: str) -> str:
    return "word" if task == "segmentation" else "lemma"


def _format_size(row_count: int, group_count: int, unit: str) -> str:
    rows = f"{row_count:,} row{'s' * (row_count != 1)}"
    return f"{rows} of {group_count:,} {unit}{'s' * (group_count != 1)}"


def _format_percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"
