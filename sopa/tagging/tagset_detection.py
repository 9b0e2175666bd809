"""Choose the most specific tagset that reads every tag of a corpus."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from sopa.data.casing import to_lowercase
from sopa.tagging.tagsets import ATOMIC, FEATS, MSD, MSD_SL, POSITIONAL, Tagset

MAX_TAGS = 6000
"""Bounds the taggers' [tags, tags] transition matrix. Slovene has 1,900 tags."""

_MULTEXT_PATTERN = re.compile(r"[A-Z][a-z0-9-]*")
_MIN_MULTEXT_SHARE = 0.9
_MIN_XPOS_RATIO = 2
"""XPOS is preferred if it has this many times more distinct values than UPOS with FEATS."""
_MIN_REPORTED_SHARE = 0.9
"""A tagset that reads this share of the tokens was probably intended, so its error is reported."""


class InvalidTagError(ValueError):
    def __init__(self, raw_tag: str, reason: str) -> None:
        super().__init__(reason)
        self.raw_tag = raw_tag


class TagsetChoice(NamedTuple):
    tagset: Tagset | None
    """None if no tagset applies."""
    rejection: tuple[Tagset, InvalidTagError] | None
    """The rejected tagset that reads most tokens, and its first error."""


def parse_distinct_tags(raw_tags: Iterable[str], tagset: Tagset) -> dict[str, str]:
    """Map each of `raw_tags` to its canonical form, or raise `InvalidTagError`."""
    parsed_tags: dict[str, str] = {}
    for raw_tag in dict.fromkeys(raw_tags):
        try:
            if not raw_tag.strip("_|"):
                raise ValueError("the tag is empty")
            parsed_tags[raw_tag] = tagset.parse_tag(raw_tag)
            if len(parsed_tags) > MAX_TAGS:
                raise ValueError(f"the file exceeds the limit of {MAX_TAGS:,} distinct tags")
        except ValueError as error:
            raise InvalidTagError(raw_tag, str(error)) from error
    return parsed_tags


def count_valid_tags(raw_tags: Iterable[str], tagset: Tagset) -> int:
    valid_count = 0
    for raw_tag, count in Counter(raw_tags).items():
        with suppress(InvalidTagError):
            parse_distinct_tags([raw_tag], tagset)
            valid_count += count
    return valid_count


def choose_tagset(
    get_raw_tags: Callable[[Tagset], list[str]], forms: Sequence[str]
) -> TagsetChoice:
    xpos_tags = get_raw_tags(ATOMIC)
    distinct_xpos = set(xpos_tags)
    multext_count = sum(bool(_MULTEXT_PATTERN.fullmatch(tag)) for tag in distinct_xpos)
    generic = POSITIONAL if multext_count >= _MIN_MULTEXT_SHARE * len(distinct_xpos) else ATOMIC
    candidates = [MSD, MSD_SL, FEATS]
    if not _are_lemmas(xpos_tags, forms):
        is_xpos_finer = len(distinct_xpos) > _MIN_XPOS_RATIO * len(set(get_raw_tags(FEATS)))
        candidates.insert(2 if is_xpos_finer else 3, generic)

    rejection, max_valid_count = None, -1
    for tagset in candidates:
        raw_tags = get_raw_tags(tagset)
        try:
            parse_distinct_tags(raw_tags, tagset)
        except InvalidTagError as error:
            if (valid_count := count_valid_tags(raw_tags, tagset)) > max_valid_count:
                rejection, max_valid_count = (tagset, error), valid_count
        else:
            is_reported = max_valid_count >= _MIN_REPORTED_SHARE * len(forms)
            return TagsetChoice(tagset, rejection if is_reported else None)
    return TagsetChoice(None, rejection if generic in candidates or max_valid_count else None)


def _are_lemmas(values: Sequence[str], forms: Sequence[str]) -> bool:
    """Whether most alphabetic `forms` start with the same two letters as their `values`."""
    matches = [
        to_lowercase(value[:2]) == to_lowercase(form[:2])
        for value, form in zip(values, forms, strict=True)
        if form.isalpha()
    ]
    return 2 * sum(matches) > len(matches)
