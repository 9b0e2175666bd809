"""A logistic regression meta-tagger that ranks all candidate tags of the taggers."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from zlib import crc32

import numpy as np
from scipy import sparse

from sopa.data.casing import DOTLESS_I, to_lowercase
from sopa.errors import SopaError
from sopa.tagging.combination.votes import NO_TRAINING_EXAMPLES_MESSAGE, Votes
from sopa.tagging.spelling import mask_digits
from sopa.tagging.taggers.base import MAX_CHOICES, Tagging

_MIN_PROBABILITY = 0.01
"""Alternative tags with a lower probability are not candidates."""
_PROBABILITY_FLOOR = 1e-3
_MIN_FEATURE_COUNT = 3
_MIN_PAIR_COUNT = 8
_PENALTIES = (200.0, 50.0, 12.5)
_NUMERIC_SCALE = 3.0
"""Scales the confidence features, so that the penalty mostly affects the many rare indicators."""


class Ranker:
    """Scores a candidate tag by the taggers' confidences and the neighbouring words and tags.

    With `choices=1` only each tagger's top tag is a candidate, as for the slides' classifiers.
    """

    def __init__(self, keys: np.ndarray, weights: np.ndarray, choices: int) -> None:
        self._keys, self._weights, self._choices = keys, weights, choices

    @classmethod
    def from_votes(cls, votes: Votes, gold: Sequence[str], choices: int = MAX_CHOICES) -> "Ranker":
        candidates = _Candidates(votes, choices)
        if not len(candidates.token):
            raise SopaError(NO_TRAINING_EXAMPLES_MESSAGE)
        is_correct = candidates.tag == votes.encode_tags(gold)[candidates.token]
        correct_rows = np.full(len(votes.text), -1)
        correct_rows[candidates.token[is_correct]] = np.flatnonzero(is_correct)
        incorrect_rows = np.flatnonzero(~is_correct & (correct_rows[candidates.token] >= 0))
        indicators = candidates.hash_indicators()
        keys, key_counts = np.unique(indicators, return_counts=True)
        keys = keys[key_counts >= _MIN_FEATURE_COUNT]
        matrix = candidates.build_matrix(keys, indicators)
        if len(incorrect_rows) < _MIN_PAIR_COUNT:
            # With too few training pairs, rank by the taggers' mean log-probability.
            weights = np.arange(matrix.shape[1]) < len(votes.taggers)
            return cls(keys, weights / len(votes.taggers), choices)

        # Pairwise ranking: classify the order of a correct and an incorrect candidate.
        signs = np.resize([1.0, -1.0], len(incorrect_rows))
        differences = (
            matrix[correct_rows[candidates.token[incorrect_rows]]] - matrix[incorrect_rows]
        )
        return cls(keys, _fit_weights(sparse.diags_array(signs) @ differences, signs), choices)

    def combine_votes(self, votes: Votes) -> Tagging:
        """Select the best candidates.

        The confidence is the softmax over a token's candidates, or the taggers' mean if it has only
        one.
        """
        candidates = _Candidates(votes, self._choices)
        ids, confidences = votes.top_ids[0].copy(), votes.probabilities[:, :, 0].mean(axis=0)
        if len(candidates.token):
            scores = (
                candidates.build_matrix(self._keys, candidates.hash_indicators()) @ self._weights
            )
            tokens, group_starts, group = np.unique(
                candidates.token, return_index=True, return_inverse=True
            )
            best_rows = np.lexsort((-scores, group))[group_starts]
            ids[tokens] = candidates.tag[best_rows]
            confidences[tokens] = 1 / np.bincount(group, np.exp(scores - scores[best_rows][group]))
        return Tagging(votes.names, ids[:, None], confidences[:, None])

    def explain_decisions(self, votes: Votes) -> dict[int, str]:
        disputed = np.flatnonzero(votes.disputed).tolist()
        return dict.fromkeys(disputed, "logistic regression, which has no rules")

    def get_state(self) -> dict[str, Any]:
        return {"keys": self._keys, "weights": self._weights, "choices": self._choices}


def _fit_weights(rows: sparse.csr_array, signs: np.ndarray) -> np.ndarray:
    """Fit the weights, selecting the L2 penalty by the log loss on the last third of `rows`.

    If one tagger is much more accurate than the others, a weak penalty overfits.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(fit_intercept=False, solver="newton-cg", warm_start=True)
    split_index, losses = 2 * len(signs) // 3, {}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for penalty in _PENALTIES:
            model.set_params(alpha=penalty).fit(rows[:split_index], signs[:split_index])
            margins = signs[split_index:] * model.decision_function(rows[split_index:])
            losses[penalty] = np.logaddexp(0, -margins).sum()
        model.set_params(alpha=min(losses, key=losses.__getitem__))
        return model.fit(rows, signs).coef_[0]


def _hash_strings(texts: Iterable[str]) -> np.ndarray:
    """Return CRC32 hashes, which unlike `hash` are stable across processes.

    A final 0 is appended as the value for index -1.
    """
    return np.array([*(crc32(text.encode()) for text in texts), 0], np.int64)


