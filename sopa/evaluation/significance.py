"""Paired significance tests for the difference between two tagging methods."""

import numpy as np
from scipy.special import bdtr

PERMUTATION_COUNT = 9999
_MAX_GROUPS = 1000


def compute_mcnemar_p_value(first_correct: np.ndarray, second_correct: np.ndarray) -> float:
    """Return the exact two-sided p-value, assuming independent tokens.

    `first_correct` and `second_correct` are boolean arrays [tokens].
    """
    wins = int((first_correct & ~second_correct).sum())
    losses = int((second_correct & ~first_correct).sum())
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def compute_permutation_p_value(differences: np.ndarray, groups: np.ndarray) -> float:
    """Return the two-sided p-value from swapping the two methods on whole `groups` of tokens.

    Tokens are not independent: a name that recurs in a document is tagged the same way each time.
    """
    group_indices = np.unique(groups, return_inverse=True)[1]
    group_count = int(group_indices.max()) + 1
    sums = np.bincount(group_indices * min(_MAX_GROUPS, group_count) // group_count, differences)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (PERMUTATION_COUNT, len(sums)))
    is_extreme = np.abs(signs @ sums) >= abs(sums.sum()) - 1e-9
    return (int(is_extreme.sum()) + 1) / (PERMUTATION_COUNT + 1)
