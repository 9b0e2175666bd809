"""The exponent model: split a form into its stem and the exponents of its features."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from sopa.data import symbols
from sopa.data.symbols import Span
from sopa.data.text import MAX_WORD_LENGTH
from sopa.errors import SopaError
from sopa.grammar import records
from sopa.grammar.labelling import Analysis, Labeller, estimate_labeller, find_obligatory_units
from sopa.grammar.phonology import SymbolCodec, find_vowels
from sopa.grammar.records import Segment, Segmentation
from sopa.grammar.segmenter import EncodedRow, Parse, Segmenter, build_side_inputs, select_units
from sopa.grammar.units import parse_bundle

MAX_FIT_ROWS = 10_000
"""A larger table is sampled. Its rare bundles are kept."""
NON_CONCATENATIVE_SHARE = 0.2
"""A language is reported as not concatenative if this share of its stems changes inside."""

_BLOCK_SIZE = 4096
_MAX_FIT_SYMBOLS = 400_000
_LOCATORS = {
    "characters": symbols.locate_characters,
    "jamo": symbols.locate_jamo,
    "spaced": symbols.locate_spaced_symbols,
}


@dataclass
class ExponentModel:
    codec: SymbolCodec
    vowels: str
    segmenter: Segmenter
    labeller: Labeller
    obligatory_units: set[str]
    bundles: set[str]
    """The results of `get_bundle_key` for the training rows."""
    lemmas: set[str]
    stem_change_share: float

    @property
    def is_concatenative(self) -> bool:
        return self.stem_change_share < NON_CONCATENATIVE_SHARE

    def segment(self, form: str, lemma: str, tags: str) -> Segmentation:
        """Return the segments of `form`, which has the training data's spelling."""
        return self.segment_rows([(lemma, form, tags)])[0]

    def segment_rows(
        self,
        rows: Iterable[Sequence],
        typed_words: Sequence[tuple[str, Sequence[Span]] | None] | None = None,
    ) -> list[Segmentation]:
        """Segment rows of lemma, form and tags. It is much faster than `segment` for each.

        An item of `typed_words` gives another spelling of the row's form, with the span in it of
        each of the form's symbols; the segments then cover that spelling.
        """
        row_list = list(rows)
        encoded_rows = encode_rows(row_list, self.codec)
        results = self.analyze_rows([row for row in encoded_rows if row[1]])
        segmentations = []
        for index, (row, encoded_row) in enumerate(zip(row_list, encoded_rows, strict=True)):
            if not encoded_row[1]:
                segmentations.append(Segmentation())
                continue
            parse, analysis = next(results)
            word, spans = (typed_words and typed_words[index]) or (row[1], None)
            if spans is None and self.codec.notation != "characters":
                spans = _LOCATORS[self.codec.notation](word)
            segmentations.append(
                Segmentation(
                    self._build_segments(analysis, row[2], word, spans),
                    analysis.stem_units,
                    analysis.zero_units,
                    self._build_flags(encoded_row, parse, analysis),
                )
            )
        return segmentations

    def analyze_rows(self, rows: Sequence[EncodedRow]) -> Iterator[tuple[Parse, Analysis]]:
        """Yield the parse and the analysis of each encoded row, whose form must not be empty."""
        for block in batched(rows, _BLOCK_SIZE):
            for row, parse in zip(block, self.segmenter.parse(block), strict=True):
                yield parse, self.labeller.label(parse, row[2])

    def _build_segments(
        self, analysis: Analysis, tags: str, word: str, spans: Sequence[Span] | None
    ) -> tuple[Segment, ...]:
        features = dict(parse_bundle(tags).units)
        segments, start, symbol_count = [], 0, 0
        if spans and (start := spans[0][0]):
            segments.append(Segment(word[:start], 0, start, (), records.SEPARATOR, "", ""))
        for text, kind, units in analysis.morphs:
            end = symbol_count = symbol_count + len(text)
            if spans:
                # What lies between two symbols, such as a soft hyphen, joins the earlier one.
                next_start = spans[symbol_count][0] if symbol_count < len(spans) else 0
                end = max(start, spans[symbol_count - 1][1], next_start)
            unit_features = tuple(feature for name in units for feature in features[name])
            morph = self.codec.decode(text)
            segments.append(
                Segment(word[start:end], start, end, unit_features, kind, ".".join(units), morph)
            )
            start = end
        if start < len(word):
            segments.append(Segment(word[start:], start, len(word), (), records.SEPARATOR, "", ""))
        return tuple(segments)

    def _build_flags(self, row: EncodedRow, parse: Parse, analysis: Analysis) -> tuple[str, ...]:
        lemma, _, tags = row
        reasons = []
        if get_bundle_key(tags) not in self.bundles:
            reasons.append("unseen-tags")
        if any(morph.kind == records.UNKNOWN for morph in analysis.morphs):
            reasons.append("unknown-affix")
        if not self.obligatory_units.isdisjoint(analysis.zero_units):
            reasons.append("missing-affix")
        if lemma not in self.lemmas:
            if analysis.has_stem_change and self.is_concatenative and parse.is_irregular:
                reasons.append("irregular-stem")
            elif not (analysis.stem_units or any(morph.units for morph in analysis.morphs)):
                reasons.append("no-affix")
        flags = [records.OUTSIDE_GRAMMAR + reason for reason in reasons]
        if analysis.has_stem_change and not self.is_concatenative:
            flags.append(records.NON_CONCATENATIVE)
        return tuple(flags)


