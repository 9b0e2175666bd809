"""Estimate the model of one side of the stem by expectation maximization."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sopa.data.text import count_common_prefix
from sopa.grammar import affixes, lattice
from sopa.grammar.affixes import AffixModel, SideInput
from sopa.grammar.inventory import Entries, revise_inventory
from sopa.grammar.lattice import AUXILIARY, MAX_MORPH_LENGTH, Lattices, Weights
from sopa.grammar.stems import EDGE, UNCHANGED, Rule, StemEdge, list_stem_edges

ITERATION_COUNT = 16
REVISION_ITERATIONS = (3, 6, 9, 11)
DISCOUNT = 0.5
"""Subtracted from each expected count, so that one row cannot sustain an entry by chance."""
RETAINED_SHARE = 0.1
"""Of an entry's first expected count. Adding it until the last revision lets entries recover."""
CONTEXT_WEIGHT = 0.6
"""The exponent of P(morph | unit, context); P(morph | unit) has the rest. The context keeps vowel
harmony from fusing morphs, and the rest prefers few allomorphs."""
MORPH_BONUS = 2.5
"""Multiplies the emissions of a unit that is always overt, to offset the cost of a transition."""

_CONTEXT_SMOOTHING = 5
_RULE_SMOOTHING = 5
_MIN_RULE_COUNT = 0.5
_PARTIAL_ENDING_PENALTY = 0.05
_MIN_EXCESS = 1e-4


class _RuleTable:
    """The rules of all candidate stem edges, with the number of rows to which each can apply."""

    def __init__(self, inputs: Sequence[SideInput], edges: Sequence[Sequence[StemEdge]]) -> None:
        rule_ids: dict[tuple[str, Rule], int] = {}
        columns, offsets, is_literal = [], [0], []
        for ((form, start, lemma_part), part_of_speech, _), candidates in zip(
            inputs, edges, strict=True
        ):
            common_length = count_common_prefix(form[start:], lemma_part)
            for length, rules, gap_offsets in candidates:
                for rule in rules:
                    columns.append(rule_ids.setdefault((part_of_speech, rule), len(rule_ids)))
                offsets.append(len(columns))
                is_complete = rules[-1].kind == UNCHANGED
                is_literal.append(is_complete or (not gap_offsets and length >= common_length))
        self.keys = list(rule_ids)
        self.incidence = sparse.csr_array((np.ones(len(columns)), columns, offsets))
        self.priors = np.array([affixes.compute_rule_prior(rule) for _, rule in self.keys])
        self.literal_edges = np.array(is_literal, float)
        """1 for the edges that match the lemma to its end, or keep just the common prefix."""
        ending_counts: Counter[tuple[str, str]] = Counter()
        lemma_counts = Counter((item.part_of_speech, item.side.lemma_part) for item in inputs)
        for (part_of_speech, lemma_part), count in lemma_counts.items():
            for start in range(len(lemma_part) + 1):
                ending_counts[part_of_speech, lemma_part[start:]] += count
        self.applicable_counts = np.array(
            [
                ending_counts[part_of_speech, rule.source if rule.kind in (EDGE, UNCHANGED) else ""]
                for part_of_speech, rule in self.keys
            ]
        )

    def estimate(self, edge_posteriors: NDArray) -> tuple[NDArray, NDArray]:
        """Return each rule's probability and expected count."""
        counts = self.incidence.T @ edge_posteriors
        # Without the discount, a lemma's whole ending would be a rule that fits its one row.
        smoothed = np.maximum(counts - 1, 0) + _RULE_SMOOTHING * self.priors
        probabilities = np.minimum(smoothed / (self.applicable_counts + _RULE_SMOOTHING), 1)
        # If the lemma's ending is usually dropped whole, a part of it that seems to stay is an
        # affix with the same letters.
        partial_endings = {
            (part_of_speech, rule.source[start:])
            for index in np.flatnonzero((probabilities > 0.5) & (counts > 0.05 * counts.max()))
            for part_of_speech, rule in [self.keys[index]]
            if rule.kind == EDGE and not rule.target
            for start in range(1, len(rule.source))
        }
        is_partial = [
            rule.kind == EDGE and (part_of_speech, rule.source) in partial_endings
            for part_of_speech, rule in self.keys
        ]
        return np.where(is_partial, _PARTIAL_ENDING_PENALTY, 1) * probabilities, counts

    def score_edges(self, probabilities: NDArray) -> NDArray:
        return self.incidence @ np.log(probabilities)


