"""Split rows into training, development and test sets, using only their content and a seed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sopa.data.hashing import Hashes, hash_strings, mix_bits
from sopa.data.table import COLUMNS, Table, is_multiword

SPLITS = ("form", "random", "lemma")
HOLDOUTS = ("fixed", "proportional")
DEFAULT_SIZES = (10_000, 2_000, 2_000)
"""The paper's training, dev and test sizes, used for a UniMorph or demo language."""
MAX_AUTOMATIC_HOLDOUT = 10_000
"""About the most dev or test rows taken from a user's file when no size is given."""
MAX_SPLIT_ROWS = 5_000_000
"""The most training, dev and test rows together. They take about 5 GB in a job."""
MIN_GROUPS = 3
MIN_ROWS = 7
"""The minimum row count for a 5:1:1 split."""

SplitSizes = tuple[int, int, int]
OptionalSizes = tuple[int | None, int | None, int | None]
UInt32Array = NDArray[np.uint32]


@dataclass(frozen=True)
class SamplingPool:
    """The distinct rows that may be sampled, in the order of their hashes."""

    row_indices: UInt32Array
    """Each row's index in the table."""
    group_keys: UInt32Array
    """A pseudorandom key, equal for rows that must be in the same split."""
    sample_keys: UInt32Array
    """A pseudorandom key per row, which orders the sampling within a split."""
    data_hash: str
    """Identifies the set of rows, regardless of their order, duplicates and encoding."""
    duplicate_count: int
    multiword_count: int

    @cached_property
    def group_count(self) -> int:
        return len(np.unique(self.group_keys))


def build_pool(table: Table, split: str, seed: int, multiword: bool) -> SamplingPool:
    salts = mix_bits(np.array([2 * seed + 1, 2 * seed + 2], np.uint64))
    hashes = np.empty(table.row_count, np.uint64)
    group_keys = np.empty(table.row_count, np.uint32)
    sample_keys = np.empty(table.row_count, np.uint32)
    is_eligible = np.ones(table.row_count, bool)
    start = 0
    for block in table.iter_blocks():
        block_slice = slice(start, start := start + block.height)
        keys: dict[str, Hashes] = {column: _hash_column(block[column]) for column in COLUMNS}
        word_hashes = mix_bits(mix_bits(keys["lemma"]) + keys["form"])
        hashes[block_slice] = keys["random"] = mix_bits(word_hashes + keys["tags"])
        group_keys[block_slice] = mix_bits(keys[split] + salts[0]) >> 32
        sample_keys[block_slice] = mix_bits(hashes[block_slice] + salts[1]) >> 32
        if not multiword:
            is_eligible[block_slice] = ~block.select(is_multiword()).to_series().to_numpy()
    row_indices = np.argsort(hashes).astype(np.uint32)
    hashes.sort()
    keep_mask = np.ones(table.row_count, bool)
    keep_mask[1:] = hashes[1:] != hashes[:-1]
    # The sort is not stable, so select the first occurrence of each duplicate row.
    duplicate_indices = np.flatnonzero(~keep_mask)
    np.minimum.at(
        row_indices,
        np.searchsorted(hashes, hashes[duplicate_indices]),
        row_indices[duplicate_indices],
    )
    keep_mask &= is_eligible[row_indices]
    digest = hashlib.sha256(hashes[keep_mask].astype("<u8", copy=False).data).hexdigest()[:16]
    del hashes
    row_indices, eligible_count = row_indices[keep_mask], int(is_eligible.sum())
    duplicate_count = eligible_count - len(row_indices)
    multiword_count = table.row_count - eligible_count
    return SamplingPool(
        row_indices,
        group_keys[row_indices],
        sample_keys[row_indices],
        digest,
        duplicate_count,
        multiword_count,
    )


def _hash_column(strings: pl.Series) -> Hashes:
    if strings.name == "form":
        return hash_strings(strings)
    # Lemmas and tags repeat, so each is hashed once.
    distinct = strings.unique()
    return hash_strings(distinct)[strings.cast(pl.Enum(distinct)).to_physical().to_numpy()]


