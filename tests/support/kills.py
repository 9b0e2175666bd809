"""Kill a sweep at a random time, and verify that no run was harmed."""

import os
import random
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from sopa import runs
from sopa.storage import load_model, load_record
from tests.support import sweeps
from tests.support.sweeps import TINY_SETTINGS, SweepProcess, require, wait_until

SETTINGS = (
    *("lang=demo_hun", "task=lemma,copy,analysis", *TINY_SETTINGS, "trainer.max_epochs=20"),
    *("callbacks.decay.patience=1", "optimizer.lr=0.03", "hydra.launcher.n_jobs=2"),
)

EXIT_TIMEOUT_SECONDS = 10
"""For the processes of a killed sweep to notice and leave, on a busy machine."""


@dataclass(frozen=True)
class Kill:
    number: signal.Signals
    target: str
    """`the sweep` alone, `all` of its processes as a terminal would, or `a worker`."""

    def __str__(self) -> str:
        return f"{self.number.name} to {self.target}"


KILLS = (
    Kill(signal.SIGKILL, "the sweep"),
    Kill(signal.SIGKILL, "all"),
    Kill(signal.SIGKILL, "a worker"),
    Kill(signal.SIGTERM, "the sweep"),
    Kill(signal.SIGTERM, "all"),
    Kill(signal.SIGINT, "all"),
)


def count_starts(out: Path) -> int:
    logs = [sweeps.read_log(directory) for directory in sweeps.list_run_directories(out)]
    return sum(log.count(" Starting ") + log.count(" Resuming ") for log in logs)


def send_signal(kill: Kill, sweep: SweepProcess, rng: random.Random) -> bool:
    """Whether the signal found a process."""
    pid = sweep.process.pid
    targets = {"the sweep": [pid], "all": [-pid], "a worker": sweep.list_workers()}[kill.target]
    with suppress(ProcessLookupError):
        if targets and not sweep.ended:
            os.kill(rng.choice(sorted(targets)), kill.number)
            return True
    return False


def check_files(out: Path) -> None:
    """Every file that bears its final name can be read to its end."""
    for directory in sweeps.list_run_directories(out):
        readers = {
            runs.CONFIG: lambda path: yaml.safe_load(path.read_bytes())["run_id"],
            "checkpoint.pt": lambda path: load_record(path, "training checkpoint"),
            runs.MODEL: load_model,
            runs.PREDICTIONS: lambda path: require(path.read_text()[-1] == "\n", f"{path} is cut"),
            runs.HISTORY: lambda path: require(path.read_text()[-1] == "\n", f"{path} is cut"),
            runs.MATCHES: lambda path: runs.read_matches(path.parent),
            runs.UNTRAINED_MATCHES: lambda path: runs.read_matches(path.parent, path.name),
            runs.METRICS: lambda path: runs.read_run(path.parent),
        }
        for name, read in readers.items():
            if (directory / name).exists():
                read(directory / name)


class KillTrial:
    """One sweep, killed again and again; when it gets to its end, another one."""

    def __init__(self, root: Path, settings: Sequence[str] = SETTINGS, seed: int = 0) -> None:
        self.root, self.settings, self.rng = root, settings, random.Random(seed)
        self.completed = self.resumes = 0
        self.max_exit_seconds = 0.0
        self._run_ids: dict[Path, str] = {}
        self._finished: dict[Path, bytes] = {}
        with SweepProcess(reference := root / "reference", settings) as sweep:
            start = time.monotonic()
            wait_until(lambda: count_starts(reference) or sweep.ended, "a job began")
            self.start_seconds = time.monotonic() - start
            sweep.finish()
            self.work_seconds = time.monotonic() - start - self.start_seconds
        self.reference = sweeps.fingerprint_runs(reference)

    @property
    def out(self) -> Path:
        return self.root / f"killed-{self.completed}"

    def kill(self, kill: Kill, while_starting: bool = False) -> bool:
        """Start the sweep and kill it. False if it was over before the signal."""
        starts, fraction = count_starts(self.out), self.rng.random()
        with SweepProcess(self.out, self.settings) as sweep:
            if while_starting:
                time.sleep(fraction * self.start_seconds)
            else:
                wait_until(lambda: count_starts(self.out) > starts or sweep.ended, "a job began")
                time.sleep(fraction * self.work_seconds / 2)
            sent = send_signal(kill, sweep, self.rng)
            status, ended = sweep.wait(), time.monotonic()
            wait_until(
                lambda: not sweep.list_processes(), "its processes left", EXIT_TIMEOUT_SECONDS
            )
            self.max_exit_seconds = max(self.max_exit_seconds, time.monotonic() - ended)
            # Python has no handler of ours yet while it starts.
            require(while_starting or "Traceback" not in sweep.output, sweep.output)
            complete = self._verify_runs()
            if complete:
                self._complete_sweep()
                return sent and status != 0
            caught = kill.number != signal.SIGKILL
            expected = 1 if kill.target == "a worker" else -kill.number
            expected = 128 + kill.number if caught else expected
            early = while_starting and status in (-kill.number, 1)
            require(status == expected or early, f"{kill} gave status {status}:\n{sweep.output}")
        return True

    def finish(self) -> None:
        """Let the sweep in hand run to its end."""
        with SweepProcess(self.out, self.settings) as sweep:
            sweep.finish()
        require(self._verify_runs(), "the sweep ended with runs missing")
        self._complete_sweep()

    def _verify_runs(self) -> bool:
        """Whether every run is finished. It fails if any has been harmed."""
        check_files(self.out)
        matching = sweeps.fingerprint_runs(self.out)
        for name, result in matching.items():
            require(result == self.reference[name], f"{name} differs from an uninterrupted run")
        for directory in sweeps.list_run_directories(self.out):
            if (directory / runs.CONFIG).exists():
                run_id = yaml.safe_load((directory / runs.CONFIG).read_bytes())["run_id"]
                require(
                    self._run_ids.setdefault(directory, run_id) == run_id, "a new W&B run began"
                )
            if runs.is_finished(directory) or directory in self._finished:
                text = (directory / runs.METRICS).read_bytes()
                require(
                    self._finished.setdefault(directory, text) == text, f"{directory} was rewritten"
                )
        return matching.keys() == self.reference.keys()

    def _complete_sweep(self) -> None:
        require(not list(self.out.glob("[!.]*/*/*/.*.partial")), "a partial file was left behind")
        logs = map(sweeps.read_log, sweeps.list_run_directories(self.out))
        self.resumes += sum(log.count(" Resuming ") for log in logs)
        self.completed += 1