def get_bundle_key(tags: str) -> str:
    """Return a text that is equal for bundles that differ only in the order of their tags."""
    part_of_speech, units = parse_bundle(tags)
    return ";".join([part_of_speech, *sorted(unit.name for unit in units)])


def encode_rows(rows: Sequence[Sequence], codec: SymbolCodec) -> list[EncodedRow]:
    for row in rows:
        if (length := max(map(len, row[:3]))) > 4 * MAX_WORD_LENGTH:
            raise SopaError(
                f"A form, lemma or tag bundle may have at most {4 * MAX_WORD_LENGTH:,} characters "
                f"for segmentation, got {length:,}."
            )
    return [(codec.encode(row[0]), codec.encode(row[1]), row[2]) for row in rows]


def sample_rows(rows: Iterable[EncodedRow], count: int) -> list[EncodedRow]:
    """Return up to `count` distinct rows, whatever their order, taking bundles in rotation."""
    shuffled = sorted(set(rows), key=lambda row: _hash_text("\t".join(row)))
    if len(shuffled) <= count:
        return shuffled
    bundle_counts: dict[str, int] = {}
    ranks = []
    for _, _, tags in shuffled:
        ranks.append(rank := bundle_counts.get(tags, 0))
        bundle_counts[tags] = rank + 1
    return [shuffled[index] for index in sorted(range(len(ranks)), key=ranks.__getitem__)[:count]]


def _hash_text(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()


def fit_exponent_model(rows: Iterable[Sequence], notation: str = symbols.AUTO) -> ExponentModel:
    """Fit a model to rows of lemma, form and tags. `notation` is a value of `data.symbols`."""
    from sopa.grammar.estimation import estimate_affix_model  # SciPy is slow to import.

    row_list = list(rows)
    if notation == symbols.AUTO:
        notation = symbols.detect_symbol_kind((row[1] for row in row_list), False)
    codec = SymbolCodec.from_words(notation, (word for row in row_list for word in row[:2]))
    encoded_rows = [row for row in encode_rows(row_list, codec) if all(row)]
    if not encoded_rows:
        raise SopaError("An exponent model needs rows with a lemma, a form and tags, got none.")
    mean_length = sum(len(row[1]) for row in encoded_rows) / len(encoded_rows)
    sample = sample_rows(encoded_rows, min(MAX_FIT_ROWS, int(_MAX_FIT_SYMBOLS / mean_length)))
    vowels, units = find_vowels([row[1] for row in sample], codec), select_units(sample)
    left, right = (
        estimate_affix_model(inputs, len(units), vowels)
        for inputs in build_side_inputs(sample, units)
    )
    segmenter = Segmenter(units, left, right)
    parses, tags = segmenter.parse(sample), [row[2] for row in sample]
    labeller = estimate_labeller(parses, tags, vowels)
    analyses = list(map(labeller.label, parses, tags))
    return ExponentModel(
        codec,
        vowels,
        segmenter,
        labeller,
        find_obligatory_units(analyses),
        set(map(get_bundle_key, {row[2] for row in encoded_rows})),
        {row[0] for row in encoded_rows},
        sum(analysis.has_stem_change for analysis in analyses) / len(analyses),
    )
