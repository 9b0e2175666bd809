"""A word's candidate tags, from corpus counts, its lemma's paradigm and its suffix."""

from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.lexicon.paradigms import Paradigms
from sopa.tagging.lexicon.selection import EVIDENCE_SIZE, select_readings
from sopa.tagging.lexicon.suffixes import SuffixModel, build_count_table
from sopa.tagging.spelling import Spelling
from sopa.tagging.tagsets import TAGSETS, Tagset

MAX_READINGS = 32
_MIN_PROBABILITY = 1e-4
_MAX_RARE_COUNT = 3
_CHUNK_SIZE = 1024
_MIN_FINAL_WORD_LENGTH, _MAX_FINAL_WORD_LENGTH = 4, 16
# Evidence weights, in units of corpus occurrences.
_PARADIGM_WEIGHT = 10.0
_SUFFIX_WEIGHT = 0.05
_SYNCRETISM_WEIGHT = 1.0
_MAX_SUFFIX_LENGTH = 4

_LEADING_PUNCTUATION = frozenset(":\"'»«„“”‘’(-–—•*")


class Shape(IntEnum):
    LOWER = 0
    CAPITAL = 1
    UPPER = 2
    NUMBER = 3
    SYMBOL = 4
    INITIAL = 5
    """Capitalised in sentence-initial position."""


def classify_shape(form: str, is_initial: bool) -> int:
    if form[0].isupper():
        if len(form) > 1 and form.isupper():
            return Shape.UPPER.value
        return Shape.INITIAL.value if is_initial else Shape.CAPITAL.value
    if form[0].isalpha():
        return Shape.LOWER.value
    return Shape.NUMBER.value if any(map(str.isalnum, form)) else Shape.SYMBOL.value


def find_initial_tokens(text: Text) -> list[bool]:
    """Return whether each token is preceded only by quotes or dashes in its sentence."""
    is_initial = [False] * (len(text) + 1)
    for index in text.starts[:-1].tolist():
        is_initial[index] = True
        while (
            index < len(text)
            and text.forms[index] in _LEADING_PUNCTUATION
            and not is_initial[index + 1]
        ):
            index += 1
            is_initial[index] = True
    return is_initial[:-1]


@dataclass(frozen=True, eq=False)
class Readings:
    """The candidate tags of a text's distinct words."""

    word_indices: np.ndarray
    """[tokens]: each token's row in the other arrays."""
    words: list[str]
    """The lexicon key of each row."""
    tags: np.ndarray
    """[words, readings]"""
    probabilities: np.ndarray
    """[words, readings]: P(tag | word) in descending order, padded with 0."""
    evidence: np.ndarray
    """[words, readings, EVIDENCE_SIZE]: the unweighted evidence of each kind."""
    shapes: np.ndarray
    counts: np.ndarray
    """[words]: occurrences in the lexicon's corpus."""


