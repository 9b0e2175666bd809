"""Revise the inventory of morphs in ways that expectation maximization cannot.

A fused morph is a local optimum, because its parts would have to gain probability together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sopa.grammar.affixes import mark_other_words
from sopa.grammar.lattice import AUXILIARY, Lattices

MIN_PART_SHARE = 0.1
"""A part is established if it is used at least this often, relative to the fused morph."""
MIN_OVERTNESS = 0.5
MIN_EXCESS = 0.35
"""A part that no best path uses yet must be this probable for its unit."""
_MIN_AVAILABLE_SHARE = 0.85
_MIN_AUXILIARY_SHARE = 0.2


class Entries(NamedTuple):
    """E pairs of a morph and a state, sorted by morph and then by state."""

    morphs: NDArray
    states: NDArray
    excess: NDArray
    """How many more occurrences of the morph a row has with the unit than without."""
    counts: NDArray
    """[E, C]"""
    first_counts: NDArray

    def select(self, mask: NDArray) -> "Entries":
        return Entries(*(array[mask] for array in self))


def _count_usage(
    entries: Entries, lattices: Lattices, paths: tuple[NDArray, ...], state_count: int
) -> tuple[sparse.csr_array, NDArray]:
    """Return how often the best path of each row uses each entry [E, N], and in other words [E]."""
    best_edges, _, step_offsets, steps = paths
    rows = np.repeat(np.arange(len(best_edges)), np.diff(step_offsets))
    consumed = np.cumsum(np.r_[0, steps[:, 0]])
    starts = (lattices.offsets[:-1] + lattices.edge_positions[best_edges])[rows]
    starts += consumed[:-1] - consumed[step_offsets[rows]]
    is_morph = steps[:, 1] >= AUXILIARY
    rows, starts, (lengths, states) = rows[is_morph], starts[is_morph], steps[is_morph].T
    keys = lattices.morph_ids[starts, lengths - 1].astype(np.int64) * state_count + states
    used_entries = np.searchsorted(entries.morphs * state_count + entries.states, keys)
    shape = len(entries.morphs), len(best_edges)
    return (
        sparse.csr_array((np.ones(len(keys)), (used_entries, rows)), shape),
        np.bincount(used_entries, mark_other_words(lattices)[starts], shape[0]),
    )


def revise_inventory(
    entries: Entries,
    morphs: Sequence[str],
    lattices: Lattices,
    paths: tuple[NDArray, ...],
    row_states: sparse.csr_array,
    overtness: NDArray,
    is_final: bool,
) -> Entries:
    """Replace each morph that consists of two morphs of its rows' units by those two.

    The final revision also drops the unused entries, so that no other fused morph takes over.
    """
    usage, other_word_counts = _count_usage(entries, lattices, paths, len(overtness))
    usage_counts, state_counts = usage.sum(1), usage @ row_states
    texts = [morphs[index] for index in entries.morphs]
    lengths = np.array(list(map(len, texts)), int)
    is_strong = (entries.excess >= MIN_EXCESS) & (lengths > 1)
    # A long morph of one unit is also a plausible allomorph of another.
    text_counts = np.bincount(entries.morphs, usage_counts)[entries.morphs]
    is_strong |= (text_counts >= 20) & (lengths > 3) & (entries.excess >= 0.1 * MIN_EXCESS)
    is_frequent = (entries.excess >= 0.4 * MIN_EXCESS) & (lengths > 1)
    entries_by_text: dict[str, list[int]] = {}
    for entry in np.flatnonzero((usage_counts > 0) | is_strong | is_frequent).tolist():
        entries_by_text.setdefault(texts[entry], []).append(entry)

    states, counts = entries.states.tolist(), entries.counts.copy()
    is_kept, is_needed = np.ones(len(states), bool), (usage_counts > 0) | (not is_final)

    def get_state_counts(entry: int) -> dict[int, float]:
        cells = slice(*state_counts.indptr[entry : entry + 2])
        return dict(
            zip(state_counts.indices[cells].tolist(), state_counts.data[cells], strict=True)
        )

    def find_parts(entry: int) -> Sequence[int]:
        text, usage_count = texts[entry], usage_counts[entry]
        # A morph of other words that also occurs without its unit is an auxiliary.
        auxiliary = entries_by_text[text][0]
        if states[auxiliary] == AUXILIARY != states[entry]:
            other_count = usage_counts[auxiliary] - get_state_counts(auxiliary).get(
                states[entry], 0
            )
            is_outside = other_word_counts[entry] > _MIN_AVAILABLE_SHARE * usage_count
            if is_outside and other_count > _MIN_AUXILIARY_SHARE * usage_count:
                return [auxiliary]
        available = {
            state
            for state, count in get_state_counts(entry).items()
            if count >= _MIN_AVAILABLE_SHARE * usage_count and overtness[state] >= MIN_OVERTNESS
        }
        if states[entry] == AUXILIARY:
            for other in entries_by_text[text]:
                if other != entry and states[other] in available:
                    return [other]
        if other_word_counts[entry] < _MIN_AVAILABLE_SHARE * usage_count:
            available.discard(AUXILIARY)
        min_count = max(2, MIN_PART_SHARE * usage_count)

        def is_plausible(part: int) -> bool:
            is_core = states[part] == states[entry] and is_frequent[part]
            return usage_counts[part] >= min_count or is_strong[part] or is_core

        options = [
            (min(usage_counts[part] for part in parts), entries.excess[parts].min(), parts)
            for cut in range(1, len(text))
            for first in entries_by_text.get(text[:cut], ())
            if states[first] in available
            for second in entries_by_text.get(text[cut:], ())
            if states[second] in available - {states[first], AUXILIARY}
            and usage_counts[parts := [first, second]].max() >= min_count
            and all(is_plausible(part) for part in parts)
        ]
        return max(options)[2] if options else ()

    for entry in sorted(
        np.flatnonzero(usage_counts).tolist(), key=lambda index: -len(texts[index])
    ):
        for part in find_parts(entry):
            counts[part] *= 1 + counts[entry].sum() / max(counts[part].sum(), 1e-100)
            is_kept[entry], is_needed[part] = False, True
    return entries._replace(counts=counts).select(is_kept & is_needed)
