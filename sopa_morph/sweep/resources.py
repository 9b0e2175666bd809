"""The cores and memory that a sweep may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

SINGLE_THREAD_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")},
    "POLARS_MAX_THREADS": "1",
    # Polars would keep freed memory for a second, just when torch needs the most.
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
}
"""The numeric libraries read these variables when they are imported."""

WORKER_MEMORY = 750 * 2**20
"""Private memory of one worker and its W&B client, as measured by `benchmarks.cores`."""

ROW_MEMORY = 1100
"""Bytes for each row that a job loads, as measured on 500,000 rows."""

SHARED_MEMORY = 400 * 2**20
"""The libraries' file-backed pages, which all workers share."""

CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")

# By controller: its directory under CGROUP_ROOT, its limit files, and the memory.stat key of the
# usage that the kernel cannot reclaim. cgroup v2 has one hierarchy, with an empty controller name.
_HIERARCHIES = {
    "": ("", ("memory.max", "memory.high"), "anon"),
    "memory": ("memory", ("memory.limit_in_bytes",), "total_rss"),
}


def count_workers(n_jobs: int, job_count: int, row_count: int) -> int:
    """Resolve `n_jobs`: -1 means every core and -2 all but one, as far as memory allows."""
    if n_jobs < 0 and job_count > 1:
        from loky import cpu_count

        worker_memory = WORKER_MEMORY + ROW_MEMORY * row_count
        memory_limit = (get_available_memory() - SHARED_MEMORY) // worker_memory
        n_jobs = min(cpu_count() + 1 + n_jobs, memory_limit)
    return max(1, min(n_jobs, job_count))


def get_available_memory() -> int:
    """Return the available bytes, within the limits of containers, systemd and SLURM."""
    return min([psutil.virtual_memory().available, *_read_cgroup_headroom()])


def _read_cgroup_headroom() -> Iterator[int]:
    """Yield limit minus usage for each limit on this process's cgroups and their ancestors."""
    if not CGROUP_MEMBERSHIP.exists():
        return
    for line in CGROUP_MEMBERSHIP.read_text(encoding="utf-8").splitlines():
        _, controllers, cgroup = line.split(":", 2)
        for controller in _HIERARCHIES.keys() & controllers.split(","):
            mount, limit_files, usage_key = _HIERARCHIES[controller]
            relative_path = Path(cgroup.lstrip("/"))
            for ancestor in (relative_path, *relative_path.parents):
                directory = CGROUP_ROOT / mount / ancestor
                for name in limit_files:
                    # A container does not mount its ancestors, and "max" means no limit.
                    with suppress(OSError, ValueError):
                        limit = int((directory / name).read_bytes())
                        fields = (directory / "memory.stat").read_text(encoding="ascii").split()
                        yield limit - int(fields[fields.index(usage_key) + 1])
