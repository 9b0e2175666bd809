"""Tabulate each feature's exponents: allomorphs, slots, counts, examples and conditions."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

from sopa.grammar.conditions import Condition, ConditionFinder, Occurrence
from sopa.grammar.labelling import Analysis
from sopa.grammar.model import ExponentModel, encode_rows, sample_rows
from sopa.grammar.phonology import is_mark
from sopa.grammar.records import INFIX, PREFIX, SEPARATOR, STEM, SUFFIX, UNKNOWN, WORD
from sopa.grammar.segmenter import Morph, Parse
from sopa.grammar.units import parse_bundle

CIRCUMFIX, ZERO = "circumfix", "zero"
ZERO_ALLOMORPH = "∅"
EXAMPLE_COUNT = 3
_MAX_CONDITION_OCCURRENCES = 4000
_MAX_CONDITIONS = 16
"""For each unit and position; rarer allomorphs get none."""


class Allomorph(NamedTuple):
    text: str
    position: str
    """`prefix`, `suffix`, `circumfix`, `infix`, `word`, `stem` or `zero`."""
    slot: int | None
    """The rank outward from the stem: negative for a prefix."""
    count: int  # type: ignore[assignment]
    """The number of rows."""
    share: float
    """Of the rows that have the unit."""
    label: str
    """All units that the morph most often expresses."""
    examples: tuple[str, ...]
    condition: Condition | None
    exceptions: tuple[str, ...]
    """Forms that meet the condition and have another allomorph."""
    usual_unit: str
    """A rival unit that this morph expresses far more often, which suggests wrong tags."""


class Exponent(NamedTuple):
    """The allomorphs of one unit in one part of speech, the most frequent first."""

    part_of_speech: str
    unit: str
    features: tuple[str, ...]
    row_count: int
    allomorphs: tuple[Allomorph, ...]


class Grammar(NamedTuple):
    exponents: list[Exponent]
    """By part of speech, then in the order of the word."""
    row_count: int
    unexplained_count: int
    """Rows with symbols that belong to neither the stem nor a known morph."""
    unexplained_examples: list[str]
    stem_change_share: float
    is_concatenative: bool


class _Token(NamedTuple):
    text: str
    position: str
    units: tuple[str, ...]
    row_index: int
    morph_index: int


@dataclass
class _UnitRows:
    features: set[str] = field(default_factory=set)
    tokens: list[_Token] = field(default_factory=list)
    row_count: int = 0


def _describe_stem_change(parse: Parse, lemma: str, model: ExponentModel) -> str:
    """Return a change such as `a→ä`, or the stem's template if the language has templates."""
    decode = model.codec.decode
    if not model.is_concatenative and model.vowels:
        placeholder = "◌" if any(map(is_mark, parse.stem)) else "C"
        return decode(
            "".join(
                placeholder if c in lemma and c not in model.vowels and not is_mark(c) else c
                for c in parse.stem
            )
        )
    changes = [change[1:] for change in parse.changes] or [(lemma, parse.stem)]
    return " ".join("→".join(decode(text) or ZERO_ALLOMORPH for text in pair) for pair in changes)


def _list_tokens(analysis: Analysis, row_index: int) -> Iterator[tuple[str, _Token]]:
    """Yield each unit's distinct morphs. A prefix and a suffix of one unit are a circumfix."""
    tokens: dict[str, dict[tuple[str, str], _Token]] = {}
    for index, (text, kind, units) in enumerate(analysis.morphs):
        for name in units:
            token = _Token(text, kind, units, row_index, index)
            tokens.setdefault(name, {}).setdefault((text, kind), token)
    for name, distinct in tokens.items():
        first, *others = distinct.values()
        if len(others) == 1 and (first.position, others[0].position) == (PREFIX, SUFFIX):
            yield (
                name,
                others[0]._replace(text=f"{first.text}…{others[0].text}", position=CIRCUMFIX),
            )
        else:
            yield from ((name, token) for token in (first, *others))


