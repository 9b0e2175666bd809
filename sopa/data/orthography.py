"""Statistics of how the training words are spelled, which decide what normalization keeps."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from math import log

from sopa.data.casing import DOTLESS_I, has_capital, to_lowercase

NGRAM_ORDER = 5
START, END, _CAPITALIZED_END = "\x02", "\x03", "\x04"

_MAX_SAMPLE_SIZE = 20_000
_COMMON_SHARE, _MIN_INNER_CAPITAL_SHARE, _UNIVERSAL_SHARE = 0.2, 0.01, 0.98
"""Shares of the words. A network learns to copy capitals only if they are common."""
_MIN_CAPITALIZED_COUNT, _MIN_TAG_OVERLAP = 20, 0.8
_DISCOUNT = 0.9


@dataclass(frozen=True)
class Orthography:
    """Plain data that a model file stores. The defaults stand for unknown training data."""

    word_count: int = 0
    character_counts: dict[str, int] = field(default_factory=dict)
    """The number of words that contain each character."""
    serialized_ngrams: str = field(default="{}", repr=False)
    """N-gram counts as JSON, which is parsed only when a word is ambiguous."""
    has_distinctive_initial: bool = False
    """Whether an initial capital carries information, as in German."""
    is_always_capitalized: bool = False
    has_inner_capitals: bool = False
    """Whether a capital may follow a prefix, as in Irish and Zulu."""
    is_case_sensitive: bool = False
    """Whether capitals are letters of their own, as in X-SAMPA."""
    is_uppercase: bool = False
    output_keeps_capital: bool = True
    """False if capitalized forms have lowercase lemmas, as in data from running text."""

    def get_share(self, character: str) -> float:
        """Return the fraction of words that contain `character`."""
        return self.character_counts.get(character, 0) / max(1, self.word_count)

    def count_ngram(self, ngram: str) -> int:
        """Count `ngram`, in which `START` and `END` are the word's boundaries."""
        counts = self._ngram_counts
        if ngram.endswith(END):
            return counts[ngram] + counts[ngram[:-1] + _CAPITALIZED_END]
        return counts[ngram]

    def has_all_ngrams(self, word: str) -> bool:
        """Whether `word` is a training word, or is composed entirely of their n-grams."""
        text = _pad_word(word, DOTLESS_I in self.character_counts)[:-1] + END
        return all(map(self.count_ngram, _split_ngrams(text)))

    def score_spelling(self, word: str, start: int = 0, end: int | None = None) -> float:
        """Return the log-probability of `word`, less the terms independent of `word[start:end]`."""
        counts, contexts = self._ngram_counts, self._context_counts
        text, score = _pad_word(word, DOTLESS_I in self.character_counts), 0.0
        stop = len(text) if end is None else min(len(text), end + 2 * (NGRAM_ORDER - 1))
        for index in range(start + NGRAM_ORDER - 1, stop):
            # Interpolated absolute discounting, from the shortest context to the longest.
            probability = 1 / (len(self.character_counts) + 2)
            for first in range(index, index - NGRAM_ORDER, -1):
                if (context := text[first:index]) not in contexts:
                    break
                total, distinct_count = contexts[context]
                count = max(0, counts[text[first : index + 1]] - _DISCOUNT)
                probability = (count + _DISCOUNT * distinct_count * probability) / total
            score += log(probability)
        return score

    @cached_property
    def _ngram_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for ngram, count in json.loads(self.serialized_ngrams).items():
            for start in range(len(ngram)):
                counts[ngram[start:]] += count
        return counts

    @cached_property
    def _context_counts(self) -> dict[str, tuple[int, int]]:
        """The total and the distinct number of characters that follow each context."""
        contexts: dict[str, tuple[int, int]] = {}
        for ngram, count in self._ngram_counts.items():
            total, distinct_count = contexts.get(ngram[:-1], (0, 0))
            contexts[ngram[:-1]] = total + count, distinct_count + 1
        return contexts


def _pad_word(word: str, has_dotless_i: bool) -> str:
    """Move an initial capital to the end marker, because the suffix predicts it best."""
    end = _CAPITALIZED_END if has_capital(word[:1]) else END
    return START * (NGRAM_ORDER - 1) + to_lowercase(word[:1], has_dotless_i) + word[1:] + end


def _split_ngrams(text: str) -> list[str]:
    return [text[i : i + NGRAM_ORDER] for i in range(len(text) - NGRAM_ORDER + 1)]


def _has_capitalized_tag(is_capitalized: Sequence[bool], tags: Sequence[Collection[str]]) -> bool:
    """Whether some tag, such as PROPN, occurs with nearly the same words as an initial capital."""
    capitalized_count = sum(is_capitalized)
    if not tags or capitalized_count < _MIN_CAPITALIZED_COUNT:
        return False
    totals = Counter(chain.from_iterable(tags))
    selected = (bundle for bundle, flag in zip(tags, is_capitalized, strict=True) if flag)
    return any(
        count >= _MIN_TAG_OVERLAP * max(capitalized_count, totals[tag])
        for tag, count in Counter(chain.from_iterable(selected)).items()
    )


def measure_orthography(
    words: Sequence[str], outputs: Sequence[str] = (), tags: Sequence[Collection[str]] = ()
) -> Orthography:
    """Measure `words`. `outputs` or `tags` are their targets, if the model predicts such."""
    step = max(1, -(-len(words) // _MAX_SAMPLE_SIZE))
    words, outputs, tags = words[::step], outputs[::step], tags[::step]
    if not words:
        return Orthography()
    character_counts = Counter(chain.from_iterable(map(set, words)))
    padded_words = (_pad_word(word, DOTLESS_I in character_counts) for word in set(words))
    ngram_counts = Counter(chain.from_iterable(map(_split_ngrams, padded_words)))
    is_capitalized = [has_capital(word[:1]) for word in words]
    initial_share = sum(is_capitalized) / len(words)
    inner_share = sum(has_capital(word[1:]) for word in words) / len(words)
    kept_capitals = [
        has_capital(output[:1])
        for output, flag in zip(outputs, is_capitalized, strict=False)
        if flag
    ]
    return Orthography(
        word_count=len(words),
        character_counts=dict(sorted(character_counts.items())),
        serialized_ngrams=json.dumps(
            ngram_counts, ensure_ascii=False, sort_keys=True, separators=(",", ":")
        ),
        has_distinctive_initial=initial_share >= _COMMON_SHARE
        or _has_capitalized_tag(is_capitalized, tags),
        is_always_capitalized=initial_share >= _UNIVERSAL_SHARE,
        has_inner_capitals=inner_share >= _MIN_INNER_CAPITAL_SHARE,
        is_case_sensitive=inner_share >= _COMMON_SHARE,
        is_uppercase=sum(map(str.isupper, words)) >= _UNIVERSAL_SHARE * len(words),
        output_keeps_capital=len(kept_capitals) < _MIN_CAPITALIZED_COUNT
        or 2 * sum(kept_capitals) >= len(kept_capitals),
    )