def _list_candidate_morphs(inputs: Sequence[SideInput]) -> list[str]:
    """Return the recurring substrings outside the stem's core, and the whole remainders."""
    words: Counter[str] = Counter()
    remainders = set()
    for (form, start, lemma_part), _, _ in inputs:
        words.update(form[start + 1 :].split(" "))
        remainders.update(form[start + count_common_prefix(form[start:], lemma_part) :].split(" "))
    counts: Counter[str] = Counter()
    for word, count in words.items():
        for start in range(len(word)):
            for end in range(start + 1, min(start + MAX_MORPH_LENGTH, len(word)) + 1):
                counts[word[start:end]] += count
    return sorted(morph for morph, count in counts.items() if count > 1 or morph in remainders)


def _count_substrings(
    lattices: Lattices, edge_scores: NDArray, morph_count: int
) -> sparse.csr_array:
    """Return counts [N, morphs], each weighted by the probability of starting outside the stem."""
    row_count = len(lattices.offsets) - 1
    edge_rows = np.repeat(np.arange(row_count), np.diff(lattices.edge_offsets))
    best_scores = np.maximum.reduceat(edge_scores, lattices.edge_offsets[:-1])
    edge_weights = np.exp(edge_scores - best_scores[edge_rows])
    edge_weights /= np.bincount(edge_rows, edge_weights)[edge_rows]
    starts = lattices.offsets[edge_rows] + lattices.edge_positions
    cumulative = np.cumsum(np.bincount(starts, edge_weights, lattices.offsets[-1] + 1))
    positions, sizes = np.nonzero(lattices.morph_ids >= 0)
    rows = np.searchsorted(lattices.offsets, positions, "right") - 1
    weights = np.clip(cumulative[positions] - rows, 0.01, 1)
    cells = rows, lattices.morph_ids[positions, sizes]
    return sparse.csr_array((weights, cells), (row_count, morph_count))


def _estimate_excess(
    lattices: Lattices,
    substring_counts: sparse.csr_array,
    row_states: sparse.csr_array,
    parts_of_speech: NDArray,
) -> tuple[NDArray, NDArray, NDArray]:
    """Return the morph, state and estimated probability of the pairs that co-occur above chance.

    P(morph | unit) is estimated by how many more occurrences of the morph a row has with the unit
    than another row of its part of speech. Unlike a test of presence, this finds one-letter morphs
    that every word contains.
    """
    shape = substring_counts.shape[1], row_states.shape[1]
    total_state_counts = row_states.sum(0)
    # An auxiliary's stem is a frequent substring of the other words.
    morph_ids = lattices.morph_ids[affixes.mark_other_words(lattices)].ravel()
    morph_ids = morph_ids[morph_ids >= 0]
    space_count = np.count_nonzero(lattices.symbol_classes == lattice.SPACE)
    shares = np.full(len(morph_ids), 1 / (space_count + 2))
    excess = sparse.csr_array((shares, (morph_ids, np.full(len(morph_ids), AUXILIARY))), shape)
    for part_of_speech in np.unique(parts_of_speech):
        rows = np.flatnonzero(parts_of_speech == part_of_speech)
        counts, states = substring_counts[rows], row_states[rows]
        joint = (counts.T @ states).tocoo()
        state_counts, morph_counts = states.sum(0)[joint.col], counts.sum(0)[joint.row]
        # The smoothing gives a baseline to a unit that every row has.
        other_counts = morph_counts - joint.data + 0.8 * morph_counts / len(rows)
        surplus = joint.data - state_counts * other_counts / (len(rows) - state_counts + 1)
        # A minor allomorph may be commoner with other units, and must still get an entry.
        surplus = np.maximum(surplus, 0.01 * (joint.data - 2))
        surplus *= (joint.col > AUXILIARY) / (total_state_counts[joint.col] + 2)
        excess += sparse.csr_array((np.maximum(surplus, 0), joint.coords), shape)
    cells = excess.sorted_indices().tocoo()
    is_kept = cells.data > _MIN_EXCESS
    morphs, states = (indices[is_kept].astype(np.int64) for indices in cells.coords)
    return morphs, states, np.minimum(cells.data[is_kept], 1)


