"""Forward-backward and Viterbi over the segmentations of one side of a stem.

A path leaves the stem at one of its candidate edges. It then alternates between a transition to a
state of the row's bundle and the emission of one of that state's morphs. A transition's probability
is its weight divided by the weights of all states that the bundle has.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

BOUNDARY, UNKNOWN, AUXILIARY = range(3)
"""The states of every bundle: the edge of the stem or of a word, unlisted symbols, and the stem
of another word."""
RESERVED_STATE_COUNT = 3

LETTER, SPACE, PUNCTUATION = range(3)
MAX_MORPH_LENGTH = 9

UNKNOWN_START_PROBABILITY = 1e-3
UNKNOWN_SYMBOL_PROBABILITY = 0.02
_HASH_MULTIPLIER = 1_000_003
_MIN_POSTERIOR = 1e-7


class Lattices(NamedTuple):
    """N rows with P symbols in all, from each row's first stem edge outward."""

    offsets: NDArray
    """[N + 1] into the next three arrays."""
    symbol_classes: NDArray
    contexts: NDArray
    morph_ids: NDArray
    """[P, MAX_MORPH_LENGTH]: the morph of each start and length, or -1."""
    edge_offsets: NDArray
    """[N + 1] into `edge_positions`."""
    edge_positions: NDArray
    state_offsets: NDArray
    """[N + 1] into `states`."""
    states: NDArray


class Weights(NamedTuple):
    """E entries, each a morph of a state, sorted by morph; S states; C contexts."""

    entry_offsets: NDArray
    """[morphs + 1] into the entries."""
    entry_states: NDArray
    emissions: NDArray
    """[E, C]"""
    transitions: NDArray
    """[2, S, S]: in the stem's word, and in other words."""


def hash_morph(morph: str) -> int:
    value = 0
    for character in morph:
        value = (value * _HASH_MULTIPLIER + ord(character)) % (1 << 64)
    return value


@njit(cache=True, nogil=True)
def find_morphs(
    codes: NDArray, symbol_classes: NDArray, offsets: NDArray, hashes: NDArray, order: NDArray
) -> NDArray:
    """Return `Lattices.morph_ids`. `hashes` is sorted, and `order` has the id of each."""
    morph_ids = np.full((len(codes), MAX_MORPH_LENGTH), -1, np.int32)
    for row in range(len(offsets) - 1):
        row_end = offsets[row + 1]
        for start in range(offsets[row], row_end):
            value = np.uint64(0)
            for end in range(start + 1, min(start + MAX_MORPH_LENGTH, row_end) + 1):
                if symbol_classes[end - 1] == SPACE or symbol_classes[end - 1] == PUNCTUATION:
                    break
                value = value * np.uint64(_HASH_MULTIPLIER) + np.uint64(codes[end - 1])
                index = np.searchsorted(hashes, value)
                if index < len(hashes) and hashes[index] == value:
                    morph_ids[start, end - start - 1] = order[index]
    return morph_ids


@njit(cache=True, nogil=True)
def _normalize_transitions(weights: NDArray, states: NDArray) -> tuple[NDArray, NDArray]:
    """Return probabilities [2, K, K] among `states`, and the sums [2, K] that normalized them."""
    count = len(states)
    probabilities, totals = np.zeros((2, count, count)), np.zeros((2, count))
    for zone in range(2):
        for source in range(count):
            for target in range(count):
                weight = weights[zone, states[source], states[target]]
                probabilities[zone, source, target] = weight
                totals[zone, source] += weight
            for target in range(count):
                probabilities[zone, source, target] /= totals[zone, source]
            probabilities[zone, source, UNKNOWN] = UNKNOWN_START_PROBABILITY
        probabilities[zone, UNKNOWN, UNKNOWN] = 1.0
    return probabilities, totals


@njit(cache=True, nogil=True)
def _find_word_end(lattices: Lattices, row: int) -> int:
    """Return the position at which the stem's word ends."""
    base, length = lattices.offsets[row], lattices.offsets[row + 1] - lattices.offsets[row]
    position = 0
    for edge in range(lattices.edge_offsets[row], lattices.edge_offsets[row + 1]):
        position = max(position, lattices.edge_positions[edge])
    while position < length and lattices.symbol_classes[base + position] != SPACE:
        position += 1
    return position


