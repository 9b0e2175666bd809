"""Derive the lemma of an unknown form from the corpus's lemmas and suffix replacements."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from sopa.data.text import count_common_prefix
from sopa.tagging.tagsets import Tagset

_MAX_ENDING_LENGTH = 6
_MIN_STEM_LENGTH = 2
_MIN_SHARED_LENGTH, _MAX_SHARED_LENGTH = 5, 8
"""With a shorter common suffix, the edit decoder is more accurate than an analogy."""


class LemmaAnalogies:
    """Each of `rows` is a lowercase word, its tag and its lowercase lemma."""

    def __init__(self, rows: Iterable[tuple[str, str, str]], tagset: Tagset) -> None:
        self._get_word_class = cache(tagset.get_word_class)
        self._get_category = cache(lambda tag: tagset.get_attributes(tag)["Category"])
        self._lemmas: set[tuple[str, str]] = set()
        self._replacements: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._lemma_suffixes: dict[tuple[str, str], str | None] = {}
        """By tag and word suffix; None if the words disagree."""
        for word, tag, lemma in rows:
            self._lemmas.add((lemma, self._get_word_class(tag)))
            self._lemmas.add((lemma, self._get_category(tag)))
            stem_length = count_common_prefix(word, lemma)
            self._replacements[tag, word[stem_length:]][lemma[stem_length:]] += 1
            for start in _list_suffix_starts(word):
                key, suffix = (tag, word[start:]), lemma[start:] if start <= stem_length else None
                if self._lemma_suffixes.setdefault(key, suffix) != suffix:
                    self._lemma_suffixes[key] = None

    def find_known_lemma(self, word: str, tag: str) -> str | None:
        """Infer from `hiše` and `hiša` that `mize` with the same tag has the known lemma `miza`."""
        first_start = max(_MIN_STEM_LENGTH, len(word) - _MAX_ENDING_LENGTH)
        candidates = [
            (count, word[:start] + ending)
            for start in range(first_start, len(word) + 1)
            if (endings := self._replacements.get((tag, word[start:])))
            for ending, count in endings.items()
        ]
        for group in (self._get_word_class(tag), self._get_category(tag)):
            if known := [item for item in candidates if (item[1], group) in self._lemmas]:
                return max(known)[1]
        return None

    def transfer_suffix(self, word: str, tag: str) -> str | None:
        """Infer from `pišem` and `pisati` that `zapišem` with the same tag has `zapisati`."""
        for start in _list_suffix_starts(word):
            if suffix := self._lemma_suffixes.get((tag, word[start:])):
                return word[:start] + suffix
        return None


def _list_suffix_starts(word: str) -> range:
    return range(max(0, len(word) - _MAX_SHARED_LENGTH), len(word) - _MIN_SHARED_LENGTH + 1)
