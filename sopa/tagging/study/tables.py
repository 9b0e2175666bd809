"""A study's results as tables. Shares are fractions of words, excluding punctuation."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import polars as pl

from sopa.evaluation.significance import compute_mcnemar_p_value, compute_permutation_p_value
from sopa.tagging.study.experiment import (
    BASELINE_1,
    BASELINE_2,
    GRID,
    LOGISTIC,
    LOGISTIC_FIRST_CHOICES,
    ORACLE,
    SLIDES_BEST_CELL,
    GridCell,
    Study,
)

SIGNIFICANCE_LEVEL = 0.05


def build_outcome_table(study: Study) -> pl.DataFrame:
    """Count the slides' five outcome classes for each pair of taggers."""
    rows, is_word = [], study.corpus.is_word
    for (i, first), (j, second) in combinations(enumerate(study.votes.taggers), 2):
        first_correct, second_correct = study.is_correct[first], study.is_correct[second]
        same_tag = study.votes.top_ids[i] == study.votes.top_ids[j]
        for outcome, mask in (
            ("both right", first_correct & second_correct),
            ("both wrong, same tag", ~first_correct & same_tag),
            ("both wrong, different tags", ~first_correct & ~second_correct & ~same_tag),
            (f"only {second} right", ~first_correct & second_correct),
            (f"only {first} right", first_correct & ~second_correct),
        ):
            rows.append((first, second, outcome, int(mask[is_word].sum()), mask[is_word].mean()))
    return pl.DataFrame(rows, ["first", "second", "outcome", "words", "share"], orient="row")


def _compute_p_value(study: Study, differences: np.ndarray) -> float:
    corpus = study.corpus
    by_document = corpus.has_documents(int(study.folds.max()) + 1)
    groups = corpus.documents if by_document else corpus.text.sentence_indices
    return compute_permutation_p_value(differences[corpus.is_word], groups[corpus.is_word])


def _compute_scores(study: Study, method: str | GridCell) -> dict[str, float]:
    is_correct = study.is_correct[method]
    best_correct = study.is_correct[study.best_tagger]
    is_word = study.corpus.is_word
    error_count, best_error_count = (~is_correct[is_word]).sum(), (~best_correct[is_word]).sum()
    return {
        "right_choice": is_correct[study.decidable].sum() / max(study.decidable.sum(), 1),
        "error_rate": error_count / is_word.sum(),
        "error_rate_all_tokens": 1 - is_correct.mean(),
        "errors_removed": (best_error_count - error_count) / max(best_error_count, 1),
        "p_mcnemar": compute_mcnemar_p_value(is_correct[is_word], best_correct[is_word]),
        "p_permutation": _compute_p_value(study, is_correct.astype(float) - best_correct),
    }


def build_grid_table(study: Study) -> pl.DataFrame:
    return pl.DataFrame([cell._asdict() | _compute_scores(study, cell) for cell in GRID])


def _find_best_cell(study: Study, cells: Iterable[GridCell]) -> GridCell:
    return max(cells, key=lambda cell: study.is_correct[cell][study.decidable].sum())


def build_error_table(study: Study) -> pl.DataFrame:
    """Return the main methods' error rates, each tested against the best single tagger."""
    cells = dict.fromkeys([SLIDES_BEST_CELL, _find_best_cell(study, GRID)])
    methods: list[str | GridCell] = [
        *study.votes.taggers,
        BASELINE_1,
        BASELINE_2,
        *cells,
        LOGISTIC_FIRST_CHOICES,
        LOGISTIC,
        ORACLE,
    ]
    return pl.DataFrame(
        [{"method": str(method)} | _compute_scores(study, method) for method in methods]
    )


def build_conclusion_table(study: Study) -> pl.DataFrame:
    """Test the slides' three conclusions, each as a difference in accuracy on decidable words."""

    def compute_mean_correct(context: str) -> np.ndarray:
        return np.mean([study.is_correct[cell] for cell in GRID if cell.context == context], axis=0)

    best_other_cell = _find_best_cell(
        study, (cell for cell in GRID if cell[:2] != SLIDES_BEST_CELL[:2])
    )
    claims = (
        (
            "Context helps",
            "context words and tokens - none, mean of all cells",
            (compute_mean_correct("words") + compute_mean_correct("tokens")) / 2
            - compute_mean_correct("none"),
        ),
        (
            "Punctuation slightly improves classification",
            "context tokens - words, mean of all cells",
            compute_mean_correct("tokens") - compute_mean_correct("words"),
        ),
        (
            "C4.5 with basic features works best",
            f"{SLIDES_BEST_CELL} - {best_other_cell}",
            study.is_correct[SLIDES_BEST_CELL].astype(float) - study.is_correct[best_other_cell],
        ),
    )
    rows = []
    for claim, comparison, differences in claims:
        difference = differences[study.decidable].sum() / max(study.decidable.sum(), 1)
        p_value = _compute_p_value(study, differences)
        verdict = (
            "undecided" if p_value >= SIGNIFICANCE_LEVEL else "holds" if difference > 0 else "fails"
        )
        rows.append((claim, comparison, difference, p_value, verdict))
    columns = ["conclusion", "comparison", "difference", "p_permutation", "verdict"]
    return pl.DataFrame(rows, columns, orient="row")


def build_decision_table(study: Study) -> pl.DataFrame:
    """Return each disputed token with the matching rule of `SLIDES_BEST_CELL`."""
    corpus, votes, tokens = study.corpus, study.votes, sorted(study.explanations)
    formatted_tags = votes.get_attribute_values(None)
    return pl.DataFrame(
        {
            "token": [token + 1 for token in tokens],
            "fold": study.folds[tokens] + 1,
            "form": [corpus.text.forms[token] for token in tokens],
            "gold": [corpus.tagset.format_tag(corpus.tags[token]) for token in tokens],
            **{
                f"tag_{name}": [formatted_tags[tag] for tag in top_ids[tokens]]
                for name, top_ids in zip(votes.taggers, votes.top_ids, strict=True)
            },
            "correct": study.is_correct[SLIDES_BEST_CELL][tokens].astype(int),
            "rule": [study.explanations[token] for token in tokens],
        }
    )