def _compute_slots(morph_lists: Iterable[tuple[Morph, ...]]) -> dict[tuple[str, str], int]:
    """Return the length of the longest chain of affixes that usually lie inward of each unit."""
    adjacent_counts: Counter[tuple[str, str, str]] = Counter()
    totals, index_sums = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    shapes = Counter(tuple(morph[1:] for morph in morphs) for morphs in morph_lists)
    for shape, count in shapes.items():
        for kind, side in (PREFIX, shape[::-1]), (SUFFIX, shape):
            for index, name in ((i, n) for i, m in enumerate(side) if m[0] == kind for n in m[1]):
                totals[name, kind] += count
                index_sums[name, kind] += count * sum(m[0] == kind for m in side[:index])
            for inner, outer in pairwise(side):
                if inner[0] == outer[0] == kind:
                    adjacent_counts.update(
                        {(a, b, kind): count for a in inner[1] for b in outer[1]}
                    )
    inward: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for (inner_name, name, kind), count in adjacent_counts.items():
        rarer_total = min(totals[name, kind], totals[inner_name, kind])
        if count >= max(0.05 * rarer_total, 3 * adjacent_counts[name, inner_name, kind]):
            inward[name, kind].append(inner_name)
    slots: dict[tuple[str, str], int] = {}
    for key in sorted(totals, key=lambda key: (index_sums[key] / totals[key], key)):
        slots[key] = 1 + max((slots.get((name, key[1]), 0) for name in inward[key]), default=0)
    return {key: -slot if key[1] == PREFIX else slot for key, slot in slots.items()}


class _TableBuilder:
    def __init__(self, model: ExponentModel, rows: Iterable[Sequence]) -> None:
        self.model = model
        encoded_rows = [row for row in encode_rows(list(rows), model.codec) if all(row)]
        # The order is pseudorandom, so the first rows of any subset are a fair sample.
        self.rows = sample_rows(encoded_rows, len(encoded_rows))
        self.morphs: list[tuple[Morph, ...]] = []
        self.units: defaultdict[tuple[str, str], _UnitRows] = defaultdict(_UnitRows)
        for index, (parse, analysis) in enumerate(model.analyze_rows(self.rows)):
            lemma, _, tags = self.rows[index]
            self.morphs.append(analysis.morphs)
            tokens = list(_list_tokens(analysis, index))
            for name in analysis.zero_units:
                tokens.append((name, _Token(ZERO_ALLOMORPH, ZERO, (name,), index, 0)))
            for name in analysis.stem_units:
                text = _describe_stem_change(parse, lemma, model)
                tokens.append((name, _Token(text, STEM, analysis.stem_units, index, 0)))
            part_of_speech = parse_bundle(tags).part_of_speech
            for name, token in tokens:
                self.units[part_of_speech, name].tokens.append(token)
        self.companions: defaultdict[str, set[str]] = defaultdict(set)
        for tags, count in Counter(row[2] for row in self.rows).items():
            part_of_speech, units = parse_bundle(tags)
            for name, features in units:
                self.units[part_of_speech, name].features.update(features)
                self.units[part_of_speech, name].row_count += count
                self.companions[name].update(unit.name for unit in units)
        self.shares: defaultdict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
        for (part_of_speech, name), unit in self.units.items():
            for key, count in Counter(token[:2] for token in unit.tokens).items():
                self.shares[(part_of_speech, *key)][name] = count / unit.row_count

    def format_example(self, row_index: int) -> str:
        """Return a form with hyphens between its morphs, and its infixes in angle brackets."""
        parts, previous = [], SEPARATOR
        for text, kind, _ in self.morphs[row_index]:
            text = "◌" * is_mark(text[0]) + self.model.codec.decode(text)
            has_hyphen = not {kind, previous} & {SEPARATOR, INFIX}
            parts.append(f"<{text}>" if kind == INFIX else "-" * has_hyphen + text)
            previous = kind
        return "".join(parts)

    def _select_examples(self, tokens: Iterable[_Token]) -> tuple[str, ...]:
        """Return short forms of different lemmas."""
        indices = {
            self.rows[t.row_index][0]: t.row_index for t in islice(tokens, 4 * EXAMPLE_COUNT)
        }
        ranked = sorted(indices.values(), key=lambda index: len(self.rows[index][1]))
        return tuple(map(self.format_example, ranked[:EXAMPLE_COUNT]))

    def _build_finder(self, tokens: list[_Token]) -> ConditionFinder:
        occurrences, is_prefix = [], tokens[0].position == PREFIX
        for text, _, _, row_index, morph_index in tokens:
            (lemma, _, tags), morphs = self.rows[row_index], self.morphs[row_index]
            if is_prefix:
                context = "".join([morph.text for morph in morphs[morph_index + 1 :]])
            else:
                context = "".join([morph.text for morph in morphs[:morph_index]])[::-1]
            is_held_out = zlib.crc32(lemma.encode(errors="surrogatepass")) % 3 == 0
            occurrences.append(Occurrence(text, context, tags, is_held_out))
        return ConditionFinder(occurrences, is_prefix, self.model.vowels, self.model.codec)

    def _find_usual_unit(self, part_of_speech: str, name: str, text: str, position: str) -> str:
        shares = self.shares[part_of_speech, text, position]
        rivals = sorted(shares.keys() - self.companions[name], key=lambda n: (-shares[n], n))
        is_unusual = position in (PREFIX, SUFFIX) and len(text) > 1 and shares[name] < 0.15
        return rivals[0] if is_unusual and rivals and shares[rivals[0]] > 5 * shares[name] else ""

    def build_exponent(self, key: tuple[str, str], slots: dict[tuple[str, str], int]) -> Exponent:
        unit, allomorphs = self.units[key], []
        for position in sorted({token.position for token in unit.tokens}):
            tokens = [token for token in unit.tokens if token.position == position]
            groups: defaultdict[str, list[_Token]] = defaultdict(list)
            for token in tokens:
                groups[token.text].append(token)
            sample = tokens[:_MAX_CONDITION_OCCURRENCES]
            has_choice = len(groups) > 1 and position in (PREFIX, SUFFIX, CIRCUMFIX, WORD)
            finder = self._build_finder(sample) if has_choice else None
            ranked = sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
            for rank, (text, group) in enumerate(ranked):
                condition = (
                    finder.find_condition(text) if finder and rank < _MAX_CONDITIONS else None
                )
                exception_indices = condition.exception_indices if condition else []
                allomorphs.append(
                    Allomorph(
                        text if position in (STEM, ZERO) else self.model.codec.decode(text),
                        position,
                        slots.get((key[1], position)),
                        len(group),
                        len(group) / unit.row_count,
                        ".".join(Counter(token.units for token in group).most_common(1)[0][0]),
                        self._select_examples(group),
                        condition,
                        self._select_examples(sample[index] for index in exception_indices),
                        self._find_usual_unit(*key, text, position),
                    )
                )
        allomorphs.sort(key=lambda allomorph: -allomorph.count)
        return Exponent(*key, tuple(sorted(unit.features)), unit.row_count, tuple(allomorphs))


