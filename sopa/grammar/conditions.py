"""Find the context that selects an allomorph, and test it on held-out lemmas."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sopa.grammar.phonology import SymbolCodec, describe_vowel
from sopa.grammar.units import parse_bundle

MIN_COUNT = 4
"""Occurrences of an allomorph, among the fitting lemmas, below which no condition is sought."""
MAX_TESTS = 3
MIN_ACCURACY = 0.5
_MIN_GAIN = 0.04
"""The gain in F1 that each test of a condition must bring."""
_MAX_SET_SIZE = 12
_TRANSPARENT_LETTERS = "", "i", "ie"
"""Vowel harmony often skips front unrounded vowels; each choice is a candidate."""


class Occurrence(NamedTuple):
    allomorph: str
    context: str
    """The encoded symbols on the stem's side of the morph, from the nearest to the farthest."""
    tags: str
    is_held_out: bool


class Condition(NamedTuple):
    description: str
    accuracy: float
    """Of the held-out occurrences that meet the condition, the share with this allomorph."""
    coverage: float
    """Of the held-out occurrences of this allomorph, the share that meets the condition."""
    test_count: int
    """The number of held-out occurrences that meet the condition."""
    exception_indices: list[int]
    """The occurrences that meet the condition and have another allomorph."""


class _Test(NamedTuple):
    description: str
    mask: NDArray
    cost: float


