"""Time and memory to read and split files as large as UniMorph's Hungarian and Finnish."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice, product
from pathlib import Path

from sopa.data.dataset import load_dataset
from sopa.data.demo import demo_entries

ROW_COUNTS = (30_000, 500_000, 2_500_000)


def write_compounds(path: Path, row_count: int) -> None:
    """Write Hungarian compounds, with a blank line after each paradigm as in UniMorph's files."""
    entries = demo_entries("demo_hun")
    prefixes = list(dict.fromkeys(entry.lemma for entry in entries))
    pairs = islice(product(prefixes + [f"{prefix}s" for prefix in prefixes], entries), row_count)
    line_endings = cycle(["\n"] * 33 + ["\n\n"])
    with path.open("w", encoding="utf-8") as file:
        for (prefix, entry), line_ending in zip(pairs, line_endings, strict=False):
            file.write(f"{prefix}{entry.lemma}\t{prefix}{entry.form}\t{entry.tags}{line_ending}")


def get_peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure_loading(path: str) -> None:
    baseline_megabytes = get_peak_megabytes()
    wall_seconds = time.perf_counter()
    cpu_seconds = time.process_time()
    load_dataset("large", path, train=10_000, dev=2_000, test=2_000)
    wall_seconds = time.perf_counter() - wall_seconds
    cpu_seconds = time.process_time() - cpu_seconds
    print(json.dumps([wall_seconds, cpu_seconds, get_peak_megabytes() - baseline_megabytes]))


def main() -> None:
    print("| Rows | File, MB | Seconds | CPU seconds | Added peak memory, MB |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "large.tsv"
        for row_count in ROW_COUNTS:
            write_compounds(path, row_count)
            # A separate process, so that the peak memory is measured for this file only.
            command = [sys.executable, "-m", "benchmarks.loading", str(path)]
            wall_seconds, cpu_seconds, added_megabytes = json.loads(
                subprocess.check_output(command)
            )
            file_megabytes = path.stat().st_size / 1e6
            print(
                f"| {row_count:,} | {file_megabytes:.0f} "
                f"| {wall_seconds:.2f} | {cpu_seconds:.2f} | {added_megabytes:.0f} |"
            )


if __name__ == "__main__":
    measure_loading(sys.argv[1]) if sys.argv[1:] else main()
