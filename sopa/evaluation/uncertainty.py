"""Intervals and tests for accuracies whose rows are dependent within groups, such as lemmas."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95


class Difference(NamedTuple):
    """The difference between two mean accuracies, and its two-sided test."""

    estimate: float
    interval: tuple[float, float]
    p_value: float
    group_error: float
    """The standard error from the sample of groups."""
    seed_error: float | None
    """The standard error from the sample of seeds; None with one seed on each side."""


def compute_accuracy_interval(correct: ArrayLike, groups: Sequence[str]) -> tuple[float, float]:
    """Return Wilson's interval at the effective sample size of `correct` [rows] within `groups`."""
    values, group_indices = np.asarray(correct, float), _index_groups(groups)
    if (group_count := int(group_indices.max()) + 1) < 2:
        return 0.0, 1.0
    accuracy = float(values.mean())
    variance = _compute_group_variance(values, group_indices)
    size = float(len(values))
    if accuracy in (0, 1):
        size = group_count  # Nothing shows how dependent the rows are, so assume the worst.
    elif variance:
        size = min(size, accuracy * (1 - accuracy) / variance)
    ratio = _get_critical_value(group_count - 1) ** 2 / size
    center = (accuracy + ratio / 2) / (1 + ratio)
    radius = sqrt(ratio * accuracy * (1 - accuracy) + ratio**2 / 4) / (1 + ratio)
    return max(0.0, min(accuracy, center - radius)), min(1.0, max(accuracy, center + radius))


def compare_accuracies(first: ArrayLike, second: ArrayLike, groups: Sequence[str]) -> Difference:
    """Test `first` minus `second`, each [seeds, rows] of 0 or 1. It needs at least two `groups`.

    The variance is the sum of that between groups, paired by row, and that between seeds. A side
    with one seed is assumed to vary as the other does. The statistic follows Student's t with
    Satterthwaite's degrees of freedom.
    """
    sides = np.asarray(first, float), np.asarray(second, float)
    group_indices = _index_groups(groups)
    differences = sides[0].mean(0) - sides[1].mean(0)
    estimate = float(differences.mean())
    group_variance = _compute_group_variance(differences, group_indices)
    # Each component is a variance and its degrees of freedom.
    components = [(group_variance, int(group_indices.max()))]
    replicated = [side for side in sides if len(side) > 1]
    for side in replicated:
        weight = 1 / len(side) + (len(replicated) == 1)
        components.append((weight * float(side.mean(1).var(ddof=1)), len(side) - 1))
    variance = sum(value for value, _ in components)
    seed_error = sqrt(sum(value for value, _ in components[1:])) if replicated else None
    if variance < 1e-20:
        # Every group has the same difference, so the sign test is exact.
        p_value = 0.5 ** components[0][1] if abs(estimate) > 1e-12 else 1.0
        interval = (-1.0, 1.0) if 1 - CONFIDENCE < p_value < 1 else (estimate, estimate)
        return Difference(estimate, interval, p_value, 0.0, seed_error)
    degrees = variance**2 / sum(value**2 / count for value, count in components)
    radius = _get_critical_value(degrees) * sqrt(variance)
    return Difference(
        estimate,
        (max(-1.0, estimate - radius), min(1.0, estimate + radius)),
        2 * float(stdtr(degrees, -abs(estimate) / sqrt(variance))),
        sqrt(group_variance),
        seed_error,
    )


def _index_groups(groups: Sequence[str]) -> NDArray[np.int64]:
    indices: dict[str, int] = {}
    return np.array([indices.setdefault(group, len(indices)) for group in groups])


def _compute_group_variance(values: NDArray, group_indices: NDArray[np.int64]) -> float:
    """Return the cluster-robust variance of the mean of `values` [rows]."""
    sums = np.bincount(group_indices, values - values.mean())
    return float(sums @ sums) * len(sums) / (len(sums) - 1) / len(values) ** 2


def _get_critical_value(degrees_of_freedom: float) -> float:
    return float(stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2))
