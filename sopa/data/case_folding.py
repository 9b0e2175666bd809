"""Convert a typed word to the letter case of the training data."""

import re
import unicodedata
from functools import partial

from sopa.data.alphabet import Alphabet
from sopa.data.casing import (
    DOTLESS_I,
    DOTTED_CAPITAL_I,
    Casing,
    capitalize_initial,
    has_accent,
    has_capital,
    is_all_capitals,
    remove_greek_accents,
    to_lowercase,
    to_uppercase,
)
from sopa.data.letters import Letter, join_letters, select_spelling

_ASCII_CAPITAL_I_PENALTY = 4.0
"""The log-odds against a writer of Turkish typing I for the capital of i."""
_WORD_PATTERN = re.compile(r"\w+")
_GREEK_NUCLEUS_PATTERN = re.compile("[αεο][ιυ]|[αεηιουωϊϋ]")
_ACCENTABLE_SYLLABLE_COUNT = 3
"""A Greek word of several syllables has its accent on one of the last three."""


class CaseFolder:
    """Lowercases what training has in lowercase. N-gram statistics resolve ambiguous capitals."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet, self.orthography = alphabet, alphabet.orthography
        # Letters whose capital is two letters: the German sharp s and the Armenian ech-yiwn.
        self._ligatures = {
            capitals.lower(): letter
            for letter in sorted(alphabet.characters)
            if len(capitals := letter.upper()) == 2 and capitals.isalpha()
        }
        self._accented_vowels = {
            vowel: letter
            for letter in sorted(alphabet.characters)
            if unicodedata.name(letter, "").endswith("TONOS")
            and (vowel := remove_greek_accents(letter)) != letter
        }

    def fold_case(self, letters: list[Letter]) -> tuple[list[Letter], Casing, bool]:
        """Return the letters, the casing to restore, and whether the capital of i is dotted."""
        word, orthography = join_letters(letters), self.orthography
        has_dotless_i = self.alphabet.has_dotless_i or DOTTED_CAPITAL_I in word
        if not word:
            return letters, "unchanged", has_dotless_i
        if orthography.is_uppercase:
            for letter in letters:
                self._convert_letter(letter, to_uppercase(letter.text, has_dotless_i))
            return letters, "unchanged", has_dotless_i
        if orthography.is_case_sensitive:
            return letters, "unchanged", has_dotless_i
        casing: Casing
        if is_all_capitals(word):
            letters, casing = self._fold_all_capitals(letters), "upper"
        else:
            casing = self._fold_mixed_case(letters)
        if self.alphabet.has_dotless_i and DOTTED_CAPITAL_I not in word:
            has_dotless_i = not self._resolve_capital_i(word, letters)
        return letters, casing, has_dotless_i

    def is_ambiguous(self, word: str) -> bool:
        """Whether `word`, if in all capitals, hides a distinction that the training words make."""
        orthography = self.orthography
        if orthography.has_distinctive_initial and not orthography.is_always_capitalized:
            return True
        return bool(self._accented_vowels) and not has_accent(word)

    def _convert_letter(self, letter: Letter, text: str) -> None:
        if text in self.alphabet:
            letter.text = letter.original = text

    def _lowercase_letters(self, letters: list[Letter], text: str) -> None:
        """Lowercase `letters` to `text`, which a caller derives from the whole word."""
        for letter, character in zip(letters, text, strict=True):
            is_substituted = letter.original != letter.text
            letter.original = to_lowercase(letter.original) if is_substituted else character
            letter.text = character

    def _fold_mixed_case(self, letters: list[Letter]) -> Casing:
        word, alphabet, orthography = join_letters(letters), self.alphabet, self.orthography
        lowercase = to_lowercase(word, alphabet.has_dotless_i)
        for index, letter in enumerate(letters[1:], 1):
            is_stem_initial = word[index - 1 : index + 2 : 2].islower() and letter.text in alphabet
            if not (orthography.has_inner_capitals and is_stem_initial):
                letter.text = lowercase[index]
        if not has_capital(word[0]):
            if orthography.is_always_capitalized:
                self._convert_letter(
                    letters[0], capitalize_initial(word[0], alphabet.has_dotless_i)
                )
            return "unchanged"
        if orthography.has_distinctive_initial and word[0] in alphabet:
            return "unchanged"
        self._lowercase_letters(letters[:1], lowercase[0])
        return "title" if orthography.output_keeps_capital else "unchanged"

    def _fold_all_capitals(self, letters: list[Letter]) -> list[Letter]:
        word, alphabet, orthography = join_letters(letters), self.alphabet, self.orthography
        self._lowercase_letters(letters, to_lowercase(word, alphabet.has_dotless_i))
        if "\u00df" not in join_letters(letters):
            self._merge_ligatures(letters)
        if self._accented_vowels and not has_accent(word):
            self._add_greek_accents(letters)
        if orthography.has_inner_capitals:
            for index, letter in enumerate(letters[1:], 1):
                if (capital := letter.text.upper()) in alphabet:
                    letter.text = select_spelling(
                        orthography, letters, index, (letter.text, capital)
                    )
        if orthography.has_distinctive_initial and word[0] in alphabet:
            text, score = join_letters(letters), orthography.score_spelling
            if orthography.is_always_capitalized or score(word[0] + text[1:]) > score(text):
                letters[0].text = word[0]
        return letters

    def _merge_ligatures(self, letters: list[Letter]) -> None:
        score = self.orthography.score_spelling
        for pair, ligature in self._ligatures.items():
            index = 0
            while (index := (text := join_letters(letters)).find(pair, index)) >= 0:
                merged = text[:index] + ligature + text[index + 2 :]
                if self.orthography.word_count and score(merged) > score(text):
                    span = letters[index].start, letters[index + 1].end
                    letters[index : index + 2] = [Letter(ligature, ligature, *span)]
                index += 1

    def _add_greek_accents(self, letters: list[Letter]) -> None:
        """Give each polysyllable its most probable accent, which Greek omits in all capitals."""
        for match in _WORD_PATTERN.finditer(join_letters(letters)):
            text = join_letters(letters)
            indices = [m.end() - 1 for m in _GREEK_NUCLEUS_PATTERN.finditer(text, *match.span())]
            if len(indices) < 2:
                continue
            candidates = [
                text[:index] + accented + text[index + 1 :]
                for index in indices[-_ACCENTABLE_SYLLABLE_COUNT:]
                if (accented := self._accented_vowels.get(text[index]))
            ] or [text]
            best = max(candidates, key=lambda c: self.orthography.score_spelling(c, *match.span()))
            for index in range(*match.span()):
                letters[index].text = best[index]

    def _resolve_capital_i(self, word: str, letters: list[Letter]) -> bool:
        """Read a typed I as a dotted i if that is far more probable. Return whether any is."""
        if "I" not in word or len(word) != len(letters):
            return False
        indices = [i for i, c in enumerate(word) if c == "I" and letters[i].text == DOTLESS_I]
        text, score = join_letters(letters), self.orthography.score_spelling
        best = max(text, "".join("i" if i in indices else c for i, c in enumerate(text)), key=score)
        for index in indices:
            candidates = (best[:index] + c + best[index + 1 :] for c in (DOTLESS_I, "i"))
            best = max(candidates, key=partial(score, start=index, end=index + 1))
        if score(best) - score(text) <= _ASCII_CAPITAL_I_PENALTY:
            return False
        for index in indices:
            letters[index].text = letters[index].original = best[index]
        return True