class Lexicon:
    """The vocabulary of a training corpus, with a guesser for unknown words."""

    def __init__(self, entries: dict[tuple[str, str, str, bool], int], tagset: Tagset) -> None:
        """`entries` maps (form, lemma, tag, is sentence-initial) to an occurrence count."""
        self.entries, self.tagset = entries, tagset
        self.tags = sorted({tag for _, _, tag, _ in entries})
        self.tag_ids = {tag: index for index, tag in enumerate(self.tags)}
        self.spelling = Spelling({form for form, _, _, _ in entries})
        self._cached_readings: tuple[Text, Readings] | None = None

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> "Lexicon":
        text = corpus.text
        rows = zip(text.forms, corpus.lemmas, corpus.tags, find_initial_tokens(text), strict=True)
        return cls(Counter(rows), corpus.tagset)

    def get_state(self) -> dict[str, Any]:
        # One string loads many times faster than a list of them.
        rows = (
            f"{form}\t{lemma}\t{tag}\t{is_initial:d}\t{count}"
            for (form, lemma, tag, is_initial), count in self.entries.items()
        )
        return {"tagset": self.tagset.name, "entries": "\n".join(rows)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Lexicon":
        rows = (row.split("\t") for row in state["entries"].split("\n"))
        entries = {
            (form, lemma, tag, is_initial == "1"): int(count)
            for form, lemma, tag, is_initial, count in rows
        }
        return cls(entries, TAGSETS[state["tagset"]])

    @cached_property
    def _guesser(self) -> "_Guesser":
        return _Guesser(self)

    def get_readings(self, text: Text) -> Readings:
        # Cache the last result: taggers that share a lexicon query the same text consecutively.
        if self._cached_readings is None or self._cached_readings[0] is not text:
            self._cached_readings = text, self._compute_readings(text)
        return self._cached_readings[1]

    def _compute_readings(self, text: Text) -> Readings:
        word_index: dict[tuple[str, bool], int] = {}
        tokens = zip(text.forms, find_initial_tokens(text), strict=True)
        word_indices = np.array(
            [word_index.setdefault(token, len(word_index)) for token in tokens], np.int64
        )
        words = [
            (classify_shape(form, is_initial), self.spelling.normalize_word(form))
            for form, is_initial in word_index
        ]
        width = min(MAX_READINGS, len(self.tags))
        tags = np.zeros((len(words), width), np.int32)
        scores = np.zeros((len(words), width), np.float32)
        evidence = np.zeros((len(words), width, EVIDENCE_SIZE), np.float32)
        counts = np.zeros(len(words), np.float32)
        for start in range(0, len(words), _CHUNK_SIZE):
            chunk = slice(start, start + _CHUNK_SIZE)
            tags[chunk], scores[chunk], evidence[chunk], counts[chunk] = (
                self._guesser.guess_readings(words[chunk], width)
            )
        scores /= scores.sum(axis=1, keepdims=True)
        scores[scores < _MIN_PROBABILITY] = 0
        shapes, keys = np.array([shape for shape, _ in words], int), [word for _, word in words]
        return Readings(word_indices, keys, tags, scores, evidence, shapes, counts)


class _Guesser:
    """Sums four kinds of evidence for a tag, each measured in corpus occurrences."""

    def __init__(self, lexicon: Lexicon) -> None:
        tag_count, normalize_word = len(lexicon.tags), cache(lexicon.spelling.normalize_word)
        merged_counts: Counter[tuple[int, str, str, int]] = Counter()
        for (form, lemma, tag, is_initial), count in lexicon.entries.items():
            shape = classify_shape(form, is_initial)
            if shape == Shape.INITIAL:
                is_proper_noun = lemma[0].isupper() and (
                    lemma != form or _is_proper_noun(lexicon.tagset, tag)
                )
                shape = Shape.CAPITAL.value if is_proper_noun else Shape.LOWER.value
            key = shape, normalize_word(form), normalize_word(lemma), lexicon.tag_ids[tag]
            merged_counts[key] += count
        shapes, forms, lemmas, tag_list = zip(*merged_counts, strict=True)
        words = list(zip(shapes, forms, strict=True))
        tags, counts = np.array(tag_list), np.array(list(merged_counts.values()))

        self._shape_form_index, self._shape_form_counts = build_count_table(
            words, tags, counts, tag_count
        )
        self._form_index, self._form_counts = build_count_table(forms, tags, counts, tag_count)
        self._form_totals = self._form_counts.sum(axis=1)

        # [tags, tags]: how often two tags occur with the same form.
        has_tag = self._form_counts.sign()
        cooccurrences = has_tag.T @ has_tag
        self._syncretism = sparse.csr_array(cooccurrences / (cooccurrences.diagonal()[:, None] + 1))

        class_names = [lexicon.tagset.get_word_class(tag) for tag in lexicon.tags]
        classes = np.unique(class_names, return_inverse=True)[1]
        self._paradigms = Paradigms(
            zip(forms, lemmas, classes[tags].tolist(), tag_list, counts.tolist(), strict=True),
            tag_count,
        )

        # [shapes, tags]: the compatibility of a shape with a tag's word class; e.g. a lowercase
        # word is unlikely to be a proper noun.
        shape_weights = np.full((len(Shape), classes.max() + 1), 0.01)
        np.add.at(shape_weights, (np.array(shapes), classes[tags]), counts)
        shape_weights /= shape_weights.sum(axis=0)
        shape_weights[[Shape.INITIAL, Shape.NUMBER, Shape.SYMBOL]] = 1
        shape_weights[Shape.UPPER] = np.sqrt(shape_weights[Shape.UPPER])
        self._shape_weights = shape_weights[:, classes].astype(np.float32)

        rare = self._form_totals[[self._form_index[form] for form in forms]] <= _MAX_RARE_COUNT
        rare = np.flatnonzero(rare | (np.array(shapes) >= Shape.NUMBER))
        prior = np.bincount(tags, minlength=tag_count) / len(tags)
        self._suffixes = SuffixModel(
            [words[index] for index in rare],
            tags[rare],
            np.ones(len(rare)),
            prior,
            range(_MAX_SUFFIX_LENGTH + 1),
        )

    def _find_final_word(self, form: str) -> int:
        """Return the row of the longest known word that `form` ends with, as in `un-known`."""
        first_start = max(1, len(form) - _MAX_FINAL_WORD_LENGTH)
        for start in range(first_start, len(form) - _MIN_FINAL_WORD_LENGTH + 1):
            if (row := self._form_index.get(form[start:])) is not None:
                return row
        return -1

    def guess_readings(self, words: list[tuple[int, str]], width: int) -> tuple[np.ndarray, ...]:
        """Return the result of `select_readings`, and each word's corpus frequency [words]."""
        shapes, forms = np.array([shape for shape, _ in words]), [form for _, form in words]
        form_rows = [self._form_index.get(form, -1) for form in forms]
        frequencies, form_counts = self._form_totals[form_rows], self._form_counts[form_rows]
        evidence = [
            self._shape_form_counts[[self._shape_form_index.get(word, -1) for word in words]],
            form_counts,
            self._paradigms.guess_tags(forms),
            self._form_counts[list(map(self._find_final_word, forms))].sign(),
            form_counts @ self._syncretism,
        ]
        # The more frequent a word is, the less likely it is to have an unobserved tag.
        weights = (1 + frequencies[:, None]) ** -0.5 * np.array(
            [_SYNCRETISM_WEIGHT, _PARADIGM_WEIGHT, _SUFFIX_WEIGHT]
        )
        weights[:, 0] /= np.maximum(frequencies, 1)

        # Capitalisation may mark a proper noun or only the position in the text, so average the
        # lowercase and capitalised estimates.
        ambiguous_indices = np.flatnonzero((shapes == Shape.INITIAL) | (shapes == Shape.UPPER))
        suffixes = self._suffixes.predict_proba(words)
        suffixes[shapes == Shape.INITIAL] = 0
        for shape in (Shape.LOWER.value, Shape.CAPITAL.value):
            variants = [(shape, forms[index]) for index in ambiguous_indices]
            suffixes[ambiguous_indices] += self._suffixes.predict_proba(variants) / 2
        readings = select_readings(evidence, suffixes, weights, self._shape_weights, shapes, width)
        return *readings, frequencies


def _is_proper_noun(tagset: Tagset, tag: str) -> bool:
    return tagset.get_grammar_attributes(tag).get("Type") == "proper"
