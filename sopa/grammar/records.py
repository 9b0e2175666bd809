"""The records that segmentation and glossing return."""

from typing import Any, NamedTuple

STEM, PREFIX, SUFFIX, INFIX = "stem", "prefix", "suffix", "infix"
WORD = "word"
"""An exponent in a word of its own, such as a question particle."""
AUXILIARY = "auxiliary"
"""The stem of another word, which recurs with many features."""
UNKNOWN = "unknown"
SEPARATOR = "separator"
EXPONENT_KINDS = (PREFIX, SUFFIX, INFIX, WORD)

NON_CONCATENATIVE = "non-concatenative"
OUTSIDE_GRAMMAR = "outside-grammar:"


class Segment(NamedTuple):
    """A half-open span of a word."""

    text: str
    start: int
    end: int
    features: tuple[str, ...]
    """Empty unless `kind` is in `EXPONENT_KINDS`."""
    kind: str
    label: str
    """The features as a gloss writes them: `NOM.1.SG` for `NOM`, `NOM.1` and `NOM.SG`."""
    morph: str
    """The symbols in the training data's spelling. A Hangul morph may be part of a syllable."""

    def to_dict(self) -> dict[str, Any]:
        text, start, end, features, kind, label, morph = self
        return {
            "text": text,
            "start": start,
            "end": end,
            "features": list(features),
            "kind": kind,
            "label": label,
            "morph": morph,
        }


class Segmentation(NamedTuple):
    """A form's segments, whose texts concatenate to it, and the labels that no segment has."""

    segments: tuple[Segment, ...] = ()
    stem_labels: tuple[str, ...] = ()
    """Expressed by a change inside the stem."""
    zero_labels: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
