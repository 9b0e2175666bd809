"""Beam search over tag trigrams: the best path, and each reading's posterior probability."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Transitions(NamedTuple):
    """The weight of state c after states a, b is `pairs[b, c]` plus the trigram's weight, if any.

    The last state represents the sentence boundary.
    """

    pairs: np.ndarray
    trigrams: np.ndarray
    """Sorted keys `(a * states + b) * states + c`."""
    weights: np.ndarray
    max_weight: float
    """An upper bound on the transition weights."""


class Lattice(NamedTuple):
    """The candidate states and emission weights of each token.

    With `row = row_indices[t]`, the entries of token t are `offsets[row]:offsets[row + 1]`. A
    weight of 0 marks padding.
    """

    starts: np.ndarray
    row_indices: np.ndarray
    offsets: np.ndarray
    states: np.ndarray
    emissions: np.ndarray

    @classmethod
    def from_padded(
        cls, starts: np.ndarray, row_indices: np.ndarray, states: np.ndarray, emissions: np.ndarray
    ) -> "Lattice":
        """Create a lattice from padded `states` and `emissions` [rows, width]."""
        offsets = np.arange(len(states) + 1) * states.shape[1]
        return cls(starts, row_indices, offsets, states.ravel(), emissions.ravel())


def decode_lattice(
    lattice: Lattice, transitions: Transitions, beam: float, top_k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return `top_k` column indices per token and their posteriors, the Viterbi path's first.

    A path is pruned when it is `beam` times less likely than the best path.
    """
    columns = np.zeros((len(lattice.row_indices), top_k), np.int32)
    posteriors = np.zeros((len(lattice.row_indices), top_k), np.float32)
    # Use fixed dtypes, so that the kernel is compiled only once.
    states, emissions = np.asarray(lattice.states, np.int32), np.asarray(lattice.emissions, "f4")
    if len(lattice.row_indices):
        _run_beam_search(
            *lattice[:3], states, emissions, *transitions, float(beam), columns, posteriors
        )
    return columns, posteriors


# A trellis node is a pair of states. These are the columns of `nodes` and `scores`.
_COLUMN, _STATE, _GROUP, _BACKPOINTER, _TRIGRAM_START, _TRIGRAM_END = range(6)
_BEST, _FORWARD, _BACKWARD = range(3)


@njit(cache=True)
def _get_trigram_weight(
    node: np.ndarray, state: int, state_count: int, trigrams: np.ndarray, weights: np.ndarray
) -> float:
    first, last = node[_TRIGRAM_START], node[_TRIGRAM_END]
    if first == last:
        return 0.0
    key = trigrams[first] // state_count * state_count + state
    index = first + np.searchsorted(trigrams[first:last], key)
    return weights[index] if index < last and trigrams[index] == key else 0.0


@njit(cache=True)
def _set_trigram_range(
    node: np.ndarray, previous_state: int, state_count: int, trigrams: np.ndarray
) -> None:
    """Store in `node` the range of `trigrams` that continue it."""
    key = (previous_state * state_count + node[_STATE]) * state_count
    first = last = np.searchsorted(trigrams, key)
    while last < len(trigrams) and trigrams[last] < key + state_count:
        last += 1
    node[_TRIGRAM_START], node[_TRIGRAM_END] = first, last


