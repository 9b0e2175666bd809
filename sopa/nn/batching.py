"""Group words into batches with little padding."""

from collections.abc import Iterator, Sequence, Sized

import numpy as np
from numpy.typing import NDArray

BATCH_POSITIONS = 6144
"""Padded positions per batch: amortizes the call overhead and still fits in the CPU cache."""


def batch_by_length(
    words: Sequence[Sized], max_positions: int = BATCH_POSITIONS
) -> Iterator[NDArray[np.intp]]:
    """Yield index batches of similar-length `words`, each of about `max_positions` when padded."""
    widths = np.fromiter(map(len, words), np.int64, len(words)) + 2
    order = np.argsort(widths, kind="stable")
    end = len(order)
    while end:
        start = max(0, end - max(1, max_positions // widths[order[end - 1]]))
        yield order[start:end]
        end = start
