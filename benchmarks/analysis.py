"""Time `analyze.py` on 87 runs of the paper's size, and the opening of its report."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from sopa.report.output_directory import REPORT
from sopa.runs import ANALYSIS, find_runs
from tests.support.browser import CHROMIUM, evaluate_script
from tests.support.synthetic_runs import write_run

ALPHABETS = (
    "aeiouklmnrstáő",
    "аеиоуклмнрстья",
    "աեիոլմնրստկվգդ",
    "აეიოულმნრსტკვგ",
    "ابتدرسعفقكلمنو",
)


def write_study(out: Path, language_count: int = 29, word_count: int = 2000) -> None:
    """Write random words and matches, which vary more than real ones and so are no faster."""
    rng = np.random.default_rng(0)
    for index in range(language_count):
        letters = list(ALPHABETS[index % len(ALPHABETS)])
        forms = ["".join(rng.choice(letters, rng.integers(5, 17))) for _ in range(word_count)]
        tags = [f"N;CASE{case};PL" for case in rng.integers(20, size=word_count)]
        targets = {"lemma": [form[:-3] for form in forms], "copy": forms, "analysis": tags}
        for task in targets:
            write_run(out, f"lang{index}", task, forms, targets=targets[task], ceiling=0.98)


def main(
    out: Annotated[Path | None, typer.Argument(help="A real sweep to time instead.")] = None,
) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        if out is None:
            write_study(out := Path(temporary_directory))
        script = Path(__file__).parents[1] / "analyze.py"
        start_time = time.perf_counter()
        command = [sys.executable, str(script), f"out={out}", "tracking=off"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start_time
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        page = out.resolve() / ANALYSIS / REPORT
        print("| Measure | Result |\n|---|---|")
        print(f"| `analyze.py` on {len(find_runs(out)[0])} runs | {seconds:.1f} s |")
        print(f"| Its CPU time | {usage.ru_utime + usage.ru_stime:.1f} s |")
        print(f"| Its peak memory | {usage.ru_maxrss / 1024:.0f} MB |")
        print(f"| Size of `{REPORT}` | {page.stat().st_size / 1e6:.1f} MB |")
        if CHROMIUM:
            # Reading offsetHeight forces layout before the timestamp.
            load_time_ms = evaluate_script(
                page, "return document.body.offsetHeight && performance.now()"
            )
            print(f"| Opening it in Chromium | {load_time_ms / 1000:.2f} s |")


if __name__ == "__main__":
    typer.run(main)
