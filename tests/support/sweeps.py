"""Start `train.py` as a process, and inspect what it leaves behind. Linux only: it reads /proc."""

import csv
import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from sopa import runs
from sopa_morph.config.overrides import escape_interpolation
from tests.support.paths import ROOT

TINY_SETTINGS = (
    *("data.train=200", "data.dev=40", "data.test=40", "batch_size=32", "model.hidden_size=16"),
    *("encoder.patterns={3:4,4:4,5:4}", "augmentation.repeats=1"),
)
"""A model whose epoch takes a few hundredths of a second."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def wait_until(condition: Callable[[], object], description: str, seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        require(time.monotonic() < deadline, f"{seconds:g} s passed before {description}")
        time.sleep(0.005)


class SweepProcess:
    """`train.py -m` in a session of its own, by which all that it starts can be found."""

    def __init__(
        self, out: Path, settings: Sequence[str], prefix: Sequence[str] = (), **options: Any
    ) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        arguments = ["-m", *settings, f"out={escape_interpolation(str(out))}"]
        self.process = subprocess.Popen(
            [*prefix, sys.executable, str(ROOT / "train.py"), *arguments],
            # A benchmark's runs belong in nobody's W&B project.
            env=os.environ | {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"},
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for pid in self.list_processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()
        self._output.close()

    @property
    def output(self) -> str:
        return os.pread(self._output.fileno(), 1 << 20, 0).decode()

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    def wait(self) -> int:
        return self.process.wait(timeout=900)

    def finish(self) -> None:
        require(self.wait() == 0, f"the sweep failed:\n{self.output}")

    def list_processes(self) -> dict[int, str]:
        """The command line of each living process of the sweep, by its id."""
        matching = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                state, _, _, session = (entry / "stat").read_text().rpartition(")")[2].split()[:4]
                if int(session) == self.process.pid and state != "Z":
                    matching[int(entry.name)] = (entry / "cmdline").read_text().replace("\0", " ")
        return matching

    def list_workers(self) -> list[int]:
        return [pid for pid, command in self.list_processes().items() if "LokyProcess" in command]


def list_run_directories(out: Path) -> list[Path]:
    return sorted(out.glob("[!.]*/*/*-seed*"))


def read_log(directory: Path) -> str:
    path = directory / runs.LOG
    return path.read_text(encoding="utf-8") if path.exists() else ""


def read_history(directory: Path) -> list[dict[str, str]]:
    """Without the times, which differ between any two runs."""
    if not (directory / runs.HISTORY).exists():
        return []
    rows = list(csv.DictReader((directory / runs.HISTORY).read_text().splitlines()))
    return [{key: value for key, value in row.items() if key != "seconds"} for row in rows]


def fingerprint_runs(out: Path) -> dict[str, Any]:
    """For each finished run, all that must not depend on how it came to finish."""
    names = (runs.MODEL, runs.PREDICTIONS, runs.MATCHES, runs.UNTRAINED_MATCHES)
    return {
        run.name: {
            **{name: _hash_file(run.directory / name) for name in names},
            **{name: run.metrics[name] for name in ("dev_accuracy", "test_accuracy", "best_epoch")},
            runs.HISTORY: read_history(run.directory),
        }
        for run in runs.find_runs(out)[0]
    }


def _hash_file(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None
