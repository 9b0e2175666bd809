"""Peak memory of `tag apply` on a text and on ten times as much."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.tagging.commands import Row
from benchmarks.trained import COMMAND
from sopa.tagging.sources import read_tokens

_SIZE_FACTOR = 10


def _write_copies(sentences: list[list[str]], copy_count: int, path: Path) -> Path:
    """Each copy gives the long words another first letter, so that the vocabulary grows too."""
    with path.open("w", encoding="utf-8") as file:
        for prefix in ["", *"abcdefghijklmnopqrstuvwxyz"][:copy_count]:
            for sentence in sentences:
                forms = (prefix + form if len(form) > 9 else form for form in sentence)
                file.write("\n".join(forms) + "\n\n")
    return path


def _measure_peak_bytes(model: Path, path: Path) -> int:
    command = [*COMMAND, "tag", "apply", str(model), str(path)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"tag apply exited with status {process.returncode}.")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def benchmark_memory(model: Path, test: Path, temporary_directory: Path) -> Iterator[Row]:
    text, peaks = read_tokens(test).text, []
    for copy_count in (1, _SIZE_FACTOR):
        path = _write_copies(text.get_sentences(), copy_count, temporary_directory / "input.txt")
        peaks.append(_measure_peak_bytes(model, path))
        yield f"peak memory, {copy_count * len(text):,} tokens", f"{peaks[-1] / 1e6:,.0f} MB", ""
    yield "ratio", f"{peaks[1] / peaks[0]:.2f}", "1.25"
