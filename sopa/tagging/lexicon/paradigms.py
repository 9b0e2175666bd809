"""Predicting unseen forms of known lemmas, by analogy with lemmas that share a suffix."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from sopa.data.text import count_common_prefix
from sopa.tagging.lexicon.suffixes import build_count_table

_MAX_ENDING_LENGTH = 6
_LEMMA_CONTEXT_LENGTH = 3
"""Lemmas of one word class inflect more similarly the longer their common suffix is."""
_BACKOFF_SCALE = 3.0
"""Scales the Witten-Bell backoff mass, which is too small here: most inflections are unseen."""
_FREQUENCY_POWER = 0.6

_Endings = dict[str, int]
"""Maps the suffix that a form adds to a stem to its row of tag counts."""
_Lexeme = tuple[_Endings, list[tuple[_Endings, float]]]
"""The endings for a lemma's shortest context, and for each context with its weight."""


class Paradigms:
    """Infers from `hiša, hiše` that `miza` has the form `mize`, and with which tags."""

    def __init__(self, entries: Iterable[tuple[str, str, int, int, int]], tag_count: int) -> None:
        """Each of `entries` is (form, lemma, word class, tag, count)."""
        lexeme_counts: Counter[tuple[str, int]] = Counter()
        keys, tags = [], []
        for form, lemma, word_class, tag, count in entries:
            lexeme_counts[lemma, word_class] += count
            stem_length = count_common_prefix(form, lemma)
            for context in _list_contexts(lemma):
                keys.append((word_class, context, lemma[stem_length:], form[stem_length:]))
                tags.append(tag)
        index, self._tag_counts = build_count_table(
            keys, np.array(tags), np.ones(len(tags)), tag_count
        )
        endings: dict[tuple[int, str, str], _Endings] = defaultdict(dict)
        totals: dict[tuple[int, str], float] = defaultdict(float)
        type_counts: dict[tuple[int, str], int] = defaultdict(int)
        row_totals = self._tag_counts.sum(axis=1).tolist()
        row_type_counts = np.diff(self._tag_counts.indptr).tolist()
        for (word_class, context, lemma_ending, form_ending), row in index.items():
            endings[word_class, context, lemma_ending][form_ending] = row
            totals[word_class, context] += row_totals[row]
            type_counts[word_class, context] += row_type_counts[row]

        self._lexemes_by_stem: dict[str, list[_Lexeme]] = defaultdict(list)
        for (lemma, word_class), count in lexeme_counts.items():
            # Witten-Bell interpolation, from the longest context to the shortest.
            contexts, weight, weights = _list_contexts(lemma), count**_FREQUENCY_POWER, []
            for context in contexts:
                backoff_mass = _BACKOFF_SCALE * type_counts[word_class, context]
                weights.append(weight / (totals[word_class, context] + backoff_mass))
                weight = weights[-1] * backoff_mass
            for stem_length in range(max(min(2, len(lemma)), len(lemma) - 4), len(lemma) + 1):
                lemma_ending = lemma[stem_length:]
                if all_endings := endings.get((word_class, contexts[-1], lemma_ending)):
                    levels = [
                        (level_endings, weight)
                        for context, weight in zip(contexts, weights, strict=True)
                        if (level_endings := endings.get((word_class, context, lemma_ending)))
                    ]
                    self._lexemes_by_stem[lemma[:stem_length]].append((all_endings, levels))

    def guess_tags(self, forms: Sequence[str]) -> sparse.csr_array:
        """Return a score [forms, tags] for each tag with which a known lemma predicts a form."""
        offsets, rows, weights = [0], [], []
        for form in forms:
            for stem_length in range(max(1, len(form) - _MAX_ENDING_LENGTH), len(form) + 1):
                if lexemes := self._lexemes_by_stem.get(form[:stem_length]):
                    form_ending = form[stem_length:]
                    for all_endings, levels in lexemes:
                        if form_ending in all_endings:
                            for level_endings, weight in levels:
                                if form_ending in level_endings:
                                    rows.append(level_endings[form_ending])
                                    weights.append(weight)
            offsets.append(len(rows))
        mixture = sparse.csr_array(
            (np.array(weights, np.float32), np.array(rows, int), offsets),
            shape=(len(forms), self._tag_counts.shape[0]),
        )
        return mixture @ self._tag_counts


def _list_contexts(lemma: str) -> list[str]:
    """Return the suffixes of `lemma` that condition its inflection, the longest first."""
    context = f"  {lemma}"[-_LEMMA_CONTEXT_LENGTH:]
    return [context[start:] for start in range(_LEMMA_CONTEXT_LENGTH)]
