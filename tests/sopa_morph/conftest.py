"""Tiny runs, trained in the test's own process."""

import os
from typing import NamedTuple

import pytest

from sopa.data.demo import demo_entries
from sopa_morph.cli.main import main
from tests.support.sweeps import TINY_SETTINGS, list_run_directories

QUICK_SETTINGS = (
    "lang=demo_eng",
    *TINY_SETTINGS,
    "trainer.max_epochs=2",
    "tracking=off",
    "hydra.launcher.n_jobs=1",
)


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str


class TrainCommand:
    """Calls `sopa-morph train` with tiny settings, which later arguments override."""

    def __init__(self, out, capfd):
        self.out, self._capfd = out, capfd

    def __call__(self, *arguments, base=QUICK_SETTINGS):
        status = 0
        try:
            main(["train", *base, f"out={self.out}", *map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
        return CommandResult(status, *self._capfd.readouterr())

    @property
    def directories(self):
        return list_run_directories(self.out)

    @property
    def directory(self):
        (directory,) = self.directories
        return directory


@pytest.fixture
def train(tmp_path, capfd):
    environment = dict(os.environ)
    yield TrainCommand(tmp_path / "out", capfd)
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture
def words(tmp_path):
    """A small training file."""
    rows = [f"{entry.lemma}\t{entry.form}\t{entry.tags}\n" for entry in demo_entries("demo_eng")]
    path = tmp_path / "words.tsv"
    path.write_text("".join(rows[:300]), encoding="utf-8")
    return path


def snapshot_files(directory):
    """Changes if any file is added, removed or written."""
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*") if path.is_file()}
