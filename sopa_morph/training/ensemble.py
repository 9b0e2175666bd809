"""The jobs of an ensemble: one trains each member, and the last stores them as one run."""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any, NamedTuple

from callbacks.extraction import write_results
from callbacks.history import COLUMNS, write_history
from callbacks.tracker import Tracker
from sopa import runs
from sopa.errors import SopaError
from sopa.evaluation.scoring import decode_rows
from sopa.files import write_text
from sopa.nn.ensemble import Ensemble
from sopa.nn.seq2seq import Seq2Seq
from sopa.storage import load_model, save_model
from sopa_morph.training import logs
from sopa_morph.training.components import build_network, configure_torch, load_job_dataset
from sopa_morph.training.fit import Fit
from sopa_morph.training.job import MEMBER_METRICS, Job
from sopa_morph.training.records import save_config, save_metrics

log = logging.getLogger(__name__)

type History = Sequence[dict[str, float]]


class _Member(NamedTuple):
    job: Job
    network: Seq2Seq
    metrics: dict[str, Any]


def train_member(job: Job, slot: int, on_epoch: Callable[[dict[str, float]], None]) -> None:
    """Train or resume a member. It writes no predictions or matches, and starts no W&B run."""
    dataset = load_job_dataset(job)
    fit = Fit(job, dataset, on_epoch)
    with configure_torch():
        metrics = fit.run_trainer(slot) | {"history": fit.history.rows}
        network = fit.network.eval()
        save_model(network, job.directory / runs.MODEL)
        for split, rows in (("dev", dataset.dev), ("test", dataset.test)):
            metrics[f"{split}_accuracy"] = decode_rows(network, rows).score_subset().accuracy
    write_text(job.directory / MEMBER_METRICS, json.dumps(metrics))


def combine_members(job: Job) -> str | None:
    """Store the finished members of `job` as its run. Return its W&B URL, if any."""
    members = list(map(_load_member, job.build_members()))
    directory, config, dataset = job.directory, save_config(job), load_job_dataset(job)
    for member in members:
        with suppress(OSError):
            text = (member.job.directory / runs.LOG).read_text("utf-8", "replace")
            logs.append_line(directory / runs.LOG, f"Log of {member.job.name}:", text)
    log.info("Combining %d members.", len(members))
    network = Ensemble([member.network for member in members])

    def build_control() -> Ensemble:
        return Ensemble([build_network(m.job.config, m.network, "control") for m in members])

    def collect_values(key: str) -> list[Any]:
        return [member.metrics[key] for member in members]

    # Before the history is written, which the tracker would take for an earlier attempt.
    tracker = Tracker(directory, config["run_id"], config["sweep"], config, **config["tracking"])
    with configure_torch(), tracker:
        history = merge_histories(collect_values("history"))
        write_history(directory / runs.HISTORY, history)
        measured = {
            **write_results(directory, network, dataset, build_control),
            "epochs": len(history),
            "best_epoch": max(collect_values("best_epoch")),
            "train_seconds": round(sum(collect_values("train_seconds")), 3),
            "device": ",".join(sorted(set(collect_values("device")))),
            "has_patterns": network.has_patterns,
            "member_seeds": [member.job.config["seed"] for member in members],
            "member_dev_accuracies": [round(item, 6) for item in collect_values("dev_accuracy")],
            "member_test_accuracies": collect_values("test_accuracy"),
            "member_train_seconds": collect_values("train_seconds"),
        }
        save_metrics(job, config, dataset, measured)
        tracker.publish()
    return tracker.url


def merge_histories(histories: Sequence[History]) -> History:
    """Return the members' mean for each epoch, and the sum of their seconds.

    A member that has stopped keeps its last values, so that the curves do not jump.
    """
    merged = []
    for index in range(max(map(len, histories))):
        rows = [history[min(index, len(history) - 1)] for history in histories]
        means = {name: fmean(row[name] for row in rows) for name in COLUMNS}
        seconds = sum(history[index]["seconds"] for history in histories if index < len(history))
        merged.append(means | {"epoch": index + 1, "seconds": seconds})
    return merged


def _load_member(job: Job) -> _Member:
    try:
        network = load_model(job.directory / runs.MODEL)
        metrics = json.loads((job.directory / MEMBER_METRICS).read_bytes())
    except (SopaError, ValueError) as error:
        raise SopaError(
            f"A file in {job.directory} is missing or damaged. "
            "Delete that directory to train the member again."
        ) from error
    assert isinstance(network, Seq2Seq)
    return _Member(job, network, metrics)
