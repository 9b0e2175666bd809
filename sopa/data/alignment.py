"""Align two symbol sequences as the least-cost series of copies, deletions and insertions."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

COPY, DELETE, INSERT = range(3)

EDIT_COST = 10
COPY_RUN_COST = 12
"""Of starting a run of copies. It keeps a stem whole where scattered letters would also match."""


@njit(cache=True, nogil=True)
def _align_codes(source: NDArray, target: NDArray, run_cost: int) -> NDArray[np.uint8]:
    source_length, target_length = len(source), len(target)
    # The cost of aligning source[i:] with target[j:], after an edit (0) or after a copy (1).
    costs = np.zeros((source_length + 1, target_length + 1, 2), np.int32)
    choices = np.zeros((source_length + 1, target_length + 1, 2), np.uint8)
    for i in range(source_length, -1, -1):
        for j in range(target_length, -1, -1):
            if i == source_length and j == target_length:
                continue
            # Ties prefer COPY, then DELETE.
            cost, choice = np.iinfo(np.int32).max, INSERT
            if j < target_length:
                cost = costs[i, j + 1, 0] + EDIT_COST
            if i < source_length and costs[i + 1, j, 0] + EDIT_COST <= cost:
                cost, choice = costs[i + 1, j, 0] + EDIT_COST, DELETE
            costs[i, j], choices[i, j] = cost, choice
            if i < source_length and j < target_length and source[i] == target[j]:
                for is_in_run in range(2):
                    copy_cost = costs[i + 1, j + 1, 1] + (0 if is_in_run else run_cost)
                    if copy_cost <= cost:
                        costs[i, j, is_in_run], choices[i, j, is_in_run] = copy_cost, COPY
    operations = np.empty(source_length + target_length, np.uint8)
    i = j = count = is_in_run = 0
    while i < source_length or j < target_length:
        operations[count] = operation = choices[i, j, is_in_run]
        i += operation != INSERT
        j += operation != DELETE
        is_in_run = int(operation == COPY)
        count += 1
    return operations[:count]


def align_symbols(source: Sequence[str], target: Sequence[str]) -> bytes:
    """Return the operations that turn `source` into `target`, one byte each."""
    codes = (np.fromiter(map(hash, item), np.int64, len(item)) for item in (source, target))
    return _align_codes(*codes, COPY_RUN_COST).tobytes()
