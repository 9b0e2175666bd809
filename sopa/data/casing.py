"""Convert letter case, with the dotless i, the final sigma and the sharp s."""

import unicodedata
from typing import Literal

from sopa.data.characters import get_script, split_stress_accent

type Casing = Literal["unchanged", "title", "upper"]

DOTLESS_I, DOTTED_CAPITAL_I = "\u0131", "\u0130"
_SHARP_S, _CAPITAL_SHARP_S = "\u00df", "\u1e9e"


def to_lowercase(text: str, has_dotless_i: bool = False) -> str:
    """Lowercase `text` and keep its length; `str.lower` adds U+0307 to a dotted capital I."""
    if has_dotless_i:
        text = text.replace("I", DOTLESS_I)
    return text.replace(DOTTED_CAPITAL_I, "i").lower()


def to_uppercase(text: str, has_dotless_i: bool = False) -> str:
    if has_dotless_i:
        text = text.replace("i", DOTTED_CAPITAL_I)
    return unicodedata.normalize("NFC", text.upper())


def capitalize_initial(text: str, has_dotless_i: bool = False) -> str:
    """Convert the first character to titlecase, and leave the others unchanged."""
    if has_dotless_i and text.startswith("i"):
        return DOTTED_CAPITAL_I + text[1:]
    return unicodedata.normalize("NFC", text[:1].title()) + text[1:]


def has_capital(text: str) -> bool:
    return text != text.lower()


def is_all_capitals(word: str) -> bool:
    """Whether `word` is in capitals, apart from letters without one, such as the sharp s."""
    convertible = "".join(letter for letter in word if len(letter.upper()) == 1)
    return convertible.isupper() and sum(map(has_capital, word)) > 1


def has_accent(word: str) -> bool:
    """Whether `word` has an acute, a grave or a Greek circumflex accent."""
    return not set(unicodedata.normalize("NFD", word)).isdisjoint("\u0300\u0301\u0342")


def remove_greek_accents(text: str) -> str:
    """Remove the accents that Greek omits in all capitals."""
    return "".join(
        split_stress_accent(letter)[0] if get_script(letter) == "GREEK" else letter
        for letter in text
    )


def apply_casing(text: str, casing: Casing, word: str, has_dotless_i: bool = False) -> str:
    """Return `text` in `casing`, following the conventions that the typed `word` shows."""
    if casing == "unchanged":
        return text
    if casing == "title":
        return capitalize_initial(text, has_dotless_i)
    if not has_accent(word):
        text = remove_greek_accents(text)
    sharp_s = next((letter for letter in (_CAPITAL_SHARP_S, _SHARP_S) if letter in word), "SS")
    return sharp_s.join(to_uppercase(part, has_dotless_i) for part in text.split(_SHARP_S))
