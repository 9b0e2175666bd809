"""The base class of C4.5 and CN2: an ordered rule list in which the first match applies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data


class Rule(NamedTuple):
    conditions: tuple[tuple[int, int], ...]
    """(feature index, required value) pairs."""
    counts: tuple[int, ...]
    """The number of training rows of each class that the rule covers."""


@dataclass(frozen=True)
class Legend:
    """Display names of the features, of each feature's values, and of the labels."""

    features: Sequence[str]
    values: Sequence[Sequence[str]]
    labels: Sequence[str]


class DecisionList(ClassifierMixin, BaseEstimator):
    """Features are nominal and coded as 0, 1, 2, ..., as for scikit-learn's `CategoricalNB`."""

    rules_: list[Rule]

    def _learn_rules(
        self, rows: np.ndarray, labels: np.ndarray, cardinalities: np.ndarray
    ) -> list[Rule]:
        """Return rules of which the last is unconditional. `cardinalities` is per feature."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.positive_only = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        rows, y = validate_data(self, X, y, dtype=np.int32, order="C")
        check_non_negative(rows, type(self).__name__)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        # Copy, so that a read-only array never triggers recompilation of the kernels.
        self.rules_ = self._learn_rules(rows.copy(), labels, rows.max(axis=0).astype(np.int64) + 1)
        return self

    def apply(self, X: Any) -> np.ndarray:
        """Return the index in `rules_` of the first rule that matches each row."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.int32, order="C", reset=False, copy=True)
        rule_offsets = np.cumsum([0, *(len(rule.conditions) for rule in self.rules_)])
        conditions = np.array([pair for rule in self.rules_ for pair in rule.conditions], np.int64)
        return _find_first_matches(rows, rule_offsets, conditions.reshape(-1, 2))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the matching rule's class frequencies, with Laplace smoothing."""
        rule_indices = self.apply(X)
        counts = np.array([rule.counts for rule in self.rules_]) + 1
        return (counts / counts.sum(axis=1, keepdims=True))[rule_indices]

    def predict(self, X: Any) -> np.ndarray:
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    def describe(self, legend: Legend | None = None) -> str:
        """Return all rules as text."""
        return "\n".join(self.describe_rule(index, legend) for index in range(len(self.rules_)))

    def describe_rule(self, index: int, legend: Legend | None = None) -> str:
        conditions = [format_condition(*pair, legend) for pair in self.rules_[index].conditions]
        premise = f"IF {' AND '.join(conditions)} THEN" if conditions else "OTHERWISE"
        return f"{premise} {self._format_prediction(index, legend)}"

    def _format_prediction(self, index: int, legend: Legend | None) -> str:
        counts = self.rules_[index].counts
        label = self.classes_[np.argmax(counts)]
        name = legend.labels[label] if legend else label
        return f"{name} ({max(counts)} of {sum(counts)}; rule {index + 1})"


def format_condition(feature: int, value: int, legend: Legend | None) -> str:
    if legend is None:
        return f"x{feature}={value}"
    return f"{legend.features[feature]}={legend.values[feature][value]}"


@njit(cache=True)
def _find_first_matches(
    rows: np.ndarray, rule_offsets: np.ndarray, conditions: np.ndarray
) -> np.ndarray:
    rule_indices = np.zeros(len(rows), np.int64)
    for row in range(len(rows)):
        for rule in range(len(rule_offsets) - 1):
            index = rule_offsets[rule]
            while (
                index < rule_offsets[rule + 1]
                and rows[row, conditions[index, 0]] == conditions[index, 1]
            ):
                index += 1
            if index == rule_offsets[rule + 1]:
                rule_indices[row] = rule
                break
    return rule_indices


@njit(cache=True)
def build_contingency_table(
    rows: np.ndarray,
    labels: np.ndarray,
    row_indices: np.ndarray,
    offsets: np.ndarray,
    class_count: int,
) -> np.ndarray:
    """Count `row_indices` by feature value and class, as [all feature values, classes].

    The values of feature `i` start at row `offsets[i]`.
    """
    table = np.zeros((offsets[-1], class_count), np.int32)
    for row in row_indices:
        label = labels[row]
        for feature in range(rows.shape[1]):
            table[offsets[feature] + rows[row, feature], label] += 1
    return table
