"""Stem augmentation: vary the letters that a word shares with its lemma or its form."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from datamodules.examples import Examples, PackedSequences
from sopa.data.alignment import COPY, DELETE, INSERT
from sopa.nn.vocabulary import UNKNOWN

AUGMENTED_SHARE = 0.8
"""Of the examples. The others stay real words."""
FINAL_SYMBOL_WEIGHT = 0.25
"""The last symbol before an edit changes less often, because it often selects the affix."""
COUNT_PROBABILITIES = (0.15, 0.7, 0.15)
"""That a changed symbol becomes 0, 1 or 2 random stem symbols."""
UNKNOWN_SHARE = 0.15
"""Of the new symbols, for a decoder that can copy a symbol that it never saw."""


class StemAugmenter:
    """Changes stem symbols in the source and the target alike.

    `alignments` has each example's edit operations, whose copies are the stem. `target_ids` maps
    source ids to target ids, for a target that spells the stem. Without it, a target that
    `has_stem` has one action for each operation.
    """

    def __init__(
        self,
        examples: Examples,
        alignments: Sequence[bytes],
        target_ids: NDArray[np.int32] | None,
        has_stem: bool,
    ) -> None:
        self.examples, self.target_ids = examples, target_ids
        operations = np.frombuffer(b"".join(alignments), np.uint8)
        is_copy = operations == COPY
        precedes_copy = np.roll(is_copy, -1)
        precedes_copy[np.cumsum(list(map(len, alignments))) - 1] = False
        weights = is_copy * np.where(precedes_copy, 1, FINAL_SYMBOL_WEIGHT).astype(np.float32)
        self.source_weights = weights[operations != INSERT]
        self.stem_ids = examples.source.ids[self.source_weights > 0]
        self.target_stem = None
        if has_stem:
            self.target_stem = is_copy if target_ids is None else is_copy[operations != DELETE]

    def augment(
        self, indices: NDArray[np.intp], rate: float, generator: np.random.Generator
    ) -> Examples:
        """Return the examples at `indices`, in which a stem symbol changes with about `rate`."""
        source, target, features = self.examples.select(indices)
        weights = self.source_weights[self.examples.source.locate(indices)]
        source_stem = weights > 0
        row_indices = np.repeat(np.arange(len(indices)), source.lengths)[source_stem]
        row_rates = (generator.random(len(indices)) < AUGMENTED_SHARE) * (rate / AUGMENTED_SHARE)
        rates = row_rates[row_indices] * weights[source_stem]
        is_changed = generator.random(len(rates)) < rates
        counts = np.ones(len(rates), np.int64)
        counts[is_changed] = generator.choice(3, is_changed.sum(), p=COUNT_PROBABILITIES)

        stem_ids, is_new = np.repeat(source.ids[source_stem], counts), np.repeat(is_changed, counts)
        new_ids = generator.choice(self.stem_ids, is_new.sum())
        if self.target_ids is None:
            new_ids[generator.random(len(new_ids)) < UNKNOWN_SHARE] = UNKNOWN
        stem_ids[is_new] = new_ids

        source = _resize_stem(source, source_stem, counts, row_indices, stem_ids)
        if self.target_stem is not None:
            target_stem = self.target_stem[self.examples.target.locate(indices)]
            emitted_ids = None if self.target_ids is None else self.target_ids[stem_ids]
            target = _resize_stem(target, target_stem, counts, row_indices, emitted_ids)
        return Examples(source, target, features)


def _resize_stem(
    sequences: PackedSequences,
    is_stem: NDArray[np.bool_],
    counts: NDArray[np.int64],
    row_indices: NDArray[np.int64],
    stem_ids: NDArray[np.int32] | None,
) -> PackedSequences:
    """Repeat each stem position `counts` times, and fill the result with `stem_ids`, if given."""
    all_counts = np.ones(len(is_stem), np.int64)
    all_counts[is_stem] = counts
    ids = np.repeat(sequences.ids, all_counts)
    if stem_ids is not None:
        ids[np.repeat(is_stem, all_counts)] = stem_ids
    changes = np.bincount(row_indices, counts - 1, len(sequences.lengths)).astype(np.int64)
    return PackedSequences(ids, sequences.lengths + changes)
