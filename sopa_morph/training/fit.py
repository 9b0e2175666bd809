"""Build the components of one model, and fit them with Lightning."""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from hydra.errors import HydraException
from hydra.utils import instantiate
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment

from callbacks.best import BestWeights
from callbacks.checkpoint import AtomicCheckpointIO, EpochCheckpoint
from callbacks.extraction import ResultWriter
from callbacks.history import HistoryWriter
from callbacks.stopping import ConvergenceStopping, DivergenceCheck
from callbacks.tracker import Tracker
from datamodules.module import MorphologyDataModule
from models.transducer import Transducer
from sopa import runs
from sopa.data.dataset import Dataset
from sopa.data.symbols import split_data_settings
from sopa.errors import SopaError
from sopa_morph.training.components import build_network, configure_torch, load_job_dataset
from sopa_morph.training.devices import choose_device
from sopa_morph.training.job import CHECKPOINT, Job
from sopa_morph.training.records import save_config, save_metrics

log = logging.getLogger(__name__)


class Fit:
    """The data, network and callbacks of one model. Creating it validates their settings."""

    def __init__(
        self, job: Job, dataset: Dataset, on_epoch: Callable[[dict[str, float]], None]
    ) -> None:
        if gc.get_freeze_count():  # Otherwise a collection is slow.
            gc.collect()  # The Trainer of the worker's previous job has reference cycles.
        self._job, config = job, job.config
        self.data = MorphologyDataModule(
            dataset,
            config["task"],
            config["batch_size"],
            config["seed"],
            config["decoder"]["name"],
            split_data_settings(config["data"])[0],
            **config["augmentation"],
        )

        def on_row(row: dict[str, float]) -> None:
            log.info("  ".join(f"{name} {value:.4g}" for name, value in row.items()))
            on_epoch(row)

        with _translate_errors("encoder, model or optimizer"):
            self.network = build_network(config, self.data, "training")
            self._module = Transducer(self.network, **config["optimizer"])
        with _translate_errors("callbacks"):
            configured = [instantiate(item) for item in config["callbacks"].values() if item]
        self.history = HistoryWriter(job.directory / runs.HISTORY, on_row)
        self._trainer_settings = settings = dict(config["trainer"])
        if schedule_epochs := config["optimizer"]["schedule_epochs"]:
            settings["max_epochs"] = min(schedule_epochs, settings["max_epochs"])
            configured.append(ConvergenceStopping(len(dataset.dev)))
        self._best = BestWeights(self.network, len(dataset.dev) if schedule_epochs else None)
        # The history goes first, to record the rate that the epoch had before any decay.
        self._callbacks = [DivergenceCheck(), self.history, *configured, self._best]

    def run_trainer(self, slot: int, *extra_callbacks: Callback) -> dict[str, Any]:
        """Train or resume `network` and restore its best weights. Return entries for metrics."""
        checkpoint = EpochCheckpoint(self._job.directory / CHECKPOINT)
        with _translate_errors("trainer"):
            callbacks = [*self._callbacks, *extra_callbacks, checkpoint]
            trainer = build_trainer(self._trainer_settings, slot, callbacks)
        resume, device = checkpoint.get_resume_path(), str(trainer.strategy.root_device)
        log.info("%s %s on %s.", "Resuming" if resume else "Starting", self._job.name, device)
        trainer.fit(self._module, datamodule=self.data, ckpt_path=resume)
        return {
            "epochs": len(self.history.rows),
            "best_epoch": self._best.best.get("epoch", 0),
            "train_seconds": round(sum(row["seconds"] for row in self.history.rows), 3),
            "device": device,
            "has_patterns": self.network.has_patterns,
        }


def train_job(job: Job, slot: int, on_epoch: Callable[[dict[str, float]], None]) -> str | None:
    """Train or resume `job`, whose lock the caller holds. Return its W&B URL, if any."""
    directory, config, dataset = job.directory, save_config(job), load_job_dataset(job)
    fit = Fit(job, dataset, on_epoch)
    control = partial(build_network, config, fit.data, "control")
    results = ResultWriter(directory, fit.network, dataset, control)
    tracker = Tracker(directory, config["run_id"], config["sweep"], config, **config["tracking"])
    with configure_torch(), tracker:
        summary = fit.run_trainer(slot, results, tracker)
        save_metrics(job, config, dataset, results.scores | summary)
        tracker.publish()
    return tracker.url


def build_trainer(settings: dict[str, Any], slot: int, callbacks: list[Callback]) -> Trainer:
    """Return a single-device Trainer that does not print, log or save by itself."""
    accelerator = settings["accelerator"]
    cuda_count = 0 if accelerator == "cpu" else torch.cuda.device_count()
    device = choose_device(accelerator, slot, cuda_count, torch.backends.mps.is_available())
    return Trainer(
        **settings | device,
        callbacks=callbacks,
        # Lightning's SLURM detection would treat the tasks of an allocation as DDP's ranks.
        plugins=[LightningEnvironment(), AtomicCheckpointIO()],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
    )


@contextmanager
def _translate_errors(section: str) -> Iterator[None]:
    """Report a setting that only its receiving class can validate."""
    try:
        yield
    except (TypeError, ValueError, LookupError, HydraException) as error:
        cause = error.__cause__ or error
        line = str(cause).partition("\n")[0].rstrip(".")
        line = f"there is no {line}" if isinstance(cause, KeyError) else line
        raise SopaError(f"A setting of the {section} is wrong: {line}.") from error
