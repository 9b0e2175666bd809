"""Run jobs in reusable worker processes on this machine.

Each worker is a process pool of its own, so the death of one fails only the job that it ran. loky's
pools, unlike the standard library's, do not import the caller's main script again.
"""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor

from sopa.tasks import TASKS
from sopa_morph.sweep.progress import Progress
from sopa_morph.sweep.resources import SINGLE_THREAD_ENVIRONMENT
from sopa_morph.sweep.status_store import StatusStore
from sopa_morph.training.execution import execute_job
from sopa_morph.training.imports import prioritize_project_packages
from sopa_morph.training.job import Job, State, Status
from sopa_morph.training.signals import HANGUP, Interrupted, handle_signals

POLL_SECONDS = 0.2
STOP_TIMEOUT_SECONDS = 3
"""The time that a worker gets to close its log and its W&B run before it is killed."""

REORDERED_ROUNDS = 3
TAGS = ("tags",)
WORKER_DIED = "Its worker process died. If memory ran out, lower hydra.launcher.n_jobs."


def move_short_jobs_last(jobs: Sequence[Job], worker_count: int) -> list[Job]:
    """End with the jobs that predict only tags, the shortest, so that the workers finish together.

    Only the last rounds are reordered; before them, languages are completed one by one.
    """
    start = max(0, len(jobs) - REORDERED_ROUNDS * worker_count)
    tail = sorted(jobs[start:], key=lambda job: TASKS[job.config["task"]].target.columns == TAGS)
    return [*jobs[:start], *tail]


def run_in_workers(
    jobs: Sequence[Job], take_jobs: Callable[[], list[Job]], progress: Progress, worker_count: int
) -> None:
    """Run `jobs`, and those that `take_jobs` returns meanwhile. No worker outlives the call."""
    pending = deque(move_short_jobs_last(jobs, worker_count))
    free_slots = list(reversed(range(worker_count)))
    pools: dict[int, ProcessPoolExecutor] = {}
    running: dict[Future[Status], tuple[int, Job]] = {}
    try:
        while pending or running:
            while pending and free_slots:
                slot, job = free_slots.pop(), pending.popleft()
                if slot not in pools:
                    pools[slot] = ProcessPoolExecutor(
                        max_workers=1,
                        initializer=_initialize_worker,
                        initargs=(os.getpid(),),
                        env=SINGLE_THREAD_ENVIRONMENT,
                    )
                try:
                    future = pools[slot].submit(_run_in_worker, job, progress.store, slot)
                except BrokenProcessPool as error:  # The worker died between two jobs.
                    (future := Future()).set_exception(error)
                running[future] = slot, job
            completed, _ = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            progress.poll(job for _, job in running.values())
            for future in completed:
                slot, job = running.pop(future)
                free_slots.append(slot)
                try:
                    progress.update(job, future.result())
                except BrokenProcessPool:
                    pools.pop(slot).shutdown()
                    cause = progress.statuses[job].cause or WORKER_DIED
                    progress.record_termination(job, State.FAILED, cause)
            # At the front, so that an ensemble is stored as soon as its members have finished.
            pending.extendleft(reversed(take_jobs()))
    finally:
        _stop_jobs({future: job for future, (_, job) in running.items()}, progress)
        for pool in pools.values():
            pool.shutdown(kill_workers=True)


def _stop_jobs(running: dict[Future[Status], Job], progress: Progress) -> None:
    statuses = dict(progress.store.read(running.values()))
    started = {future: statuses[job] for future, job in running.items() if job in statuses}
    for future, status in started.items():
        if status.pid and not future.done():
            with suppress(OSError):
                os.kill(status.pid, signal.SIGTERM)
    wait(started, STOP_TIMEOUT_SECONDS)
    with suppress(OSError):  # The terminal may be gone.
        progress.poll(running.values())


def _initialize_worker(sweep_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The sweep handles Ctrl-C.
    prioritize_project_packages()
    threading.Thread(target=_exit_with_parent, args=(sweep_pid,), daemon=True).start()


def _exit_with_parent(pid: int) -> None:
    """A sweep that receives SIGKILL cannot stop its workers, so each worker monitors it."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_TIMEOUT_SECONDS)
    os._exit(1)


def _run_in_worker(job: Job, store: StatusStore, slot: int) -> Status:
    with handle_signals(signal.SIGTERM, *HANGUP):
        try:
            return execute_job(job, partial(store.write, job), slot)
        except Interrupted as interruption:
            os._exit(interruption.exit_status)
