"""Decode rows with a network, and mark each prediction as correct or not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from sopa.data.table import Column, Row
from sopa.evaluation.metrics import score_predictions
from sopa.nn.network import Network
from sopa.nn.search import predict_words
from sopa.tasks.base import Task


class SubsetScore(NamedTuple):
    row_count: int
    accuracy: float | None
    """None if there is no row."""


@dataclass(frozen=True)
class ScoredRows:
    """Rows and one system's prediction for each."""

    task: Task
    rows: Sequence[Row]
    predictions: list[str]

    @cached_property
    def sources(self) -> list[str]:
        return list(map(self.task.source.read, self.rows))

    @cached_property
    def targets(self) -> list[str]:
        return [self.task.target.canonicalize(self.task.target.read(row)) for row in self.rows]

    @cached_property
    def correct(self) -> list[bool]:
        return [left == right for left, right in zip(self.predictions, self.targets, strict=True)]

    def compute_metrics(self, valid_targets: Mapping[str, Collection[str]]) -> dict[str, float]:
        """Return the task's metrics; there must be a row."""
        return score_predictions(
            self.task, self.sources, self.targets, self.predictions, valid_targets
        )

    def score_subset(self, mask: Sequence[bool] | None = None) -> SubsetScore:
        """Score the rows that `mask` selects, by default all."""
        values = self.correct
        if mask is not None:
            values = [value for value, is_selected in zip(values, mask, strict=True) if is_selected]
        return SubsetScore(len(values), fmean(values) if values else None)

    def score_by_overlap(
        self, training_rows: Sequence[Row], column: Column
    ) -> dict[str, SubsetScore]:
        """Score the rows whose `column` has a value `seen` in training, and the `unseen` ones."""
        known_values = {getattr(row, column) for row in training_rows}
        is_seen = [getattr(row, column) in known_values for row in self.rows]
        return {
            "seen": self.score_subset(is_seen),
            "unseen": self.score_subset([not value for value in is_seen]),
        }


def is_segmentation(task: Task) -> bool:
    return task.name == "segmentation"


def get_group_column(task: Task) -> Column:
    """Return the column whose values are the units of sampling: lemmas, or segmented words."""
    return "form" if is_segmentation(task) else "lemma"


def list_groups(task: Task, rows: Sequence[Row]) -> list[str]:
    return [getattr(row, get_group_column(task)) for row in rows]


def decode_rows(network: Network, rows: Sequence[Row]) -> ScoredRows:
    """Decode `rows` greedily and as written, without the normalization of typed words."""
    sources = list(map(network.task.source.read, rows))
    return ScoredRows(network.task, rows, predict_words(network, sources) if rows else [])
