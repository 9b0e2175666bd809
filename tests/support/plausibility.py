"""The gold affix spans against which explanations are scored."""

import random
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import sopa
from sopa.data.dataset import load_table
from sopa.data.demo import demo_entries
from sopa.data.demo.hungarian import CASES
from sopa.data.languages import DEMOS
from sopa.explain.affixes import find_affix_change
from sopa.runs import read_matches, read_predictions

# The nominative has no affix in these languages.
TAGS_BY_CATEGORY = {
    "case": {*CASES, "LOC", "ABL", "GEN"} - {"NOM"},
    "tense": {"PST", "PRS", "FUT"},
    "plural": {"PL"},
}

Span = tuple[int, int]


class AffixIndex:
    """The positions in `^form$` of the affix that realizes each tag of a row."""

    def __init__(self, lang: str) -> None:
        self.gold_affixes = (
            {entry[1:3]: entry.affixes for entry in demo_entries(lang)} if lang in DEMOS else {}
        )
        self.lemmas = {(row.form, row.tags): row.lemma for row in load_table(lang)[0].rows}

    def find_positions(self, form: str, tags: str, tag: str) -> set[int]:
        if self.gold_affixes:
            start, end = self.gold_affixes[form, tags].get(tag, (0, 0))
            return set(range(start + 1, end + 1))
        prefix, suffix, *_ = find_affix_change(form, self.lemmas[form, tags])
        positions = range(1, len(form) + 1)
        return {*positions[: len(prefix)], *positions[len(form) - len(suffix) :]}


def collect_tag_spans(
    lang: str, directory: Path
) -> Iterator[tuple[str, set[int], int, list[Span]]]:
    """Yield the category, affix positions, word length and spans of each correctly predicted tag.

    The three spans are selected by importance, by score and at random.
    """
    affixes, rng = AffixIndex(lang), random.Random(0)
    rows = read_predictions(directory).unique(["form", "target"], keep="first", maintain_order=True)
    ranked = read_matches(directory).sort("rank").group_by("sample").agg(pl.col("start", "end"))
    spans = {sample: list(zip(*bounds, strict=True)) for sample, *bounds in ranked.rows()}
    explanations = sopa.load(directory).explain(rows["form"])
    for (sample, form, tags, *_), explanation in zip(rows.rows(), explanations, strict=True):
        for output in explanation.outputs:
            category = next(
                (
                    category
                    for category in TAGS_BY_CATEGORY
                    if output.symbol in TAGS_BY_CATEGORY[category]
                ),
                None,
            )
            is_correct = category and output.symbol in tags.split(";")
            if (
                category
                and is_correct
                and (affix := affixes.find_positions(form, tags, output.symbol))
            ):
                source = explanation.source(output)
                source_span = (source.start, source.end) if source else (0, 0)
                yield (
                    category,
                    affix,
                    len(form),
                    [source_span, spans[sample][0], rng.choice(spans[sample])],
                )
