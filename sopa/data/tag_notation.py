"""Recognize tag bundles, and convert other notations to semicolon-separated tags."""

import re
from collections.abc import Sequence

from sopa.data.cells import PADDING_CHARACTERS, is_missing_value
from sopa.data.column_names import resolve_column_name

TAG_BUNDLE_PATTERN = r"^[A-Z0-9][A-Z0-9.+/]*(;[A-Z0-9.+/,(){} ]*)+$"
"""Matches two or more UniMorph tags, and never a word."""
TAGS_PATTERN = r"^[0-9.+/,;(){} ]*[A-Z][A-Z0-9.+/,;(){} ]*$"
"""Matches one or more UniMorph tags, but also an abbreviation."""

_DOTTED_TAG = r"V\.(?:PTCP|CVB|MSDR)\b"
_PART_OF_SPEECH = (
    f"(?:{_DOTTED_TAG}|N|PROPN|ADJ|PRO|CLF|ART|DET|V|ADV|AUX|ADP|COMP|CONJ|NUM|PART|INTJ)"
)
_DERIVATION_PATTERN = f"(?:{_PART_OF_SPEECH}|[JRU]):(?:{_PART_OF_SPEECH}|[JRU])"
_TAG = rf"(?:{_DOTTED_TAG}|[^\W_](?:[^\W_]|[+/-])*+(?:\([^()]*\))?)"
_SEPARATED_TAGS_PATTERN = rf"<?{_TAG}(?:[\s.,:|_<>]+{_TAG})*[.>]?"


def is_tag_like(cell: str) -> bool:
    return bool(
        re.search(r";|\w=\w", cell)
        or (re.match(TAGS_PATTERN, cell) and not resolve_column_name(cell))
    )


def is_derivation_tag(cell: str) -> bool:
    """Return whether `cell` is a source and a target part of speech, such as `N:ADJ`."""
    return bool(re.fullmatch(_DERIVATION_PATTERN, cell))


def starts_with_part_of_speech(bundle: str) -> bool:
    return bool(re.match(rf"{_PART_OF_SPEECH}\b", bundle))


def normalize_tags(bundle: str) -> str:
    """Remove spreadsheet quotes and redundant spaces and semicolons from `bundle`."""
    if len(bundle) > 1 and bundle[0] == bundle[-1] == '"':
        bundle = bundle[1:-1]
    if ";" not in bundle and re.fullmatch(r"[A-Z0-9.+/ ]+", bundle) and ". " not in bundle:
        return ";".join(bundle.split())  # N IN+ESS SG, as the paper prints tags
    return ";".join(tag for part in bundle.split(";") if (tag := part.strip(PADDING_CHARACTERS)))


def convert_separators(bundle: str) -> str:
    """Convert `N.DAT.PL`, `subst:sg`, `+N+Pl`, `<n><pl>` and the like to semicolon-separated tags.

    A bundle with a semicolon, Universal Dependencies features and positional tags are unchanged.
    """
    if is_derivation_tag(bundle):
        return bundle
    # UniMorph joins local cases with a plus sign, as in IN+ESS; finite-state tools join all tags.
    if re.fullmatch(r"\+?\w+(\+\w+)+", bundle) and (
        not bundle.isupper() or bundle[0] == "+" or starts_with_part_of_speech(bundle)
    ):
        return bundle.strip("+").replace("+", ";")
    if re.fullmatch(_SEPARATED_TAGS_PATTERN, bundle):
        return ";".join(re.findall(_TAG, bundle))
    return bundle


def join_bundles(leading: Sequence[str], main: str, trailing: Sequence[str]) -> str:
    """Join the tags of several columns, omitting placeholders and the tags that `main` has."""
    main_tags = main.split(";")
    leading, trailing = (
        [bundle for bundle in bundles if bundle not in main_tags] for bundles in (leading, trailing)
    )
    return ";".join(part for part in (*leading, main, *trailing) if not is_missing_value(part))
