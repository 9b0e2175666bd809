"""Execute the pending jobs of a plan, skip the completed ones, and wait for the locked ones."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from time import sleep

from sopa.errors import SopaError
from sopa_morph.config.launcher import LocalLauncher
from sopa_morph.sweep.display import Display, format_failure
from sopa_morph.sweep.job_queue import JobQueue
from sopa_morph.sweep.plan import Plan
from sopa_morph.sweep.progress import Progress
from sopa_morph.sweep.ranking import print_ranking
from sopa_morph.sweep.resources import count_workers
from sopa_morph.training import logs
from sopa_morph.training.execution import execute_job
from sopa_morph.training.job import Job, State, Status
from sopa_morph.training.signals import Interrupted, raise_if_interrupted

LOCK_POLL_SECONDS = 0.5

type Executor = Callable[[Sequence[Job], Callable[[], list[Job]], Progress], None]
"""Runs the given jobs, and those that the function returns until all have ended."""


def run_sweep(plan: Plan, display: Display, allow_in_process: bool) -> list[Path]:
    """Return the directory of each job and of each search's best trial, or raise `SopaError`.

    With `allow_in_process`, a single worker is this process. Training changes global state, such
    as the random seed and the thread count, so library callers must not allow it.
    """
    progress = Progress(plan.output_directories[0], display)
    queue = JobQueue(progress, plan.searches)
    for job in plan.jobs:
        progress.add_job(job)
    for job in plan.jobs:
        if cause := plan.data_errors.get(job):
            log_path = progress.store.directory / f"{job.index}-{job.name.replace('/', '-')}.log"
            logs.append_line(log_path, f"Failed: {cause}")
            progress.update(job, Status(State.FAILED, cause=cause, log_path=str(log_path)))
        else:
            queue.add_job(job)
    try:
        queue.restore_trials()
        if queue.has_unfinished_jobs:
            with display.show_live(progress.statuses):
                _run_queued_jobs(plan, queue, allow_in_process)
    except (Interrupted, KeyboardInterrupt):
        with suppress(OSError):  # After a hangup there is no terminal to write to.
            for job in progress.get_jobs(State.RUNNING, State.STOPPED):
                progress.record_termination(job, State.STOPPED, "")
            _print_summary(plan, progress)
        raise

    failed = [job for job in plan.jobs if progress.statuses[job].state == State.FAILED]
    if failed and len(plan.jobs) == 1 and not plan.searches:
        raise SopaError(format_failure(progress.statuses[failed[0]]))
    _print_summary(plan, progress)
    rankings = [search.rank_trials(progress.results) for search in plan.searches]
    if plan.searches and (failed or not all(rankings)):
        raise SopaError(
            f"{len(failed) + rankings.count([])} of {len(plan.jobs) + len(rankings)} searches "
            "have no finished trial."
        )
    if failed:
        raise SopaError(
            f"{len(failed)} of {len(plan.jobs)} runs failed. The same command tries them again."
        )
    if isinstance(plan.launcher, LocalLauncher):
        progress.store.remove_directory()
    display.print_once(f"The runs are in {', '.join(map(str, plan.output_directories))}")
    for status in progress.statuses.values():
        if status.url:
            display.print_once(f"They are in W&B at {status.url.rpartition('/runs/')[0]}")
    return [job.directory for job in [*plan.jobs, *(ranking[0].job for ranking in rankings)]]


def _print_summary(plan: Plan, progress: Progress) -> None:
    if plan.jobs:
        statuses = {job: progress.statuses[job] for job in plan.jobs}
        progress.display.print_summary(statuses, progress.results)
    for search in plan.searches:
        if search.trials:
            print_ranking(search, progress)


def _run_queued_jobs(plan: Plan, queue: JobQueue, allow_in_process: bool) -> None:
    run_jobs, queue.capacity = _select_executor(plan, queue, allow_in_process)
    progress = queue.progress
    with ExitStack() as stack:
        if run_jobs is not _run_in_process:
            # Workers inherit it, so that nothing prints over the display.
            stack.enter_context(logs.redirect_stderr(progress.store.directory / "sweep.log"))
        while queue.has_unfinished_jobs:
            raise_if_interrupted()
            if jobs := queue.take_ready_jobs():
                run_jobs(jobs, queue.take_ready_jobs, progress)
            elif queue.has_unfinished_jobs:
                sleep(LOCK_POLL_SECONDS)
            queue.requeue_unlocked_jobs()


def _select_executor(plan: Plan, queue: JobQueue, allow_in_process: bool) -> tuple[Executor, int]:
    """Return the executor, and the number of jobs that it runs at once."""
    if not isinstance(plan.launcher, LocalLauncher):
        from sopa_morph.sweep.slurm import check_slurm_available, run_on_slurm

        check_slurm_available()
        capacity = max(1, plan.launcher.array_parallelism)
        return partial(run_on_slurm, launcher=plan.launcher), capacity
    job_count = len(queue.progress.get_jobs(State.QUEUED)) + queue.count_startable_jobs()
    worker_count = count_workers(plan.launcher.n_jobs, job_count, plan.max_row_count)
    queue.progress.display.print_once(_describe_workload(plan, queue.progress, worker_count))
    if worker_count == 1 and allow_in_process:
        return _run_in_process, 1
    from sopa_morph.sweep.local import run_in_workers

    return partial(run_in_workers, worker_count=worker_count), worker_count


def _describe_workload(plan: Plan, progress: Progress, worker_count: int) -> str:
    pending = [job for job in progress.get_jobs(State.QUEUED, State.WAITING) if not job.parent]
    run_count = len(pending) + sum(search.remaining_count for search in plan.searches)
    summary = f"{run_count} {'trial' if plan.searches else 'run'}{'s' * (run_count != 1)}"
    member_count = sum(job.parent is not None for job in progress.get_jobs(State.QUEUED))
    member_count += sum(
        search.remaining_count * search.base_job.config["ensemble"]
        for search in plan.searches
        if search.base_job.is_ensemble
    )
    if member_count:
        summary += f" with {member_count} ensemble member{'s' * (member_count != 1)}"
    if max(run_count, member_count) > 1:
        summary += f", {worker_count} at a time"
    if skipped_count := sum(not job.parent for job in progress.get_jobs(State.SKIPPED)):
        summary += f"; {skipped_count} already done"
    return f"Training {summary}."


def _run_in_process(
    jobs: Sequence[Job], take_jobs: Callable[[], list[Job]], progress: Progress
) -> None:
    pending = deque(jobs)
    while pending:
        raise_if_interrupted()
        job = pending.popleft()
        execute_job(job, partial(progress.update, job))
        pending.extendleft(reversed(take_jobs()))
