"""A rule-based tagger: weighted grammar rules rescore the lexicon's readings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.taggers import grammar
from sopa.tagging.taggers.base import MAX_CHOICES, Tagging
from sopa.tagging.taggers.constraints import Rule, TagPredicate, TagTable
from sopa.tagging.taggers.search import Lattice, Transitions, decode_lattice

_QUOTES = frozenset("\"'»«„“”‘’")
_TRANSPARENT_THRESHOLD = 0.9
_BEAM_THRESHOLD = 1000
_PASS_COUNT = 2
"""Non-local rules use the posteriors of the previous pass as their context."""


class RuleTagger:
    """Learns only the lexicon; it uses no tag sequence statistics from the corpus."""

    def __init__(self, lexicon: Lexicon, rules: Sequence[Rule] = grammar.RULES) -> None:
        self._lexicon = lexicon
        self._table = TagTable(lexicon.tags, lexicon.tagset)
        rules = [rule for rule in rules if lexicon.tagset.is_slovene or not rule.slovene_only]
        self._non_local_rules = [rule for rule in rules if rule.scope != "previous"]
        # The last row and column are the sentence boundary, which is treated as punctuation.
        state_table = TagTable([*lexicon.tags, lexicon.tagset.period_tag], lexicon.tagset)
        pairs = np.zeros((len(lexicon.tags) + 1,) * 2, np.float32)
        for rule in rules:
            if rule.scope == "previous":
                combination_ids, agreement = state_table.compute_agreement(
                    rule.agreement_attributes
                )
                weights = np.where(agreement, rule.weight, rule.mismatch_weight).astype(np.float32)
                context_mask = rule.context.compute_mask(state_table)
                target_weights = weights[:, combination_ids] * rule.target.compute_mask(state_table)
                pairs[context_mask] += target_weights[combination_ids[context_mask]]
        pairs = np.exp(pairs)
        self._transitions = Transitions(
            pairs, np.zeros(0, np.int64), np.zeros(0), float(pairs.max())
        )

    @classmethod
    def from_corpus(cls, corpus: Corpus, lexicon: Lexicon) -> "RuleTagger":
        return cls(lexicon)

    def get_state(self) -> dict[str, Any]:
        return {}

    def tag(self, text: Text) -> Tagging:
        readings = self._lexicon.get_readings(text)
        tags = readings.tags[readings.word_indices]
        prior = readings.probabilities[readings.word_indices]
        reading_table = _ReadingTable(text, tags, prior, self._table)
        is_quote = np.array([form in _QUOTES for form in text.forms], bool)
        sequence_mask = (
            reading_table.compute_match_probability(grammar.TRANSPARENT) < _TRANSPARENT_THRESHOLD
        ) & ~is_quote
        reading_table.find_clauses(is_quote)
        sequence = text.select_tokens(sequence_mask)

        scores = prior.astype(np.float64)
        for remaining_passes in reversed(range(_PASS_COUNT)):
            lattice = Lattice.from_padded(
                sequence.starts, np.flatnonzero(sequence_mask), tags, scores
            )
            columns, posteriors = decode_lattice(
                lattice, self._transitions, _BEAM_THRESHOLD, MAX_CHOICES
            )
            probabilities = scores / scores.sum(axis=1, keepdims=True)
            probabilities[sequence_mask] = 0
            np.add.at(probabilities, (lattice.row_indices[:, None], columns), posteriors)
            if remaining_passes:
                reading_table.set_probabilities(probabilities)
                scores = prior * np.exp(reading_table.score_rules(self._non_local_rules))
        return Tagging.from_scores(self._lexicon.tags, tags, probabilities, top_columns=None)


class _ReadingTable:
    """The readings of a text as flat arrays, with their current probabilities."""

    def __init__(self, text: Text, tags: np.ndarray, prior: np.ndarray, table: TagTable) -> None:
        self._text, self._table, self._shape = text, table, tags.shape
        self._token_indices, self._column_indices = np.nonzero(prior)
        self._tag_ids = tags[self._token_indices, self._column_indices]
        self.set_probabilities(prior)

    def set_probabilities(self, probabilities: np.ndarray) -> None:
        self._probabilities = probabilities[self._token_indices, self._column_indices]

    def compute_match_probability(self, predicate: TagPredicate) -> np.ndarray:
        """Return the probability [tokens] that each token matches `predicate`."""
        weights = self._probabilities * predicate.compute_mask(self._table)[self._tag_ids]
        return np.bincount(self._token_indices, weights, len(self._text))

    def find_clauses(self, is_quote: np.ndarray) -> None:
        starts_clause = (self.compute_match_probability(grammar.CLAUSE_BOUNDARY) > 0.5) & ~is_quote
        starts_clause[self._text.starts[:-1]] = True
        # A coordinating conjunction starts a clause if there is a verb on each side of it.
        is_coordinator = self.compute_match_probability(grammar.COORDINATOR) > 0.5
        segment_indices = np.cumsum(starts_clause | is_coordinator)
        has_verb = np.bincount(segment_indices, self.compute_match_probability(grammar.VERB)) > 0.5
        self._clause_indices = np.cumsum(
            starts_clause
            | (is_coordinator & has_verb[segment_indices] & has_verb[segment_indices - 1])
        )

    def score_rules(self, rules: Sequence[Rule]) -> np.ndarray:
        """Return the summed weights [tokens, readings] of `rules`."""
        total = np.zeros(self._shape)
        for rule in rules:
            target_rows = np.flatnonzero(rule.target.compute_mask(self._table)[self._tag_ids])
            agreeing_probability, context_probability = self._compute_context_probabilities(
                rule, target_rows
            )
            if rule.scope == "absent":
                score = rule.weight * (1 - agreeing_probability)
            else:
                mismatch_probability = context_probability - agreeing_probability
                score = rule.weight * agreeing_probability
                score += rule.mismatch_weight * mismatch_probability
            total[self._token_indices[target_rows], self._column_indices[target_rows]] += score
        return total

    def _compute_context_probabilities(
        self, rule: Rule, target_rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the probabilities of an agreeing context and of any context, clipped to [0, 1]."""
        combination_ids, agreement = self._table.compute_agreement(rule.agreement_attributes)
        context_rows = np.flatnonzero(
            rule.context.compute_mask(self._table)[self._tag_ids] & (self._probabilities > 0)
        )
        token = self._token_indices[target_rows]
        target_combinations = combination_ids[self._tag_ids[target_rows]]

        def sum_by_group(group: np.ndarray, query_groups: np.ndarray) -> np.ndarray:
            # Allocate rows only for groups with a context match; the others map to the last row,
            # which is zero.
            context_groups, row = np.unique(
                group[self._token_indices[context_rows]], return_inverse=True
            )
            sums = np.zeros((len(context_groups) + 1, len(agreement)))
            np.add.at(
                sums,
                (row, combination_ids[self._tag_ids[context_rows]]),
                self._probabilities[context_rows],
            )
            rows = np.full(len(group) + 2, -1)
            rows[context_groups] = np.arange(len(context_groups))
            return np.stack(
                [
                    (sums @ agreement)[rows[query_groups], target_combinations],
                    sums.sum(axis=1)[rows[query_groups]],
                ]
            )

        token_indices = np.arange(len(self._text))
        if isinstance(rule.scope, tuple):
            probabilities = sum_by_group(
                token_indices, self._text.find_neighbours(-len(rule.scope) - 1)[token]
            )
            for distance, predicate in enumerate(reversed(rule.scope), start=1):
                neighbours = self._text.find_neighbours(-distance)[token]
                probabilities *= self.compute_match_probability(predicate)[neighbours]
        else:
            clause_sums = sum_by_group(self._clause_indices, self._clause_indices[token])
            probabilities = clause_sums - sum_by_group(token_indices, token)
        agreeing_probability, context_probability = np.clip(probabilities, 0, 1)
        return agreeing_probability, context_probability
