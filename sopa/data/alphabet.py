"""Decide, for one character at a time, how a model with a given alphabet reads it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from sopa.data import characters
from sopa.data.casing import DOTLESS_I, has_capital, to_lowercase
from sopa.data.orthography import END, START, Orthography

_MIN_SHARE = 0.005
"""A mark in a smaller share of the training words is noise, not part of the orthography."""
_MAX_LOOKALIKE_RATIO = 0.05
"""A known character is replaced if it is this rare in relation to its look-alike."""
_EDGE_CONTEXT_LENGTH = 3


class Alphabet:
    """The characters that a model knows, and the statistics of their use."""

    def __init__(self, known_characters: Iterable[str], orthography: Orthography) -> None:
        self.characters, self.orthography = frozenset(known_characters), orthography
        self.has_dotless_i = DOTLESS_I in self.characters and not (
            orthography.get_share(DOTLESS_I) < _MAX_LOOKALIKE_RATIO * orthography.get_share("i")
        )
        self._accent_shares: Counter[str] = Counter()
        for character, count in orthography.character_counts.items():
            self._accent_shares[characters.split_stress_accent(character)[1] or character] += count

    def __contains__(self, character: str) -> bool:
        return character in self.characters

    def has_any_case(self, character: str) -> bool:
        cases = character, to_lowercase(character, self.has_dotless_i), character.upper()
        return not self.characters.isdisjoint(cases)

    def is_regular(self, character: str) -> bool:
        """Whether `character` is read as itself wherever a word contains it, edges aside."""
        return (
            character in self
            and not self.is_ignored(character)
            and not self.is_rare_accented_vowel(character)
            and not self.find_lookalikes(character)
            and not self.find_homoglyphs(character)
            and (self.orthography.is_case_sensitive or not has_capital(character))
        )

    def is_ignored(self, character: str) -> bool:
        """Whether `character` is an invisible character or a mark that the orthography lacks."""
        if character in characters.JOINERS:
            return character not in self
        if characters.is_invisible(character):
            return self.orthography.get_share(character) < _MIN_SHARE
        if character in characters.STRESS_ACCENTS and self.lacks_accent(character):
            return True
        return character not in self and characters.is_optional_mark(character)

    def lacks_accent(self, accent: str) -> bool:
        """Whether the orthography does not write the combining `accent` on vowels."""
        if word_count := self.orthography.word_count:
            return self._accent_shares[accent] < _MIN_SHARE * word_count
        return not any(accent in unicodedata.normalize("NFD", c) for c in self.characters)

    def is_rare_accented_vowel(self, character: str) -> bool:
        """Whether `character` has a stress accent that only loanwords have, as in English."""
        vowel, accent = characters.split_stress_accent(character)
        return bool(accent) and self.lacks_accent(accent) and self.has_any_case(vowel)

    def find_lookalikes(self, character: str) -> list[str]:
        """Return the look-alikes that training has instead of `character`, most frequent first."""
        if character in self and character in characters.CONTRASTIVE_LOOKALIKES:
            return []
        return self._select_replacements(character, characters.LOOKALIKES.get(character, ""))

    def find_homoglyphs(self, character: str) -> list[str]:
        """Like `find_lookalikes`, for letters of another script."""
        return self._select_replacements(character, characters.HOMOGLYPHS.get(character, ""))

    def _select_replacements(self, character: str, candidates: str) -> list[str]:
        get_share = self.orthography.get_share
        replacements = [
            candidate
            for candidate in candidates
            if candidate in self
            and (
                character not in self
                or get_share(character) < _MAX_LOOKALIKE_RATIO * get_share(candidate)
            )
        ]
        return sorted(replacements, key=get_share, reverse=True)

    def compose_letter(self, base: str, mark: str) -> str | None:
        """Return the known letter that a capital and a mark spell, as for the Greek U+0390."""
        if not unicodedata.combining(mark):
            return None
        letter = unicodedata.normalize("NFC", to_lowercase(base) + mark)
        return letter if letter in self and len(letter.upper()) > 1 else None

    def find_substitute(self, letter: str) -> str | None:
        """Return the known letter that differs least in case and diacritics, if there is one."""
        base_letter = characters.strip_diacritics(letter)
        # Try lowercase first: even if uppercase letters occur, they may be rare in training.
        candidates = letter.lower(), base_letter.lower(), letter.upper(), base_letter.upper()
        return next((candidate for candidate in candidates if candidate in self), None)

    def allows_at_edge(self, word: str, is_start: bool) -> bool:
        """Whether the punctuation at the start or the end of `word` belongs to the word."""
        typed = word[0 if is_start else -1]
        character = next(iter(self.find_lookalikes(typed)), typed)
        if character not in self:
            return False
        orthography = self.orthography
        count = orthography.count_ngram(START + character if is_start else character + END)
        if character in characters.APOSTROPHES + characters.HYPHENS or character.isalpha():
            return bool(count) or not orthography.word_count
        if count and orthography.has_all_ngrams(word):  # An abbreviation that training has.
            return True
        # Turkish questions end in a question mark, but only after the interrogative particle.
        length, text = _EDGE_CONTEXT_LENGTH, to_lowercase(word, self.has_dotless_i)
        context = START + text[:length] if is_start else text[-length:] + END
        return count >= _MIN_SHARE * orthography.word_count and bool(
            orthography.count_ngram(context)
        )
