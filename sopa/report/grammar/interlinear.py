"""Lay out a gloss by the Leipzig Glossing Rules, independently of the output format."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sopa.grammar.glossing import Gloss
from sopa.grammar.records import AUXILIARY, INFIX, SEPARATOR, STEM, UNKNOWN

_FIXED_LABELS = {AUXILIARY: "AUX", UNKNOWN: "?"}


class Cell(NamedTuple):
    """One morph and its gloss, which is `before`, `lemma` and `label` in that order."""

    text: str
    label: str
    lemma: str = ""
    before: str = ""

    @property
    def gloss(self) -> str:
        return self.before + self.lemma + self.label


@lru_cache(1 << 12)
def format_label(label: str) -> str:
    """Write person and number without a period, as rule 5 does. A hyphen would be a boundary."""
    return re.sub(r"\b([0-4])\.(?=(?:SG|PL|DU)\b)", r"\1", label).replace("-", "_")


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and not {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, text))


def add_mark_base(text: str) -> str:
    """Put a dotted circle before an initial combining mark, which would attach to a hyphen."""
    return f"◌{text}" if text and unicodedata.category(text[0])[0] == "M" else text


def _join_labels(labels: Iterable[str]) -> str:
    return format_label(".".join(labels))


def build_words(gloss: Gloss) -> list[list[Cell]]:
    """Return the cells of each word. Joined by hyphens, both lines have equally many (rule 2)."""
    # Rule 4D marks a change of the stem, and rule 6 a feature without an exponent.
    stem_label = f"\\{_join_labels(gloss.stem_labels)}" if gloss.stem_labels else ""
    stem_label += f"[{_join_labels(gloss.zero_labels)}]" if gloss.zero_labels else ""
    # A Hangul morph may be part of a syllable, which only its own spelling can show.
    uses_morphs = any(
        "\u1100" <= segment.morph[:1] <= "\u11ff" or not segment.text for segment in gloss.segments
    )
    words: list[list[Cell]] = [[]]
    pending, previous_kind = "", ""
    for text, _, _, _, kind, label, morph in gloss.segments:
        cells = words[-1]
        if kind == SEPARATOR:
            # A hyphen between morphs is the boundary itself; other punctuation has no gloss.
            attached, space, following = text.replace("-", "").partition(" ")
            if cells:
                cells[-1] = cells[-1]._replace(text=cells[-1].text + attached)
            pending = following if cells else pending + attached + following
            words += [[]] * bool(space and cells)
            continue
        text, pending = pending + add_mark_base((morph if uses_morphs else text).strip()), ""
        text = text.replace("-", "_")
        if kind == INFIX:  # Rule 9.
            stem = cells.pop()
            before = f"{stem.before}<{format_label(label)}>"
            cells.append(stem._replace(text=f"{stem.text}<{text}>", before=before))
        elif kind == STEM and previous_kind == INFIX:
            cells[-1] = cells[-1]._replace(text=cells[-1].text + text)
        elif kind == STEM:  # Each part of a bipartite stem repeats the lemma (rule 8).
            cells.append(Cell(text, stem_label, gloss.lemma.replace("-", "_") or "?"))
            stem_label = ""
        else:
            cells.append(Cell(text, _FIXED_LABELS.get(kind) or format_label(label)))
        previous_kind = kind
    return [cells for cells in words if cells]