class ConditionFinder:
    """Searches conjunctions of tests over the occurrences of one unit in one position."""

    def __init__(
        self, occurrences: Sequence[Occurrence], is_prefix: bool, vowels: str, codec: SymbolCodec
    ) -> None:
        self.codec, self.preposition = codec, "before" if is_prefix else "after"
        self.allomorphs = np.array([item.allomorph for item in occurrences], object)
        self.is_fitting = ~np.array([item.is_held_out for item in occurrences])
        self.attributes: list[tuple[list[str], NDArray, Callable[[str], str]]] = []
        self.tests = [
            *self._list_sound_tests([item.context for item in occurrences], vowels),
            *_list_feature_tests([item.tags for item in occurrences]),
        ]
        self.masks = np.array([test.mask for test in self.tests], np.float32)
        self.costs = np.array([test.cost for test in self.tests])

    def _format_symbols(self, symbols: Sequence[str]) -> str:
        return " ".join(
            "◌" * unicodedata.category(text[0]).startswith("M") + text
            for text in sorted(map(self.codec.decode, symbols), key=_decompose)
        )

    def _list_sound_tests(self, contexts: list[str], vowels: str) -> Iterator[_Test]:
        near = self.preposition
        symbols, indices = _index_values([context[:1].strip() for context in contexts])
        is_vowel = np.array([bool(symbol) and symbol in vowels for symbol in symbols])[indices]
        is_symbol = np.array(list(map(bool, symbols)))[indices]
        if vowels:
            yield _Test(f"directly {near} a consonant", is_symbol & ~is_vowel, 0)
        yield _Test(f"directly {near} a vowel", is_vowel, 0)
        self.attributes.append((symbols, indices, f"directly {near} {{}}".format))

        qualities = {vowel: describe_vowel(self.codec.decode(vowel)) for vowel in vowels}
        for letters in _TRANSPARENT_LETTERS:
            skipped = [
                vowel
                for vowel in vowels
                if _decompose(self.codec.decode(vowel))[0].lower() in letters
                and qualities[vowel] == ("front", "unrounded")
            ]
            if letters and not skipped:
                continue
            counted = frozenset(vowels).difference(skipped)
            # A word with transparent vowels only has the nearest of them.
            symbols, indices = _index_values(
                [_find_first(text, counted) or _find_first(text, vowels) for text in contexts]
            )
            lowercase = [vowel for vowel in skipped if not vowel.isupper()]
            note = f", skipping {self._format_symbols(lowercase)}" if letters else ""
            if not letters:
                self.attributes.append((symbols, indices, f"{near} the vowels {{}}".format))
            for quality in sorted({q[:n] for q in qualities.values() for n in (1, 2) if q}):
                members = [s for s in symbols if s and qualities[s][: len(quality)] == quality]
                shown = [s for s in members if not s.isupper() and s not in skipped]
                listing = f" ({self._format_symbols(shown)}{note})" if shown else ""
                yield _Test(
                    f"{near} {' '.join(quality)} vowels{listing}",
                    np.array([symbol in members for symbol in symbols])[indices],
                    0.002 * len(quality) + 0.008 * len(letters),
                )

    def _list_set_tests(self, selected: NDArray, is_target: NDArray) -> Iterator[_Test]:
        """Yield, for each attribute, the set of symbols with the best F1 among `selected`."""
        target_count = np.count_nonzero(is_target & self.is_fitting)
        for symbols, indices, describe in self.attributes:
            totals = np.bincount(indices[selected], minlength=len(symbols))
            hits = np.bincount(indices[selected & is_target], minlength=len(symbols))
            hits[[index for index, symbol in enumerate(symbols) if not symbol]] = 0
            order = np.argsort(-hits / (totals + 1), kind="stable")[:_MAX_SET_SIZE]
            if len(order := order[hits[order] > 0]):
                costs = 0.015 + 0.004 * np.arange(len(order))
                scores = 2 * hits[order].cumsum() / (totals[order].cumsum() + target_count) - costs
                members = order[: scores.argmax() + 1]
                text = describe(self._format_symbols([symbols[index] for index in members]))
                yield _Test(text, np.isin(indices, members), costs[scores.argmax()])

    def find_condition(self, allomorph: str) -> Condition | None:
        """Return the best condition, or None if none beats the allomorph's share when held out."""
        is_target = self.allomorphs == allomorph
        target_count = np.count_nonzero(is_target & self.is_fitting)
        if target_count < MIN_COUNT:
            return None

        def compute_f1(mask: NDArray) -> float:
            return 2 * np.count_nonzero(mask & is_target) / (np.count_nonzero(mask) + target_count)

        matches, descriptions = np.ones(len(is_target), bool), list[str]()
        while len(descriptions) < MAX_TESTS:
            selected = matches & self.is_fitting
            hits, totals = self.masks @ (selected & is_target), self.masks @ selected
            best_fixed = self.tests[np.argmax(2 * hits / (totals + target_count) - self.costs)]
            test = max(
                [best_fixed, *self._list_set_tests(selected, is_target)],
                key=lambda test: compute_f1(selected & test.mask) - test.cost,
            )
            if compute_f1(selected & test.mask) < compute_f1(selected) + _MIN_GAIN:
                break
            matches &= test.mask
            descriptions.append(test.description)

        is_held_out = ~self.is_fitting
        test_count = int(np.count_nonzero(matches & is_held_out))
        hit_count = int(np.count_nonzero(matches & is_held_out & is_target))
        if not (descriptions and hit_count) or hit_count < MIN_ACCURACY * test_count:
            return None
        share = is_target[is_held_out].mean()
        # Two standard errors above the share: a lexically chosen allomorph has no condition.
        if hit_count / test_count <= share + 2 * (share * (1 - share) / test_count) ** 0.5:
            return None
        return Condition(
            "; ".join(descriptions),
            hit_count / test_count,
            hit_count / int(np.count_nonzero(is_target & is_held_out)),
            test_count,
            np.flatnonzero(matches & ~is_target).tolist(),
        )


@lru_cache(1 << 12)
def _decompose(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _find_first(text: str, symbols: frozenset[str] | str) -> str:
    return next(filter(symbols.__contains__, text), "")


def _index_values(values: list[str]) -> tuple[list[str], NDArray]:
    indices = {value: index for index, value in enumerate(sorted(set(values)))}
    return list(indices), np.array([indices[value] for value in values])


def _list_feature_tests(bundles: list[str]) -> Iterator[_Test]:
    distinct_bundles, indices = _index_values(bundles)
    names = [{unit.name for unit in parse_bundle(tags).units} for tags in distinct_bundles]
    for name in sorted(set().union(*names)):
        if not (mask := np.array([name in item for item in names])).all():
            yield _Test(f"with {name}", mask[indices], 0.01)
            yield _Test(f"without {name}", ~mask[indices], 0.012)
