"""Classify symbols by their script's letter values, and encode each symbol as one character."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from sopa.data.symbols import compose_hangul, decompose_hangul, split_spaced_symbols
from sopa.errors import SopaError

_BASE_VOWELS = frozenset("aeiouæøœıəɛɔɪʊʌɑɒɐɘɜɤɨɯɵʉʏɚɝаеиоуыэюяієәөүұαεηιουωაეიოუաեէըիոօ")
_VOWEL_NAME_PARTS = ("VOWEL", "JUNGSEONG", "ARABIC FATHA", "ARABIC DAMMA", "ARABIC KASRA")
_HEBREW_VOWEL_POINTS = range(0x05B1, 0x05BC)
_AMBIGUOUS_LETTERS = "yýъ"
"""Vowels in some orthographies and consonants or signs in others."""
_VOWEL_QUALITIES = {
    ("back", "unrounded"): "aıɑɯɤʌаыα",
    ("back", "rounded"): "ouɔʊɒоуұοω",
    ("front", "unrounded"): "eiæɛɪеиэіәεηι",
    ("front", "rounded"): "yøœʏөү",
}
_PRIVATE_USE = range(0xF0000, 0xFFFFE)


@cache
def _is_vowel_letter(character: str) -> bool:
    name = unicodedata.name(character, "")
    return (
        (unicodedata.normalize("NFD", character)[0].lower() in _BASE_VOWELS and "SHORT" not in name)
        or any(part in name for part in _VOWEL_NAME_PARTS)
        or ord(character) in _HEBREW_VOWEL_POINTS
    )


def describe_vowel(symbol: str) -> tuple[str, ...]:
    """Return the usual backness and rounding of a vowel letter, or nothing if they are unknown."""
    base, *marks = list(unicodedata.normalize("NFD", symbol.lower()))
    for quality, letters in _VOWEL_QUALITIES.items():
        if base in letters:
            is_umlaut = base in "aou" and not {"\u0308", "\u030b"}.isdisjoint(marks)
            return ("front", quality[1]) if is_umlaut else quality
    return ()


def is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"


@cache
def is_punctuation(character: str) -> bool:
    """Return whether `character` belongs to no morph. An apostrophe may be a letter."""
    return unicodedata.category(character)[0] == "P" and character not in "'’·:"


class SymbolCodec:
    """Maps a word to a string with one character for each symbol of a notation, and back."""

    def __init__(self, notation: str = "characters", phonemes: Sequence[str] = ()) -> None:
        if len(phonemes) >= len(_PRIVATE_USE):
            raise SopaError(f"phonemes must have fewer than {len(_PRIVATE_USE):,} items.")
        self.notation, self.phonemes = notation, list(phonemes)
        self._codes = dict(zip(phonemes, map(chr, _PRIVATE_USE), strict=False))
        self._phonemes_by_code = {code: phoneme for phoneme, code in self._codes.items()}

    @classmethod
    def from_words(cls, notation: str, words: Iterable[str]) -> "SymbolCodec":
        if notation != "spaced":
            return cls(notation)
        phonemes = {symbol for word in words for symbol in split_spaced_symbols(word)}
        return cls(notation, sorted(symbol for symbol in phonemes if len(symbol) > 1))

    def encode(self, word: str) -> str:
        if self.notation == "spaced":
            # The first character stands in for an unseen phoneme.
            return "".join(self._codes.get(item, item[0]) for item in split_spaced_symbols(word))
        return decompose_hangul(word) if self.notation == "jamo" else word

    def decode(self, text: str) -> str:
        if self.notation == "spaced":
            return " ".join(self._phonemes_by_code.get(code, code) for code in text)
        return compose_hangul(text) if self.notation == "jamo" else text


def find_vowels(encoded_words: Sequence[str], codec: SymbolCodec) -> str:
    """Return the vowels of `encoded_words`, sorted."""
    alphabet = set().union(*encoded_words)
    vowels = {code for code in alphabet if _is_vowel_letter(codec.decode(code)[0])}
    for letter in sorted(alphabet.intersection(_AMBIGUOUS_LETTERS)):
        precedes_vowel = [
            part[:1] in vowels for word in encoded_words for part in word.split(letter)[1:]
        ]
        if sum(precedes_vowel) < 0.3 * len(precedes_vowel):
            vowels.add(letter)
    return "".join(sorted(vowels))
