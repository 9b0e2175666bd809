"""Decide which units each morph of a parse expresses, from statistics over the training parses.

The segmenter gives a morph to one unit. This step finds portmanteaus, infixes and meaningful stem
changes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from sopa.grammar.joining import Joiner, estimate_joiner
from sopa.grammar.records import INFIX, SEPARATOR, STEM, SUFFIX, WORD
from sopa.grammar.segmenter import Morph, Parse
from sopa.grammar.units import parse_bundle

_MIN_COUNT = 3
_IMPLIED_SHARE = 0.95
_OBLIGATORY_SHARE = 0.98
_MAX_CHANCE = 0.01


class Analysis(NamedTuple):
    """The morphs of a form in reading order, and the units that none of them expresses."""

    morphs: tuple[Morph, ...]
    stem_units: tuple[str, ...]
    zero_units: tuple[str, ...]
    has_stem_change: bool


@dataclass
class Labeller:
    joiner: Joiner
    implied_units: dict[Morph, tuple[str, ...]] = field(default_factory=dict)
    """The further units of a portmanteau."""
    substitute_units: dict[Morph, tuple[str, ...]] = field(default_factory=dict)
    """For a morph of a mostly unmarked unit: overt units that often have no other morph."""
    infixes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    stem_change_units: set[str] = field(default_factory=set)
    repeated_units: set[str] = field(default_factory=set)
    """Units that often have two morphs in one form, such as a subject that an auxiliary repeats."""

    def label(self, parse: Parse, tags: str) -> Analysis:
        names = [unit.name for unit in parse_bundle(tags).units]
        stem_morphs, has_change = self._split_stem(parse, names)
        morphs = [*self.joiner.join(parse.before), *stem_morphs, *self.joiner.join(parse.after)]
        # Agreement may recur in each word; any other unit is expressed once.
        taken = {name for morph in morphs for name in morph.units}
        if any(morph.kind == SEPARATOR for morph in morphs):
            words = groupby(morphs, lambda morph: morph.kind == SEPARATOR and " " in morph.text)
            morphs = [m for _, word in words for m in self._label_word([*word], names, taken)]
        else:
            morphs = self._label_word(morphs, names, taken)
        expressed = {name for morph in morphs for name in morph.units}
        remaining = [name for name in names if name not in expressed]
        stem_units = [name for name in remaining if has_change and name in self.stem_change_units]
        zero_units = [name for name in remaining if name not in stem_units]
        return Analysis(tuple(morphs), tuple(stem_units), tuple(zero_units), has_change)

    def _split_stem(self, parse: Parse, names: list[str]) -> tuple[list[Morph], bool]:
        """Return the stem's parts around any infix, and whether it has another change."""
        morphs, start, has_change = list[Morph](), 0, parse.is_irregular
        for offset, source, target in parse.changes:
            units = tuple(name for name in self.infixes.get(target, ()) if name in names)
            if units and not source:
                morphs += Morph(parse.stem[start:offset], STEM), Morph(target, INFIX, units)
                start = offset + len(target)
            else:
                has_change = True
        return [*morphs, Morph(parse.stem[start:], STEM)], has_change

    def _label_word(self, morphs: list[Morph], names: list[str], taken: set[str]) -> list[Morph]:
        """Give each morph its implied units that are not `taken`, and add those to `taken`."""
        taken -= self.repeated_units.difference(*(morph.units for morph in morphs))
        is_alone = sum(morph.kind != SEPARATOR for morph in morphs) == 1
        labelled: list[Morph] = []
        for morph in morphs:
            if morph.units:
                substitutes = {*self.substitute_units.get(morph, ())}.intersection(names) - taken
                own = {*self.implied_units.get(morph, ())} - taken | (substitutes or {*morph.units})
                taken |= own
                units = tuple(name for name in names if name in own)
                is_word = is_alone or (morph.kind == SUFFIX and not labelled)
                morph = Morph(morph.text, WORD if is_word else morph.kind, units)
            labelled.append(morph)
        return labelled


