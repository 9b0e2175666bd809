"""The scan's Numba kernels.

All K x P states are stored in one flat array, so that a state's predecessor is at offset -P and
each inner loop is long, branch-free and vectorized.
"""

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from sopa.scan.layout import IDLE, KEPT, LOOPED, SKIPPED, Scan, Transitions


@njit(cache=True, nogil=True)
def _forward_kernel(
    main: NDArray,  # [V, K * P]
    loop: NDArray,
    epsilon: NDArray,  # [K * P]
    used: NDArray,
    symbols: NDArray,
    lengths: NDArray,
    ending: NDArray,
    best: NDArray,
    pointers: NDArray,  # [B, T, K * P]
) -> None:
    batch_size, width, pattern_count = ending.shape
    state_count = len(epsilon)
    zero, no_match = main.dtype.type(0), main.dtype.type(-np.inf)
    h_all = np.zeros(pattern_count + state_count, main.dtype)
    e_all = np.zeros(pattern_count + state_count, main.dtype)
    h, h_previous, h_end = h_all[pattern_count:], h_all[:state_count], h_all[state_count:]
    e, e_previous = e_all[pattern_count:], e_all[:state_count]
    running_best = np.empty(pattern_count, main.dtype)
    for b in range(batch_size):
        for i in range(state_count):
            h[i] = no_match if used[i] else zero
        running_best[:] = no_match
        for t in range(lengths[b]):
            mains, loops, bits = main[symbols[b, t]], loop[symbols[b, t]], pointers[b, t]
            for i in range(state_count):
                without_epsilon, by_epsilon = h[i], h_previous[i] + epsilon[i]
                skipped = used[i] & (by_epsilon > without_epsilon)
                e[i] = by_epsilon if skipped else without_epsilon
                bits[i] = SKIPPED * skipped
            for i in range(state_count):
                by_main, by_loop = e_previous[i] + mains[i], e[i] + loops[i]
                looped = by_loop > by_main
                value = by_loop if looped else by_main
                h[i] = value if used[i] else zero
                bits[i] |= LOOPED * looped if used[i] else IDLE
            endings, bests, end_bits = ending[b, t], best[b, t], bits[state_count - pattern_count :]
            for p in range(pattern_count):
                value, previous_best = h_end[p], running_best[p]
                kept = value <= previous_best
                running_best[p] = bests[p] = previous_best if kept else value
                endings[p] = value
                end_bits[p] |= KEPT * kept
        for t in range(lengths[b], width):
            pointers[b, t] = 0
            for p in range(pattern_count):
                ending[b, t, p] = no_match
                best[b, t, p] = running_best[p]


@njit(cache=True, nogil=True)
def _backward_kernel(
    d_ending: NDArray,
    d_best: NDArray,
    ending: NDArray,
    pointers: NDArray,
    symbols: NDArray,
    lengths: NDArray,
    d_main: NDArray,
    d_loop: NDArray,
    d_epsilon: NDArray,
) -> None:
    batch_size, width, pattern_count = ending.shape
    state_count = len(d_epsilon)
    zero = d_main.dtype.type(0)
    # Each state's gradient is split into its own part and the part for its predecessor.
    d_h_self = np.empty(state_count, d_main.dtype)
    d_h_buffer = np.empty(state_count + pattern_count, d_main.dtype)
    d_e_buffer = np.zeros(state_count + pattern_count, d_main.dtype)
    d_h_out = d_h_buffer[:state_count]
    d_h_in = d_h_buffer[pattern_count:]
    d_output = d_h_buffer[state_count:]
    d_e_out, d_e_in = d_e_buffer[:state_count], d_e_buffer[pattern_count:]
    d_e_self = np.empty(state_count, d_main.dtype)
    d_best_pending = np.empty(pattern_count, d_main.dtype)
    # An array, because with a decreasing range LLVM's alias checks select 5x slower scalar loops.
    reversed_positions = np.arange(width - 1, -1, -1)
    for b in range(batch_size):
        d_h_self[:] = zero
        d_h_out[:] = zero
        d_best_pending[:] = zero
        for t in range(lengths[b], width):
            for p in range(pattern_count):
                d_best_pending[p] += d_best[b, t, p]
        for t in reversed_positions[width - lengths[b] :]:
            mains, loops, bits = d_main[symbols[b, t]], d_loop[symbols[b, t]], pointers[b, t]
            endings, end_bits = ending[b, t], bits[state_count - pattern_count :]
            d_endings, d_bests = d_ending[b, t], d_best[b, t]
            for p in range(pattern_count):
                total, kept = d_best_pending[p] + d_bests[p], (end_bits[p] & KEPT) != 0
                d_best_pending[p] = total if kept else zero
                d_end = d_endings[p] + (zero if kept else total)
                d_output[p] = d_end if endings[p] > -np.inf else zero
            for i in range(state_count):
                d = d_h_self[i] + d_h_in[i]
                by_loop = d if bits[i] & LOOPED else zero
                by_main = zero if bits[i] & (LOOPED | IDLE) else d
                loops[i] += by_loop
                mains[i] += by_main
                d_e_self[i], d_e_out[i] = by_loop, by_main
            for i in range(state_count):
                d = d_e_self[i] + d_e_in[i]
                by_epsilon = d if bits[i] & SKIPPED else zero
                d_epsilon[i] += by_epsilon
                d_h_self[i], d_h_out[i] = d - by_epsilon, by_epsilon


def forward(transitions: Transitions, symbols: Tensor, lengths: Tensor) -> Scan:
    row_count, pattern_count = transitions.used.shape
    ending = transitions.main.new_empty((*symbols.shape, pattern_count))
    best = torch.empty_like(ending)
    pointers = torch.empty((*symbols.shape, row_count, pattern_count), dtype=torch.uint8)
    state_count = row_count * pattern_count
    _forward_kernel(
        transitions.main.numpy().reshape(-1, state_count),
        transitions.loop.numpy().reshape(-1, state_count),
        transitions.epsilon.numpy().ravel(),
        transitions.used.numpy().ravel(),
        symbols.numpy(),
        lengths.numpy(),
        ending.numpy(),
        best.numpy(),
        pointers.numpy().reshape(*symbols.shape, state_count),
    )
    return Scan(ending, best, pointers)


def backward(
    d_ending: Tensor,
    d_best: Tensor,
    ending: Tensor,
    pointers: Tensor,
    symbols: Tensor,
    lengths: Tensor,
    alphabet_size: int,
) -> tuple[Tensor, Tensor, Tensor]:
    row_count, pattern_count = pointers.shape[2:]
    state_count = row_count * pattern_count
    d_main, d_loop = (ending.new_zeros(alphabet_size, row_count, pattern_count) for _ in range(2))
    d_epsilon = ending.new_zeros(row_count, pattern_count)
    _backward_kernel(
        d_ending.numpy(),
        d_best.numpy(),
        ending.numpy(),
        pointers.numpy().reshape(*symbols.shape, state_count),
        symbols.numpy(),
        lengths.numpy(),
        d_main.numpy().reshape(-1, state_count),
        d_loop.numpy().reshape(-1, state_count),
        d_epsilon.numpy().ravel(),
    )
    return d_main, d_loop, d_epsilon
