"""Hash millions of strings to the same 64-bit numbers on every platform and library version."""

from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15


def mix_bits(values: Hashes) -> Hashes:
    """Apply the SplitMix64 finalizer, a bijection that decorrelates nearby values."""
    values = values.copy()
    values ^= values >> 30
    values *= 0xBF58476D1CE4E5B9
    values ^= values >> 27
    values *= 0x94D049BB133111EB
    values ^= values >> 31
    return values


@cache
def _compute_powers(base: int, count: int) -> Hashes:
    return np.cumprod(np.full(count, base, np.uint64), dtype=np.uint64)


def hash_strings(strings: pl.Series) -> Hashes:
    """Return `mix_bits(sum(byte[i] * BASE**i))` over each string's UTF-8 bytes plus a newline.

    The built-in hashes of Python and Polars differ between processes or versions, and `hashlib`
    needs one call per string.
    """
    data = np.frombuffer(f"{strings.str.join(chr(10)).item()}\n".encode(), np.uint8)
    lengths = strings.str.len_bytes().to_numpy().astype(np.int64) + 1
    starts = np.cumsum(lengths) - lengths
    power_count = 1 << len(data).bit_length()
    # One polynomial over all bytes; dividing by BASE**start removes each string's offset.
    sums = np.add.reduceat(data * _compute_powers(_BASE, power_count)[: len(data)], starts)
    return mix_bits(sums * _compute_powers(pow(_BASE, -1, 1 << 64), power_count)[starts])
