"""Training and decoding beside Yoyodyne: Hungarian lemmas, one thread, each tool's own command."""

import csv
import os
import random
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path
from statistics import median

import typer

from benchmarks import yoyodyne
from benchmarks.prediction import measure_command
from benchmarks.trained import COMMAND, print_table
from sopa.data.dataset import load_dataset, load_table
from sopa.runs import HISTORY, find_runs

TARGET_ACCURACY = 0.9
History = list[dict[str, float]]


def train_lemmatizer(out: Path, epochs: int, *overrides: str) -> tuple[Path, History]:
    """Train with `sopa-morph train`; the run's directory and its epochs."""
    settings = [
        "lang=hun",
        "task=lemma",
        "data.split=form",
        f"out={out}",
        f"trainer.max_epochs={epochs}",
    ]
    command = [*COMMAND, "train", *settings, "tracking=offline", "trainer.accelerator=cpu"]
    subprocess.run([*command, *overrides], check=True, stdout=sys.stderr)
    return read_epochs(out)


def read_epochs(out: Path) -> tuple[Path, History]:
    (run,), _ = find_runs(out)
    rows = csv.DictReader((run.directory / HISTORY).read_text().splitlines())
    return run.directory, [{key: float(value) for key, value in row.items()} for row in rows]


def compute_median_epoch_seconds(history: History) -> float:
    return median(row["seconds"] for row in history)


def _find_time_to_target(history: History) -> tuple[int, float] | None:
    elapsed = accumulate(row["seconds"] for row in history)
    reached = zip(range(1, len(history) + 1), elapsed, history, strict=True)
    return next(((n, at) for n, at, row in reached if row["dev_accuracy"] >= TARGET_ACCURACY), None)


def _print_training_table(histories: dict[str, History]) -> None:
    """Against the first system."""
    peer = next(iter(histories.values()))
    rows = []
    for name, history in histories.items():
        epoch, target_accuracy, peer_target = (
            compute_median_epoch_seconds(history),
            _find_time_to_target(history),
            _find_time_to_target(peer),
        )
        time = (
            f"{target_accuracy[1]:.1f} s, {target_accuracy[0]} epochs"
            if target_accuracy
            else f"not in {len(history)} epochs"
        )
        ratio = (
            f"{peer_target[1] / target_accuracy[1]:.1f}x" if target_accuracy and peer_target else ""
        )
        rows.append(
            (
                name,
                f"{epoch:.2f} s",
                f"{compute_median_epoch_seconds(peer) / epoch:.1f}x",
                time,
                ratio,
            )
        )
    print_table(
        ("System", "Median epoch", "Ratio", f"To {TARGET_ACCURACY:.0%} on dev", "Ratio"), *rows
    )


def _measure_throughput(command: list[str], forms: list[str], words: Path, repeats: int) -> float:
    """Words a second, without the start-up: the time for one word is taken off."""

    def measure_seconds(subset: list[str]) -> float:
        words.write_text("".join(f"{form}\n" for form in subset), "utf-8")
        return median(measure_command(command, words).seconds for _ in range(repeats))

    return (len(forms) - 1) / (measure_seconds(forms) - measure_seconds(forms[:1]))


def _print_decoding_table(peer: yoyodyne.Yoyodyne, run: Path, words: Path) -> None:
    """On distinct real forms, in no order."""
    forms = sorted({row.form for row in load_table("hun")[0].rows})
    forms = random.Random(0).sample(forms, 30_000)
    rows = []
    for beam, peer_count in ((1, len(forms)), (5, 2_000)):
        peer_rate = _measure_throughput(
            peer.build_predict_command(words, beam, 256), forms[:peer_count], words, 1
        )
        own_rate = _measure_throughput(
            [*COMMAND, "predict", str(run), "--beam", str(beam)], forms, words, 3
        )
        rows.append((beam, f"{peer_rate:,.0f}", f"{own_rate:,.0f}", f"{own_rate / peer_rate:.1f}x"))
    print_table(("Beam", "Yoyodyne, words a second", "sopa-morph", "Ratio"), *rows)


def main(peer_epochs: int = 40) -> None:
    yoyodyne.install_peer()
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", WANDB_MODE="offline")
    dataset = load_dataset("hun", split="form")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        train_lemmatizer(root / "warm-up", 1)  # Fills Numba's cache.
        peer, fast_peer = yoyodyne.Yoyodyne(root / "peer"), yoyodyne.Yoyodyne(root / "eager")
        run, own = train_lemmatizer(root / "sopa", 12)
        _print_training_table(
            {
                "Yoyodyne": peer.fit(dataset, TARGET_ACCURACY, peer_epochs, 0.001),
                "Yoyodyne, our learning rate": fast_peer.fit(
                    dataset, TARGET_ACCURACY, peer_epochs, own[0]["lr"]
                ),
                "SoPa": own,
                "SoPa, `experiment=paper`": train_lemmatizer(root / "paper", 8, "experiment=paper")[
                    1
                ],
                "BiLSTM": train_lemmatizer(root / "bilstm", 8, "encoder=bilstm")[1],
            }
        )
        _print_decoding_table(peer, run, root / "words.txt")


if __name__ == "__main__":
    typer.run(main)
