"""Write the model, its training rows, its predictions and its matches."""

import io
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl
from pytorch_lightning import Callback, LightningModule, Trainer

from callbacks.exponents import write_exponents
from sopa import runs
from sopa.data.dataset import Dataset
from sopa.evaluation.baselines import describe_loss
from sopa.evaluation.rules import predict_with_rules
from sopa.evaluation.scoring import ScoredRows, decode_rows, get_group_column
from sopa.explain.matches import build_match_table
from sopa.files import write_bytes
from sopa.heap import trim_heap
from sopa.inference.training_rows import write_training_rows
from sopa.nn.network import Network
from sopa.storage import save_model

log = logging.getLogger(__name__)

CONTROL_COLUMNS = ("sample", "rank", "start", "end", "importance", "key_start", "key_end")
"""The columns that the analysis reads from the untrained network's matches."""

CHUNK_SIZE = 256
"""The number of words whose matches are tabulated at a time."""


class ResultWriter(Callback):
    """Writes the results of a run after fitting, so it must follow `BestWeights`.

    `build_control` returns the same architecture untrained; its matches are the chance level.
    """

    def __init__(
        self,
        directory: Path,
        network: Network,
        dataset: Dataset,
        build_control: Callable[[], Network],
    ) -> None:
        self.directory, self.network = directory, network
        self.dataset, self.build_control = dataset, build_control
        self.scores: dict[str, float | None] = {}

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.scores = write_results(self.directory, self.network, self.dataset, self.build_control)


def write_results(
    directory: Path, network: Network, dataset: Dataset, build_control: Callable[[], Network]
) -> dict[str, float | None]:
    """Write the result files of a run, and return its scores for `metrics.json`.

    Without a test set, the predictions and matches are those of the dev rows.
    """
    network.eval()
    trim_heap()
    save_model(network, directory / runs.MODEL)
    write_training_rows(directory, dataset.train)
    dev, test = decode_rows(network, dataset.dev), decode_rows(network, dataset.test)
    task = network.task
    valid_targets = dataset.collect_valid_targets(task.source.columns, task.target.columns)
    scores = _compute_scores(dataset, dev, test, valid_targets)
    scores |= _compare_with_baselines(dataset, dev, test)
    stored = test if test.rows else dev
    write_exponents(directory, network, dataset)
    runs.write_predictions(directory, stored.sources, stored.targets, stored.predictions)
    if network.has_patterns:
        get_key = task.target.get_comparison_key
        is_valid = pl.Series(
            "valid",
            [
                get_key(output) in map(get_key, valid_targets[source])
                for source, output in zip(stored.sources, stored.predictions, strict=True)
            ],
        )
        _write_matches(directory / runs.MATCHES, network, stored, is_valid)
        control = build_control().eval()
        _write_matches(
            directory / runs.UNTRAINED_MATCHES, control, stored, is_valid, CONTROL_COLUMNS
        )
    trim_heap()
    return scores


def _compute_scores(
    dataset: Dataset,
    dev: ScoredRows,
    test: ScoredRows,
    valid_targets: Mapping[str, Collection[str]],
) -> dict[str, float | None]:
    task = dev.task
    scores: dict[str, float | None] = {}
    for split, scored in (("dev", dev), ("test", test)):
        metrics = scored.compute_metrics(valid_targets) if scored.rows else {}
        scores |= {f"{split}_{name}": metrics.get(name) for name in task.metrics}
    # The precision of the history, so that the value equals that of the best epoch.
    scores["dev_accuracy"] = round(sum(dev.correct) / len(dev.rows), 6)
    for name, subset in test.score_by_overlap(dataset.train, get_group_column(task)).items():
        scores[f"test_accuracy_{name}_lemmas"] = subset.accuracy
        scores[f"test_rows_{name}_lemmas"] = subset.row_count
    return scores


def _compare_with_baselines(
    dataset: Dataset, dev: ScoredRows, test: ScoredRows
) -> dict[str, float | None]:
    """Score the rule baseline, and log a warning if the model is worse than it or than copying."""
    outputs = predict_with_rules(dev.task, dataset.train, dataset.dev + dataset.test)
    dev_rules = replace(dev, predictions=outputs[: len(dev.rows)])
    test_rules = replace(test, predictions=outputs[len(dev.rows) :])
    compared = (test, test_rules, "test") if test.rows else (dev, dev_rules, "dev")
    if loss := describe_loss(*compared[:2], f"The {compared[2]} accuracy"):
        log.warning(loss)
    return {
        "baseline_accuracy": test_rules.score_subset().accuracy,
        "dev_baseline_accuracy": dev_rules.score_subset().accuracy,
    }


def _write_matches(
    path: Path,
    network: Network,
    scored: ScoredRows,
    is_valid: pl.Series,
    columns: Sequence[str] = ("*",),
) -> None:
    """Keep the chunks compressed, because the whole table would set the job's peak memory."""
    sources, outputs, correct = scored.sources, scored.predictions, scored.correct
    chunks = []
    for start in range(0, len(sources), CHUNK_SIZE):
        trim_heap()
        rows = slice(start, start + CHUNK_SIZE)
        table = build_match_table(network, sources[rows], outputs[rows], correct[rows])
        table = table.with_columns(is_valid[rows].gather(table["sample"]))
        table = table.select(columns).with_columns(pl.col("sample") + start)
        table.write_parquet(chunk := io.BytesIO(), compression="lz4")
        chunks.append(chunk.getvalue())
    # Serialize in memory, so that a full disk raises a plain OSError.
    pl.scan_parquet(chunks).sink_parquet(buffer := io.BytesIO(), row_group_size=1 << 15)
    write_bytes(path, buffer.getvalue())
