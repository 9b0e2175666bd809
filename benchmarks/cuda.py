"""On a GPU: the Triton scan against the reference, and an epoch with and without CUDA graphs."""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import torch

from benchmarks.peers import compute_median_epoch_seconds, read_epochs
from benchmarks.scan import benchmark_against_reference
from benchmarks.trained import print_table
from models.replay import MAX_RECORDINGS
from sopa.data.dataset import load_dataset
from sopa_morph.cli.main import main as sopa_morph


def measure_epoch_seconds(accelerator: str, backend: str, max_recordings: int = 0) -> float:
    """The job trains in this process, so that its back end and its graphs can be chosen."""
    with (
        tempfile.TemporaryDirectory() as out,
        patch("sopa.scan.select_backend", lambda _: backend),
        patch("models.replay.MAX_RECORDINGS", max_recordings),
    ):
        settings = ["lang=hun", "task=lemma", f"out={out}", "tracking=off", "trainer.max_epochs=5"]
        sopa_morph(["train", *settings, f"trainer.accelerator={accelerator}"])
        return compute_median_epoch_seconds(read_epochs(Path(out))[1])


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("No CUDA GPU found.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    benchmark_against_reference([row.form for row in load_dataset("hun").train], "cuda")
    times = {
        "GPU, reference": measure_epoch_seconds("gpu", "reference"),
        "GPU, Triton": measure_epoch_seconds("gpu", "cuda"),
        "GPU, Triton, graphs": measure_epoch_seconds("gpu", "cuda", MAX_RECORDINGS),
        "CPU, Numba": measure_epoch_seconds("cpu", "cpu"),
    }
    slowest = times["GPU, reference"]
    rows = [(name, f"{time:.2f} s", f"{slowest / time:.1f}x") for name, time in times.items()]
    print_table(("Scan", "Median epoch", "Ratio"), *rows)


if __name__ == "__main__":
    main()