def estimate_labeller(parses: Sequence[Parse], tags: Sequence[str], vowels: str) -> Labeller:
    """Return the labeller of the training `parses`, whose bundles are `tags`."""
    labeller = Labeller(estimate_joiner(parses, tags, vowels))
    bundles = {text: parse_bundle(text) for text in tags}
    names = {text: {unit.name for unit in bundle.units} for text, bundle in bundles.items()}
    statistics = _BundleStatistics(tags, names)
    morph_bundles: defaultdict[Morph, Counter[str]] = defaultdict(Counter)
    insertion_bundles: defaultdict[str, Counter[str]] = defaultdict(Counter)
    repeat_counts: Counter[str] = Counter()
    for parse, text in zip(parses, tags, strict=True):
        sides = labeller.joiner.join(parse.before), labeller.joiner.join(parse.after)
        morphs = [morph for side in sides for morph in side]
        if any(morph.kind == SEPARATOR for morph in morphs):
            unit_counts = Counter(name for morph in morphs for name in morph.units)
            repeat_counts.update(name for name, count in unit_counts.items() if count > 1)
        for morph in morphs:
            if morph.units:
                morph_bundles[morph][text] += 1
        statistics.add_row(text, {morph for morph in morphs if morph.units})
        for _, source, target in parse.changes:
            if not source and len(target) > 1 and " " not in target:
                insertion_bundles[target][text] += 1
    labeller.repeated_units = {
        name for name, count in repeat_counts.items() if count >= 0.2 * statistics.row_counts[name]
    }
    for morph, counts in morph_bundles.items():
        if implied := tuple(
            name
            for name in statistics.find_implied_units(counts)
            if name not in morph.units and not statistics.has_own_slot(name, morph.units[0])
        ):
            labeller.implied_units[morph] = implied
    labeller.substitute_units = statistics.find_substitute_units()
    for infix, counts in insertion_bundles.items():
        # An insertion in few of a unit's rows is an alternation of some stems.
        implied_names = statistics.find_implied_units(counts)
        if any(counts.total() >= 0.05 * statistics.row_counts[name] for name in implied_names):
            labeller.infixes[infix] = tuple(implied_names)
    labeller.stem_change_units = _find_stem_change_units(
        (bundles[text].part_of_speech, names[text], labeller._split_stem(parse, [*names[text]])[1])
        for parse, text in zip(parses, tags, strict=True)
    )
    return labeller


def find_obligatory_units(analyses: Iterable[Analysis]) -> set[str]:
    """Return the units that almost every training row expresses."""
    counts: Counter[tuple[str, bool]] = Counter()
    for morphs, stem_units, zero_units, _ in analyses:
        counts.update((name, True) for name in {*stem_units}.union(*(m.units for m in morphs)))
        counts.update((name, False) for name in zero_units)
    return {
        name
        for (name, is_expressed), count in counts.items()
        if is_expressed and count >= max(20, _OBLIGATORY_SHARE * (count + counts[name, False]))
    }


def _find_stem_change_units(rows: Iterable[tuple[str, set[str], bool]]) -> set[str]:
    """Return the units with which the stem changes twice as often as without, or almost always."""
    totals: Counter[tuple[str, str | None]] = Counter()
    changes: Counter[tuple[str, str | None]] = Counter()
    for part_of_speech, names, has_change in rows:
        keys = [(part_of_speech, name) for name in (None, *names)]
        totals.update(keys)
        changes.update(keys * has_change)
    units = set()
    for (part_of_speech, name), count in changes.items():
        rate = count / totals[part_of_speech, name]
        other_count = totals[part_of_speech, None] - totals[part_of_speech, name]
        if name and other_count and count >= _MIN_COUNT:
            other_rate = (changes[part_of_speech, None] - count) / other_count
            if rate >= 1.5 * other_rate or rate >= max(0.8, other_rate):
                units.add(name)
    return units