def _estimate_emissions(entries: Entries, overtness: NDArray) -> NDArray:
    """Return the weight [E, C] of each entry in each context."""
    state_totals = np.zeros((len(overtness), entries.counts.shape[1]))
    np.add.at(state_totals, entries.states, entries.counts)
    totals = state_totals[entries.states]
    marginal = entries.counts.sum(1, keepdims=True) / (totals.sum(1, keepdims=True) + 1)
    contextual = (entries.counts + _CONTEXT_SMOOTHING * marginal) / (totals + _CONTEXT_SMOOTHING)
    bonuses = MORPH_BONUS * overtness[entries.states, None]
    return bonuses * contextual**CONTEXT_WEIGHT * marginal ** (1 - CONTEXT_WEIGHT)


def estimate_affix_model(inputs: Sequence[SideInput], unit_count: int, vowels: str) -> AffixModel:
    """Fit a model to the non-empty `inputs`. The result is deterministic."""
    state_count = lattice.RESERVED_STATE_COUNT + unit_count
    edges = [list_stem_edges(side.form[side.start :], side.lemma_part) for side, _, _ in inputs]
    rule_table, morphs = _RuleTable(inputs, edges), _list_candidate_morphs(inputs)
    lattices = affixes.build_lattices(inputs, edges, vowels, affixes.index_morphs(morphs))
    row_states = sparse.csr_array(
        (np.ones(len(lattices.states)), lattices.states, lattices.state_offsets),
        (len(inputs), state_count),
    )
    edge_scores = rule_table.score_edges(rule_table.estimate(rule_table.literal_edges)[0])
    entry_morphs, entry_states, excess = _estimate_excess(
        lattices,
        _count_substrings(lattices, edge_scores, len(morphs)),
        row_states,
        np.array([item.part_of_speech for item in inputs]),
    )
    # A unit that adds no symbols to its rows, such as a singular, should not get a part of a morph.
    overtness = np.zeros(state_count)
    np.maximum.at(overtness, entry_states, np.minimum(1, 1.5 * excess))
    # The exponent grows with the length, so that the first step does not prefer few long morphs.
    exponents = (1 + np.array(list(map(len, morphs)), int)[entry_morphs]) / 2
    emissions = np.repeat((excess**exponents)[:, None], affixes.count_contexts(vowels), 1)
    entries = Entries(entry_morphs, entry_states, excess, emissions, emissions)
    transitions = uniform = affixes.forbid_transitions(np.ones((2, state_count, state_count)))
    for iteration in range(ITERATION_COUNT):
        entry_offsets = np.searchsorted(entries.morphs, np.arange(len(morphs) + 1))
        weights = Weights(entry_offsets, entries.states, emissions, transitions)
        counts, transition_counts, exposures, edge_posteriors = lattice.accumulate_counts(
            lattices, weights, np.exp(edge_scores)
        )
        transitions = affixes.estimate_transitions(transition_counts, exposures)
        if not iteration:
            entries = entries._replace(first_counts=counts)
        is_exploring = iteration <= REVISION_ITERATIONS[-1]
        entries = entries._replace(
            counts=counts + RETAINED_SHARE * is_exploring * entries.first_counts
        )
        if iteration in REVISION_ITERATIONS:
            paths = lattice.find_best_paths(lattices, weights, edge_scores)
            is_final = iteration == REVISION_ITERATIONS[-1]
            entries = revise_inventory(
                entries, morphs, lattices, paths, row_states, overtness, is_final
            )
            transitions = uniform
        discount = DISCOUNT * (0.02 if is_exploring else 1)
        entries = entries.select(entries.counts.sum(1) > discount)
        entries.counts[:] *= 1 - discount / entries.counts.sum(1, keepdims=True)
        emissions = _estimate_emissions(entries, overtness)
        rule_probabilities, rule_counts = rule_table.estimate(edge_posteriors)
        edge_scores = rule_table.score_edges(rule_probabilities)

    used_morphs, entry_morphs = np.unique(entries.morphs, return_inverse=True)
    rules = {
        key: probability
        for key, probability, count in zip(
            rule_table.keys, rule_probabilities.tolist(), rule_counts.tolist(), strict=True
        )
        if count >= _MIN_RULE_COUNT or key[1].kind == UNCHANGED
    }
    morphs = [morphs[index] for index in used_morphs]
    return AffixModel(vowels, morphs, entry_morphs, entries.states, emissions, transitions, rules)