@njit(cache=True)
def _run_beam_search(
    starts: np.ndarray,
    row_indices: np.ndarray,
    offsets: np.ndarray,
    states: np.ndarray,
    emissions: np.ndarray,
    pairs: np.ndarray,
    trigrams: np.ndarray,
    weights: np.ndarray,
    max_weight: float,
    beam: float,
    columns: np.ndarray,
    posteriors: np.ndarray,
) -> None:
    state_count, width = len(pairs), (offsets[1:] - offsets[:-1]).max()
    nodes, scores = np.empty((4096, 6), np.int64), np.empty((4096, 3))
    # Nodes that end in one state are adjacent, and form a group that is extended together.
    groups = np.empty(width + 2, np.int64)
    best, total = np.empty((width, width)), np.empty((width, width))
    backpointers = np.empty((width, width), np.int64)
    active_index = np.full(state_count, -1)
    active_columns = np.empty(width, np.int64)
    posterior = np.empty(width)
    trigram_weights = np.zeros(width)

    for sentence in range(len(starts) - 1):
        start, length = starts[sentence], starts[sentence + 1] - starts[sentence]
        step_offsets = np.zeros(length + 2, np.int64)
        nodes[0, _STATE], scores[0, _BEST], scores[0, _FORWARD] = state_count - 1, 1.0, 1.0
        _set_trigram_range(nodes[0], state_count - 1, state_count, trigrams)
        step_offsets[1], best_node = 1, 0

        for step in range(length):
            first, last = offsets[row_indices[start + step]], offsets[row_indices[start + step] + 1]
            state, emission = states[first:last], emissions[first:last]
            # Skip states that would be pruned after every path, as most tags of an unknown word
            # are.
            bigram_weights, min_score = pairs[nodes[best_node, _STATE]], 0.0
            for k in range(len(state)):
                min_score = max(min_score, bigram_weights[state[k]] * emission[k])
            min_score, active_count = min_score / (beam * max_weight), 0
            for k in range(len(state)):
                if emission[k] > 0 and emission[k] >= 0.99 * min_score:
                    active_columns[active_count], active_index[state[k]] = k, active_count
                    active_count += 1
            group_count, max_score = 0, 0.0
            for node in range(step_offsets[step], step_offsets[step + 1]):
                if node == step_offsets[step] or nodes[node, _STATE] != nodes[node - 1, _STATE]:
                    groups[group_count] = node
                    best[group_count, :active_count], total[group_count, :active_count] = -1.0, 0.0
                    group_count += 1
                group, bigram_weights = group_count - 1, pairs[nodes[node, _STATE]]
                first, last = nodes[node, _TRIGRAM_START], nodes[node, _TRIGRAM_END]
                base = trigrams[first] // state_count * state_count if first < last else 0
                for index in range(first, last):
                    j = active_index[trigrams[index] - base]
                    if j >= 0:
                        trigram_weights[j] = weights[index]
                path_score, mass = scores[node, _BEST], scores[node, _FORWARD]
                for j in range(active_count):
                    weight = (
                        bigram_weights[state[active_columns[j]]] + trigram_weights[j]
                    ) * emission[active_columns[j]]
                    trigram_weights[j] = 0.0
                    total[group, j] += mass * weight
                    if path_score * weight > best[group, j]:
                        best[group, j], backpointers[group, j] = path_score * weight, node
                        max_score = max(max_score, path_score * weight)

            end, mass, cutoff = step_offsets[step + 1], 0.0, max_score / beam
            while end + group_count * active_count > len(nodes):
                nodes, scores = np.concatenate((nodes, nodes)), np.concatenate((scores, scores))
            for j in range(active_count):
                active_index[state[active_columns[j]]] = -1
                for group in range(group_count):
                    if best[group, j] >= cutoff:
                        nodes[end, _COLUMN] = active_columns[j]
                        nodes[end, _STATE] = state[active_columns[j]]
                        nodes[end, _GROUP] = groups[group]
                        nodes[end, _BACKPOINTER] = backpointers[group, j]
                        _set_trigram_range(
                            nodes[end], nodes[groups[group], _STATE], state_count, trigrams
                        )
                        scores[end, _BEST] = best[group, j] / max_score
                        scores[end, _FORWARD], scores[end, _BACKWARD] = total[group, j], 0.0
                        mass += total[group, j]
                        if best[group, j] == max_score:
                            best_node = end
                        end += 1
            step_offsets[step + 2] = end
            for node in range(step_offsets[step + 1], end):
                scores[node, _FORWARD] /= mass

        path_node, max_score = 0, -1.0
        for node in range(step_offsets[length], step_offsets[length + 1]):
            weight = pairs[nodes[node, _STATE], state_count - 1]
            weight += _get_trigram_weight(
                nodes[node], state_count - 1, state_count, trigrams, weights
            )
            scores[node, _BACKWARD] = weight
            if scores[node, _BEST] * weight > max_score:
                path_node, max_score = node, scores[node, _BEST] * weight

        for step in range(length - 1, -1, -1):
            token, mass = start + step, 0.0
            for node in range(step_offsets[step + 1], step_offsets[step + 2]):
                mass += scores[node, _FORWARD] * scores[node, _BACKWARD]
            active_count = 0
            for node in range(step_offsets[step + 1], step_offsets[step + 2]):
                k, target = nodes[node, _COLUMN], nodes[node, _STATE]
                backward = scores[node, _BACKWARD] / mass
                if active_count == 0 or active_columns[active_count - 1] != k:
                    active_columns[active_count], posterior[active_count] = k, 0.0
                    active_count += 1
                posterior[active_count - 1] += scores[node, _FORWARD] * backward
                predecessor = nodes[node, _GROUP]
                source = nodes[predecessor, _STATE]
                while predecessor < step_offsets[step + 1] and nodes[predecessor, _STATE] == source:
                    weight = pairs[source, target] + _get_trigram_weight(
                        nodes[predecessor], target, state_count, trigrams, weights
                    )
                    scores[predecessor, _BACKWARD] += (
                        weight * emissions[offsets[row_indices[token]] + k] * backward
                    )
                    predecessor += 1
            j = np.searchsorted(active_columns[:active_count], nodes[path_node, _COLUMN])
            for rank in range(min(active_count, columns.shape[1])):
                columns[token, rank], posteriors[token, rank] = active_columns[j], posterior[j]
                posterior[j] = -1.0
                j = posterior[:active_count].argmax()
            path_node = nodes[path_node, _BACKPOINTER]
