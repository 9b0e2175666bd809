"""A job: the settings and directory of one run, and its status."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sopa import runs
from sopa.files import PARTIAL_SUFFIX
from sopa_morph.config.identity import compute_variant

CHECKPOINT = "checkpoint.pt"
LOCK = ".lock"
MEMBERS = ".members"
"""The subdirectory of an unfinished ensemble in which its members train."""
MEMBER_METRICS = "member.json"
"""Marks a finished member. It is not `metrics.json`, because a member is not a complete run."""
MAX_ENSEMBLE_SIZE = 32


@dataclass(frozen=True, eq=False)
class Job:
    """One run to train. Its fields are plain data, so that it can be sent to any process."""

    index: int
    config: dict[str, Any]
    data_hash: str | None
    """None if the data cannot be read; such a job has no directory."""
    swept_overrides: str = ""
    """The overrides that distinguish it within its sweep, beyond those in its name."""
    is_trial: bool = False
    """Whether it belongs to a search, whose output omits test scores."""
    parent: "Job | None" = None
    """The ensemble of which it trains one member."""

    @property
    def key(self) -> str:
        """Unique within a sweep."""
        return f"{self.index}-{self.config['seed']}" if self.parent else str(self.index)

    @property
    def is_ensemble(self) -> bool:
        return self.config["ensemble"] > 1

    @property
    def job_count(self) -> int:
        """The number of jobs that make its run: this one, and any members."""
        return 1 + self.config["ensemble"] if self.is_ensemble else 1

    @property
    def is_finished(self) -> bool:
        if self.parent:
            # In this order, because the members are removed once the ensemble is finished.
            return (self.directory / MEMBER_METRICS).is_file() or self.parent.is_finished
        return runs.is_finished(self.directory)

    def build_members(self) -> list["Job"]:
        """Return the jobs of an ensemble's members. Ensembles of one size share no seed."""
        size = self.config["ensemble"]
        first_seed = self.config["seed"] * size
        seeds = range(first_seed, first_seed + size) if self.is_ensemble else ()
        return [
            replace(self, config=self.config | {"seed": seed, "ensemble": 1}, parent=self)
            for seed in seeds
        ]

    @cached_property
    def variant(self) -> str:
        return compute_variant(self.config, self.data_hash)

    @property
    def output_directory(self) -> Path:
        return Path(self.config["out"])

    @property
    def directory(self) -> Path:
        if self.parent:
            return self.parent.directory / MEMBERS / f"seed{self.config['seed']}"
        lang, task, seed = (self.config[key] for key in ("lang", "task", "seed"))
        encoder, variant = (
            self.config["encoder"]["name"],
            self.variant if self.data_hash else "nodata",
        )
        return runs.get_run_directory(self.output_directory, lang, task, encoder, variant, seed)

    @property
    def name(self) -> str:
        if self.parent:
            size = self.parent.config["ensemble"]
            return f"{self.parent.name} member {self.config['seed'] % size + 1}/{size}"
        return self.directory.relative_to(self.output_directory).as_posix()

    def try_lock(self) -> FileLock | None:
        """Lock the directory and remove partial files; return None if another process holds it.

        The operating system releases the lock when its holder dies.
        """
        lock = FileLock(self.directory / LOCK, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            return None
        for path in self.directory.glob(f".*{PARTIAL_SUFFIX}"):
            path.unlink(missing_ok=True)
        return lock

    def clean_if_unlocked(self) -> bool:
        """Remove partial files; return False if another process holds the lock."""
        if lock := self.try_lock():
            lock.release()
        return lock is not None

    def remove_working_files(self) -> None:
        """Remove the files that only an unfinished run needs."""
        for name in (CHECKPOINT, LOCK):
            with suppress(OSError):
                (self.directory / name).unlink()
        shutil.rmtree(self.directory / MEMBERS, ignore_errors=True)


class State(StrEnum):
    WAITING = "waiting for members"
    QUEUED = "queued"
    RUNNING = "running"
    LOCKED = "in another sweep"
    STOPPED = "stopped"
    DONE = "done"
    SKIPPED = "already done"
    FAILED = "failed"

    @property
    def is_final(self) -> bool:
        return self in (State.DONE, State.SKIPPED, State.FAILED)


@dataclass(frozen=True)
class Status:
    state: State = State.QUEUED
    pid: int | None = None
    epoch: int = 0
    dev_accuracy: float | None = None
    cause: str = ""
    """Why it failed or stopped."""
    log_path: str = ""
    warnings: list[str] = field(default_factory=list)
    url: str | None = None
    """Of its W&B run, once that is published online."""