class _Candidates:
    """One row per candidate tag, for the tokens that have more than one candidate."""

    def __init__(self, votes: Votes, choices: int) -> None:
        self._votes = votes
        is_candidate = votes.probabilities >= _MIN_PROBABILITY
        is_candidate[:, :, 0], is_candidate[:, :, choices:] = True, False
        pairs = np.nonzero(is_candidate)[1] * len(votes.names) + votes.ids[is_candidate]
        token, tag = np.divmod(np.unique(pairs), max(len(votes.names), 1))
        is_ambiguous = np.bincount(token)[token] > 1
        self.token, self.tag = token[is_ambiguous], tag[is_ambiguous]

    def _hash_attributes(self, *attributes: str | None) -> np.ndarray:
        """Return a hash [tags + 1] of each tag's values for `attributes`."""
        return _hash_strings(
            map(" ".join, zip(*map(self._votes.get_attribute_values, attributes), strict=True))
        )

    def _iter_numeric_features(self) -> Iterator[np.ndarray]:
        ids, probabilities = (
            array[:, self.token] for array in (self._votes.ids, self._votes.probabilities)
        )
        is_match = ids == self.tag[:, None]
        tag_probabilities = (is_match * probabilities).sum(axis=2)
        yield from np.log(tag_probabilities + _PROBABILITY_FLOOR) / 2
        yield from tag_probabilities
        yield from is_match[:, :, 0]
        # The marginal probability of each of the candidate's attribute values.
        for attribute in ("Category", "Case", "Number", "Gender"):
            attribute_hashes = self._hash_attributes(attribute)
            marginals = (
                (attribute_hashes[ids] == attribute_hashes[self.tag, None]) * probabilities
            ).sum(axis=2)
            yield from np.log(marginals + _PROBABILITY_FLOOR) / 4

    def _iter_feature_crosses(self) -> Iterator[tuple[np.ndarray, ...]]:
        votes, token = self._votes, self.token
        # Merging the two kinds of i makes the features independent of the alphabet's capitals.
        words = [
            mask_digits(to_lowercase(form)).replace(DOTLESS_I, "i") for form in votes.text.forms
        ]
        word, suffix = _hash_strings(words), _hash_strings(w[-2:] for w in words)
        is_capitalised = np.array([form[0].isupper() for form in votes.text.forms], np.int64)[token]
        full_tag = self._hash_attributes(None)
        category_case = self._hash_attributes("Category", "Case")
        category_type = self._hash_attributes("Category", "Type")
        agreement = self._hash_attributes("Gender", "Number", "Case")
        case = self._hash_attributes("Case")
        gender_number = self._hash_attributes("Gender", "Number")
        category = self._hash_attributes("Category")
        tag = self.tag
        yield (full_tag[tag],)
        yield full_tag[tag], word[token]
        yield full_tag[tag], suffix[token]
        yield category_type[tag], is_capitalised
        voter_bitmask = (votes.top_ids[:, token] == tag).T @ 2 ** np.arange(len(votes.taggers))
        yield (voter_bitmask,)
        yield voter_bitmask, category_case[tag]
        yield voter_bitmask, word[token]
        for top_ids in votes.top_ids:
            yield category_case[tag], category_case[top_ids[token]], voter_bitmask
        # Use the most confident tagger's tag for each neighbour.
        most_confident = votes.probabilities[:, :, 0].argmax(axis=0)
        context_tags = np.append(votes.top_ids[most_confident, np.arange(len(most_confident))], -1)
        for offset in (-1, 1):
            neighbour = votes.text.find_neighbours(offset)[token]
            yield category_case[tag], word[neighbour]
            yield category_case[tag], category_case[context_tags[neighbour]], voter_bitmask
        for offset in (-2, -1, 1, 2):
            neighbour_tag = context_tags[votes.text.find_neighbours(offset)[token]]
            yield category_case[tag], category_type[neighbour_tag]
            same_case = case[tag] == case[neighbour_tag]
            agrees = (agreement[tag] == agreement[neighbour_tag]) + 2 * same_case
            yield category[tag], category[neighbour_tag], agrees, voter_bitmask
        is_verb = np.append(
            np.isin(votes.get_attribute_values("Category"), ["Verb", "VERB"]), False
        )
        is_verb[:-1] &= np.array(votes.get_attribute_values("Type")) != "auxiliary"
        for offset in (-1, 1):
            verb = votes.text.find_neighbours(offset, is_verb[context_tags[:-1]])[token]
            nearby_verb = np.where(np.abs(verb - token) <= 5, verb, -1)
            yield category_case[tag], word[nearby_verb]
            yield (
                category_case[tag],
                gender_number[tag] == gender_number[context_tags[nearby_verb]],
                nearby_verb < 0,
            )

    def hash_indicators(self) -> np.ndarray:
        """Return a 64-bit hash [rows, templates] of each feature template's values."""
        columns = []
        for template_id, values in enumerate(self._iter_feature_crosses(), start=1):
            key = np.full(len(self.token), template_id, np.int64)
            for value in values:
                key = key * 0x5851F42D4C957F2D + value
            columns.append(key)
        return np.stack(columns, axis=1)

    def build_matrix(self, keys: np.ndarray, indicators: np.ndarray) -> sparse.csr_array:
        """Return [rows, features]: the numeric features, then one indicator per sorted key."""
        numeric_features = np.stack(list(self._iter_numeric_features()), axis=1) * _NUMERIC_SCALE
        columns = np.searchsorted(keys, indicators)
        is_known = np.append(keys, 0)[columns] == indicators
        row_offsets = np.concatenate([[0], np.cumsum(is_known.sum(axis=1))])
        indicator_matrix = sparse.csr_array(
            (np.ones(row_offsets[-1]), columns[is_known], row_offsets), (len(is_known), len(keys))
        )
        return sparse.hstack([sparse.csr_array(numeric_features), indicator_matrix], format="csr")
