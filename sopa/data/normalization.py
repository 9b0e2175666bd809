"""Normalize a typed word to the spelling of the training data, and restore it in the output."""

import unicodedata
from collections.abc import Container, Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from sopa.data import characters
from sopa.data.alphabet import Alphabet
from sopa.data.case_folding import CaseFolder
from sopa.data.casing import Casing, apply_casing, has_capital
from sopa.data.letters import Letter, join_letters, select_spelling
from sopa.data.orthography import Orthography
from sopa.data.symbols import Span

_MIN_LETTER_SHARE = 0.05
"""An apostrophe in this share of the training words is a letter, such as a glottal stop."""


class Normalization(NamedTuple):
    """A word in the spelling of the training data, and its differences from the typed word."""

    text: str
    spans: tuple[Span, ...]
    """The span in the typed word of each character of `text`."""
    originals: tuple[str, ...]
    """What each character of `text` becomes if the output copies it, before `casing` applies."""
    casing: Casing
    has_dotless_i: bool
    is_ambiguous: bool
    """Whether `text` is only the most probable of several readings of all capitals."""
    ignored: tuple[str, ...]
    replaced: tuple[str, ...]
    unseen: tuple[str, ...]

    def restore_casing(self, word: str, output: str) -> str:
        """Return `output` in the casing of the typed `word`."""
        return apply_casing(output, self.casing, word, self.has_dotless_i)


