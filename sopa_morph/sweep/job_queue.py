"""Release jobs to an executor as they become ready: runs, ensembles and the trials of searches."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sopa_morph.sweep.progress import Progress
from sopa_morph.sweep.search import Search
from sopa_morph.training.job import Job, State, Status


class JobQueue:
    """An ensemble's job waits for its members, and a new trial waits for a free worker."""

    def __init__(self, progress: Progress, searches: Sequence[Search]) -> None:
        self.progress, self.searches = progress, searches
        self.capacity = 0
        """The number of jobs that the executor runs at once."""
        self._ready: list[Job] = []
        self._members: dict[Job, list[Job]] = {}
        self._jobs_by_directory: dict[Path, Job] = {}

    @property
    def has_unfinished_jobs(self) -> bool:
        return any(search.remaining_count for search in self.searches) or not all(
            status.state.is_final for status in self.progress.statuses.values()
        )

    def add_job(self, job: Job, failure: str = "") -> Job:
        """Queue `job`, unless it is finished or has a known `failure`.

        Return the job of its run, which is an earlier one if two trials have equal values.
        """
        if (existing := self._jobs_by_directory.setdefault(job.directory, job)) is not job:
            return existing
        self.progress.add_job(job)
        if job.is_finished:
            self.progress.update(job, Status(State.SKIPPED))
        elif failure:
            self.progress.update(job, Status(State.FAILED, cause=failure))
        elif members := job.build_members():
            self._members[job] = list(map(self.add_job, members))
            self.progress.update(job, Status(State.WAITING))
        else:
            self._ready.append(job)
        return job

    def restore_trials(self) -> None:
        """Add the trials that earlier commands have started."""
        for search in self.searches:
            for _ in search.store.read_records()[: search.trial_count]:
                search.start_trial(self.add_job)
        self._update_ensembles()
        self._record_results()

    def take_ready_jobs(self) -> list[Job]:
        """Return the jobs that have become ready since the previous call."""
        for job in self.progress.get_jobs(State.LOCKED):
            if job.is_finished:
                self.progress.update(job, Status(State.SKIPPED))
        while True:
            self._update_ensembles()
            self._record_results()
            if not (search := self._select_search()):
                break
            search.start_trial(self.add_job)
        jobs, self._ready = self._ready, []
        return jobs

    def requeue_unlocked_jobs(self) -> None:
        """Take over the jobs that another sweep has abandoned. No job may be in the executor."""
        for job in self.progress.get_jobs(State.LOCKED):
            if not job.is_finished and job.clean_if_unlocked():
                self.progress.store.delete(job)
                self.progress.update(job, Status())
                self._ready.append(job)

    def count_startable_jobs(self) -> int:
        """Return the number of training jobs that new trials could run at once."""
        return sum(
            min(search.remaining_count, search.max_concurrent_trials)
            * search.base_job.config["ensemble"]
            for search in self.searches
        )

    def _update_ensembles(self) -> None:
        for job, members in list(self._members.items()):
            statuses = [self.progress.statuses[member] for member in members]
            if not all(status.state.is_final for status in statuses):
                continue
            del self._members[job]
            failures = [status for status in statuses if status.state == State.FAILED]
            if failures:
                cause = f"{len(failures)} of {len(members)} members failed: {failures[0].cause}"
                self.progress.update(job, replace(failures[0], cause=cause))
            else:
                self.progress.update(job, Status())
                self._ready.append(job)

    def _record_results(self) -> None:
        for search in self.searches:
            search.record_results(self.progress.statuses, self.progress.results)
        self.progress.display.future_job_count = sum(
            search.remaining_count * search.base_job.job_count for search in self.searches
        )

    def _select_search(self) -> Search | None:
        """Return the search that should start a trial now, if any."""
        candidates = [
            search
            for search in self.searches
            if search.remaining_count and len(search.active_trials) < search.max_concurrent_trials
        ]
        if not candidates:
            return None
        if len(self.progress.get_jobs(State.QUEUED, State.RUNNING)) >= self.capacity:
            return None
        return min(candidates, key=lambda search: len(search.active_trials))
