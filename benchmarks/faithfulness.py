"""Measure how much predictions depend on the reported patterns, on each run's test words."""

from pathlib import Path
from statistics import fmean

import torch
import typer

import sopa
from benchmarks.trained import OUTPUT_DIRECTORY, get_or_train_run, print_table
from sopa.nn.ensemble import list_members
from sopa.runs import read_matches, read_predictions
from tests.support.faithfulness import (
    EXHAUSTIVE_WORD_COUNT,
    compute_exact_importance,
    compute_median_correlation,
    measure_change_rate,
    pivot_by_pattern,
)


def measure_search_agreement(model: sopa.Model, words: list[str]) -> tuple[float, float]:
    """Return how often default and exhaustive search agree: on the top subword, and per symbol."""
    pairs = list(zip(model.explain(words), model.explain(words, exhaustive=True), strict=True))
    top_agreements = [
        bool(default.subwords) and default.subwords[0][:3] == exhaustive.subwords[0][:3]
        for default, exhaustive in pairs
        if exhaustive.subwords
    ]
    symbol_agreements = [
        abs(actual.effect - expected.effect) < 1e-3
        for default, exhaustive in pairs
        for actual, expected in zip(default.outputs, exhaustive.outputs, strict=True)
        if expected.subword is not None
    ]
    return fmean(top_agreements), fmean(symbol_agreements)


def main(
    out: Path = OUTPUT_DIRECTORY, langs: str = "hun,tur,eng", tasks: str = "analysis,lemma"
) -> None:
    torch.set_flush_denormal(True)
    ablation_rows, approximation_rows = [], []
    for lang, task in ((lang, task) for lang in langs.split(",") for task in tasks.split(",")):
        directory = get_or_train_run(out, lang, task).directory
        model = sopa.load(directory)
        matches = read_matches(directory)
        prediction_table = read_predictions(directory)
        words = prediction_table["form"].to_list()
        predictions = prediction_table["prediction"].to_list()
        shape = len(words), sum(m.encoder.patterns.count for m in list_members(model.network))
        importance, score = (
            pivot_by_pattern(matches, name, shape) for name in ("importance", "score")
        )
        random_scores = torch.rand(shape, generator=torch.Generator().manual_seed(0))
        rates = [
            measure_change_rate(model.network, words, predictions, ranking)
            for ranking in (importance, score, random_scores)
        ]
        ratio = f"{rates[0] / rates[2]:.1f}" if rates[2] else "∞"
        ablation_rows.append((lang, task, *(f"{rate:.1%}" for rate in rates), ratio))

        exact = compute_exact_importance(model.network, words[:EXHAUSTIVE_WORD_COUNT])
        correlations = (
            f"{compute_median_correlation(ranking[:EXHAUSTIVE_WORD_COUNT], exact):.2f}"
            for ranking in (importance, score)
        )
        agreements = (
            f"{share:.0%}"
            for share in measure_search_agreement(model, words[:EXHAUSTIVE_WORD_COUNT])
        )
        approximation_rows.append((lang, task, *correlations, *agreements))
    header = "Language", "Task"
    print_table(
        (*header, "By importance", "By score", "At random", "Importance / random"), *ablation_rows
    )
    print_table(
        (*header, "r, importance", "r, score", "Top subword found", "Symbol's subword found"),
        *approximation_rows,
    )


if __name__ == "__main__":
    typer.run(main)
