"""CN2 (Clark and Niblett 1989) for nominal features: an ordered list of rules, by covering."""

import numpy as np
from numba import njit
from scipy.special import chdtri

from sopa.tagging.learners.decision_list import DecisionList, Rule, build_contingency_table


class CN2(DecisionList):
    """Sequential covering: finds the best rule by beam search, removes its rows, and repeats.

    Rules are ranked by the Laplace estimate of their accuracy (Clark and Boswell 1991). A rule
    covers at least `min_covered` rows, and its class distribution differs from the whole data's at
    the level `alpha` of a likelihood-ratio test.
    """

    def __init__(
        self, beam_width: int = 5, max_length: int = 5, min_covered: int = 15, alpha: float = 1.0
    ) -> None:
        self.beam_width, self.max_length = beam_width, max_length
        self.min_covered, self.alpha = min_covered, alpha

    def _learn_rules(
        self, rows: np.ndarray, labels: np.ndarray, cardinalities: np.ndarray
    ) -> list[Rule]:
        for name in ("beam_width", "max_length", "min_covered"):
            if (value := getattr(self, name)) < 1:
                raise ValueError(f"{name} must be at least 1, got {value}")
        if not 0 < self.alpha <= 1:
            raise ValueError(f"alpha must be in (0, 1], got {self.alpha}")
        class_count = len(self.classes_)
        offsets = np.concatenate([[0], np.cumsum(cardinalities)])
        total_counts = np.bincount(labels, minlength=class_count)
        critical_value = chdtri(max(class_count - 1, 1), self.alpha) if self.alpha < 1 else -1.0
        limits = (self.beam_width, self.max_length, min(self.min_covered, len(rows) // 4 + 1))
        rules, remaining_rows = [], np.arange(len(rows))
        table = build_contingency_table(rows, labels, remaining_rows, offsets, class_count)
        while len(np.unique(labels[remaining_rows])) > 1:
            cells = _find_best_rule(
                rows,
                labels,
                remaining_rows,
                table,
                offsets,
                total_counts / len(rows),
                critical_value,
                *limits,
            )
            if not len(cells):
                break
            features = np.searchsorted(offsets, cells, side="right") - 1
            values = cells - offsets[features]
            is_covered = (rows[:, features][remaining_rows] == values).all(axis=1)
            counts = np.bincount(labels[remaining_rows[is_covered]], minlength=class_count)
            conditions = tuple(zip(features.tolist(), values.tolist(), strict=True))
            rules.append(Rule(conditions, tuple(counts.tolist())))
            table -= build_contingency_table(
                rows, labels, remaining_rows[is_covered], offsets, class_count
            )
            remaining_rows = remaining_rows[~is_covered]
        counts = (
            np.bincount(labels[remaining_rows], minlength=class_count)
            if len(remaining_rows)
            else total_counts
        )
        return [*rules, Rule((), tuple(counts.tolist()))]


@njit(cache=True)
def _compute_likelihood_ratio(counts: np.ndarray, size: int, prior: np.ndarray) -> float:
    statistic = 0.0
    for label in range(len(counts)):
        if counts[label] > 0:
            statistic += 2 * counts[label] * np.log(counts[label] / (size * prior[label]))
    return statistic


@njit(cache=True)
def _find_best_rule(
    rows: np.ndarray,
    labels: np.ndarray,
    remaining_rows: np.ndarray,
    root_table: np.ndarray,
    offsets: np.ndarray,
    prior: np.ndarray,
    critical_value: float,
    beam_width: int,
    max_length: int,
    min_covered: int,
) -> np.ndarray:
    """Return the best rule's conditions as contingency table rows; empty if no rule qualifies."""
    class_count = len(prior)
    beam, covered = [np.zeros(0, np.int64)], [remaining_rows]
    best_rule, best_quality = beam[0], 0.0
    for length in range(max_length):
        # The next beam, best first. Each entry is (parent rule, feature, cell, covered row count).
        candidates, qualities = np.zeros((beam_width, 4), np.int64), np.zeros(beam_width)
        for parent in range(len(beam)):
            row_indices = covered[parent]
            table = (
                build_contingency_table(rows, labels, row_indices, offsets, class_count)
                if length
                else root_table
            )
            for feature in range(rows.shape[1]):
                for cell in range(offsets[feature], offsets[feature + 1]):
                    size, majority_count = 0, 0
                    for label in range(class_count):
                        size = size + table[cell, label]
                        majority_count = max(majority_count, table[cell, label])
                    if size < min_covered or size == len(row_indices):
                        continue
                    quality = (majority_count + 1) / (size + class_count)
                    if quality > best_quality and (
                        _compute_likelihood_ratio(table[cell], size, prior) > critical_value
                    ):
                        best_rule, best_quality = np.append(beam[parent], cell), quality
                    if quality > qualities[-1]:
                        _insert_candidate(
                            candidates, qualities, quality, (parent, feature, cell, size)
                        )
        next_beam, next_covered = beam[:0], covered[:0]
        for index in range(beam_width):
            if qualities[index] > 0:
                parent = candidates[index, 0]
                feature = candidates[index, 1]
                cell = candidates[index, 2]
                covered_rows, size = np.empty(candidates[index, 3], np.int64), 0
                for row in covered[parent]:
                    if rows[row, feature] == cell - offsets[feature]:
                        covered_rows[size] = row
                        size += 1
                next_beam.append(np.append(beam[parent], cell))
                next_covered.append(covered_rows)
        beam, covered = next_beam, next_covered
    return best_rule


@njit(cache=True)
def _insert_candidate(
    candidates: np.ndarray, qualities: np.ndarray, quality: float, entry: tuple[int, int, int, int]
) -> None:
    for index in range(len(qualities)):
        # Skip duplicates: equal size and quality almost always means the same covered rows.
        if qualities[index] == quality and candidates[index, 3] == entry[3]:
            return
    index = len(qualities) - 1
    while index > 0 and qualities[index - 1] < quality:
        qualities[index] = qualities[index - 1]
        for column in range(4):
            candidates[index, column] = candidates[index - 1, column]
        index -= 1
    qualities[index] = quality
    for column in range(4):
        candidates[index, column] = entry[column]
