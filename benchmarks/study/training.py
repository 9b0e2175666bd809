"""Run the study's sweeps, and record the commit that trained them."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.trained import COMMAND
from sopa.errors import SopaError
from sopa.files import write_text

MULTI_SEED_LANGUAGES = ("hye", "dan", "eng", "fra", "kat", "hun", "kmr", "que", "tur")
"""The languages that the paper's text names. Both SoPa models get three seeds in them."""

STUDY_TASKS = ("lemma", "copy", "analysis")

_COMMON_OVERRIDES = (
    *(f"task={','.join(STUDY_TASKS)}", "trainer.accelerator=cpu", "tracking=off"),
    *("data.train=10000", "data.dev=2000", "data.test=2000", "data.holdout=proportional"),
    *("data.symbols=characters", "data.tag_format=unimorph"),
)
_PAPER_DATA_OVERRIDES = "data.release=paper", "data.split=random", "data.multiword=false"
_SOURCE_PATHS = (
    "sopa",
    "datamodules",
    "models",
    "callbacks",
    "sopa_morph",
    "conf",
    "constraints.txt",
)
_COMMIT_FILE = "commit.txt"


def generate_sweep_overrides(langs: Sequence[str]) -> Iterator[list[str]]:
    """Yield the overrides of each sweep."""
    multi_seed = [lang for lang in langs if lang in MULTI_SEED_LANGUAGES]
    for sweep_langs, seeds, encoders in ((langs, "0", "sopa,bilstm"), (multi_seed, "1,2", "sopa")):
        if sweep_langs:
            common = [*_COMMON_OVERRIDES, f"lang={','.join(sweep_langs)}", f"seed={seeds}"]
            yield [*common, "experiment=paper"]
            yield [*common, "experiment=plateau", *_PAPER_DATA_OVERRIDES, f"encoder={encoders}"]


def train_study(out: Path, langs: Sequence[str]) -> None:
    """Train the runs that are missing under `out`."""
    prepare_output_directory(out)
    for overrides in generate_sweep_overrides(langs):
        subprocess.run([*COMMAND, "train", "-m", *overrides, f"out={out}"], check=True)


def prepare_output_directory(out: Path) -> None:
    """Record the commit in an empty `out`; raise if its runs were trained with other code."""
    commit = get_current_commit()
    if not any(out.glob("*")):
        write_text(out / _COMMIT_FILE, f"{commit}\n")
    elif _run_git("diff", "--name-only", read_training_commit(out), "--", *_SOURCE_PATHS):
        raise SopaError(
            f"The code has changed since {out} was created at commit {read_training_commit(out)}. "
            "Check that commit out, or pass a new directory with --out."
        )


def read_training_commit(out: Path) -> str:
    if not (out / _COMMIT_FILE).is_file():
        raise SopaError(f"{out} was not created by this command: {_COMMIT_FILE} is missing.")
    return (out / _COMMIT_FILE).read_text("utf-8").strip()


def get_current_commit() -> str:
    if changed := _run_git("status", "--porcelain", "--", *_SOURCE_PATHS):
        raise SopaError(f"Results record their commit, so commit these changes first:\n{changed}")
    return _run_git("rev-parse", "--short=12", "HEAD")


def _run_git(*arguments: str) -> str:
    process = subprocess.run(["git", *arguments], capture_output=True, text=True)
    if process.returncode:
        raise SopaError(f"git {arguments[0]} failed: {process.stderr.strip()}")
    return process.stdout.rstrip()
