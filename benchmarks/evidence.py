"""Measure how often a tag's subword overlaps its exponent, on SIGMORPHON 2023 Swahili.

The exponents come from the model-written grammar in `grammar_references`. A tag is scored if the
model predicts it, the row has it, and that grammar gives it a prefix. A tag with no subword is a
miss. Chance is the overlap of a span of the same length at a uniformly random position.
"""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, NamedTuple

import torch
import typer

import sopa
from benchmarks.grammar_references import parse_swahili
from benchmarks.trained import OUTPUT_DIRECTORY, print_table
from sopa.data.dataset import load_table
from sopa.data.features import parse_tag
from sopa.data.table import Row
from sopa.data.text import split_tags
from sopa.explain.record import Explanation
from tests.support.paths import COMMAND

VARIANTS = {
    "default": (),
    "short-patterns": ("encoder.patterns={3:120}",),
    "augmentation": ("augmentation.rate=0.3",),
    "ensemble": ("ensemble=2",),
}
HEADER = (
    *("Model", "Exact match", "Tags", "Overlap", "Chance", "Span length", "No subword"),
    *("Words with every tag", "Strong", "Overlap if strong", "Overlap if weak"),
)


class TagScore(NamedTuple):
    is_hit: bool
    chance: float
    span_length: int
    """In positions of `^word$`; 0 for a tag with no subword."""
    strength: str | None


def score_tags(row: Row, explanation: Explanation) -> Iterator[TagScore]:
    affixes = parse_swahili(row.lemma, row.form, row.tags) or []
    for output in explanation.tag_outputs:
        features = parse_tag(output.symbol)
        positions = {
            position + 1
            for affix in affixes
            if any(required.intersection(features) for required in affix.required)
            for position in range(affix.start, affix.end)
        }
        if not positions or output.symbol not in split_tags(row.tags):
            continue
        if not (subword := explanation.source(output)):
            yield TagScore(False, 0.0, 0, None)
            continue
        length = subword.end - subword.start
        hits = [
            not positions.isdisjoint(range(start, start + length))
            for start in range(len(row.form) + 3 - length)
        ]
        yield TagScore(hits[subword.start], fmean(hits), length, output.strength)


def format_share(values: Sequence[float]) -> str:
    return f"{fmean(values):.1%}" if values else "-"


def measure_evidence(model: sopa.Model, rows: Sequence[Row]) -> tuple[str, ...]:
    """Return the cells of `HEADER` after the first."""
    explanations = model.explain([row.form for row in rows], morphs=False)
    pairs = list(zip(rows, explanations, strict=True))
    words = [scores for pair in pairs if (scores := list(score_tags(*pair)))]
    scores = [score for word in words for score in word]
    lengths = [score.span_length for score in scores if score.span_length]
    return (
        format_share([item.prediction == f"{row.lemma}\t{row.tags}" for row, item in pairs]),
        f"{len(scores):,}",
        format_share([score.is_hit for score in scores]),
        format_share([score.chance for score in scores]),
        f"{fmean(lengths):.1f}" if lengths else "-",
        format_share([score.strength is None for score in scores]),
        format_share([all(score.is_hit for score in word) for word in words]),
        format_share([score.strength == "strong" for score in scores]),
        *(
            format_share([score.is_hit for score in scores if score.strength == strength])
            for strength in ("strong", "weak")
        ),
    )


def main(
    data: Annotated[Path, typer.Argument(help="The directory of swa-{train,dev,test}.tsv.xz.")],
    overrides: Annotated[list[str] | None, typer.Argument(help="Settings for every run.")] = None,
    variants: str = ",".join(VARIANTS),
    split: Annotated[str, typer.Option(help="dev to choose a variant, test to report.")] = "test",
    out: Path = OUTPUT_DIRECTORY / "evidence",
) -> None:
    torch.set_flush_denormal(True)
    rows, table = load_table("swa", data / f"swa-{split}.tsv.xz")[0].rows, []
    for name in variants.split(","):
        settings = (
            *("lang=swa", "task=parse", "data.test=0", "tracking=off", f"out={out / name}"),
            f"data.path={data / 'swa-train.tsv.xz'}",
            f"data.dev_path={data / 'swa-dev.tsv.xz'}",
            *VARIANTS[name],
            *(overrides or ()),
        )
        subprocess.run([*COMMAND, "train", *settings], check=True, stdout=sys.stderr)
        table.append((name, *measure_evidence(sopa.load(out / name), rows)))
    print_table(HEADER, *table)


if __name__ == "__main__":
    typer.run(main)
