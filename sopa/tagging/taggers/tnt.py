"""TnT (Brants 2000): a trigram hidden Markov model with deleted interpolation."""

from functools import cached_property
from typing import Any

import numpy as np

from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.lexicon.suffixes import SuffixModel, build_count_table
from sopa.tagging.taggers.base import MAX_CHOICES, Tagging
from sopa.tagging.taggers.search import Lattice, Transitions, decode_lattice

_MAX_RARE_COUNT = 10
_MAX_SUFFIX_LENGTH = 10
_SENTENCES_PER_BATCH = 100
# Keeps transition weights positive when the unigram weight is 0, as in a very small corpus.
_PROBABILITY_FLOOR = 1e-30


class TnT:
    """A trigram HMM tagger. With `guesser`, candidate tags come from the shared lexicon.

    Otherwise it follows Brants's paper and NLTK: a known word has only its observed tags, and an
    unknown word is scored by its suffix. `capitals` adds capitalisation to the state.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        trigrams: np.ndarray,
        counts: np.ndarray,
        guesser: bool,
        capitals: bool,
        beam: float,
    ) -> None:
        self._lexicon = lexicon
        self._state = {
            "trigrams": trigrams,
            "counts": counts,
            "guesser": guesser,
            "capitals": capitals,
            "beam": beam,
        }
        self.guesser, self.capitals, self.beam = guesser, capitals, beam
        state_count = _count_states(lexicon, capitals)
        # Marginalise the trigram counts to get the lower-order counts.
        history, last = np.divmod(trigrams, state_count)
        middle = history % state_count
        self._unigrams = np.bincount(last, counts, state_count)
        middle_counts = np.bincount(middle, counts, state_count)[middle]
        history_counts = _sum_by_key(history, counts)
        bigram_counts = _sum_by_key(trigrams % state_count**2, counts)
        total = counts.sum()

        # Deleted interpolation: each trigram's count goes to the order with the highest
        # leave-one-out estimate.
        estimates = np.stack(
            [
                (self._unigrams[last] - 1) / max(total - 1, 1),
                (bigram_counts - 1) / np.maximum(middle_counts - 1, 1),
                (counts - 1) / np.maximum(history_counts - 1, 1),
            ]
        )
        is_best = estimates == estimates.max(axis=0)
        self.lambdas = (is_best / is_best.sum(axis=0)) @ counts / total

        if guesser:
            # The guesser may propose an unseen combination of tag and capitalisation.
            self._unigrams = np.maximum(self._unigrams, 0.5)
        unigram = (self.lambdas[0] * self._unigrams / total + _PROBABILITY_FLOOR).astype(np.float32)
        pairs = np.tile(unigram, (state_count, 1))
        pairs[middle, last] = unigram[last] + self.lambdas[1] * bigram_counts / middle_counts
        self._transitions = Transitions(
            pairs, trigrams, self.lambdas[2] * counts / history_counts, 1.0
        )

    @classmethod
    def from_corpus(
        cls,
        corpus: Corpus,
        lexicon: Lexicon,
        guesser: bool = True,
        capitals: bool = False,
        beam: float = 1000,
    ) -> "TnT":
        state_count = _count_states(lexicon, capitals)
        states = np.array([lexicon.tag_ids[tag] for tag in corpus.tags], np.int64)
        if capitals:
            states += len(lexicon.tags) * _get_capitalised_mask(corpus.text.forms)
        # Insert two boundary states between sentences, and skip trigrams that end in both.
        padded = np.insert(states, np.repeat(corpus.text.starts, 2), state_count - 1)
        keys = (padded[:-2] * state_count + padded[1:-1]) * state_count + padded[2:]
        trigrams, counts = np.unique(
            keys[keys % state_count**2 != state_count**2 - 1], return_counts=True
        )
        return cls(lexicon, trigrams, counts, guesser, capitals, beam)

    def get_state(self) -> dict[str, Any]:
        return self._state

    def tag(self, text: Text) -> Tagging:
        if self.guesser:
            readings = self._lexicon.get_readings(text)
            is_capitalised = np.zeros(len(readings.tags), bool)
            is_capitalised[readings.word_indices] = self.capitals and _get_capitalised_mask(
                text.forms
            )
            states = readings.tags + len(self._lexicon.tags) * is_capitalised[:, None]
            # Bayes's rule without the factor P(word), which is the same for all tags of a word.
            emissions = readings.probabilities / self._unigrams[states]
            ids, scores = self._decode_tags(
                Lattice.from_padded(text.starts, readings.word_indices, states, emissions)
            )
        else:
            # Decode in batches to bound memory: an unknown word has a score for every tag.
            sentences = text.get_sentences()
            batch_results = [
                self._decode_tags(
                    self._build_brants_lattice(
                        Text.of(sentences[start : start + _SENTENCES_PER_BATCH])
                    )
                )
                for start in range(0, len(sentences) or 1, _SENTENCES_PER_BATCH)
            ]
            ids, scores = (np.concatenate(arrays) for arrays in zip(*batch_results, strict=True))
        return Tagging.from_scores(
            self._lexicon.tags, ids, scores, top_columns=np.zeros(len(ids), int)
        )

    def _decode_tags(self, lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
        columns, posteriors = decode_lattice(lattice, self._transitions, self.beam, MAX_CHOICES)
        states = lattice.states[lattice.offsets[lattice.row_indices, None] + columns]
        return states % len(self._lexicon.tags), posteriors

    @cached_property
    def _brants_model(self) -> tuple[dict[str, int], Any, np.ndarray, SuffixModel]:
        lexicon = self._lexicon
        forms = [form for form, *_ in lexicon.entries]
        tags = np.array([lexicon.tag_ids[tag] for _, _, tag, _ in lexicon.entries])
        counts = np.array(list(lexicon.entries.values()))
        index, table = build_count_table(forms, tags, counts, len(lexicon.tags))
        prior = np.bincount(tags, counts) / counts.sum()
        rare = np.flatnonzero(table.sum(axis=1)[[index[form] for form in forms]] <= _MAX_RARE_COUNT)
        suffixes = SuffixModel(
            [(forms[row][0].isupper(), forms[row]) for row in rare],
            tags[rare],
            counts[rare],
            prior,
            range(1, _MAX_SUFFIX_LENGTH + 1),
            theta=float(prior.std(ddof=1)) if len(prior) > 1 else 0,
        )
        return index, table, prior, suffixes

    def _build_brants_lattice(self, text: Text) -> Lattice:
        index, table, prior, suffixes = self._brants_model
        # Known words take the first rows, and unknown ones the rest.
        distinct = dict.fromkeys(text.forms)
        known = [form for form in distinct if form in index]
        unknown = [form for form in distinct if form not in index]
        rows = {form: row for row, form in enumerate(known + unknown)}
        known_counts, tag_count = table[[index[form] for form in known]], len(prior)
        state_offsets = (
            tag_count * (_get_capitalised_mask(known + unknown) & self.capitals)
        ).astype(np.int32)
        known_states = known_counts.indices + np.repeat(
            state_offsets[: len(known)], np.diff(known_counts.indptr)
        )
        unknown_states = np.arange(tag_count, dtype=np.int32) + state_offsets[len(known) :, None]
        unknown_emissions = suffixes.predict_proba([(form[0].isupper(), form) for form in unknown])
        unknown_emissions /= prior.astype(np.float32)
        return Lattice(
            text.starts,
            np.array([rows[form] for form in text.forms], np.int64),
            np.concatenate(
                [known_counts.indptr, known_counts.nnz + tag_count * np.arange(1, len(unknown) + 1)]
            ),
            np.concatenate([known_states, unknown_states.ravel()], dtype=np.int32),
            np.concatenate(
                [known_counts.data / self._unigrams[known_states], unknown_emissions.ravel()],
                dtype="f4",
            ),
        )


def _count_states(lexicon: Lexicon, capitals: bool) -> int:
    return len(lexicon.tags) * (1 + capitals) + 1


def _get_capitalised_mask(forms: list[str]) -> np.ndarray:
    return np.array([form[0].isupper() for form in forms], bool)


def _sum_by_key(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return, for each item, the sum of `counts` over the items with the same key."""
    inverse = np.unique(keys, return_inverse=True)[1]
    return np.bincount(inverse, counts)[inverse]
