"""Cross-validates taggers, baselines and meta-taggers, and records per-token correctness."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from sopa.tagging.combination.features import CONTEXTS, FEATURE_SETS, Context, FeatureSet
from sopa.tagging.combination.folds import FoldSplit, NestedFolds, TaskRunner
from sopa.tagging.combination.meta_classifiers import (
    CLASSIFIERS,
    Classifier,
    MetaClassifier,
    predict_counting_baseline,
    predict_majority_baseline,
)
from sopa.tagging.combination.ranker import Ranker
from sopa.tagging.combination.votes import Votes
from sopa.tagging.corpus import Corpus
from sopa.tagging.taggers.base import Trainer


class GridCell(NamedTuple):
    classifier: Classifier
    features: FeatureSet
    context: Context

    def __str__(self) -> str:
        return "/".join(self)


GRID = [GridCell(*cell) for cell in product(CLASSIFIERS, FEATURE_SETS, CONTEXTS)]
SLIDES_BEST_CELL = GridCell("c45", "basic", "tokens")

BASELINE_1, BASELINE_2, ORACLE = "baseline 1", "baseline 2", "oracle"
LOGISTIC, LOGISTIC_FIRST_CHOICES = "logistic", "logistic, first choices only"


@dataclass(frozen=True, eq=False)
class Study:
    corpus: Corpus
    folds: np.ndarray
    votes: Votes
    """The taggers' out-of-fold predictions."""
    is_correct: dict[str | GridCell, np.ndarray]
    """For each tagger and combination method: [tokens], true where its tag is correct."""
    explanations: dict[int, str]
    """For each disputed token, the matching rule of its fold's `SLIDES_BEST_CELL` tree."""

    @property
    def best_tagger(self) -> str:
        return max(
            self.votes.taggers, key=lambda name: self.is_correct[name][self.corpus.is_word].sum()
        )

    @property
    def decidable(self) -> np.ndarray:
        """[tokens]: true for words on which the taggers disagree and one is correct."""
        return self.votes.disputed & self.is_correct[ORACLE] & self.corpus.is_word


def _combine_fold(split: FoldSplit) -> tuple[dict[str | GridCell, np.ndarray], dict[int, str]]:
    """Return each method's tag IDs, and the explanations. `split` has no test gold tags."""
    training_data, test = (split.training, split.training_gold), split.test
    classifiers = {
        cell: MetaClassifier.from_votes(split.training, split.training_gold, *cell) for cell in GRID
    }
    ids: dict[str | GridCell, np.ndarray] = {
        BASELINE_1: predict_majority_baseline(*training_data, test),
        BASELINE_2: predict_counting_baseline(*training_data, test),
        LOGISTIC_FIRST_CHOICES: Ranker.from_votes(*training_data, choices=1)
        .combine_votes(test)
        .ids[:, 0],
        LOGISTIC: Ranker.from_votes(*training_data).combine_votes(test).ids[:, 0],
    }
    for cell, classifier in classifiers.items():
        ids[cell] = classifier.combine_votes(test).ids[:, 0]
    return ids, classifiers[SLIDES_BEST_CELL].explain_decisions(test)


def run_study(
    corpus: Corpus, trainers: Mapping[str, Trainer], folds: np.ndarray, runner: TaskRunner
) -> Study:
    nested_folds = NestedFolds(corpus, folds, trainers, runner)
    votes = nested_folds.collect_votes()
    is_correct: dict[str | GridCell, np.ndarray] = defaultdict(lambda: np.zeros(len(corpus), bool))
    tagger_correct = votes.top_ids == votes.encode_tags(corpus.tags)
    is_correct.update(zip(votes.taggers, tagger_correct, strict=True))
    is_correct[ORACLE] = tagger_correct.any(axis=0)

    splits = [nested_folds.get_split(fold) for fold in range(nested_folds.fold_count)]
    results = list(runner.run_tasks("Meta-taggers", _combine_fold, [(split,) for split in splits]))
    explanations = {}
    for split, (predictions, fold_explanations) in zip(splits, results, strict=True):
        gold = split.test.encode_tags([corpus.tags[token] for token in split.tokens])
        for method, ids in predictions.items():
            is_correct[method][split.tokens] = ids == gold
        explanations.update(
            {int(split.tokens[token]): rule for token, rule in fold_explanations.items()}
        )
    return Study(corpus, folds, votes, dict(is_correct), explanations)
