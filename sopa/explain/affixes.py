"""Extract the affixes by which a form differs from its lemma."""

from difflib import SequenceMatcher
from typing import NamedTuple

from sopa.data.symbols import compose_hangul, decompose_hangul
from sopa.data.text import count_common_prefix

_MAX_MEAN_PHONEME_WIDTH = 3
"""In characters, with the space. The words of a phrase are longer."""


class AffixChange(NamedTuple):
    """The prefixes and suffixes around the common stem of a form and its lemma."""

    prefix: str
    suffix: str
    lemma_prefix: str
    lemma_suffix: str

    def __str__(self) -> str:
        """Format as, for example, `-ban`, `-ék → -e` or `ge- -t → -en`."""
        form = _format_affixes(self.prefix, self.suffix) or "∅"
        lemma = _format_affixes(self.lemma_prefix, self.lemma_suffix)
        return f"{form} → {lemma}" if lemma else form


def _format_affixes(prefix: str, suffix: str) -> str:
    return f"{prefix and prefix + '-'} {suffix and '-' + suffix}".strip()


def find_affix_change(form: str, lemma: str) -> AffixChange:
    """Split `form` and `lemma` around their stem, the longest common substring.

    The stem extends across single-letter substitutions (tűz, tüz). It may end within a Hangul
    syllable, but not within one of several space-separated phonemes.
    """
    if " " in lemma and _is_spaced(form) and _is_spaced(lemma):
        form_symbols, lemma_symbols = form.split(" "), lemma.split(" ")
        return AffixChange(*map(" ".join, _split_affixes(form_symbols, lemma_symbols)))
    if (jamo := decompose_hangul(form)) != form:
        affixes = _split_affixes(jamo, decompose_hangul(lemma))
        return AffixChange(*map(compose_hangul, affixes))
    return AffixChange(*_split_affixes(form, lemma))


def _is_spaced(text: str) -> bool:
    return len(text) <= _MAX_MEAN_PHONEME_WIDTH * (text.count(" ") + 1)


def _split_affixes[Symbols: (str, list[str])](form: Symbols, lemma: Symbols) -> tuple[Symbols, ...]:
    start, lemma_start, length = 0, 0, count_common_prefix(form, lemma)
    if 2 * length < len(lemma):
        start, lemma_start, length = SequenceMatcher(None, form, lemma, False).find_longest_match()
    end, lemma_end = start + length, lemma_start + length
    while length := count_common_prefix(form[end + 1 :], lemma[lemma_end + 1 :]):
        end, lemma_end = end + 1 + length, lemma_end + 1 + length
    return form[:start], form[end:], lemma[:lemma_start], lemma[lemma_end:]