def sample_fixed_splits(
    pool: SamplingPool, sizes: OptionalSizes, use_all_rows: bool
) -> list[UInt32Array]:
    """Return the table indices of the training, dev and test rows, each in random order.

    The dev and test rows do not depend on the training size. Each set gets a seventh of the groups,
    or more if its size needs them, and samples from all of those: adding whole groups until it is
    full would leave about a dozen lemmas in it. A size of None means `DEFAULT_SIZES`, or with
    `use_all_rows` every row of the set's groups.
    """
    row_count = len(pool.row_indices)
    quotas, holdout_sizes = [], []
    for size, default_size in zip(sizes[1:], DEFAULT_SIZES[1:], strict=True):
        if size is None and use_all_rows:
            # Less half a group, so that the boundary rounds to the nearest group.
            quota = min(row_count // 7, MAX_AUTOMATIC_HOLDOUT) - row_count // pool.group_count // 2
            quotas.append(max(1, quota))
            holdout_sizes.append(row_count)
        else:
            size = min(size, row_count // 3) if size else min(default_size, row_count // 7)
            quotas.append(max(size, row_count // 7))
            holdout_sizes.append(size)
    train_size = sizes[0] or (row_count if use_all_rows else DEFAULT_SIZES[0])
    train, dev, test = _sample_groups(pool, quotas, [train_size, *holdout_sizes])
    if len(train) < train_size:
        # A held-out group of which no row was sampled leaks nothing.
        is_unused = ~np.isin(pool.group_keys, pool.group_keys[np.concatenate([train, dev, test])])
        train = np.concatenate([train, _sample_rows(pool, is_unused, train_size - len(train))])
    return [pool.row_indices[positions] for positions in (train, dev, test)]


def sample_partial_splits(
    pool: SamplingPool, sizes: OptionalSizes, use_all_rows: bool
) -> list[UInt32Array]:
    """Like `sample_fixed_splits`, but a dev or test size of 0 leaves its groups to training."""
    train_size, dev_size, test_size = sizes
    heldout = [pool.row_indices[:0]] * 2
    if dev_size != 0 or test_size != 0:
        fixed = sample_fixed_splits(pool, (1, dev_size or None, test_size or None), use_all_rows)
        heldout = [
            indices[:0] if size == 0 else indices
            for indices, size in zip(fixed[1:], sizes[1:], strict=True)
        ]
    heldout_keys = pool.group_keys[np.isin(pool.row_indices, np.concatenate(heldout))]
    train_size = train_size or (len(pool.row_indices) if use_all_rows else DEFAULT_SIZES[0])
    positions = _sample_rows(pool, ~np.isin(pool.group_keys, heldout_keys), train_size)
    return [pool.row_indices[positions], *heldout]


def sample_proportional_splits(pool: SamplingPool, sizes: SplitSizes) -> list[UInt32Array]:
    """Assign groups in proportion to `sizes`, as the runs stored in format 1 did."""
    row_count = len(pool.row_indices)
    if row_count < (total := sum(sizes)):
        dev_size, test_size = (
            min(size, max(row_count * size // total, row_count // 7), row_count // 3)
            for size in sizes[1:]
        )
        sizes = min(sizes[0], row_count - dev_size - test_size), dev_size, test_size
    quotas = [row_count * size // sum(sizes) for size in sizes[1:]]
    return [pool.row_indices[positions] for positions in _sample_groups(pool, quotas, sizes)]


def _sample_groups(
    pool: SamplingPool, quotas: Sequence[int], sizes: Sequence[int]
) -> list[NDArray]:
    """Give dev and test the groups of `quotas` rows; return `sizes` pool positions of each set."""
    first_dev_key, first_train_key = _find_group_boundaries(np.sort(pool.group_keys), *quotas)
    train_mask, test_mask = pool.group_keys >= first_train_key, pool.group_keys < first_dev_key
    masks = train_mask, ~train_mask & ~test_mask, test_mask
    return [_sample_rows(pool, mask, size) for mask, size in zip(masks, sizes, strict=True)]


def _sample_rows(pool: SamplingPool, mask: NDArray[np.bool_], size: int) -> NDArray:
    """Return the pool positions of the `size` rows in `mask` with the lowest sample keys."""
    if size < np.count_nonzero(mask):
        mask = mask & (pool.sample_keys <= np.partition(pool.sample_keys[mask], size - 1)[size - 1])
    positions = np.flatnonzero(mask)
    return positions[np.argsort(pool.sample_keys[positions], kind="stable")[:size]]


def _find_group_boundaries(
    group_keys: UInt32Array, dev_size: int, test_size: int
) -> tuple[int, int]:
    """Return the first dev key and the first training key in the sorted `group_keys`."""

    def find_next_group(skipped_count: int) -> np.uint32:
        """Return the first key with no row among the first `skipped_count`, or the last key."""
        end = np.searchsorted(
            group_keys, group_keys[min(skipped_count, len(group_keys)) - 1], "right"
        )
        return group_keys[min(end, len(group_keys) - 1)]

    penultimate_key = group_keys[max(0, np.searchsorted(group_keys, group_keys[-1]) - 1)]
    first_dev_key = min(find_next_group(test_size), penultimate_key)
    dev_start = int(np.searchsorted(group_keys, first_dev_key))
    return int(first_dev_key), int(find_next_group(dev_start + dev_size))