class Normalizer:
    """Normalizes NFC words for a model that was trained on `known_characters`."""

    def __init__(
        self, known_characters: Iterable[str], orthography: Orthography | None = None
    ) -> None:
        self.alphabet = alphabet = Alphabet(known_characters, orthography or Orthography())
        self._case_folder = CaseFolder(alphabet)
        self._inner_characters = frozenset(filter(alphabet.is_regular, alphabet.characters))
        self._edge_characters = frozenset(
            c for c in self._inner_characters if not _is_strippable(c)
        )
        self._initials = self._edge_characters
        if alphabet.orthography.has_distinctive_initial:
            capitals = frozenset(filter(has_capital, alphabet.characters))
            is_required = alphabet.orthography.is_always_capitalized
            self._initials = capitals if is_required else capitals | self._initials

    def is_plain(self, word: str) -> bool:
        """A fast sufficient condition for `normalize` to leave the non-empty `word` unchanged."""
        return (
            word[0] in self._initials
            and word[-1] in self._edge_characters
            and self._inner_characters.issuperset(word[1:])
        )

    def normalize(self, word: str) -> Normalization:
        """Return the normalization of `word`; its `text` is empty if nothing in it is visible."""
        ignored: list[str] = []
        replaced: list[str] = []
        letters = self._read_letters(word, ignored, replaced)
        letters = self._strip_punctuation(letters, ignored)
        is_ambiguous = self._case_folder.is_ambiguous(join_letters(letters))
        letters, casing, has_dotless_i = self._case_folder.fold_case(letters)
        self._replace_lookalikes(word, letters, replaced)
        unseen = self._substitute_unseen_letters(word, letters)
        return Normalization(
            join_letters(letters),
            tuple((letter.start, letter.end) for letter in letters),
            tuple(letter.original for letter in letters),
            casing,
            has_dotless_i,
            is_ambiguous and casing == "upper",
            *(tuple(dict.fromkeys(items)) for items in (ignored, replaced, unseen)),
        )

    def _read_letters(self, word: str, ignored: list[str], replaced: list[str]) -> list[Letter]:
        """Drop invisible characters and stress accents, and expand compatibility characters."""
        alphabet = self.alphabet
        letters: list[Letter] = []
        for index, character in enumerate(word):
            text = original = character
            if character in self._inner_characters:
                pass
            elif letters and (composed := alphabet.compose_letter(letters[-1].text, character)):
                letters[-1] = Letter(composed, composed, letters[-1].start, index + 1)
                continue
            elif alphabet.is_ignored(character):
                ignored.append(character)
                if letters and unicodedata.combining(character):
                    letters[-1].end = index + 1
                continue
            elif alphabet.is_rare_accented_vowel(character):
                text, accent = characters.split_stress_accent(character)
                if alphabet.has_any_case(character):
                    replaced.append(character)  # The output keeps a loanword's accent.
                else:
                    original = text
                    ignored.append(accent)
            elif not (alphabet.has_any_case(character) or character in characters.LOOKALIKES):
                expansion = unicodedata.normalize("NFKC", character)
                if expansion != character and all(
                    alphabet.has_any_case(c) or c == " " or alphabet.find_lookalikes(c)
                    for c in expansion
                ):
                    replaced.append(character)
                    letters += (Letter(c, c, index, index + 1) for c in expansion)
                    continue
            letters.append(Letter(text, original, index, index + 1))
        return letters

    def _strip_punctuation(self, letters: list[Letter], ignored: list[str]) -> list[Letter]:
        text, allows_at_edge = join_letters(letters), self.alphabet.allows_at_edge
        if all(map(_is_strippable, text)):
            return letters if text.strip() else []
        start, end = 0, len(text)
        core_start = next(i for i, character in enumerate(text) if not _is_strippable(character))
        has_apostrophe_letter = self.alphabet.orthography.get_share("'") >= _MIN_LETTER_SHARE
        while True:
            first, last = text[start], text[end - 1]
            is_quoted = first in "'\u2018" and last in "'\u2019"
            if _is_strippable(last) and not allows_at_edge(text[core_start:end], is_start=False):
                start, end = start + is_quoted, end - 1
            elif is_quoted and (first != last or not has_apostrophe_letter):
                start, end = start + 1, end - 1
            elif _is_strippable(first) and not allows_at_edge(text[start:end], is_start=True):
                start += 1
            else:
                break
        ignored += text[:start] + text[end:]
        return letters[start:end]

    def _replace_lookalikes(self, word: str, letters: list[Letter], replaced: list[str]) -> None:
        alphabet, ambiguous_letters = self.alphabet, []
        irregular = [
            item for item in enumerate(letters) if item[1].text not in self._inner_characters
        ]
        if not irregular:
            return
        # A word that is entirely in another script is foreign, not mistyped.
        scripts = {characters.get_script(c.text) for c in letters if c.text in alphabet}
        for index, letter in irregular:
            candidates = alphabet.find_lookalikes(letter.text) or [
                homoglyph
                for homoglyph in alphabet.find_homoglyphs(letter.text)
                if characters.get_script(homoglyph) in scripts
            ]
            if candidates:
                replaced.append(word[letter.start])
                letter.text = letter.original = candidates[0]
                ambiguous_letters.append((index, candidates))
        for index, candidates in ambiguous_letters:
            spelling = select_spelling(alphabet.orthography, letters, index, candidates)
            letters[index].text = letters[index].original = spelling

    def _substitute_unseen_letters(self, word: str, letters: list[Letter]) -> list[str]:
        unseen = []
        for letter in letters:
            if letter.text not in self.alphabet:
                unseen.append(word[letter.start])
                letter.text = self.alphabet.find_substitute(letter.text) or letter.text
        return unseen


def _is_strippable(character: str) -> bool:
    return characters.is_punctuation(character) or character.isspace()


def restore_symbols(
    symbols: Sequence[str], originals: Sequence[str], output: Sequence[str], known: Container[str]
) -> list[str]:
    """Return `output` with `originals` in place of the input `symbols` that it copies.

    A model cannot output a symbol that is not `known`, so those are inserted by alignment.
    """
    restored: list[str] = []
    opcodes = SequenceMatcher(None, symbols, output, autojunk=False).get_opcodes()
    for operation, start, end, output_start, output_end in opcodes:
        unknown_indices = [i for i in range(start, end) if symbols[i] not in known]
        if operation == "equal" or (unknown_indices and end < len(symbols)):
            restored += originals[start:end]
        elif unknown_indices:
            # The word's last segment may include a suffix, which the output correctly omits.
            prefix_length = unknown_indices[-1] + 1 - start
            restored += originals[start : start + prefix_length]
            restored += output[output_start + prefix_length : output_end]
        else:
            restored += output[output_start:output_end]
    return restored
