"""Group encoded examples into batches of similar length."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from datamodules.examples import Examples
from sopa.nn.network import Source

BATCHES_PER_POOL = 16
"""Batches sorted by length together: this reduces padding, yet batches differ between epochs."""

type Indices = NDArray[np.intp]


class Batch(NamedTuple):
    source: Source
    target: Tensor  # [B, U + 1], from START to END


def build_batch(examples: Examples, indices: Indices) -> Batch:
    source, target = (torch.from_numpy(part.pad(indices)) for part in examples[:2])
    features = torch.from_numpy(examples.features.pad(indices)) if examples.features else None
    lengths = torch.from_numpy(examples.source.lengths[indices] + 2)
    return Batch(Source(source, lengths, features), target)


def _sort_by_length(examples: Examples, indices: Indices) -> Indices:
    total_lengths = examples.source.lengths[indices] + examples.target.lengths[indices]
    return indices[np.argsort(total_lengths, kind="stable")]


def _split_chunks(indices: Indices, chunk_size: int) -> list[Indices]:
    return [indices[start : start + chunk_size] for start in range(0, len(indices), chunk_size)]


class EvaluationBatchLoader:
    """Yields each batch with the row indices of its examples."""

    def __init__(self, examples: Examples, batch_size: int) -> None:
        groups = _split_chunks(_sort_by_length(examples, np.arange(examples.row_count)), batch_size)
        self.batches = [(build_batch(examples, group), group) for group in groups]

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[tuple[Batch, Indices]]:
        return iter(self.batches)


class TrainingBatchLoader:
    """Yields lists of `BATCHES_PER_POOL` training batches, determined by seed and epoch only.

    `build_epoch` returns the `row_count` examples of an epoch, using the generator it is given.
    """

    def __init__(
        self,
        build_epoch: Callable[[np.random.Generator], Examples],
        row_count: int,
        batch_size: int,
        seed: int,
        get_epoch: Callable[[], int],
    ) -> None:
        self.build_epoch, self.row_count, self.batch_size = build_epoch, row_count, batch_size
        self.seed, self.get_epoch = seed, get_epoch

    def __len__(self) -> int:
        return -(-self.row_count // (BATCHES_PER_POOL * self.batch_size))

    def __iter__(self) -> Iterator[list[Batch]]:
        # A generator, so the epoch is read at the first batch: on a resume, Lightning creates
        # the iterator before it increments the epoch.
        generator = np.random.default_rng([self.seed % 2**64, self.get_epoch()])
        examples = self.build_epoch(generator)
        pool_size = BATCHES_PER_POOL * self.batch_size
        groups = [
            group
            for pool in _split_chunks(generator.permutation(self.row_count), pool_size)
            for group in _split_chunks(_sort_by_length(examples, pool), self.batch_size)
        ]
        for indices in _split_chunks(generator.permutation(len(groups)), BATCHES_PER_POOL):
            yield [build_batch(examples, groups[index]) for index in indices]
