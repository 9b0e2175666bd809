"""Out-of-fold tags, the training data of a meta-tagger."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from sopa.tagging.combination.votes import Votes
from sopa.tagging.corpus import Corpus
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.taggers.base import Tagger, Tagging, Trainer

Result = TypeVar("Result")


@dataclass(frozen=True)
class TaskRunner:
    """Runs tasks in `jobs` processes and calls `on_progress` after each one."""

    jobs: int = 1
    on_progress: Callable[[str, int, int], None] = lambda stage, completed, total: None

    def run_tasks(
        self, stage: str, task: Callable[..., Result], arguments: Sequence[tuple[Any, ...]]
    ) -> Iterator[Result]:
        from joblib import Parallel, delayed

        self.on_progress(stage, 0, len(arguments))
        # Without max_nbytes=None, workers receive read-only arrays and recompile every kernel.
        pool = Parallel(min(self.jobs, len(arguments)), return_as="generator", max_nbytes=None)
        for completed, result in enumerate(
            pool(delayed(task)(*task_arguments) for task_arguments in arguments), start=1
        ):
            self.on_progress(stage, completed, len(arguments))
            yield result


def train_and_tag_fold(
    corpus: Corpus, held_out: np.ndarray, trainers: Mapping[str, Trainer]
) -> tuple[dict[str, Tagger], dict[str, Tagging]]:
    """Train a lexicon and taggers without `held_out`; return the taggers and its taggings."""
    training, text = corpus.select_tokens(~held_out), corpus.text.select_tokens(held_out)
    lexicon = Lexicon.from_corpus(training)
    taggers = {name: train(training, lexicon) for name, train in trainers.items()}
    return taggers, {name: tagger.tag(text) for name, tagger in taggers.items()}


def _tag_held_out(*arguments: Any) -> dict[str, Tagging]:
    return train_and_tag_fold(*arguments)[1]


@dataclass(frozen=True, eq=False)
class FoldSplit:
    """One test fold, and the other folds' tags as the meta-tagger's training data."""

    training: Votes
    training_gold: list[str]
    test: Votes
    tokens: np.ndarray
    """The corpus indices of the test fold's tokens."""


class NestedFolds:
    """Cross-validation of taggers and meta-tagger together.

    To prevent leakage, the meta-tagger's training tags for fold k must come from taggers that were
    not trained on fold k. Taggers are therefore trained without each fold and without each pair of
    folds.
    """

    def __init__(
        self, corpus: Corpus, folds: np.ndarray, trainers: Mapping[str, Trainer], runner: TaskRunner
    ) -> None:
        self.corpus, self.folds, self.fold_count = corpus, folds, int(folds.max()) + 1
        groups: list[tuple[int, ...]] = [(fold,) for fold in range(self.fold_count)]
        groups += combinations(range(self.fold_count), 2)
        tasks = [(corpus, np.isin(folds, group), trainers) for group in groups]
        self._taggings = dict(
            zip(groups, runner.run_tasks("Taggers", _tag_held_out, tasks), strict=True)
        )

    def collect_votes(self) -> Votes:
        """Return the out-of-fold tags of every token."""
        parts = [
            (np.flatnonzero(self.folds == fold), self._taggings[fold,])
            for fold in range(self.fold_count)
        ]
        return Votes.from_parts(self.corpus.text, self.corpus.tagset, parts)

    def get_split(self, fold: int) -> FoldSplit:
        folds, tagset = self.folds, self.corpus.tagset
        training, parts = self.corpus.select_tokens(folds != fold), []
        for other_fold in range(self.fold_count):
            if other_fold != fold:
                other_fold_mask = folds[np.isin(folds, (fold, other_fold))] == other_fold
                taggings = self._taggings[min(fold, other_fold), max(fold, other_fold)]
                tokens = np.flatnonzero(folds[folds != fold] == other_fold)
                parts.append(
                    (
                        tokens,
                        {
                            name: tagging.select_rows(other_fold_mask)
                            for name, tagging in taggings.items()
                        },
                    )
                )
        return FoldSplit(
            Votes.from_parts(training.text, tagset, parts),
            training.tags,
            Votes.from_taggings(
                self.corpus.text.select_tokens(folds == fold), tagset, self._taggings[fold,]
            ),
            np.flatnonzero(folds == fold),
        )
