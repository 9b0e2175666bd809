"""Select installed fonts that cover the characters in a figure, in any script."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager, ft2font

from sopa.data.text import escape_control_characters

BASE_FONT = "DejaVu Sans"
"""Ships with Matplotlib, and covers the scripts of the paper's 29 languages."""


@cache
def _read_code_points(path: str) -> frozenset[int]:
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        # Matplotlib's font cache may list deleted files.
        return frozenset()


def select_fonts(texts: Iterable[str]) -> tuple[list[str], str]:
    """Return the font families that cover `texts`, and the characters that no font covers."""
    missing = {ord(char) for text in texts for char in text if char.isprintable()}
    missing -= _read_code_points(str(font_manager.findfont(BASE_FONT)))
    families = [BASE_FONT]
    regular_fonts = (
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort")
    )
    for font in sorted(
        regular_fonts, key=lambda font: ("Sans" not in font.name, len(font.name), font.name)
    ):
        if not missing:
            break
        if covered := missing & _read_code_points(font.fname):
            families.append(font.name)
            missing -= covered
    return families, "".join(map(chr, sorted(missing)))


def _is_right_to_left(char: str) -> bool:
    # Vowel marks have no strong direction.
    is_mark = unicodedata.name(char, "").startswith(("ARABIC", "HEBREW", "SYRIAC"))
    return is_mark or unicodedata.bidirectional(char) in ("R", "AL")


def format_subword(subword: str) -> str:
    """Format a subword for display: visible spaces, a base for marks, and `^` at its start."""
    text = escape_control_characters(subword).replace(" ", "␣")
    if unicodedata.category(text[0]).startswith("M"):
        # Fonts position Arabic marks better on a tatweel than on a dotted circle.
        text = ("ـ" if unicodedata.name(text[0], "").startswith("ARABIC") else "◌") + text
    if any(map(_is_right_to_left, text)):
        # Without right-to-left marks, ^ and $ take the page direction and swap sides.
        return f"\u200f{text}\u200f"
    return text
