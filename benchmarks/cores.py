"""Wall time and peak memory of the README's six-run sweep, on two cores and optionally on one.

python -m benchmarks.cores [--single-core] [OVERRIDE...]
"""

import argparse
import os
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.sweeps import SweepProcess, fingerprint_runs, require

SETTINGS = ("lang=hun,eng", "task=lemma,copy,analysis")
SAMPLE_INTERVAL_SECONDS = 0.5


@dataclass
class Measurement:
    """Wall time, and memory peaks in bytes."""

    seconds: float = 0
    process_rss: int = 0
    worker_private: int = 0
    """Of one worker with its W&B processes: anonymous pages, which no other worker shares."""
    total_pss: int = 0

    def sample_memory(self, root: psutil.Process) -> None:
        memory = {item: item.memory_full_info() for item in (root, *root.children(recursive=True))}
        self.process_rss = max(self.process_rss, *(item.rss for item in memory.values()))
        self.total_pss = max(self.total_pss, sum(item.pss for item in memory.values()))
        for worker in root.children():
            subtree = [memory[item] for item in (worker, *worker.children(recursive=True))]
            private = sum(item.rss - item.shared for item in subtree)
            self.worker_private = max(self.worker_private, private)


def measure_sweep(out: Path, settings: list[str], cores: list[int]) -> Measurement:
    """Restrict only the CPU affinity, so that the sweep chooses its own worker count."""
    measurement, start_time = Measurement(), time.perf_counter()
    with SweepProcess(
        out, settings, prefix=["taskset", "--cpu-list", ",".join(map(str, cores))]
    ) as sweep:
        while not sweep.ended:
            with suppress(psutil.Error, KeyError):  # A process started or ended meanwhile.
                measurement.sample_memory(psutil.Process(sweep.process.pid))
            time.sleep(SAMPLE_INTERVAL_SECONDS)
        sweep.finish()
    measurement.seconds = time.perf_counter() - start_time
    return measurement


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--single-core", action="store_true", help="also run on one core")
    parser.add_argument("--out", type=Path, help="keep the runs in this new directory")
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    require(len(cores) == 2, "this benchmark needs two cores")
    settings = [*SETTINGS, *options.overrides]
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        out = options.out or root / "two"
        # Fills Numba's cache and the download cache, which would slow the first sweep alone.
        measure_sweep(root / "warm-up", [*settings, "task=lemma", "trainer.max_epochs=1"], cores)
        rows = {"Two cores": measure_sweep(out, settings, cores)}
        rows["Again, all finished"] = measure_sweep(out, settings, cores)
        if options.single_core:
            rows["One core"] = measure_sweep(root / "one", settings, cores[:1])
            require(
                fingerprint_runs(root / "one") == fingerprint_runs(out),
                "the results depend on the core count",
            )
    print("| Sweep | Seconds | Largest RSS | Private memory of a worker | Total PSS |")
    print("|---|--:|--:|--:|--:|")
    for label, row in rows.items():
        peaks = (
            f"{size >> 20:,} MB" for size in (row.process_rss, row.worker_private, row.total_pss)
        )
        print(f"| {label} | {row.seconds:.1f} | {' | '.join(peaks)} |")


if __name__ == "__main__":
    main()