class _BundleStatistics:
    """Counts of units by part of speech, and of the units that have morphs of their own."""

    def __init__(self, tags: Sequence[str], names: dict[str, set[str]]) -> None:
        self.names = names
        self.row_counts: Counter[str] = Counter()
        self._class_counts: Counter[tuple[str, str | None]] = Counter()
        self._companions: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for text, count in Counter(tags).items():
            for name in (None, *names[text]):
                self._class_counts[parse_bundle(text).part_of_speech, name] += count
            for name in names[text]:
                self.row_counts[name] += count
                self._companions[name].update(dict.fromkeys(names[text], count))
        self._expressed_counts: Counter[str] = Counter()
        self._rows: defaultdict[str, Counter[tuple[str, frozenset[str]]]] = defaultdict(Counter)
        self._missing_counts: Counter[tuple[Morph, str]] = Counter()
        self._slot_cache: dict[tuple[str, str], bool] = {}

    def add_row(self, tags: str, morphs: set[Morph]) -> None:
        morph_units = {morph.units for morph in morphs}
        expressed = frozenset(name for units in morph_units for name in units)
        self._expressed_counts.update(expressed)
        missing = self.names[tags] - expressed
        self._missing_counts.update((morph, name) for morph in morphs for name in missing)
        for units in morph_units:
            self._rows[units[0]][tags, expressed.difference(units)] += 1

    def find_substitute_units(self) -> dict[Morph, tuple[str, ...]]:
        """Return `Labeller.substitute_units`."""
        rates = {name: self._expressed_counts[name] / n for name, n in self.row_counts.items()}
        substitutes: dict[Morph, tuple[str, ...]] = {}
        for (morph, name), count in sorted(self._missing_counts.items()):
            missing_count = self.row_counts[name] - self._expressed_counts[name]
            is_weak = all(rates[own] < 0.4 for own in morph.units)
            if is_weak and rates[name] > 0.5 and count >= max(_MIN_COUNT, 0.2 * missing_count):
                substitutes[morph] = (*substitutes.get(morph, ()), name)
        return substitutes

    def find_implied_units(self, bundle_counts: Counter[str]) -> list[str]:
        """Return the units that nearly all of these bundles have, beyond what chance explains."""
        total, counts = bundle_counts.total(), Counter[str]()
        for text, count in bundle_counts.items():
            counts.update(dict.fromkeys(self.names[text], count))
        part_of_speech = parse_bundle(bundle_counts.most_common(1)[0][0]).part_of_speech
        class_size = self._class_counts[part_of_speech, None]
        return sorted(
            name
            for name, count in counts.items()
            if count >= max(_MIN_COUNT, _IMPLIED_SHARE * total)
            and (base_rate := self._class_counts[part_of_speech, name] / class_size)
            < _IMPLIED_SHARE
            and base_rate**count < _MAX_CHANCE
        )

    def _are_rivals(self, name: str, other: str) -> bool:
        return self._companions[name][other] <= 0.05 * self.row_counts[other]

    def has_own_slot(self, name: str, host: str) -> bool:
        """Return whether `name` only accompanies the morphs of `host`, and is marked elsewhere.

        That holds for an overt unit that the tags always pair with `host`, and for an unmarked one
        whose rivals have morphs beside those of `host`: a case allomorph that only follows the bare
        stem does not express the singular.
        """
        overt_rate = self._expressed_counts[name] / self.row_counts[name]
        if overt_rate > 0.3:
            is_paired = self._companions[host][name] >= _IMPLIED_SHARE * self.row_counts[host]
            return overt_rate > 0.7 and is_paired
        if (name, host) not in self._slot_cache:
            counts: Counter[bool] = Counter()
            for (tags, others), count in self._rows[host].items():
                if name not in self.names[tags]:
                    counts[any(self._are_rivals(name, other) for other in others)] += count
            self._slot_cache[name, host] = counts[True] > counts[False]
        return self._slot_cache[name, host]
