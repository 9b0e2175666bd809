"""Classify Unicode characters: invisible ones, accents, punctuation and look-alikes."""

import unicodedata

JOINERS = "\u200c\u200d\u180e"
"""ZWNJ, ZWJ and the Mongolian vowel separator: invisible, but part of some orthographies."""
STRESS_ACCENTS = "\u0300\u0301"
APOSTROPHES = "'\u2019\u02bc\u2018\u02bb`\u00b4\u2032\u02b9\ua78c\u05f3"
HYPHENS = "-\u2010\u2011\u2012\u2013\u2212\u05be"
CONTRASTIVE_LOOKALIKES = "\u0649\u02bb\u02bc"
"""Arabic has alef maksura beside yeh, and Uzbek has both modifier letters, however rare one is."""

# The Arabic tatweel, the IPA stress marks, and the Hangul fillers have a letter's category.
_NONSPELLING_LETTERS = "\u0640\u02c8\u02cc"
_INVISIBLE_NONFORMAT_CHARACTERS = frozenset(
    "\u034f\u115f\u1160\u3164\uffa0\u180b\u180c\u180d" + "".join(map(chr, range(0xFE00, 0xFE10)))
)
_VOWELS = "aeiou\u0131\u00e6\u0259аеиоуыэюяієъαεηιουω"

_LOOKALIKE_GROUPS = (
    APOSTROPHES,
    HYPHENS,
    "\u064a\u06cc\u0649",  # Arabic yeh, Persian yeh, alef maksura
    "\u0643\u06a9",  # Arabic kaf, Persian kaf
    "\u0647\u06c1",  # Arabic heh, Urdu heh
    "\u015f\u0219",  # s with cedilla, with comma
    "\u0163\u021b",  # t with cedilla, with comma
    "\u0259\u01dd",  # schwa, turned e
    "g\u0261",  # Latin g, IPA g
    ":\u02d0",  # colon, IPA length mark
    '"\u05f4',  # quotation mark, Hebrew gershayim
)
_HOMOGLYPH_GROUPS = (
    *("a\u0430", "c\u0441", "e\u0435", "o\u043e\u03bf", "p\u0440", "x\u0445", "y\u0443"),
    *("j\u0458", "s\u0455", "\u00eb\u0451", "\u00e6\u04d5", "\u0259\u04d9", "i\u0456\u04cf"),
    *("l\u04cf", "1\u04cf"),  # common substitutes for the palochka
)


def _index_groups(groups: tuple[str, ...]) -> dict[str, str]:
    index: dict[str, str] = {}
    for group in groups:
        for character in group:
            index[character] = index.get(character, "") + group.replace(character, "")
    return index


LOOKALIKES = _index_groups(_LOOKALIKE_GROUPS)
"""Maps a character to those that keyboards and editors substitute for it."""
HOMOGLYPHS = _index_groups(_HOMOGLYPH_GROUPS)
"""Maps a lowercase letter to the letters of other scripts that have its shape."""


def is_invisible(character: str) -> bool:
    return unicodedata.category(character) == "Cf" or character in _INVISIBLE_NONFORMAT_CHARACTERS


def is_optional_mark(character: str) -> bool:
    """Whether `character` is an accent, vowel point or filler that writers may omit.

    The vowel signs and viramas of Brahmic scripts are combining marks too, but are not optional.
    """
    return character in _NONSPELLING_LETTERS or (
        unicodedata.category(character) == "Mn" and character < "\u0780"
    )


def is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P" or character in "`\u00b4"


def get_script(character: str) -> str:
    """Return the first word of the Unicode name, such as `LATIN` or `CYRILLIC`."""
    return unicodedata.name(character, "").partition(" ")[0]


def split_stress_accent(letter: str) -> tuple[str, str]:
    """Return a vowel without its acute or grave accent, and the accent or an empty string."""
    decomposed = unicodedata.normalize("NFD", letter)
    if decomposed[0].lower() in _VOWELS and decomposed[-1] in STRESS_ACCENTS:
        return unicodedata.normalize("NFC", decomposed[:-1]), decomposed[-1]
    return letter, ""


def strip_diacritics(letter: str) -> str:
    """Remove diacritics by Unicode name, because ø and ł have no decomposition."""
    try:
        return unicodedata.lookup(unicodedata.name(letter, "").partition(" WITH ")[0])
    except KeyError:
        return letter


def format_symbols(symbols: tuple[str, ...]) -> str:
    """Format `symbols` for a flag, with `U+200E` for a character that is not legible by itself.

    A comma counts as illegible, because commas separate flags.
    """
    names = [
        f"U+{ord(symbol):04X}"
        if len(symbol) == 1
        and (unicodedata.category(symbol)[0] in "CMZ" or symbol == "," or is_invisible(symbol))
        else symbol
        for symbol in symbols
    ]
    return (" " if any(len(name) > 1 for name in names) else "").join(names)
