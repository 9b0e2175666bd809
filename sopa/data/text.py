"""Normalize, split and escape words and tag bundles."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

MAX_WORD_LENGTH = 256
"""The maximum length of a form, lemma or tag bundle. The paper's languages reach 92."""

_CONTROL_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def normalize_text(text: str) -> str:
    """Normalize `text` to NFC and strip surrounding whitespace."""
    return unicodedata.normalize("NFC", text.strip())


def split_tags(bundle: str) -> list[str]:
    """Split `bundle` into UniMorph tags and UD features, as in `N;Case=Dat|Number=Plur`."""
    tags = split_unimorph_tags(bundle)
    if "|" not in bundle:
        return tags
    return [part for tag in tags for part in (tag.split("|") if "=" in tag else (tag,))]


def split_unimorph_tags(bundle: str) -> list[str]:
    """Split `bundle` at semicolons outside parentheses, so that `";".join` restores it."""
    if "(" not in bundle:
        return bundle.split(";")
    tags: list[str] = []
    depth = 0
    for part in bundle.split(";"):
        if depth > 0:
            tags[-1] += f";{part}"
        else:
            tags.append(part)
        depth = max(0, depth + part.count("(") - part.count(")"))
    return tags


def join_columns(row: object, columns: Iterable[str]) -> str:
    """Return the named attributes of `row`, joined by tabs."""
    return "\t".join(getattr(row, column) for column in columns)


def count_common_prefix(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the number of leading characters or symbols that both sequences share."""
    for index, (left, right) in enumerate(zip(first, second, strict=False)):
        if left != right:
            return index
    return min(len(first), len(second))


def escape_control_characters(text: str) -> str:
    """Escape control characters, which a terminal would otherwise interpret."""
    return _CONTROL_PATTERN.sub(lambda match: ascii(match.group())[1:-1], text)