def _get_word_order(exponent: Exponent) -> tuple[bool, int, str]:
    main = exponent.allomorphs[0]
    return main.position == ZERO, 99 if main.position == WORD else main.slot or 0, exponent.unit


def build_grammar(model: ExponentModel, rows: Iterable[Sequence]) -> Grammar:
    """Tabulate the exponents of the distinct `rows` of lemma, form and tags."""
    builder = _TableBuilder(model, rows)
    morphs_by_class: defaultdict[str, list[tuple[Morph, ...]]] = defaultdict(list)
    for row, morphs in zip(builder.rows, builder.morphs, strict=True):
        morphs_by_class[parse_bundle(row[2]).part_of_speech].append(morphs)
    exponents = []
    for part_of_speech in sorted(
        morphs_by_class, key=lambda key: (-len(morphs_by_class[key]), key)
    ):
        slots = _compute_slots(morphs_by_class[part_of_speech])
        keys = (key for key in builder.units if key[0] == part_of_speech)
        exponents += sorted(
            (builder.build_exponent(key, slots) for key in keys), key=_get_word_order
        )
    unexplained = [
        index
        for index, morphs in enumerate(builder.morphs)
        if any(morph.kind == UNKNOWN for morph in morphs)
    ]
    return Grammar(
        exponents,
        len(builder.rows),
        len(unexplained),
        list(map(builder.format_example, unexplained[:10])),
        model.stem_change_share,
        model.is_concatenative,
    )
