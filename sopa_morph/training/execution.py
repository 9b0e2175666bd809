"""Execute one job in any process, reporting a failure as a status so that other jobs continue."""

import errno
import os
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sopa import runs
from sopa.errors import SopaError
from sopa_morph.training import logs
from sopa_morph.training.imports import import_lightning
from sopa_morph.training.job import Job, State, Status
from sopa_morph.training.signals import Interrupted, raise_if_interrupted


class _StatusReporter:
    def __init__(self, status: Status, on_status: Callable[[Status], None]) -> None:
        self.status, self._on_status = status, on_status

    def update(self, **changes: Any) -> None:
        self.status = replace(self.status, **changes)
        self._on_status(self.status)

    def add_warning(self, message: str) -> None:
        self.update(warnings=[*self.status.warnings, message])

    def record_epoch(self, row: dict[str, float]) -> None:
        raise_if_interrupted()
        self.update(epoch=row["epoch"], dev_accuracy=row["dev_accuracy"])


def execute_job(
    job: Job, on_status: Callable[[Status], None], slot: int = 0, exit_is_requeue: bool = False
) -> Status:
    """Train, resume or skip `job`. `on_status` receives every status, including the returned one.

    `slot` is the index of this worker on its machine. `exit_is_requeue` lets SystemExit propagate,
    which is how submitit ends a job that it has requeued.
    """
    log_path = job.directory / runs.LOG
    reporter = _StatusReporter(Status(pid=os.getpid(), log_path=str(log_path)), on_status)
    try:
        try:
            reporter.update(state=_train_under_lock(job, slot, reporter))
        except (Exception, SystemExit) as error:
            raise_if_interrupted()
            if isinstance(error, SystemExit) and exit_is_requeue:
                logs.append_line(log_path, "Requeued.")
                reporter.update(state=State.QUEUED)
                raise
            cause = _format_error(error)
            detail = "" if isinstance(error, SopaError | OSError) else traceback.format_exc()
            logs.append_line(log_path, f"Failed: {cause}", detail)
            reporter.update(state=State.FAILED, cause=cause)
    except Interrupted as interruption:
        if not job.is_finished:
            logs.append_line(log_path, f"{interruption}.")
        reporter.update(state=State.STOPPED, cause=f"{interruption}.")
        raise
    return reporter.status


def _train_under_lock(job: Job, slot: int, reporter: _StatusReporter) -> State:
    if job.is_finished:
        return State.SKIPPED
    job.directory.mkdir(parents=True, exist_ok=True)
    if not (lock := job.try_lock()):
        return State.LOCKED
    try:
        # Another sweep may have finished it since the first check.
        if job.is_finished:
            return State.SKIPPED
        reporter.update(state=State.RUNNING)
        with logs.capture_job_log(job.directory / runs.LOG, reporter.add_warning):
            reporter.update(url=_dispatch_job(job, slot, reporter.record_epoch))
    finally:
        lock.release()
    job.remove_working_files()
    return State.DONE


def _dispatch_job(job: Job, slot: int, on_epoch: Callable[[dict[str, float]], None]) -> str | None:
    """Do the work of this kind of job, and return its W&B URL, if any."""
    import_lightning()
    from sopa_morph.training import ensemble, fit

    if job.parent:
        ensemble.train_member(job, slot, on_epoch)
        return None
    return ensemble.combine_members(job) if job.is_ensemble else fit.train_job(job, slot, on_epoch)


def _format_error(error: BaseException) -> str:
    if isinstance(error, SopaError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{error.strerror}: the disk is full. Free space, then run the same command again."
    line = str(error).strip().partition("\n")[0]
    return line if isinstance(error, OSError) else f"{type(error).__name__}: {line}"
