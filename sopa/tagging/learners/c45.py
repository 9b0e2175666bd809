"""C4.5 (Quinlan 1993) for nominal features: gain ratio, multiway splits, pessimistic pruning."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from math import sqrt
from statistics import NormalDist

import numpy as np
from numba import njit

from sopa.tagging.learners.decision_list import (
    DecisionList,
    Legend,
    Rule,
    build_contingency_table,
    format_condition,
)

_HIGH_CARDINALITY_RATIO = 0.3
"""Features with this many values per row have inflated gain and are excluded from the mean gain."""
_PRUNING_MARGIN = 0.1


class C45(DecisionList):
    """A C4.5 decision tree.

    A split requires two branches of at least `min_leaf` rows. A lower `confidence` prunes more, and
    `None` disables pruning. `raise_subtrees` lets pruning replace a node with its largest branch.
    """

    def __init__(
        self, confidence: float | None = 0.25, min_leaf: int = 2, raise_subtrees: bool = True
    ) -> None:
        self.confidence, self.min_leaf, self.raise_subtrees = confidence, min_leaf, raise_subtrees

    def _learn_rules(
        self, rows: np.ndarray, labels: np.ndarray, cardinalities: np.ndarray
    ) -> list[Rule]:
        if self.confidence is not None and not 0 < self.confidence <= 0.5:
            raise ValueError(f"confidence must be in (0, 0.5] or None, got {self.confidence}")
        builder = _TreeBuilder(self, rows, labels, cardinalities)
        root = builder.grow_tree(np.arange(len(rows)))
        if self.confidence is not None:
            builder.prune_tree(root, np.arange(len(rows)))
        return list(_iter_rules(root, ()))

    def describe(self, legend: Legend | None = None) -> str:
        """Return the tree as indented text. `other` matches values unseen at that node."""
        lines = []
        previous_path: tuple[tuple[int, int], ...] = ()
        for index, (path, _) in enumerate(self.rules_):
            prediction = self._format_prediction(index, legend)
            if path == previous_path[: len(path)]:
                lines.append(f"{'|  ' * len(path)}other: {prediction}")
            else:
                for depth, pair in enumerate(path):
                    if path[: depth + 1] != previous_path[: depth + 1]:
                        lines.append("|  " * depth + format_condition(*pair, legend))
                lines[-1] += f": {prediction}"
            previous_path = path
        return "\n".join(lines)


@dataclass
class _Node:
    counts: np.ndarray
    feature: int = -1
    children: dict[int, "_Node"] = field(default_factory=dict)


def _iter_rules(node: _Node, path: tuple[tuple[int, int], ...]) -> Iterator[Rule]:
    """Yield rules in post-order, so that a node matches only rows that no child matches."""
    for value, child in node.children.items():
        yield from _iter_rules(child, (*path, (node.feature, value)))
    yield Rule(path, tuple(node.counts.tolist()))


class _TreeBuilder:
    def __init__(
        self, estimator: C45, rows: np.ndarray, labels: np.ndarray, cardinalities: np.ndarray
    ):
        self.estimator, self.rows, self.labels = estimator, rows, labels
        self.class_count = len(estimator.classes_)
        self.offsets = np.concatenate([[0], np.cumsum(cardinalities)])
        is_low_cardinality = cardinalities < _HIGH_CARDINALITY_RATIO * len(rows)
        self.in_mean_gain = is_low_cardinality | ~is_low_cardinality.any()

    def _count_labels(self, row_indices: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels[row_indices], minlength=self.class_count)

    def _partition_rows(self, feature: int, row_indices: np.ndarray) -> dict[int, np.ndarray]:
        column = self.rows[row_indices, feature]
        return {value: row_indices[column == value] for value in sorted(set(column.tolist()))}

    def grow_tree(self, row_indices: np.ndarray) -> _Node:
        node = _Node(self._count_labels(row_indices))
        if node.counts.max() == len(row_indices) or len(row_indices) < 2 * self.estimator.min_leaf:
            return node
        table = build_contingency_table(
            self.rows, self.labels, row_indices, self.offsets, self.class_count
        )
        feature = _find_best_split(
            table, node.counts, self.offsets, self.in_mean_gain, self.estimator.min_leaf
        )
        if feature >= 0:
            children = {
                value: self.grow_tree(branch_rows)
                for value, branch_rows in self._partition_rows(feature, row_indices).items()
            }
            # Keep the split only if it makes fewer training errors than a leaf.
            if sum(map(_count_correct, children.values())) > node.counts.max():
                node.feature, node.children = feature, children
        return node

    def prune_tree(self, node: _Node, row_indices: np.ndarray) -> float:
        """Prune the subtree bottom-up on `row_indices` and return its estimated error count."""
        node.counts = self._count_labels(row_indices)
        leaf_errors = self._estimate_leaf_errors(node.counts)
        if not node.children:
            return leaf_errors
        branches = self._partition_rows(node.feature, row_indices)
        node.children = {
            value: node.children.get(value) or _Node(node.counts) for value in branches
        }
        subtree_errors = sum(
            self.prune_tree(node.children[value], branch_rows)
            for value, branch_rows in branches.items()
        )
        largest_child = node.children[max(branches, key=lambda value: len(branches[value]))]
        raised_errors = (
            self._estimate_subtree_errors(largest_child, row_indices)
            if self.estimator.raise_subtrees
            else np.inf
        )
        if leaf_errors <= min(subtree_errors, raised_errors) + _PRUNING_MARGIN:
            node.children = {}
            return leaf_errors
        if raised_errors <= subtree_errors + _PRUNING_MARGIN:
            node.feature, node.children = largest_child.feature, largest_child.children
            return self.prune_tree(node, row_indices)
        return subtree_errors

    def _estimate_subtree_errors(self, node: _Node | None, row_indices: np.ndarray) -> float:
        """Return the estimated error count of the subtree `node` on `row_indices`."""
        if node is None or not node.children:
            return self._estimate_leaf_errors(self._count_labels(row_indices))
        branches = self._partition_rows(node.feature, row_indices).items()
        return sum(
            self._estimate_subtree_errors(node.children.get(value), branch_rows)
            for value, branch_rows in branches
        )

    def _estimate_leaf_errors(self, counts: np.ndarray) -> float:
        count_list = counts.tolist()
        return estimate_pessimistic_errors(
            sum(count_list), sum(count_list) - max(count_list), self.estimator.confidence
        )


def _count_correct(node: _Node) -> int:
    return sum(map(_count_correct, node.children.values())) if node.children else node.counts.max()


@cache
def estimate_pessimistic_errors(row_count: int, error_count: int, confidence: float) -> float:
    """Return `row_count` times the upper confidence limit of a leaf's error rate."""
    if error_count == 0:
        return row_count * (1 - confidence ** (1 / row_count))
    z, rate = NormalDist().inv_cdf(1 - confidence), (error_count + 0.5) / row_count
    margin = z * sqrt(rate * (1 - rate) / row_count + z**2 / (4 * row_count**2))
    return row_count * (rate + z**2 / (2 * row_count) + margin) / (1 + z**2 / row_count)


