"""Decide which tag bundles form the paradigm of a lemma, from the training rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sopa.data.text import split_tags
from sopa.errors import SopaError

if TYPE_CHECKING:
    from sopa.data.table import Row

PARTS_OF_SPEECH = frozenset(
    {"N", "PROPN", "ADJ", "PRO", "CLF", "ART", "DET", "V", "ADV", "AUX", "ADP", "NUM", "PART"}
    | {"NOUN", "VERB", "PRON"}
)
"""The inflecting ones of UniMorph and Universal Dependencies."""

_MIN_LEXICAL_SHARE, _MIN_LEXICAL_LEMMAS = 0.95, 5
_MAX_SUFFIX_LENGTH = 6

type LexemeClass = tuple[str, frozenset[str]]
"""A part of speech and the tags, such as a noun's gender, that all forms of a lemma share."""


def find_part_of_speech(bundle: str) -> str:
    """Return the part of speech in `bundle`, `V` for `V.PTCP`, or an empty string."""
    names = (tag.partition(".")[0] for tag in split_tags(bundle))
    return next((name for name in names if name in PARTS_OF_SPEECH), "")


def _find_lexical_tags(paradigms: Iterable[set[str]]) -> set[str]:
    """Return the tags that occur in all of a lemma's bundles or in none."""
    lemma_counts, constant_counts = Counter[str](), Counter[str]()
    for bundles in paradigms:
        if len(bundles) > 1:
            tag_sets = [set(split_tags(bundle)) for bundle in bundles]
            lemma_counts.update(set.union(*tag_sets))
            constant_counts.update(set.intersection(*tag_sets))
    return {
        tag
        for tag, count in constant_counts.items()
        if count >= max(_MIN_LEXICAL_LEMMAS, _MIN_LEXICAL_SHARE * lemma_counts[tag])
    }


class Paradigms:
    """The cells of each class of lemmas. A new lemma joins the class that shares its suffix."""

    def __init__(self, rows: Iterable["Row"]) -> None:
        paradigms: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for row in rows:
            paradigms[find_part_of_speech(row.tags)][row.lemma].add(row.tags)
        self._bundles: dict[LexemeClass, set[str]] = defaultdict(set)
        self._lemma_classes: dict[str, Counter[LexemeClass]] = defaultdict(Counter)
        for part_of_speech, bundles_by_lemma in paradigms.items():
            lexical_tags = _find_lexical_tags(bundles_by_lemma.values())
            for lemma, bundles in bundles_by_lemma.items():
                for bundle in sorted(bundles):
                    tags = frozenset(lexical_tags.intersection(split_tags(bundle)))
                    self._bundles[part_of_speech, tags].add(bundle)
                    self._lemma_classes[lemma][part_of_speech, tags] += 1
        self._suffix_classes: dict[str, Counter[LexemeClass]] = defaultdict(Counter)
        for lemma, classes in self._lemma_classes.items():
            for suffix in _list_suffixes(lemma):
                self._suffix_classes[suffix].update(classes.keys())
        self.parts_of_speech = sorted(filter(None, paradigms))

    def list_bundles(self, lemma: str, part_of_speech: str | None = None) -> tuple[list[str], bool]:
        """Return the cells of `lemma`, and whether its class was guessed among several."""
        if part_of_speech is not None and part_of_speech not in self.parts_of_speech:
            raise SopaError(
                f"pos must be one of {', '.join(self.parts_of_speech) or 'none'}, which the "
                f"training data has, got {part_of_speech!r}."
            )
        allowed = {item for item in self._bundles if part_of_speech in (None, item[0])}
        if attested := allowed.intersection(self._lemma_classes.get(lemma, ())):
            return sorted(set().union(*(self._bundles[item] for item in attested))), False
        # Interpolate from the empty suffix to the longest, so that one odd lemma does not decide.
        scores = dict.fromkeys(sorted(allowed, key=lambda item: (item[0], sorted(item[1]))), 0.0)
        for suffix in _list_suffixes(lemma):
            counts = self._suffix_classes.get(suffix, Counter())
            total = sum(counts[item] for item in allowed)
            scores = {item: (counts[item] + 3 * p) / (total + 3) for item, p in scores.items()}
        return sorted(self._bundles[max(scores, key=scores.__getitem__)]), len(allowed) > 1


def _list_suffixes(lemma: str) -> list[str]:
    lengths = range(min(len(lemma), _MAX_SUFFIX_LENGTH) + 1)
    return [lemma[len(lemma) - length :] for length in lengths]
