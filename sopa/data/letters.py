"""The letters of a word during normalization, each linked to its span in the typed word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sopa.data.orthography import Orthography


@dataclass(slots=True)
class Letter:
    text: str
    """The character that the model reads."""
    original: str
    """The character that the output gets where it copies this letter."""
    start: int
    end: int


def join_letters(letters: Iterable[Letter]) -> str:
    return "".join([letter.text for letter in letters])


def select_spelling(
    orthography: Orthography, letters: list[Letter], index: int, candidates: Sequence[str]
) -> str:
    """Return the most probable of `candidates` for `letters[index]`; the first wins a tie."""
    if len(candidates) == 1:
        return candidates[0]
    prefix, suffix = join_letters(letters[:index]), join_letters(letters[index + 1 :])
    return max(
        candidates, key=lambda c: orthography.score_spelling(prefix + c + suffix, index, index + 1)
    )