@njit(cache=True)
def _compute_n_log_n(count: int) -> float:
    return count * np.log2(np.float64(count)) if count > 0 else 0.0


@njit(cache=True)
def _find_best_split(
    table: np.ndarray,
    counts: np.ndarray,
    offsets: np.ndarray,
    in_mean_gain: np.ndarray,
    min_leaf: int,
) -> int:
    """Return the feature with the best gain ratio among those of at least mean gain, or -1."""
    feature_count, total = len(offsets) - 1, counts.sum()
    parent_entropy = _compute_n_log_n(total)
    for count in counts:
        parent_entropy -= _compute_n_log_n(count)
    gains, ratios = np.zeros(feature_count), np.zeros(feature_count)
    gain_sum, valid_count = 0.0, 0
    for feature in range(feature_count):
        child_entropy, split_info, large_branch_count = 0.0, _compute_n_log_n(total), 0
        for value in range(offsets[feature], offsets[feature + 1]):
            branch_size = 0
            for count in table[value]:
                branch_size += count
                child_entropy -= _compute_n_log_n(count)
            child_entropy += _compute_n_log_n(branch_size)
            split_info -= _compute_n_log_n(branch_size)
            large_branch_count += branch_size >= min_leaf
        if large_branch_count >= 2:
            gains[feature] = (parent_entropy - child_entropy) / total
            ratios[feature] = (parent_entropy - child_entropy) / split_info
            if in_mean_gain[feature]:
                gain_sum, valid_count = gain_sum + gains[feature], valid_count + 1
    best_feature, best_ratio = -1, 0.0
    for feature in range(feature_count if valid_count else 0):
        if gains[feature] >= gain_sum / valid_count - 1e-3 and ratios[feature] > best_ratio + 1e-6:
            best_feature, best_ratio = feature, ratios[feature]
    return best_feature
