"""The model of one side of the stem: its edge rules, its morphs and their order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sopa.grammar import lattice
from sopa.grammar.lattice import Lattices, Weights
from sopa.grammar.phonology import is_punctuation
from sopa.grammar.stems import DOUBLING, EDGE, GAP, UNCHANGED, Rule, Side, StemEdge, list_stem_edges

UNSEEN_TRANSITION_WEIGHT = 0.1
MAX_CONTEXT_VOWELS = 24
_RARE_RULE = 0.01


class SideInput(NamedTuple):
    side: Side
    part_of_speech: str
    states: tuple[int, ...]


class SidePath(NamedTuple):
    edge: StemEdge
    steps: list[list[int]]
    """The length and the state of each morph, outward."""
    score: float


def compute_rule_prior(rule: Rule) -> float:
    """Return the probability of a rule that the training rows do not have."""
    if rule.kind == UNCHANGED:
        return 1.0
    if rule.kind == DOUBLING:
        return math.exp(-4)
    if rule.kind == GAP:
        return math.exp(-2 - len(rule.source) - 2 * len(rule.target))
    return math.exp(-min(1 + 1.5 * len(rule.source) + 2 * len(rule.target), 300))


def count_contexts(vowels: str) -> int:
    return 2 * (min(len(vowels), MAX_CONTEXT_VOWELS) + 1)


def forbid_transitions(transitions: NDArray) -> NDArray:
    """Zero the weights [2, S, S] that no path may use, in place."""
    indices = np.arange(1, transitions.shape[1])
    transitions[:, indices, indices] = 0
    transitions[:, :, lattice.UNKNOWN] = 0
    transitions[0, :, lattice.AUXILIARY] = transitions[1, 1:, lattice.AUXILIARY] = 0
    return transitions


def estimate_transitions(counts: NDArray, exposures: NDArray) -> NDArray:
    return forbid_transitions((counts + 0.1 * UNSEEN_TRANSITION_WEIGHT) / (exposures + 0.1))


def build_lattices(
    inputs: Sequence[SideInput],
    edges: Sequence[Sequence[StemEdge]],
    vowels: str,
    morphs: tuple[NDArray, NDArray],
) -> Lattices:
    """Return the lattices of `inputs`. `morphs` is the result of `index_morphs`."""
    forms = [item.side.form for item in inputs]
    codes = np.frombuffer("".join(forms).encode("utf-32-le", "surrogatepass"), np.uint32)
    alphabet, symbol_indices = np.unique(codes, return_inverse=True)
    characters = list(map(chr, alphabet.tolist()))
    classes = [
        lattice.SPACE if c == " " else lattice.PUNCTUATION if is_punctuation(c) else lattice.LETTER
        for c in characters
    ]
    vowel_ids = np.array([min(vowels.find(c) + 1, MAX_CONTEXT_VOWELS) for c in characters], int)
    vowel_ids = vowel_ids[symbol_indices]

    # A position's context is the nearest vowel toward the stem, and whether it is adjacent.
    lengths = np.fromiter(map(len, forms), int, len(forms))
    indices, form_starts = np.arange(len(codes)), np.repeat(np.cumsum(lengths) - lengths, lengths)
    last_vowels = np.maximum.accumulate(np.where(vowel_ids > 0, indices, -1))
    contexts = np.where(
        last_vowels >= form_starts, 2 * vowel_ids[last_vowels] + (last_vowels == indices), 0
    )
    starts = np.fromiter((item.side.start + 1 for item in inputs), int, len(inputs))
    is_outside = indices - form_starts >= np.repeat(starts, lengths)

    offsets = _compute_offsets(lengths - starts)
    symbol_classes = np.array(classes, np.uint8)[symbol_indices][is_outside]
    return Lattices(
        offsets,
        symbol_classes,
        np.roll(contexts, 1)[is_outside],
        lattice.find_morphs(codes[is_outside], symbol_classes, offsets, *morphs),
        _compute_offsets(list(map(len, edges))),
        np.array([edge.length - 1 for edge in chain.from_iterable(edges)], np.int64),
        _compute_offsets([len(item.states) for item in inputs]),
        np.fromiter(chain.from_iterable(item.states for item in inputs), np.int64),
    )


def _compute_offsets(lengths: Sequence[int] | NDArray) -> NDArray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def mark_other_words(lattices: Lattices) -> NDArray:
    """Return whether each position follows a space in its row."""
    space_counts = np.cumsum(np.r_[0, lattices.symbol_classes == lattice.SPACE])
    initial_counts = np.repeat(space_counts[lattices.offsets[:-1]], np.diff(lattices.offsets))
    return space_counts[:-1] > initial_counts


def index_morphs(morphs: Sequence[str]) -> tuple[NDArray, NDArray]:
    """Return the sorted hashes of `morphs`, and the index of each."""
    hashes = np.array(list(map(lattice.hash_morph, morphs)), np.uint64)
    order = np.argsort(hashes)
    return hashes[order], order


@dataclass
class AffixModel:
    """Parameters for one side. Its strings read outward, so those of the left side are reversed."""

    vowels: str
    morphs: list[str]
    entry_morphs: NDArray
    """[E], ascending."""
    entry_states: NDArray
    emissions: NDArray
    """[E, C]"""
    transitions: NDArray
    rules: dict[tuple[str, Rule], float]
    """The probability of each attested rule, by part of speech."""

    @cached_property
    def _weights(self) -> Weights:
        return Weights(
            np.searchsorted(self.entry_morphs, np.arange(len(self.morphs) + 1)),
            self.entry_states,
            self.emissions,
            self.transitions,
        )

    @cached_property
    def _morph_index(self) -> tuple[NDArray, NDArray]:
        return index_morphs(self.morphs)

    def decode(self, inputs: Sequence[SideInput]) -> list[SidePath]:
        """Return the most probable stem edge and morphs of each of `inputs`."""
        rule_scores: dict[tuple[str, tuple[Rule, ...]], float] = {}
        scored_edges: dict[tuple[str, str, str], tuple[tuple[StemEdge, ...], list[float]]] = {}
        edges, edge_scores = [], []
        for (form, start, lemma_part), part_of_speech, _ in inputs:
            if (key := (form[start:], lemma_part, part_of_speech)) not in scored_edges:
                candidates, scores = list_stem_edges(*key[:2]), []
                for edge in candidates:
                    if (rules := (part_of_speech, edge.rules)) not in rule_scores:
                        rule_scores[rules] = self._score_rules(*rules)
                    scores.append(rule_scores[rules])
                scored_edges[key] = candidates, scores
            candidates, scores = scored_edges[key]
            edges.append(candidates)
            edge_scores += scores
        lattices = build_lattices(inputs, edges, self.vowels, self._morph_index)
        best_edges, path_scores, offsets, steps = (
            array.tolist()
            for array in lattice.find_best_paths(lattices, self._weights, np.array(edge_scores))
        )
        all_edges = list(chain.from_iterable(edges))
        return [
            SidePath(all_edges[edge], steps[start:end], score)
            for edge, score, start, end in zip(
                best_edges, path_scores, offsets, offsets[1:], strict=False
            )
        ]

    def is_rare_edge(self, item: SideInput, path: SidePath) -> bool:
        """Return whether the stem's edge differs from the lemma's as in few training rows."""
        rule = path.edge.rules[-1]
        return rule.kind == EDGE and self.rules.get((item.part_of_speech, rule), 0) < _RARE_RULE

    def _score_rules(self, part_of_speech: str, rules: Sequence[Rule]) -> float:
        return sum(
            math.log(self.rules.get((part_of_speech, rule)) or compute_rule_prior(rule))
            for rule in rules
        )
