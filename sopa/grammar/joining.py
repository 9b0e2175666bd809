"""Apply two conventions of grammars that likelihood does not decide.

A linking symbol belongs to the outer affix, as in Turkish -ma-yacak. Two pieces of which one never
occurs without the other are one morph.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sopa.grammar.records import AUXILIARY, PREFIX, SUFFIX
from sopa.grammar.segmenter import Morph, Parse
from sopa.grammar.units import parse_bundle

_MIN_COUNT = 3
_BOUND_SHARE = 0.9
_MAX_WEAK_RATE = 0.6
_AFFIX_KINDS = PREFIX, SUFFIX


@dataclass
class Joiner:
    linkers: set[Morph] = field(default_factory=set)
    """Morphs whose outermost symbol belongs to the next affix outward."""
    remnants: set[Morph] = field(default_factory=set)
    """Single symbols of a unit that has another morph. They belong to the next affix inward."""
    bound_pairs: set[tuple[Morph, Morph]] = field(default_factory=set)

    def join(self, morphs: Sequence[Morph]) -> Sequence[Morph]:
        """Return the morphs of one side of a stem, in reading order like `morphs`."""
        if len(morphs) < 2:
            return morphs
        morphs = _absorb_repeats(self.move_linkers(morphs))
        joined = [morphs[0]]
        for pair in pairwise(morphs):
            morph = pair[1]
            if pair in self.bound_pairs:
                text, kind, units = joined.pop()
                kind = kind if units else morph.kind
                morph = Morph(text + morph.text, kind, tuple(sorted({*units, *morph.units})))
            joined.append(morph)
        return joined

    def move_linkers(self, morphs: Sequence[Morph]) -> Sequence[Morph]:
        if self.linkers.isdisjoint(morphs) and self.remnants.isdisjoint(morphs):
            return morphs
        result = list(morphs)
        for index, (first, second) in enumerate(pairwise(morphs)):
            if first.kind != second.kind:
                continue
            left, right = result[index].text, result[index + 1].text
            if first.kind == SUFFIX and first in self.linkers:
                cut = len(left) - 1 if len(first.text) > 1 else 0
            elif first.kind == PREFIX and second in self.linkers:
                cut = len(left) + 1
            elif first.kind == SUFFIX and second in self.remnants:
                cut = len(left + right)
            elif first.kind == PREFIX and first in self.remnants:
                cut = 0
            else:
                continue
            result[index] = first._replace(text=(left + right)[:cut])
            result[index + 1] = second._replace(text=(left + right)[cut:])
        return [morph for morph in result if morph.text]


def _absorb_repeats(morphs: Sequence[Morph]) -> Sequence[Morph]:
    """Attach a single symbol to the affix inward if its unit already has a morph in the word."""
    if len(morphs) < 3:
        return morphs
    step = -1 if any(morph.kind == PREFIX for morph in morphs) else 1
    result: list[Morph] = []
    seen: set[tuple[str, ...]] = set()
    for morph in morphs[::step]:
        if len(morph.text) == 1 and morph.units in seen:
            texts = result[-1].text, morph.text
            result[-1] = result[-1]._replace(text="".join(texts[::step]))
        else:
            result.append(morph)
            seen = seen | {morph.units} if morph.units else set()
    return result[::step]


def estimate_joiner(parses: Sequence[Parse], tags: Sequence[str], vowels: str) -> Joiner:
    joiner = Joiner(*_find_linkers(parses, tags, vowels))
    sides = [joiner.move_linkers(side) for parse in parses for side in (parse.before, parse.after)]
    counts = Counter(morph for side in sides for morph in side)
    pair_counts = Counter(
        pair
        for side in sides
        for pair in pairwise(side)
        if all(morph.kind in (*_AFFIX_KINDS, AUXILIARY) for morph in pair)
    )
    unit_counts: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for morph, count in counts.items():
        unit_counts[morph[1:]] += count

    free_counts = counts.copy()
    for pair, count in pair_counts.items():
        for morph in pair:
            free_counts[morph] = min(free_counts[morph], counts[morph] - count)

    free_texts = {
        morph[:2] for morph, count in free_counts.items() if count > 0.1 * counts[morph] + 2
    }

    def is_bound(morph: Morph, pair: tuple[Morph, Morph]) -> bool:
        count = pair_counts[pair]
        if count < max(_MIN_COUNT, _BOUND_SHARE * counts[morph]):
            return False
        if counts[morph._replace(text=pair[0].text + pair[1].text)] > count:
            return True
        # An allomorph that a neighbour selects is still a morph of its own. It is a small part of
        # its unit's occurrences, or has a free variant that lacks the linking symbol.
        variant = morph.text[:-1] if morph.kind == PREFIX else morph.text[1:]
        has_variant = len(variant) > 2 and (variant, morph.kind) in free_texts
        return count >= 0.3 * unit_counts[morph[1:]] and not has_variant

    joiner.bound_pairs = {pair for pair in pair_counts if any(is_bound(m, pair) for m in pair)}
    return joiner


def _find_linkers(
    parses: Sequence[Parse], tags: Sequence[str], vowels: str
) -> tuple[set[Morph], set[Morph]]:
    """Return `Joiner.linkers` and `Joiner.remnants`."""
    counts, inner_counts, redundant_counts = Counter[Morph](), Counter[Morph](), Counter[Morph]()
    row_counts, overt_counts = Counter[str](), Counter[str]()
    for parse, text in zip(parses, tags, strict=True):
        affixes = [morph for morph in (*parse.before, *parse.after) if morph.units]
        counts.update(affixes)
        row_counts.update(unit.name for unit in parse_bundle(text).units)
        long_units = {morph.units for morph in affixes if len(morph.text) > 1}
        overt_counts.update({morph.units[0] for morph in affixes})
        redundant_counts.update(morph for morph in affixes if morph.units in long_units)
        for side in parse.before[::-1], parse.after:
            inner_counts.update(inner for inner, outer in pairwise(side) if outer.units)
    linkers, remnants = set(), set()
    for morph, count in counts.items():
        text, inner_share = morph.text, inner_counts[morph] / count
        if len(text) == 1:
            is_weak = overt_counts[morph.units[0]] < _MAX_WEAK_RATE * row_counts[morph.units[0]]
            is_redundant = redundant_counts[morph] >= 0.8 * count
            is_linker = inner_share >= _BOUND_SHARE and (is_weak or is_redundant)
            if is_redundant and not is_linker:
                remnants.add(morph)
        else:
            core, symbol = (text[1:], text[0]) if morph.kind == PREFIX else (text[:-1], text[-1])
            # A core that lacks a vowel may result from elision, so it needs more evidence.
            min_core_share, min_inner_share = (1, 0.75) if symbol in vowels else (0.2, 0.98)
            is_linker = inner_share >= min_inner_share and counts[morph._replace(text=core)] >= max(
                _MIN_COUNT, min_core_share * count
            )
        if is_linker:
            linkers.add(morph)
    return linkers, remnants
