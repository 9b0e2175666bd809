"""Detect words that are written as space-separated phonemes."""

import unicodedata
from statistics import fmean

import polars as pl

_SAMPLE_SIZE = 300
_MAX_MEAN_SYMBOL_LENGTH = 1.5
_MAX_SYMBOL_LENGTH = 3


def is_spaced_transcription(words: pl.Series) -> bool:
    """Return whether `words` are like `t aɪ p`, as opposed to multi-word expressions."""
    sample = words.gather_every(len(words) // _SAMPLE_SIZE + 1).to_list()
    if not sample or fmean(" " in word for word in sample) < 0.7:
        return False
    lengths = [_count_letters(symbol) for word in sample for symbol in word.split()]
    # ARPABET has two letters for each vowel and for some consonants.
    is_arpabet = all(word.isascii() and word.isupper() for word in sample) and max(lengths) <= 2
    return is_arpabet or (
        fmean(lengths) <= _MAX_MEAN_SYMBOL_LENGTH
        and fmean(length > _MAX_SYMBOL_LENGTH for length in lengths) < 0.01
    )


def _count_letters(symbol: str) -> int:
    """Count letters, not diacritics, length marks or tone digits; a Hangul syllable has several."""
    return sum(
        unicodedata.category(character) in ("Ll", "Lu", "Lo", "Mc")
        for character in unicodedata.normalize("NFD", symbol)
    )
