"""The parts that every kind of job needs: its data, a seeded network and torch's settings."""

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch

from datamodules.module import MorphologyDataModule
from sopa.data.dataset import Dataset, load_dataset
from sopa.data.symbols import split_data_settings
from sopa.errors import SopaError
from sopa.heap import retain_freed_memory
from sopa.nn.seq2seq import Seq2Seq
from sopa_morph.config.identity import hash_json
from sopa_morph.training.job import Job

log = logging.getLogger(__name__)


def load_job_dataset(job: Job) -> Dataset:
    _, settings = split_data_settings(job.config["data"])
    dataset = _load_planned_dataset(json.dumps([job.config["lang"], settings, job.data_hash]))
    for note in dataset.notes:
        log.info(note)
    return dataset


@lru_cache(maxsize=1)
def _load_planned_dataset(source: str) -> Dataset:
    """Cached, because a worker's next job is usually another task of the same language."""
    lang, settings, planned_hash = json.loads(source)
    dataset = load_dataset(lang, **settings)
    if dataset.facts["data_hash"] != planned_hash:
        raise SopaError(f"The data of {lang} changed after the sweep began. Run the command again.")
    return dataset


def build_network(
    config: dict[str, Any], data: MorphologyDataModule | Seq2Seq, purpose: str
) -> Seq2Seq:
    """Seed torch and build a network with the vocabularies of `data`.

    Compared models never share initial weights.
    """
    origin = [purpose, config["seed"], config["lang"], config["task"]]
    torch.manual_seed(int(hash_json(origin)[:15], 16))
    return Seq2Seq(
        config["task"],
        data.source,
        data.target,
        config["encoder"],
        config["decoder"],
        **config["model"],
        features=data.features,
        notation=data.notation,
        orthography=data.orthography,
    )


@contextmanager
def configure_torch() -> Iterator[None]:
    """Use one thread, flush slow denormal numbers to zero, and silence Lightning's hints."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    retain_freed_memory()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        torch.set_flush_denormal(False)
