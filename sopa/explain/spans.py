"""Compute the spans of all matches in one pass, without tracing each path.

In a batch of width T, a span's id is `last * T + first`.
"""

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from sopa.scan import Scan
from sopa.scan.layout import IDLE, LOOPED, SKIPPED


@njit(cache=True, nogil=True)
def _propagate_starts(pointers: NDArray, spans: NDArray) -> None:
    """Replay the scan's backpointers, storing in each state the start position of its match."""
    batch_size, width, pattern_count = spans.shape
    state_count = pointers.shape[2]
    # As in the scan's kernel, a state's predecessor is at offset `-pattern_count`.
    h_all = np.zeros(pattern_count + state_count, np.int32)
    e_all = np.zeros(pattern_count + state_count, np.int32)
    h, h_previous, h_end = h_all[pattern_count:], h_all[:state_count], h_all[state_count:]
    e, e_previous = e_all[pattern_count:], e_all[:state_count]
    for b in range(batch_size):
        h[:] = 0
        for t in range(width):
            bits, row, next_position = pointers[b, t], spans[b, t], np.int32(t + 1)
            h_all[:pattern_count] = t
            e_all[:pattern_count] = t
            for i in range(state_count):
                no_skip_start, skip_start = h[i], h_previous[i]
                e[i] = skip_start if bits[i] & SKIPPED else no_skip_start
            for i in range(state_count):
                loop_start, main_start = e[i], e_previous[i]
                start = loop_start if bits[i] & LOOPED else main_start
                h[i] = next_position if bits[i] & IDLE else start
            for p in range(pattern_count):
                row[p] = t * width + h_end[p]


def compute_match_spans(scan: Scan) -> Tensor:
    """Return the span id [B, T, P] of the best match ending at each position; arbitrary if none."""
    spans = torch.empty(scan.ending.shape, dtype=torch.long)
    _propagate_starts(scan.pointers.flatten(2).cpu().numpy(), spans.numpy())
    return spans.to(scan.ending.device)
