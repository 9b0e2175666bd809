"""The record type that the demo grammars generate."""

from typing import NamedTuple

Span = tuple[int, int]


class Entry(NamedTuple):
    """A row, with the half-open span of the affix that marks each overtly expressed tag.

    Spans index the bare form. Add 1 to compare them with matches, which index `^form$`.
    """

    lemma: str
    form: str
    tags: str
    affixes: dict[str, Span]
