"""Compare the encoders on the test sets of six languages that no setting was tuned on."""

import subprocess
import sys
from pathlib import Path
from statistics import mean

import typer

from benchmarks.trained import print_table
from sopa.runs import find_runs
from tests.support.paths import COMMAND

HELD_OUT_LANGUAGES = "ces,fin,gle,hye,kat,zul"
TASKS = ("lemma", "copy", "analysis")
ENCODERS = ("sopa", "bilstm", "transformer")


def main(out: Path = Path("multirun/accuracy"), langs: str = HELD_OUT_LANGUAGES) -> None:
    sweep = [f"lang={langs}", f"task={','.join(TASKS)}", f"encoder={','.join(ENCODERS)}"]
    command = [*COMMAND, "train", "-m", *sweep, "tracking=off", f"out={out}"]
    subprocess.run(command, check=True, stdout=sys.stderr)
    runs, _ = find_runs(out)
    scores = {(run.lang, run.task, run.encoder): 100 * run.metrics["test_accuracy"] for run in runs}
    if len(scores) < len(runs):
        sys.exit(f"{out} contains several variants or seeds. Give another directory.")

    def format_cell(codes: list[str], task: str) -> str:
        means = (mean(scores[code, task, encoder] for code in codes) for encoder in ENCODERS)
        return " / ".join(f"{value:.1f}" for value in means)

    groups = {code: [code] for code in langs.split(",")} | {"Mean": langs.split(",")}
    rows = [(name, *(format_cell(codes, task) for task in TASKS)) for name, codes in groups.items()]
    print_table((" / ".join(ENCODERS), *TASKS), *rows)


if __name__ == "__main__":
    typer.run(main)
