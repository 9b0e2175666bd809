"""Write the two files that describe a run: `config.yaml` first, and `metrics.json` last."""

import json
import logging
import secrets
from contextlib import suppress
from typing import Any

import torch
import yaml

from sopa import __version__, runs
from sopa.data.dataset import Dataset
from sopa.files import write_text
from sopa.tasks import TASKS
from sopa.tracking.content import RUN_ID
from sopa_morph.config.identity import TRAINING_REVISION, select_identity_settings
from sopa_morph.training.job import Job

log = logging.getLogger(__name__)


def save_config(job: Job) -> dict[str, Any]:
    """Write the resolved config. A resumed run keeps the W&B run and group that it began in."""
    path = job.directory / runs.CONFIG
    config = job.config | {"run_id": secrets.token_hex(6)}
    with suppress(FileNotFoundError, yaml.YAMLError, TypeError, KeyError):
        previous = yaml.safe_load(path.read_bytes())
        if RUN_ID.fullmatch(previous["run_id"]):
            config |= {key: previous[key] for key in ("run_id", "sweep")}
    write_text(path, yaml.safe_dump(config, allow_unicode=True, sort_keys=False))
    return config


def save_metrics(
    job: Job, config: dict[str, Any], dataset: Dataset, measured: dict[str, Any]
) -> None:
    task = TASKS[config["task"]]
    metrics = {
        "format_version": runs.FORMAT_VERSION,
        **{key: config[key] for key in ("lang", "task")},
        "encoder": config["encoder"]["name"],
        "seed": config["seed"],
        **measured,
        **dataset.compute_baselines(task.source.columns, task.target.columns),
        **dataset.facts,
        "variant": job.variant,
        **{key: config[key] for key in ("recipe", "run_id", "sweep", "automatic")},
        "sopa_morph": __version__,
        "training_revision": TRAINING_REVISION,
        "torch": torch.__version__,
        "settings": select_identity_settings(job.config),
    }
    write_text(
        job.directory / runs.METRICS, json.dumps(metrics, indent=2, ensure_ascii=False) + "\n"
    )
    split = "dev" if measured["test_accuracy"] is None else "test"
    log.info("Finished with %s accuracy %.4f.", split, measured[f"{split}_accuracy"])
