"""Score one model on a data file, beside the baselines of its training rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any

from sopa.data.heldout import count_shared_rows
from sopa.data.table import Column, Row
from sopa.errors import SopaError
from sopa.evaluation.baselines import apply_copy_baseline, apply_rule_baseline, describe_loss
from sopa.evaluation.data_file import ReaderOptions, read_scored_file
from sopa.evaluation.features import FeatureScore, score_features
from sopa.evaluation.scoring import (
    ScoredRows,
    SubsetScore,
    decode_rows,
    get_group_column,
    is_segmentation,
    list_groups,
)
from sopa.evaluation.uncertainty import compute_accuracy_interval
from sopa.inference.prediction import MAX_BEAM, predict_texts
from sopa.inference.training_rows import read_training_rows
from sopa.nn.network import Network
from sopa.runs import TRAINING_ROWS
from sopa.tasks.base import Task

DEFAULT_TOP_K = 5
SUBSETS = ("seen_lemmas", "unseen_lemmas", "seen_bundles", "unseen_bundles")


@dataclass(frozen=True)
class Evaluation:
    """A model's scores on a file. What needs the training rows is None or empty without them."""

    task: str
    path: str
    row_count: int
    lemma_count: int
    """In segmentation, the number of distinct words."""
    accuracy: float
    accuracy_interval: tuple[float, float]
    """At 95% confidence, with lemmas as the units of sampling."""
    metrics: dict[str, float]
    """The task's metrics, including `accuracy`."""
    top_k_accuracy: dict[int, float]
    subsets: dict[str, SubsetScore]
    """By the names in `SUBSETS`."""
    copy_baseline: float
    baseline_metrics: dict[str, float]
    """Of the rule baseline, like `baseline_subsets`."""
    baseline_subsets: dict[str, SubsetScore]
    rows_in_train: int | None
    features: list[FeatureScore]
    notes: list[str]

    @property
    def baseline_accuracy(self) -> float | None:
        return self.baseline_metrics.get("accuracy")

    def to_dict(self) -> dict[str, Any]:
        """Return the record that `sopa-morph evaluate --json` writes."""
        record: dict[str, Any] = {
            "task": self.task,
            "path": self.path,
            "row_count": self.row_count,
            "lemma_count": self.lemma_count,
            "accuracy": self.accuracy,
            "accuracy_interval": list(self.accuracy_interval),
            **self.metrics,
            "top_k_accuracy": {str(k): value for k, value in self.top_k_accuracy.items()},
            "copy_baseline": self.copy_baseline,
            **{f"baseline_{name}": self.baseline_metrics.get(name) for name in self.metrics},
        }
        for name in SUBSETS:
            subset, baseline = self.subsets.get(name), self.baseline_subsets.get(name)
            record[f"rows_{name}"] = subset.row_count if subset else None
            record[f"accuracy_{name}"] = subset.accuracy if subset else None
            record[f"baseline_accuracy_{name}"] = baseline.accuracy if baseline else None
        features = [score._asdict() for score in self.features]
        return record | {
            "rows_in_train": self.rows_in_train,
            "features": features,
            "notes": self.notes,
        }


def evaluate_model(
    network: Network,
    run_directory: Path | None,
    path: str | PathLike[str],
    top_k: int = DEFAULT_TOP_K,
    options: ReaderOptions | None = None,
) -> Evaluation:
    """Score every row of `path`. `run_directory` supplies the training rows and reader settings."""
    if type(top_k) is not int or not 1 <= top_k <= MAX_BEAM:
        raise SopaError(f"top_k must be an integer in [1, {MAX_BEAM}], got {top_k!r}.")
    task = network.task
    rows, notes = read_scored_file(network, run_directory, path, options or ReaderOptions())
    training_rows = _read_optional_training_rows(run_directory, notes)
    valid_targets = _collect_valid_targets(task, [*rows, *training_rows])
    scored, copied = decode_rows(network, rows), apply_copy_baseline(task, rows)
    baseline = apply_rule_baseline(task, training_rows, rows) if training_rows else None
    shared_count = count_shared_rows(rows, training_rows) if training_rows else None
    if shared_count:
        notes.append(f"Warning: {shared_count:,} of the {len(rows):,} rows are training rows.")
    if loss := describe_loss(scored, baseline, "the accuracy"):
        notes.append(f"Warning: {loss}")
    groups = list_groups(task, rows)
    return Evaluation(
        task=task.name,
        path=str(path),
        row_count=len(rows),
        lemma_count=len(set(groups)),
        accuracy=fmean(scored.correct),
        accuracy_interval=compute_accuracy_interval(scored.correct, groups),
        metrics=scored.compute_metrics(valid_targets),
        top_k_accuracy=_compute_top_k_accuracy(network, scored, top_k),
        subsets=_score_subsets(scored, training_rows) if training_rows else {},
        copy_baseline=fmean(copied.correct),
        baseline_metrics=baseline.compute_metrics(valid_targets) if baseline else {},
        baseline_subsets=_score_subsets(baseline, training_rows) if baseline else {},
        rows_in_train=shared_count,
        features=score_features(scored),
        notes=notes,
    )


def _read_optional_training_rows(run_directory: Path | None, notes: list[str]) -> list[Row]:
    reason = f"The model has no run directory with {TRAINING_ROWS}."
    if run_directory:
        try:
            return read_training_rows(run_directory)
        except SopaError as error:
            reason = str(error)
    notes.append(f"Warning: there is no rule baseline, and no score on unseen lemmas. {reason}")
    return []


def _collect_valid_targets(task: Task, rows: Sequence[Row]) -> dict[str, set[str]]:
    targets = defaultdict(set)
    for row in rows:
        targets[task.source.read(row)].add(task.target.read(row))
    return targets


def _score_subsets(scored: ScoredRows, training_rows: Sequence[Row]) -> dict[str, SubsetScore]:
    columns: dict[str, Column] = {"lemmas": get_group_column(scored.task)}
    if not is_segmentation(scored.task):
        columns["bundles"] = "tags"
    return {
        f"{overlap}_{noun}": subset
        for noun, column in columns.items()
        for overlap, subset in scored.score_by_overlap(training_rows, column).items()
    }


def _compute_top_k_accuracy(network: Network, scored: ScoredRows, top_k: int) -> dict[int, float]:
    """Rank the greedy output first and then the beam's others, so that top-1 is the accuracy."""
    ranks = [1] * sum(scored.correct)
    error_indices = [index for index, value in enumerate(scored.correct) if not value]
    if top_k > 1:
        results = predict_texts(network, [scored.sources[i] for i in error_indices], top_k)
        for index, result in zip(error_indices, results, strict=True):
            outputs = [result.prediction, *(item.prediction for item in result.alternatives)]
            ranking = list(dict.fromkeys([scored.predictions[index], *outputs]))
            if scored.targets[index] in ranking:
                ranks.append(ranking.index(scored.targets[index]) + 1)
    return {k: sum(rank <= k for rank in ranks) / len(scored.rows) for k in range(1, top_k + 1)}
