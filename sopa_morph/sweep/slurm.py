"""Run jobs on a SLURM cluster as job arrays, through submitit."""

import itertools
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial

import submitit

from sopa.errors import SopaError
from sopa_morph.config.launcher import SlurmLauncher
from sopa_morph.sweep.progress import Progress
from sopa_morph.sweep.resources import SINGLE_THREAD_ENVIRONMENT
from sopa_morph.sweep.status_store import StatusStore
from sopa_morph.training.execution import execute_job
from sopa_morph.training.job import Job, State
from sopa_morph.training.signals import HANGUP, Interrupted, handle_signals

POLL_SECONDS = 1
SQUEUE_INTERVAL_SECONDS = 10
"""squeue loads the cluster's controller, so it is called less often than statuses are read."""

MAX_ABSENCES = 3
"""A job is lost when squeue has omitted it this often; its last status may be slow to cross NFS."""

DEFAULT_MAX_ARRAY_SIZE = 1001
"""SLURM's default, for a cluster that does not disclose its configuration."""

# submitit takes these without the prefix `slurm_`.
_GENERIC_PARAMETERS = {
    *("name", "timeout_min", "mem_gb", "nodes", "tasks_per_node"),
    *("cpus_per_task", "gpus_per_node", "stderr_to_stdout"),
}


class _SlurmTask(submitit.helpers.Checkpointable):
    """submitit requeues a `Checkpointable` shortly before the time limit."""

    def __call__(self, store: StatusStore, job: Job) -> None:
        # submitit would ignore SIGTERM, and train until the SIGKILL that follows.
        with handle_signals(signal.SIGTERM):
            try:
                execute_job(job, partial(store.write, job), exit_is_requeue=True)
            except Interrupted as interruption:
                raise SystemExit(interruption.exit_status) from None


def check_slurm_available() -> None:
    if not shutil.which("sbatch"):
        raise SopaError("hydra/launcher=slurm needs sbatch. Run it on a cluster's login node.")


def run_on_slurm(
    jobs: Sequence[Job],
    take_jobs: Callable[[], list[Job]],
    progress: Progress,
    launcher: SlurmLauncher,
) -> None:
    """Submit `jobs`, and those that `take_jobs` returns meanwhile; wait until each has ended."""
    slurm_ids: dict[Job, str] = {}
    monitor, pending = _JobMonitor(slurm_ids, progress), list(jobs)
    try:
        while pending or monitor.active:
            # SLURM limits each array separately, so later arrays use only the spare capacity.
            spare_count = max(0, launcher.array_parallelism - len(monitor.active))
            batch = pending[:spare_count] if monitor.active else pending
            pending = pending[len(batch) :]
            if batch:
                # On a thread, so that Ctrl-C cannot lose the id of a newly submitted array.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(_submit_arrays, batch, progress, launcher, slurm_ids).result()
                array_ids = _get_array_ids(slurm_ids[job] for job in batch)
                progress.display.print_once(
                    f"Submitted SLURM job {', '.join(array_ids)}; "
                    f"its own output goes to {progress.store.directory / 'slurm'}"
                )
                monitor.active += batch
            time.sleep(POLL_SECONDS)
            monitor.poll_jobs()
            pending += take_jobs()
    except (Interrupted, KeyboardInterrupt, SopaError, OSError) as error:
        # When the terminal closes the jobs continue, and the same command finds them again.
        is_hangup = isinstance(error, Interrupted) and error.signal_number in HANGUP
        if slurm_ids and not is_hangup:
            subprocess.run(["scancel", *_get_array_ids(slurm_ids.values())], check=False)
        raise


def _submit_arrays(
    jobs: Sequence[Job], progress: Progress, launcher: SlurmLauncher, slurm_ids: dict[Job, str]
) -> None:
    arrays = list(itertools.batched(jobs, _read_max_array_size()))
    # Jobs start as `python -m`, which would import a `models.py` from the user's directory.
    environment = SINGLE_THREAD_ENVIRONMENT | {"PYTHONSAFEPATH": "1"}
    exports = [f"export {name}={value}" for name, value in environment.items()]
    parameters = asdict(launcher) | {
        "setup": [*(launcher.setup or []), *exports],
        "array_parallelism": max(1, launcher.array_parallelism // len(arrays)),
    }
    directory, requeue_limit = progress.store.directory, parameters.pop("max_num_timeout")
    try:
        executor = submitit.AutoExecutor(
            directory / "slurm/%j", cluster="slurm", slurm_max_num_timeout=requeue_limit
        )
        executor.update_parameters(
            **{k if k in _GENERIC_PARAMETERS else f"slurm_{k}": v for k, v in parameters.items()}
        )
        for array in arrays:
            submitted = executor.map_array(_SlurmTask(), [progress.store] * len(array), array)
            slurm_ids.update(zip(array, (item.job_id for item in submitted), strict=True))
    except RuntimeError as error:  # The base class of submitit's errors.
        raise SopaError(f"SLURM rejected the jobs: {' '.join(str(error).split())}") from error


def _read_max_array_size() -> int:
    """Array indices must be below MaxArraySize, and max_array_tasks may limit their number."""
    output = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    limits = re.findall(r"(?:MaxArraySize|max_array_tasks) *= *(\d+)", output)
    # 0 disables arrays; submitit submits a single job without one.
    return max(1, min(map(int, limits), default=DEFAULT_MAX_ARRAY_SIZE))


class _JobMonitor:
    """Tracks the submitted jobs that have not ended, and fails those that SLURM has lost."""

    def __init__(self, slurm_ids: dict[Job, str], progress: Progress) -> None:
        self.active: list[Job] = []
        self._slurm_ids, self._progress = slurm_ids, progress
        self._absences: Counter[Job] = Counter()
        self._last_query_time = time.monotonic()

    def poll_jobs(self) -> None:
        self._progress.poll(self.active)
        states = {job: self._progress.statuses[job].state for job in self.active}
        self.active = [
            job for job, state in states.items() if not state.is_final and state != State.LOCKED
        ]
        if self.active and time.monotonic() - self._last_query_time >= SQUEUE_INTERVAL_SECONDS:
            self._last_query_time = time.monotonic()
            self._fail_lost_jobs()

    def _fail_lost_jobs(self) -> None:
        queued_ids = _query_queue(self._slurm_ids[job] for job in self.active)
        for job in self.active:
            slurm_id = self._slurm_ids[job]
            is_absent = queued_ids is not None and slurm_id not in queued_ids
            self._absences[job] = self._absences[job] + 1 if is_absent else 0
            if self._absences[job] >= MAX_ABSENCES:
                output = self._progress.store.directory / "slurm" / slurm_id
                cause = f"SLURM ended job {slurm_id}; its output is in {output}."
                self._progress.record_termination(job, State.FAILED, cause)


def _get_array_ids(slurm_ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(slurm_id.partition("_")[0] for slurm_id in slurm_ids))


def _query_queue(slurm_ids: Iterable[str]) -> set[str] | None:
    """Return the pending and running jobs of these arrays, or None if SLURM does not answer.

    submitit's own status needs sacct, and many clusters have no accounting database.
    """
    arrays = ",".join(_get_array_ids(slurm_ids))
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--jobs={arrays}"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    # squeue reports a job that ended some minutes ago as invalid.
    if result.returncode == 0 or "Invalid job id" in result.stderr:
        return set(result.stdout.split())
    return None
