"""Trace best paths from the back-pointers of any back end."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sopa.scan.layout import IDLE, LOOPED, SKIPPED, Scan

MAIN, LOOP, EPSILON = b"MLE"


class Paths(NamedTuple):
    """Matches as parallel arrays. A missing match has an empty span and no moves."""

    score: NDArray[np.floating]
    start: NDArray[np.int32]
    end: NDArray[np.int32]  # half-open
    moves: NDArray[np.bytes_]  # M for a main step, L for a self-loop, E for an epsilon step


@njit(cache=True, nogil=True)
def _follow_pointers(
    pointers: NDArray, word: NDArray, pattern: NDArray, end: NDArray, start: NDArray, moves: NDArray
) -> int:
    """Fill `start` and `moves`, and return the maximum number of moves in a path."""
    max_move_count = 1
    for n in range(len(end)):
        b, p, t = word[n], pattern[n], end[n]
        k, move_count = pointers.shape[2] - 1, 0
        while t > 0 and k >= 0 and not pointers[b, t - 1, k, p] & IDLE:
            t -= 1
            if pointers[b, t, k, p] & LOOPED:
                moves[n, move_count] = LOOP
            else:
                moves[n, move_count] = MAIN
                k -= 1
            move_count += 1
            if k >= 0 and pointers[b, t, k, p] & SKIPPED:
                moves[n, move_count] = EPSILON
                move_count += 1
                k -= 1
        for i in range(move_count // 2):
            moves[n, i], moves[n, move_count - 1 - i] = moves[n, move_count - 1 - i], moves[n, i]
        start[n] = t
        max_move_count = max(max_move_count, move_count)
    return max_move_count


def trace_paths(result: Scan, word: NDArray, pattern: NDArray, position: NDArray) -> Paths:
    """Trace the best path of `pattern` in `word` that ends at `position`; indices broadcast."""
    word, pattern, position = np.broadcast_arrays(word, pattern, position)
    pointers = result.pointers.cpu().numpy()
    batch_size, width, row_count, pattern_count = pointers.shape
    score = result.ending.detach().cpu().numpy()[word, position, pattern]
    end = np.where(score > -np.inf, position % width + 1, 0).astype(np.int32)
    start = np.empty(end.size, np.int32)
    moves = np.zeros((end.size, width + row_count), np.uint8)
    indices = (word % batch_size).ravel(), (pattern % pattern_count).ravel()
    max_move_count = _follow_pointers(pointers, *indices, end.ravel(), start, moves)
    move_strings = np.ascontiguousarray(moves[:, :max_move_count]).view(f"S{max_move_count}")
    return Paths(score, start.reshape(end.shape), end, move_strings.reshape(end.shape))


def trace_best_paths(result: Scan) -> Paths:
    """Trace each pattern's best match in each word as [B, P] arrays; the earliest wins ties."""
    # The best match ends at the last increase of the running maximum.
    position = (result.best < result.best[:, -1:]).sum(1).cpu().numpy()
    batch_size, pattern_count = position.shape
    return trace_paths(result, np.arange(batch_size)[:, None], np.arange(pattern_count), position)
