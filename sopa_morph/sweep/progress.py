"""The status of every job of a sweep, forwarded to the display."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sopa import runs
from sopa.errors import SopaError
from sopa.integrity import verify_run
from sopa_morph.sweep.display import Display
from sopa_morph.sweep.status_store import StatusStore
from sopa_morph.training import logs
from sopa_morph.training.job import Job, State, Status


class Progress:
    """A final status never changes. A job counts as finished only once its files are verified."""

    def __init__(self, output_directory: Path, display: Display) -> None:
        self.statuses: dict[Job, Status] = {}
        self.results: dict[Job, runs.Run] = {}
        self.store = StatusStore(output_directory)
        self.display = display

    def add_job(self, job: Job) -> None:
        self.statuses.setdefault(job, Status())

    def get_jobs(self, *states: State) -> list[Job]:
        return [job for job, status in self.statuses.items() if status.state in states]

    def update(self, job: Job, status: Status) -> None:
        previous = self.statuses[job]
        if previous.state.is_final or status == previous:
            return
        # A member's files are verified by the job that combines them.
        if status.state in (State.DONE, State.SKIPPED) and not job.parent:
            try:
                verify_run(run := runs.read_run(job.directory))
                self.results[job] = run
                job.remove_working_files()
            except (SopaError, OSError) as error:
                cause = f"{error} Restore the file, or move the run's directory to train it again."
                status = replace(status, state=State.FAILED, cause=cause)
        self.statuses[job] = status
        self.display.show_change(job, previous, self.statuses, self.results.get(job))

    def poll(self, jobs: Iterable[Job]) -> None:
        """Read the statuses that the workers of `jobs` have published."""
        for job, status in self.store.read(jobs):
            self.update(job, status)

    def record_termination(self, job: Job, state: State, cause: str) -> None:
        """Record the end of a job whose process is gone, unless it finished first."""
        status, log_path = self.statuses[job], job.directory / runs.LOG
        if job.is_finished:
            self.update(job, replace(status, state=State.DONE))
            return
        if state == State.FAILED:
            logs.append_line(log_path, f"Failed: {cause}")
        with suppress(OSError):
            job.clean_if_unlocked()
        self.update(job, replace(status, state=state, cause=cause, log_path=str(log_path)))
