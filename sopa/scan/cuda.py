"""The scan's Triton kernels. A program processes one word and one pattern block in registers."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from sopa.scan import layout
from sopa.scan.layout import Scan, Transitions

BLOCK = 32
# The kernels multiply no floats, so fusion gains nothing; Triton warns unless it is set.
COMPILE_OPTIONS = {"num_warps": 1, "enable_fp_fusion": False}
LOOPED, SKIPPED = tl.constexpr(layout.LOOPED), tl.constexpr(layout.SKIPPED)
KEPT, IDLE = tl.constexpr(layout.KEPT), tl.constexpr(layout.IDLE)


@triton.jit
def _shift_rows(states: tl.tensor, offset: tl.constexpr, ROWS: tl.constexpr) -> tl.tensor:
    """Return `states` [ROWS, BLOCK] with row k set to row k + offset, or 0 if out of range."""
    k = tl.arange(0, ROWS)
    selection_mask = (k[:, None] + offset == k[None, :])[:, :, None]
    return tl.sum(tl.where(selection_mask, states[None, :, :], 0.0), axis=1)


# Sizes are not specialized, because new values would trigger recompilation.
@triton.jit(do_not_specialize=["width", "row_count", "pattern_count"])
def forward_kernel(
    main: tl.tensor,
    loop: tl.tensor,
    epsilon: tl.tensor,
    used: tl.tensor,
    symbols: tl.tensor,
    lengths: tl.tensor,
    ending: tl.tensor,
    best: tl.tensor,
    pointers: tl.tensor,
    width: int,
    row_count: int,
    pattern_count: int,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    word = tl.program_id(0).to(tl.int64)
    p = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    k = tl.arange(0, ROWS)[:, None]
    state_offset = k * pattern_count + p[None, :]
    state_mask = (k < row_count) & (p[None, :] < pattern_count)
    is_last_row = k == row_count - 1
    is_used = tl.load(used + state_offset, mask=state_mask, other=0) != 0
    epsilon_weight = tl.load(epsilon + state_offset, mask=state_mask, other=0.0)
    length = tl.load(lengths + word + tl.zeros_like(p))
    h = tl.where(is_used, float("-inf"), tl.zeros_like(epsilon_weight))
    running_best = tl.full([BLOCK], float("-inf"), epsilon_weight.dtype)
    for t in range(width):
        position, in_word = word * width + t, t < length
        weight_offset = tl.load(symbols + position) * row_count * pattern_count + state_offset
        by_epsilon = _shift_rows(h, -1, ROWS) + epsilon_weight
        skipped = is_used & (by_epsilon > h)
        e = tl.where(skipped, by_epsilon, h)
        weight_mask = state_mask & in_word[None, :]
        by_main = _shift_rows(e, -1, ROWS) + tl.load(
            main + weight_offset, mask=weight_mask, other=0.0
        )
        by_loop = e + tl.load(loop + weight_offset, mask=weight_mask, other=0.0)
        looped = by_loop > by_main
        h = tl.where(is_used, tl.where(looped, by_loop, by_main), 0.0)
        value = tl.where(in_word, tl.sum(tl.where(is_last_row, h, 0.0), axis=0), float("-inf"))
        kept = value <= running_best
        running_best = tl.where(kept, running_best, value)
        bits = tl.where(is_used, tl.where(looped, LOOPED, 0) + tl.where(skipped, SKIPPED, 0), IDLE)
        bits = tl.where(in_word[None, :], bits + tl.where(is_last_row & kept[None, :], KEPT, 0), 0)
        tl.store(ending + position * pattern_count + p, value, mask=p < pattern_count)
        tl.store(best + position * pattern_count + p, running_best, mask=p < pattern_count)
        tl.store(
            pointers + position * row_count * pattern_count + state_offset,
            bits.to(tl.uint8),
            mask=state_mask,
        )


@triton.jit(do_not_specialize=["width", "row_count", "pattern_count"])
def backward_kernel(
    d_ending: tl.tensor,
    d_best: tl.tensor,
    ending: tl.tensor,
    pointers: tl.tensor,
    symbols: tl.tensor,
    lengths: tl.tensor,
    d_main: tl.tensor,
    d_loop: tl.tensor,
    d_epsilon: tl.tensor,
    width: int,
    row_count: int,
    pattern_count: int,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    word = tl.program_id(0).to(tl.int64)
    p = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    k = tl.arange(0, ROWS)[:, None]
    state_offset = k * pattern_count + p[None, :]
    state_mask = (k < row_count) & (p[None, :] < pattern_count)
    is_last_row = k == row_count - 1
    length = tl.load(lengths + word + tl.zeros_like(p))
    d_h = tl.zeros([ROWS, BLOCK], ending.dtype.element_ty)
    d_epsilon_sum = tl.zeros([ROWS, BLOCK], ending.dtype.element_ty)
    d_best_pending = tl.zeros([BLOCK], ending.dtype.element_ty)
    for step in range(width):
        t = width - 1 - step
        position, in_word = word * width + t, t < length
        score_offset = position * pattern_count + p
        bits = tl.load(
            pointers + position * row_count * pattern_count + state_offset, mask=state_mask, other=0
        ).to(tl.int32)
        kept = (tl.sum(bits & KEPT, axis=0) != 0) | (t >= length)
        d_best_pending += tl.load(d_best + score_offset, mask=p < pattern_count, other=0.0)
        d_end = tl.load(d_ending + score_offset, mask=p < pattern_count, other=0.0) + tl.where(
            kept, 0.0, d_best_pending
        )
        d_best_pending = tl.where(kept, d_best_pending, 0.0)
        matched = tl.load(ending + score_offset, mask=p < pattern_count, other=0.0) > float("-inf")
        d_h += tl.where(is_last_row & matched[None, :], d_end[None, :], 0.0)
        by_loop = tl.where((bits & LOOPED) != 0, d_h, 0.0)
        by_main = tl.where((bits & (LOOPED | IDLE)) != 0, 0.0, d_h)
        weight_offset = tl.load(symbols + position) * row_count * pattern_count + state_offset
        weight_mask = state_mask & in_word[None, :]
        tl.atomic_add(
            d_main + weight_offset, by_main, mask=weight_mask & (by_main != 0), sem="relaxed"
        )
        tl.atomic_add(
            d_loop + weight_offset, by_loop, mask=weight_mask & (by_loop != 0), sem="relaxed"
        )
        d_e = by_loop + _shift_rows(by_main, 1, ROWS)
        by_epsilon = tl.where((bits & SKIPPED) != 0, d_e, 0.0)
        d_epsilon_sum += by_epsilon
        d_h = d_e - by_epsilon + _shift_rows(by_epsilon, 1, ROWS)
    tl.atomic_add(d_epsilon + state_offset, d_epsilon_sum, mask=state_mask, sem="relaxed")


def _launch_kernel(kernel: triton.JITFunction, pointers: Tensor, *tensors: Tensor) -> None:
    batch_size, width, row_count, pattern_count = pointers.shape
    with torch.cuda.device_of(pointers):
        kernel[batch_size, triton.cdiv(pattern_count, BLOCK)](
            *tensors,
            width,
            row_count,
            pattern_count,
            triton.next_power_of_2(row_count),
            BLOCK,
            **COMPILE_OPTIONS,
        )


def forward(transitions: Transitions, symbols: Tensor, lengths: Tensor) -> Scan:
    row_count, pattern_count = transitions.used.shape
    ending = transitions.main.new_empty((*symbols.shape, pattern_count))
    pointers = symbols.new_empty((*symbols.shape, row_count, pattern_count), dtype=torch.uint8)
    result = Scan(ending, torch.empty_like(ending), pointers)
    _launch_kernel(forward_kernel, pointers, *transitions, symbols, lengths, *result)
    return result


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
    d_main, d_loop = ending.new_zeros(2, alphabet_size, row_count, pattern_count)
    gradients = d_main, d_loop, ending.new_zeros(row_count, pattern_count)
    inputs = d_ending, d_best, ending, pointers, symbols, lengths
    _launch_kernel(backward_kernel, pointers, *inputs, *gradients)
    return gradients
