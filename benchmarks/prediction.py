"""Measure the speed and memory of `predict` and `explain`, including startup. Linux only."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import typer

from benchmarks.trained import COMMAND, OUTPUT_DIRECTORY, get_or_train_run, print_table
from sopa.data.text import MAX_WORD_LENGTH
from sopa.runs import PREDICTIONS


class ResourceUsage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure_command(command: list[str], input_path: Path = Path(os.devnull)) -> ResourceUsage:
    with input_path.open("rb") as stdin:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = time.perf_counter() - start
    return ResourceUsage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def write_words(run: Path, count: int, output_path: Path) -> Path:
    """Write `count` test forms with the first four letters resampled, so duplicates are rare."""
    rows = (run / PREDICTIONS).read_text("utf-8").splitlines()[1:]
    forms = sorted({row.split("\t")[1] for row in rows})
    rng, letters = random.Random(0), "".join(form[:4] for form in forms).replace(" ", "")
    with output_path.open("w", encoding="utf-8") as file:
        for _ in range(count):
            file.write(f"{''.join(rng.choices(letters, k=4))}{rng.choice(forms)[4:]}\n")
    return output_path


def benchmark_long_words(run: Path) -> None:
    """Measure 250 words of the maximum length, on which a copy model's outputs are longest."""
    rows = (run / PREDICTIONS).read_text("utf-8").splitlines()[1:]
    rng, letters = random.Random(0), "".join(row.split("\t")[1] for row in rows).replace(" ", "")
    results = []
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "words.txt")
        words = ("".join(rng.choices(letters, k=MAX_WORD_LENGTH)) for _ in range(250))
        path.write_text("\n".join(words), "utf-8")
        for command in ("predict", "explain --json", "explain --json --exhaustive"):
            usage = measure_command([*COMMAND, *command.split(), str(run)], path)
            results.append((f"`{command}`", *(f"{metric:,.0f}" for metric in usage)))
    header = f"250 words of {MAX_WORD_LENGTH} letters", "Seconds", "CPU seconds", "Peak memory, MB"
    print_table(header, *results)


def benchmark_cold_start(run: Path) -> None:
    commands = {
        "`import torch`": [sys.executable, "-c", "import torch"],
        "`predict`, one word": [*COMMAND, "predict", str(run), "lepkékben"],
        "`explain`, one word": [*COMMAND, "explain", str(run), "lepkékben"],
    }
    timings = [
        [measure_command(command).seconds for command in commands.values()] for _ in range(5)
    ]
    seconds = [median(column) for column in zip(*timings, strict=True)]
    rows = zip(commands, seconds, strict=True)
    print_table(
        ("Cold start", "Seconds", "More than `import torch`"),
        *((name, f"{duration:.2f}", f"{duration - seconds[0]:.2f}") for name, duration in rows),
    )


def main(out: Path = OUTPUT_DIRECTORY, scale: float = 1.0) -> None:
    runs = {task: get_or_train_run(out, "hun", task).directory for task in ("analysis", "lemma")}
    benchmark_cold_start(runs["analysis"])
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        for task, command, line_count in (
            ("analysis", "predict", 200_000),
            ("analysis", "predict", 1_000_000),
            ("lemma", "predict", 200_000),
            ("lemma", "predict --beam 5", 50_000),
            ("analysis", "explain --json", 30_000),
            ("lemma", "explain --json", 30_000),
        ):
            count = round(line_count * scale)
            words = write_words(runs[task], count, Path(directory, "words.txt"))
            usage = measure_command([*COMMAND, *command.split(), str(runs[task])], words)
            metrics = count, count / usage.seconds, count / usage.cpu_seconds, usage.megabytes
            rows.append((f"`{command}`", task, *(f"{metric:,.0f}" for metric in metrics)))
    header = "Command", "Task", "Lines", "Lines a second", "Lines a CPU second", "Peak memory, MB"
    print_table(header, *rows)
    benchmark_long_words(get_or_train_run(out, "hun", "copy").directory)


if __name__ == "__main__":
    typer.run(main)
