"""Encoded examples in flat arrays, so that one long word does not pad all the others."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sopa.nn.vocabulary import END, PAD, START, UNKNOWN, Vocabulary


@njit(cache=True, nogil=True)
def _pad_sequences(ids: NDArray, offsets: NDArray, indices: NDArray, width: int) -> NDArray:
    padded = np.full((len(indices), width), PAD, np.int64)
    for row, index in enumerate(indices):
        start, length = offsets[index], offsets[index + 1] - offsets[index]
        padded[row, 0], padded[row, length + 1] = START, END
        for position in range(length):
            padded[row, position + 1] = ids[start + position]
    return padded


class PackedSequences:
    """Concatenated id sequences, without START and END."""

    def __init__(self, ids: NDArray[np.int32], lengths: NDArray[np.int64]) -> None:
        self.ids, self.lengths = ids, lengths
        self.offsets = np.concatenate([[0], lengths.cumsum()])

    @classmethod
    def encode(cls, sequences: Sequence[Sequence[str]], vocabulary: Vocabulary) -> Self:
        ids = map(vocabulary.ids.get, chain.from_iterable(sequences), repeat(UNKNOWN))
        return cls(np.fromiter(ids, np.int32), np.fromiter(map(len, sequences), np.int64))

    def locate(self, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the positions in `ids` of the sequences at `indices`, concatenated."""
        lengths = self.lengths[indices]
        shifts = self.offsets[indices] - (lengths.cumsum() - lengths)
        return np.arange(lengths.sum()) + np.repeat(shifts, lengths)

    def select(self, indices: NDArray[np.intp]) -> Self:
        return type(self)(self.ids[self.locate(indices)], self.lengths[indices])

    def pad(self, indices: NDArray[np.intp]) -> NDArray[np.int64]:
        """Return the sequences at `indices`, from START to END, padded to the longest."""
        return _pad_sequences(self.ids, self.offsets, indices, self.lengths[indices].max() + 2)


class Examples(NamedTuple):
    source: PackedSequences
    target: PackedSequences
    features: PackedSequences | None = None

    @property
    def row_count(self) -> int:
        return len(self.source.lengths)

    def select(self, indices: NDArray[np.intp]) -> Self:
        features = self.features and self.features.select(indices)
        return type(self)(self.source.select(indices), self.target.select(indices), features)
