"""Break a score down by morphological feature."""

from collections import Counter
from typing import NamedTuple

from sopa.data.features import parse_features
from sopa.evaluation.metrics import get_bundle
from sopa.evaluation.scoring import ScoredRows


class FeatureScore(NamedTuple):
    feature: str
    row_count: int
    """The rows whose tags have the feature."""
    accuracy: float | None
    """Of the whole output on those rows."""
    precision: float | None = None
    """Of the feature itself. Like `recall` and `f1`, it is None unless the task predicts tags."""
    recall: float | None = None
    f1: float | None = None


def score_features(scored: ScoredRows) -> list[FeatureScore]:
    """Score each feature that is expected or predicted, the most frequent first."""
    field = scored.task.target
    predicts_tags = "tags" in field.columns
    expected, correct, predicted, matched = (Counter[str]() for _ in range(4))
    for row, output, is_correct in zip(
        scored.rows, scored.predictions, scored.correct, strict=True
    ):
        features = set(parse_features(row.tags))
        expected.update(features)
        correct.update(features if is_correct else ())
        if predicts_tags:
            output_features = set(parse_features(get_bundle(field, output)))
            predicted.update(output_features)
            matched.update(features & output_features)
    scores = []
    for feature in sorted(expected | predicted, key=lambda name: (-expected[name], name)):
        count, matched_count = expected[feature], matched[feature]
        score = FeatureScore(feature, count, _divide(correct[feature], count))
        if predicts_tags:
            score = score._replace(
                precision=_divide(matched_count, predicted[feature]),
                recall=_divide(matched_count, count),
                f1=_divide(2 * matched_count, count + predicted[feature]),
            )
        scores.append(score)
    return scores


def _divide(numerator: int, denominator: int) -> float | None:
    return numerator / denominator if denominator else None
