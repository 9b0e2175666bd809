"""Normalize a typed word to a network's symbols, and flag what was changed or refused."""

from typing import NamedTuple

from sopa.data.casing import capitalize_initial, has_capital, to_lowercase
from sopa.data.characters import format_symbols
from sopa.data.normalization import Normalization, Normalizer
from sopa.data.orthography import Orthography
from sopa.data.symbols import (
    HANGUL_SYLLABLES,
    Span,
    add_boundary_spans,
)
from sopa.data.text import MAX_WORD_LENGTH, normalize_text
from sopa.nn.vocabulary import Vocabulary
from sopa.tasks.base import CHARACTERS, JAMO, SPACED, Tokenizer

TOO_LONG = "too-long"
HAS_TAB = "has-tab"
TRUNCATED = "cut-short"
LONGER_THAN_TRAINED = "longer-than-trained"
READ_AS = "read-as:"
IGNORED = "ignored:"
REPLACED = "replaced:"
UNSEEN = "unseen:"

MAX_INPUT_LENGTH = 8 * MAX_WORD_LENGTH
"""Allows for whitespace and decomposed letters. Longer text is rejected without normalization."""

_BYTE_ORDER_MARK = "\ufeff"


class NormalizedWord(NamedTuple):
    word: str
    """The input in NFC, without surrounding whitespace."""
    letters: str
    """The network's input. Empty if the word is blank or rejected."""
    flags: tuple[str, ...]
    normalization: Normalization | None = None
    """None if `letters` is `word`, or is empty."""
    tags: str | None = None
    """The input's tags, for a task that reads them."""

    @property
    def text(self) -> str:
        """The whole input."""
        return f"{self.word}\t{self.tags}" if self.tags else self.word

    @property
    def source(self) -> str:
        """The network's source text."""
        return self.letters if self.tags is None else f"{self.letters}\t{self.tags}"


class WordNormalizer:
    """Normalizes words to the symbols of one network."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        orthography: Orthography | None = None,
        tokenizer: Tokenizer = CHARACTERS,
    ) -> None:
        self.symbols, self.tokenizer = frozenset(vocabulary.symbols), tokenizer
        self.max_length = vocabulary.longest or MAX_WORD_LENGTH
        characters = set(tokenizer.join(vocabulary.symbols)).union(*self.symbols)
        if tokenizer is JAMO:
            syllables = map(chr, HANGUL_SYLLABLES)
            characters.update(s for s in syllables if self.symbols.issuperset(tokenizer.split(s)))
        self.normalizer = Normalizer(characters, orthography)

    def normalize_word(self, text: str) -> NormalizedWord:
        if len(text) > MAX_INPUT_LENGTH:
            return _reject_long_word(text)
        word = normalize_text(text.strip().strip(_BYTE_ORDER_MARK))
        if len(word) > MAX_WORD_LENGTH:
            return _reject_long_word(word)
        if not word:
            return NormalizedWord("", "", ())
        normalization, letters = None, word
        flags: tuple[str, ...] = ()
        if not self.normalizer.is_plain(word) or (
            self.tokenizer is SPACED and not self.symbols.issuperset(SPACED.split(word))
        ):
            if "\t" in word and "\t" not in self.symbols:
                return NormalizedWord(word, "", (HAS_TAB,))
            normalization = self.normalizer.normalize(word)
            if self.tokenizer is SPACED:
                normalization = self._check_spaced_symbols(word, normalization)
            letters, flags = normalization.text, _build_flags(normalization)
        if (symbol_count := len(self.tokenizer.split(letters))) > MAX_WORD_LENGTH:
            return _reject_long_word(word)
        if symbol_count > self.max_length:
            flags = (LONGER_THAN_TRAINED, *flags)
        return NormalizedWord(word, letters, flags, normalization)

    def _check_spaced_symbols(self, word: str, normalization: Normalization) -> Normalization:
        """Separate a word that was typed without spaces, and report unseen phonemes whole."""
        text, spans, originals = normalization[:3]
        if " " not in text and (lengths := self._segment_text(text)):
            indices, start = [], 0
            for length in lengths:
                indices += [*range(start, start := start + length), -1]
            indices.pop()
            normalization = normalization._replace(
                text="".join(text[i] if i >= 0 else " " for i in indices),
                spans=tuple(spans[i] for i in indices),
                originals=tuple(originals[i] if i >= 0 else " " for i in indices),
            )
            text, spans, originals = normalization[:3]
        unseen = (
            typed
            for start, end in SPACED.locate(text)
            if (typed := word[spans[start][0] : spans[end - 1][1]])
            and (text[start:end] not in self.symbols or set(typed) & set(normalization.unseen))
        )
        return normalization._replace(unseen=tuple(dict.fromkeys(unseen)))

    def _segment_text(self, text: str) -> list[int]:
        """Return the lengths of the fewest known symbols that spell `text`, if any do."""
        max_symbol_length = max(map(len, self.symbols))
        lengths_by_end: dict[int, list[int]] = {0: []}
        for end in range(1, len(text) + 1):
            candidates = [
                [*lengths_by_end[start], end - start]
                for start in range(max(0, end - max_symbol_length), end)
                if start in lengths_by_end and text[start:end] in self.symbols
            ]
            if candidates:
                lengths_by_end[end] = min(candidates, key=len)
        return lengths_by_end.get(len(text), [])

    def normalize_output(self, normalized_word: NormalizedWord, output: str) -> str:
        """Return the lemma or copy `output` as the network would spell it for this word."""
        word, letters, _, normalization, _ = normalized_word
        if not output or (
            word and letters == word and self.symbols.issuperset(self.tokenizer.split(output))
        ):
            return output
        text = self.normalize_word(output).letters or output
        if normalization and normalization.casing == "upper" and text:
            # All capitals do not show the case of the initial, so both follow one decision.
            has_dotless_i = normalization.has_dotless_i
            if not has_capital(letters[0]):
                return to_lowercase(text[0], has_dotless_i) + text[1:]
            if (capitalized := capitalize_initial(text, has_dotless_i))[0] in self.symbols:
                return capitalized
        return text

    def locate_symbols(self, normalized_word: NormalizedWord) -> list[Span]:
        """Return the span in `^word$` of each symbol that the network reads, with `^` and `$`."""
        word, letters, _, normalization, _ = normalized_word
        spans = self.tokenizer.locate(letters)
        if normalization:
            typed_spans = normalization.spans
            spans = [(typed_spans[start][0], typed_spans[end - 1][1]) for start, end in spans]
        return add_boundary_spans(spans, len(word))


def _reject_long_word(word: str) -> NormalizedWord:
    shown = f"{word[:MAX_WORD_LENGTH]}…" if len(word) > MAX_WORD_LENGTH else word
    return NormalizedWord(shown, "", (f"{TOO_LONG}:{MAX_WORD_LENGTH}",))


def _build_flags(normalization: Normalization) -> tuple[str, ...]:
    symbols_by_prefix = {
        READ_AS: (normalization.text.replace(",", "U+002C"),) if normalization.is_ambiguous else (),
        IGNORED: normalization.ignored,
        REPLACED: normalization.replaced,
        UNSEEN: normalization.unseen,
    }
    return tuple(
        prefix + format_symbols(symbols) for prefix, symbols in symbols_by_prefix.items() if symbols
    )
