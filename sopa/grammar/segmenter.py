"""Split encoded forms into a stem and morphs, each of which is emitted by one unit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sopa.grammar import lattice
from sopa.grammar.affixes import AffixModel, SideInput, SidePath
from sopa.grammar.records import AUXILIARY, PREFIX, SEPARATOR, STEM, SUFFIX, UNKNOWN
from sopa.grammar.stems import Side, find_anchor, find_particle, split_sides
from sopa.grammar.units import parse_bundle

MAX_UNITS = 600
"""The transition weights grow with the square of this count. Rarer units get no exponent."""
MAX_ROW_UNITS = 24

_RESERVED_KINDS = {
    lattice.BOUNDARY: SEPARATOR,
    lattice.UNKNOWN: UNKNOWN,
    lattice.AUXILIARY: AUXILIARY,
}

type EncodedRow = tuple[str, str, str]
"""Lemma, form and tags, with one character for each symbol of the words."""


class Morph(NamedTuple):
    text: str
    kind: str
    units: tuple[str, ...] = ()


class StemChange(NamedTuple):
    """A difference from the lemma inside the stem."""

    offset: int
    source: str
    target: str


class Parse(NamedTuple):
    """The morphs before the stem, the stem, and the morphs after it, in reading order."""

    before: tuple[Morph, ...]
    stem: str
    after: tuple[Morph, ...]
    changes: tuple[StemChange, ...]
    is_irregular: bool
    """Whether an edge of the stem differs from the lemma in a way that few training rows do."""
    score: float


def select_units(rows: Sequence[EncodedRow]) -> list[str]:
    counts: Counter[str] = Counter()
    for tags, count in Counter(row[2] for row in rows).items():
        counts.update({unit.name: count for unit in parse_bundle(tags).units})
    return sorted(sorted(counts, key=lambda name: (-counts[name], name))[:MAX_UNITS])


def build_side_inputs(
    rows: Sequence[EncodedRow], units: Sequence[str]
) -> tuple[list[SideInput], list[SideInput]]:
    """Return the left and the right sides of `rows`, without any detached particle."""
    state_ids = {name: index for index, name in enumerate(units, lattice.RESERVED_STATE_COUNT)}
    bundles = {}
    for tags in {row[2] for row in rows}:
        part_of_speech, row_units = parse_bundle(tags)
        states = sorted(state_ids[unit.name] for unit in row_units if unit.name in state_ids)
        reserved = range(lattice.RESERVED_STATE_COUNT)
        bundles[tags] = part_of_speech, (*reserved, *states[:MAX_ROW_UNITS])
    left_inputs, right_inputs = [], []
    for lemma, form, tags in rows:
        if length := find_particle(form, lemma):
            form, lemma = form[: -length - 1], lemma[length:]
        left, right = split_sides(form, lemma)
        left_inputs.append(SideInput(left, *bundles[tags]))
        right_inputs.append(SideInput(right, *bundles[tags]))
    return left_inputs, right_inputs


@dataclass
class Segmenter:
    units: list[str]
    left: AffixModel
    right: AffixModel

    @cached_property
    def _state_units(self) -> list[tuple[str, ...]]:
        return [()] * lattice.RESERVED_STATE_COUNT + [(name,) for name in self.units]

    def parse(self, rows: Sequence[EncodedRow]) -> list[Parse]:
        """Return the most probable parse of each row. Forms must not be empty."""
        if not rows:
            return []
        left_inputs, right_inputs = build_side_inputs(rows, self.units)
        parses = []
        for (lemma, form, _), left_input, right_input, left, right in zip(
            rows,
            left_inputs,
            right_inputs,
            self.left.decode(left_inputs),
            self.right.decode(right_inputs),
            strict=True,
        ):
            left_side, right_side = left_input.side, right_input.side
            length = len(right_side.form)
            start = length - left_side.start - left.edge.length
            end = right_side.start + right.edge.length
            after = self._read_morphs(form, end, right.steps, SUFFIX)
            if length < len(form):
                after += (Morph(" ", SEPARATOR), Morph(form[length + 1 :], STEM))
            changes: tuple[StemChange, ...] = ()
            if left.edge.gap_offsets or right.edge.gap_offsets:
                changes = _locate_changes(left, right_side, right, start)
            elif form[start] not in lemma and not find_anchor(form, lemma).length:
                changes = (StemChange(0, lemma, form[start:end]),)
            parses.append(
                Parse(
                    self._read_morphs(form, 0, left.steps[::-1], PREFIX),
                    form[start:end],
                    after,
                    changes,
                    self.left.is_rare_edge(left_input, left)
                    or self.right.is_rare_edge(right_input, right),
                    left.score + right.score,
                )
            )
        return parses

    def _read_morphs(
        self, form: str, start: int, steps: list[list[int]], kind: str
    ) -> tuple[Morph, ...]:
        morphs = []
        for length, state in steps:
            text = form[start : (start := start + length)]
            morphs.append(Morph(text, _RESERVED_KINDS.get(state, kind), self._state_units[state]))
        return tuple(morphs)


def _locate_changes(
    left: SidePath, right_side: Side, right: SidePath, stem_start: int
) -> tuple[StemChange, ...]:
    changes = [
        StemChange(left.edge.length - offset - len(target), source[::-1], target[::-1])
        for offset, (_, source, target) in zip(left.edge.gap_offsets, left.edge.rules, strict=False)
    ]
    changes += (
        StemChange(right_side.start + offset - stem_start, source, target)
        for offset, (_, source, target) in zip(
            right.edge.gap_offsets, right.edge.rules, strict=False
        )
    )
    return tuple(sorted(changes))
