"""Runs with the default settings, for the benchmarks that need a trained model."""

import subprocess
import sys
from pathlib import Path

from sopa.runs import Run, find_runs
from tests.support.paths import COMMAND

OUTPUT_DIRECTORY = Path("multirun/bench")


def get_or_train_run(out: Path, lang: str, task: str, *overrides: str) -> Run:
    """The default SoPa run of seed 0 under `out`, trained first if it is not there."""

    def find_existing_runs() -> list[Run]:
        runs, _ = find_runs(out / lang / task)
        expected = "sopa", 0, "default"
        return [run for run in runs if (run.encoder, run.seed, run.recipe) == expected]

    if not find_existing_runs():
        settings = f"lang={lang}", f"task={task}", f"out={out}", "tracking=off", *overrides
        subprocess.run([*COMMAND, "train", *settings], check=True, stdout=sys.stderr)
    runs = find_existing_runs()
    if len(runs) > 1:
        sys.exit(f"{out / lang / task} holds {len(runs)} variants. Give another directory.")
    return runs[0]


def print_table(*rows: tuple[object, ...]) -> None:
    """A Markdown table; the first row is its heading."""
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    print(lines[0], "|---" * len(rows[0]) + "|", *lines[1:], "", sep="\n", flush=True)
