"""Numba kernels for the elementwise part of one LSTM step, forward and backward.

The gates are in torch's order: input, forget, cell, output. A step's input is the sum of rows of
`tables`, which are already multiplied by the input weights.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_f = np.float32


@njit(inline="always", **_OPTIONS)
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction to 11 terms. The error is below 2e-6, and it vectorizes."""
    x = _f(7.5) if x > _f(7.5) else x
    x = _f(-7.5) if x < _f(-7.5) else x
    s = x * x
    numerator = (((s + _f(2145)) * s + _f(675675)) * s + _f(64324260)) * s + _f(1964187225)
    denominator = (((_f(66) * s + _f(45045)) * s + _f(7567560)) * s + _f(413513100)) * s
    constant = _f(13749310575)
    return x * (numerator * s + constant) / ((denominator + _f(6547290750)) * s + constant)


@njit(**_OPTIONS)
def forward_step(
    step: int,
    tables: tuple[NDArray, ...],  # each [N, 4H]
    ids: tuple[NDArray, ...],  # each [B, U]
    gates: NDArray,  # [U, B, 4H]: the recurrent product on entry, the activations on return
    cells: NDArray,  # [U + 1, B, H]
    hidden: NDArray,  # [U + 1, B, H]
    output: NDArray,  # [B, U, H]
) -> None:
    _, batch_size, size = cells.shape
    # sigmoid(x) = 0.5 + 0.5 tanh(0.5 x), so that one loop computes all four gates.
    scales = np.full(4 * size, 0.5, np.float32)
    scales[2 * size : 3 * size] = 1
    for b in range(batch_size):
        row = gates[step, b]
        for index in range(len(tables)):
            inputs = tables[index][ids[index][b, step]]
            for k in range(4 * size):
                row[k] += inputs[k]
        for k in range(4 * size):
            row[k] = scales[k] * _tanh(scales[k] * row[k]) + (_f(1) - scales[k])
        i, f, g, o = row[:size], row[size:], row[2 * size :], row[3 * size :]
        previous_cell, cell = cells[step, b], cells[step + 1, b]
        state, state_copy = hidden[step + 1, b], output[b, step]
        for k in range(size):
            cell[k] = f[k] * previous_cell[k] + i[k] * g[k]
        for k in range(size):
            state[k] = state_copy[k] = o[k] * _tanh(cell[k])


@njit(**_OPTIONS)
def backward_step(
    step: int,
    d_tables: tuple[NDArray, ...],
    ids: tuple[NDArray, ...],
    gates: NDArray,
    cells: NDArray,
    d_output: NDArray,  # [B, U, H]
    d_hidden: NDArray,  # [B, H], from the next step
    d_cell: NDArray,  # [B, H], updated to that of the previous step
    d_gates: NDArray,  # [U, B, 4H]
) -> None:
    _, batch_size, size = cells.shape
    one = _f(1)
    for b in range(batch_size):
        row, d_row = gates[step, b], d_gates[step, b]
        i, f, g, o = row[:size], row[size:], row[2 * size :], row[3 * size :]
        d_i, d_f, d_g, d_o = d_row[:size], d_row[size:], d_row[2 * size :], d_row[3 * size :]
        previous_cell, cell = cells[step, b], cells[step + 1, b]
        d_c, d_recurrent, d_direct = d_cell[b], d_hidden[b], d_output[b, step]
        for k in range(size):
            activation, d_h = _tanh(cell[k]), d_recurrent[k] + d_direct[k]
            d_o[k] = d_h * activation * o[k] * (one - o[k])
            d_c[k] += d_h * o[k] * (one - activation * activation)
        for k in range(size):
            d_i[k] = d_c[k] * g[k] * i[k] * (one - i[k])
        for k in range(size):
            d_g[k] = d_c[k] * i[k] * (one - g[k] * g[k])
        for k in range(size):
            d_c[k] *= f[k]
            d_f[k] = d_c[k] * previous_cell[k] * (one - f[k])
        for index in range(len(d_tables)):
            d_inputs = d_tables[index][ids[index][b, step]]
            for k in range(4 * size):
                d_inputs[k] += d_row[k]
