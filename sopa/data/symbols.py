"""Split text into a model's symbols: characters, Hangul jamo, phonemes or UD features."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sopa.data.text import split_tags

type Span = tuple[int, int]

AUTO = "auto"
SYMBOL_KINDS = ("characters", "jamo", "spaced")
TAG_FORMATS = ("unimorph", "ud", "mixed")
"""As in `N;DAT;PL`, `NOUN|Case=Dat|Number=Plur` and `N;Case=Dat|Number=Plur`."""

HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
_SYLLABLE_PATTERN = re.compile("[\uac00-\ud7a3]+")
_JAMO_PATTERN = re.compile("[\u1100-\u11ff]+")
_SPACED_SYMBOL_PATTERN = re.compile("[^ ]+")

MORPH_BOUNDARY = " @@"
"""As the shared task writes it. A vertical bar means the same."""
_SEGMENTED_SYMBOL_PATTERN = re.compile(f"{MORPH_BOUNDARY}|.", re.DOTALL)


class Notation(NamedTuple):
    """The settings `data.symbols` and `data.tag_format`. The defaults are those of format 1."""

    symbols: str = "characters"
    tag_format: str = "unimorph"


def split_data_settings(settings: Mapping[str, Any]) -> tuple[Notation, dict[str, Any]]:
    """Split the `data.*` settings into the notation and the arguments of `load_dataset`."""
    notation = Notation(**{key: settings[key] for key in Notation._fields if key in settings})
    return notation, {key: value for key, value in settings.items() if key not in Notation._fields}


def decompose_hangul(text: str) -> str:
    """Replace each Hangul syllable with its jamo, and leave other scripts composed."""
    return _SYLLABLE_PATTERN.sub(lambda match: unicodedata.normalize("NFD", match[0]), text)


def compose_hangul(text: str) -> str:
    """Invert `decompose_hangul`. Jamo that form no syllable are unchanged."""
    return _JAMO_PATTERN.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)


def split_spaced_symbols(text: str) -> list[str]:
    return _SPACED_SYMBOL_PATTERN.findall(text)


def split_segmented_word(text: str) -> list[str]:
    """Return the characters of `text`, with `MORPH_BOUNDARY` as one symbol."""
    return _SEGMENTED_SYMBOL_PATTERN.findall(text)


def unify_boundaries(text: str) -> str:
    return text.replace("|", MORPH_BOUNDARY)


def locate_characters(text: str) -> list[Span]:
    return list(pairwise(range(len(text) + 1)))


def locate_jamo(text: str) -> list[Span]:
    """Return the span in `text` of the syllable that contains each jamo."""
    return [(i, i + 1) for i, character in enumerate(text) for _ in decompose_hangul(character)]


def locate_spaced_symbols(text: str) -> list[Span]:
    return [match.span() for match in _SPACED_SYMBOL_PATTERN.finditer(text)]


def add_boundary_spans(spans: Iterable[Span], length: int) -> list[Span]:
    """Convert `spans` in a word of `length` to spans in `^word$`, and add those of `^` and `$`."""
    return [(0, 1), *((start + 1, end + 1) for start, end in spans), (length + 1, length + 2)]


def split_subword(subword: str, symbol_count: int) -> Sequence[str]:
    """Recover the symbols of a stored subword. Only one notation gives `symbol_count` symbols."""
    if len(subword) == symbol_count:
        return subword
    if len(subword) < symbol_count:
        return decompose_hangul(subword)
    return split_spaced_symbols(subword)


def join_mixed_tags(tags: Iterable[str]) -> str:
    """Join two `Name=Value` features with a vertical bar, and other tags with a semicolon."""
    bundle = previous = ""
    for tag in tags:
        if bundle:
            bundle += "|" if "=" in previous and "=" in tag else ";"
        bundle, previous = bundle + tag, tag
    return bundle


def detect_symbol_kind(words: Iterable[str], has_spaced_symbols: bool) -> str:
    if has_spaced_symbols:
        return "spaced"
    return "jamo" if any(map(_SYLLABLE_PATTERN.search, words)) else "characters"


def detect_tag_format(bundles: Iterable[str]) -> str:
    """Return the format that reproduces the most distinct `bundles` from their tags."""
    tags_by_bundle = {bundle: split_tags(bundle) for bundle in set(bundles)}
    join_functions = {"unimorph": ";".join, "ud": "|".join, "mixed": join_mixed_tags}
    return max(
        join_functions,
        key=lambda name: sum(
            join_functions[name](tags) == bundle for bundle, tags in tags_by_bundle.items()
        ),
    )
