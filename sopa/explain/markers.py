"""Find the patterns that mark a tag, an affix or a morph, and their subwords' shared core."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import harmonic_mean
from typing import NamedTuple

from sopa.data.features import parse_features, parse_tag
from sopa.data.symbols import compose_hangul, split_subword
from sopa.explain.catalogue import PatternEntry, PatternUse

MIN_CORE_SHARE = 0.4
"""Low enough for either of two allomorphs."""
MIN_COVERAGE = 0.05
"""A pattern is listed if this share of the words with the tag use it."""


class Marker(NamedTuple):
    """A pattern's uses in the words that have one output."""

    entry: PatternEntry
    core: str
    core_share: float
    """The share of the uses whose subword contains `core`."""
    coverage: float
    """The share of the words with the output that use the pattern."""


def _list_feature_names(tag: str) -> set[str]:
    """Return the names that select `tag`: those of `NOM(PL)` are `nom`, `nom.pl` and `pl`."""
    names: set[str] = set()
    for feature in parse_tag(tag.casefold()):
        parts = feature.split(".") if "(" in tag else [feature]
        names.update(".".join(parts[start:]) for start in range(len(parts)))
        names.update(parts[-1].split("+"))
    return names


def select_tags(query: str, tags: Iterable[str]) -> list[str]:
    """Return the `tags` that have a feature of `query`, or none unless they have all of them."""
    features = set(parse_features(query.casefold()))
    found = {tag: features & _list_feature_names(tag) for tag in tags}
    if features != set().union(*found.values()):
        return []
    return [tag for tag, names in found.items() if names]


class CoreFinder:
    """Finds cores, given the symbols of the words with an output and of the other words."""

    def __init__(self, words: Iterable[Sequence[str]], others: Iterable[Sequence[str]]) -> None:
        self.words, self.others = (
            [_delimit_symbols(("^", *word, "$")) for word in group] for group in (words, others)
        )
        self._compute_precision = cache(self._compute_uncached_precision)

    def _compute_uncached_precision(self, core: tuple[str, ...]) -> float:
        """Return the share of the words containing `core` that have the output."""
        text = _delimit_symbols(core)
        count, other_count = (sum(text in w for w in group) for group in (self.words, self.others))
        return count / max(1, count + other_count)

    def find_core(self, uses: Sequence[PatternUse]) -> tuple[str, float]:
        """Return the core of the subwords in `uses`, and the share of them that contain it.

        The core is the symbol sequence with the best harmonic mean of that share and its precision.
        """
        counts: Counter[tuple[str, ...]] = Counter()
        is_spaced = False
        subwords = Counter((use.subword, len(use.path) - use.path.count("E")) for use in uses)
        for (subword, length), count in subwords.items():
            symbols = tuple(split_subword(subword, length))
            is_spaced |= length < len(subword)
            parts = {symbols[start:end] for end in range(length + 1) for start in range(end)}
            counts.update(dict.fromkeys(parts, count))
        shares = {c: n / len(uses) for c, n in counts.items() if n >= MIN_CORE_SHARE * len(uses)}
        if not shares:
            return "", 0.0
        core = max(
            shares,
            key=lambda c: (harmonic_mean([shares[c], self._compute_precision(c)]), len(c), c),
        )
        return compose_hangul((" " * is_spaced).join(core)), shares[core]


def _delimit_symbols(symbols: Sequence[str]) -> str:
    return "\n".join(("", *symbols, ""))


def build_markers(entries: Iterable[PatternEntry], output: str, finder: CoreFinder) -> list[Marker]:
    """Describe the catalogue `entries` of the words that have `output`."""
    markers = []
    for entry in entries:
        if (coverage := entry.words / len(finder.words)) >= MIN_COVERAGE:
            uses = tuple(use._replace(outputs=(output,)) for use in entry.uses)
            marked_entry = entry._replace(outputs=((output, 1.0),), uses=uses)
            markers.append(Marker(marked_entry, *finder.find_core(uses), coverage))
    return markers


def rank_cores(markers: Sequence[Marker]) -> list[tuple[str, float]]:
    """Return each core with its patterns' share of the total importance, the largest first."""
    totals: defaultdict[str, float] = defaultdict(float)
    for marker in markers:
        totals[marker.core] += marker.entry.importance * marker.entry.words
    total = sum(totals.values())
    shares = [(core, value / total) for core, value in totals.items() if core]
    return sorted(shares, key=lambda item: -item[1])