@njit(cache=True, nogil=True)
def accumulate_counts(
    lattices: Lattices, weights: Weights, edge_weights: NDArray
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Return the expected counts of emissions and transitions, exposures, and edge posteriors.

    A transition's exposure sums, over the visits to its source at which it was available, the
    reciprocal of the normalizer. Count over exposure is the update of its weight.
    """
    entry_offsets, entry_states, emissions, transition_weights = weights
    emission_counts = np.zeros_like(emissions)
    transition_counts = np.zeros_like(transition_weights)
    exposures = np.zeros_like(transition_weights)
    edge_posteriors = np.zeros_like(edge_weights)
    local_indices = np.full(transition_weights.shape[1], -1)
    for row in range(len(lattices.offsets) - 1):
        base, length = lattices.offsets[row], lattices.offsets[row + 1] - lattices.offsets[row]
        states = lattices.states[lattices.state_offsets[row] : lattices.state_offsets[row + 1]]
        count, word_end = len(states), _find_word_end(lattices, row)
        for index in range(count):
            local_indices[states[index]] = index
        transitions, totals = _normalize_transitions(transition_weights, states)

        # `backward` follows a state's morph; `emitting` precedes it.
        backward, emitting = np.zeros((length + 1, count)), np.zeros((length + 1, count))
        for position in range(length, -1, -1):
            symbol_class = lattices.symbol_classes[base + position] if position < length else SPACE
            if symbol_class == PUNCTUATION:
                for index in range(count):
                    backward[position, index] = backward[position + 1, index]
                continue
            if symbol_class == SPACE:
                is_last = position == length
                emitting[position, BOUNDARY] = 1.0 if is_last else backward[position + 1, BOUNDARY]
            else:
                emitting[position, UNKNOWN] = (
                    UNKNOWN_SYMBOL_PROBABILITY * backward[position + 1, UNKNOWN]
                )
                context = lattices.contexts[base + position]
                for size in range(MAX_MORPH_LENGTH):
                    morph = lattices.morph_ids[base + position, size]
                    if morph >= 0:
                        for entry in range(entry_offsets[morph], entry_offsets[morph + 1]):
                            index = local_indices[entry_states[entry]]
                            if index >= 0:
                                emitting[position, index] += (
                                    emissions[entry, context] * backward[position + size + 1, index]
                                )
            zone = int(position > word_end)
            for target in range(count):
                value = emitting[position, target]
                if value > 0:
                    for source in range(count):
                        backward[position, source] += transitions[zone, source, target] * value

        total, edges = 0.0, range(lattices.edge_offsets[row], lattices.edge_offsets[row + 1])
        for edge in edges:
            total += edge_weights[edge] * backward[lattices.edge_positions[edge], BOUNDARY]
        # A total that underflows belongs to a row with hundreds of unlisted symbols.
        if total > 1e-280:
            forward, entering = np.zeros((length + 1, count)), np.zeros(count)
            for edge in edges:
                position = lattices.edge_positions[edge]
                forward[position, BOUNDARY] += edge_weights[edge] / total
                edge_posteriors[edge] = edge_weights[edge] * backward[position, BOUNDARY] / total
            for position in range(length + 1):
                is_last = position == length
                symbol_class = SPACE if is_last else lattices.symbol_classes[base + position]
                if symbol_class == PUNCTUATION:
                    for index in range(count):
                        forward[position + 1, index] += forward[position, index]
                    continue
                zone = int(position > word_end)
                entering[:] = 0.0
                for source in range(count):
                    visits = forward[position, source] * backward[position, source]
                    if visits < _MIN_POSTERIOR:
                        continue
                    for target in range(count):
                        value = forward[position, source] * transitions[zone, source, target]
                        entering[target] += value
                        cell = zone, states[source], states[target]
                        transition_counts[cell] += value * emitting[position, target]
                        exposures[cell] += visits / totals[zone, source]
                if symbol_class == SPACE:
                    if not is_last:
                        forward[position + 1, BOUNDARY] += entering[BOUNDARY]
                    continue
                forward[position + 1, UNKNOWN] += entering[UNKNOWN] * UNKNOWN_SYMBOL_PROBABILITY
                context = lattices.contexts[base + position]
                for size in range(MAX_MORPH_LENGTH):
                    morph = lattices.morph_ids[base + position, size]
                    if morph >= 0:
                        for entry in range(entry_offsets[morph], entry_offsets[morph + 1]):
                            index = local_indices[entry_states[entry]]
                            if index >= 0:
                                value = entering[index] * emissions[entry, context]
                                forward[position + size + 1, index] += value
                                emission_counts[entry, context] += (
                                    value * backward[position + size + 1, index]
                                )
        for index in range(count):
            local_indices[states[index]] = -1
    return emission_counts, transition_counts, exposures, edge_posteriors


@njit(cache=True, nogil=True)
def find_best_paths(
    lattices: Lattices, weights: Weights, edge_scores: NDArray
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Return each row's best stem edge and log-probability, offsets [N + 1], and the steps.

    A step is a symbol count and a state; `BOUNDARY` stands for a space or a punctuation mark.
    """
    entry_offsets, entry_states, emissions, transition_weights = weights
    row_count = len(lattices.offsets) - 1
    best_edges, scores = np.zeros(row_count, np.int64), np.zeros(row_count)
    step_offsets = np.zeros(row_count + 1, np.int64)
    steps, step_count = np.zeros((len(lattices.contexts), 2), np.int64), 0
    local_indices = np.full(transition_weights.shape[1], -1)
    for row in range(row_count):
        base, length = lattices.offsets[row], lattices.offsets[row + 1] - lattices.offsets[row]
        states = lattices.states[lattices.state_offsets[row] : lattices.state_offsets[row + 1]]
        count, word_end = len(states), _find_word_end(lattices, row)
        for index in range(count):
            local_indices[states[index]] = index
        transitions = np.log(_normalize_transitions(transition_weights, states)[0])

        backward = np.full((length + 1, count), -np.inf)
        sizes = np.ones((length + 1, count), np.int64)
        successors, emitting = np.zeros((length + 1, count), np.int64), np.zeros(count)
        for position in range(length, -1, -1):
            symbol_class = lattices.symbol_classes[base + position] if position < length else SPACE
            if symbol_class == PUNCTUATION:
                for index in range(count):
                    backward[position, index] = backward[position + 1, index]
                continue
            emitting[:] = -np.inf
            if symbol_class == SPACE:
                emitting[BOUNDARY] = 0.0 if position == length else backward[position + 1, BOUNDARY]
            else:
                emitting[UNKNOWN] = (
                    np.log(UNKNOWN_SYMBOL_PROBABILITY) + backward[position + 1, UNKNOWN]
                )
                context = lattices.contexts[base + position]
                for size in range(MAX_MORPH_LENGTH):
                    morph = lattices.morph_ids[base + position, size]
                    if morph >= 0:
                        for entry in range(entry_offsets[morph], entry_offsets[morph + 1]):
                            index = local_indices[entry_states[entry]]
                            if index >= 0:
                                value = np.log(emissions[entry, context])
                                value += backward[position + size + 1, index]
                                if value > emitting[index]:
                                    emitting[index], sizes[position, index] = value, size + 1
            zone = int(position > word_end)
            for source in range(count):
                for target in range(count):
                    value = transitions[zone, source, target] + emitting[target]
                    if value > backward[position, source]:
                        backward[position, source], successors[position, source] = value, target

        scores[row], best_edges[row] = -np.inf, lattices.edge_offsets[row]
        for edge in range(lattices.edge_offsets[row], lattices.edge_offsets[row + 1]):
            value = edge_scores[edge] + backward[lattices.edge_positions[edge], BOUNDARY]
            if value > scores[row]:
                scores[row], best_edges[row] = value, edge
        position, state = lattices.edge_positions[best_edges[row]], BOUNDARY
        while position < length:
            if lattices.symbol_classes[base + position] == PUNCTUATION:
                size, step_state = 1, BOUNDARY
            else:
                state = successors[position, state]
                size, step_state = sizes[position, state], states[state]
            is_continued = step_count > step_offsets[row] and steps[step_count - 1, 1] == step_state
            step_count += not (is_continued and step_state <= UNKNOWN)
            steps[step_count - 1, 0] += size
            steps[step_count - 1, 1] = step_state
            position += size
        step_offsets[row + 1] = step_count
        for index in range(count):
            local_indices[states[index]] = -1
    return best_edges, scores, step_offsets, steps[:step_count]
