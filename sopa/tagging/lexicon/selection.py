"""Sum the evidence for each tag of a word, and select the word's best readings."""

import numpy as np
from numba import njit
from scipy import sparse

SAME_SHAPE, SAME_FORM, PARADIGM, FINAL_WORD, SYNCRETISM = range(5)
"""The indices of the sparse kinds of evidence."""
EVIDENCE_SIZE = 5
"""A reading stores the first four kinds, and then its suffix probability."""


def select_readings(
    evidence: list[sparse.csr_array],
    suffix_probabilities: np.ndarray,
    weights: np.ndarray,
    shape_weights: np.ndarray,
    shapes: np.ndarray,
    width: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the best tags [words, width], their scores, and their evidence [words, width, kinds].

    `evidence` and `suffix_probabilities` are [words, tags]. `weights` [words, 3] scale syncretism,
    paradigms and suffixes, and `shape_weights` is [shapes, tags].
    """
    stacked = sparse.vstack(evidence, format="csr", dtype=np.float32)
    # Use fixed dtypes, so that the kernels are compiled only once.
    table = stacked.indptr.astype(np.int64), stacked.indices.astype(np.int32), stacked.data
    suffix_probabilities = suffix_probabilities.astype(np.float32, copy=False)
    costs = suffix_probabilities * -weights[:, 2:].astype(np.float32)
    _subtract_evidence(*table, weights.astype(np.float32), shape_weights, shapes, costs)
    tags = np.argpartition(costs, width - 1, axis=1)[:, :width]
    # Break ties by the lower tag ID, because argpartition's order is unspecified.
    tags.sort(axis=1)
    order = np.argsort(np.take_along_axis(costs, tags, 1), axis=1, kind="stable")
    tags = np.take_along_axis(tags, order, 1).astype(np.int32, order="C")
    values = np.zeros((*tags.shape, EVIDENCE_SIZE), np.float32)
    _gather_evidence(*table, tags, costs.shape[1], values)
    values[:, :, -1] = np.take_along_axis(suffix_probabilities, tags, 1)
    return tags, -np.take_along_axis(costs, tags, 1), values


@njit(cache=True)
def _subtract_evidence(
    offsets: np.ndarray,
    columns: np.ndarray,
    data: np.ndarray,
    weights: np.ndarray,
    shape_weights: np.ndarray,
    shapes: np.ndarray,
    costs: np.ndarray,
) -> None:
    for row in range(len(offsets) - 1):
        kind, word = divmod(row, len(costs))
        if kind == FINAL_WORD:  # Only the network reads it.
            continue
        weight = weights[word, 0] if kind == SYNCRETISM else np.float32(1)
        weight = weights[word, 1] if kind == PARADIGM else weight
        for index in range(offsets[row], offsets[row + 1]):
            shape_weight = shape_weights[shapes[word], columns[index]]
            # SAME_FORM includes SAME_SHAPE, whose total weight is 1.
            factor = np.float32(1) - shape_weight if kind == SAME_SHAPE else weight * shape_weight
            costs[word, columns[index]] -= factor * data[index]


@njit(cache=True)
def _gather_evidence(
    offsets: np.ndarray,
    columns: np.ndarray,
    data: np.ndarray,
    tags: np.ndarray,
    tag_count: int,
    values: np.ndarray,
) -> None:
    ranks = np.full(tag_count, -1)
    for word in range(len(tags)):
        for rank in range(tags.shape[1]):
            ranks[tags[word, rank]] = rank
        for kind in range(EVIDENCE_SIZE - 1):
            row = kind * len(tags) + word
            for index in range(offsets[row], offsets[row + 1]):
                if ranks[columns[index]] >= 0:
                    values[word, ranks[columns[index]], kind] = data[index]
        for tag in tags[word]:
            ranks[tag] = -1
