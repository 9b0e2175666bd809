"""Status messages and progress on standard error, and tables on standard output."""

import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from sopa.data.text import escape_control_characters
from sopa.tagging.combination.folds import TaskRunner
from sopa.tagging.parsing.lines import LineReader

_MAX_DEFAULT_JOBS = 8
_TERMINAL_INTERVAL_SECONDS, _LOG_INTERVAL_SECONDS = 1.0, 10.0


def print_status(line: str) -> None:
    print(escape_control_characters(line), file=sys.stderr)


@contextmanager
def create_task_runner(jobs: int | None) -> Iterator[TaskRunner]:
    """Yield a runner that reports progress: a bar per stage on a terminal, else a line per 10%."""
    from joblib import cpu_count
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn

    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    task_ids: dict[str, TaskID] = {}
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:

        def update_progress(stage: str, completed: int, total: int) -> None:
            if stage not in task_ids:
                task_ids[stage] = progress.add_task(stage, total=total)
            progress.update(task_ids[stage], completed=completed)
            if not console.is_terminal and 10 * completed // total != 10 * (completed - 1) // total:
                print_status(f"{stage}: {completed}/{total}")

        # Convert SIGTERM to SystemExit, so that the workers are terminated too. Lightning's own
        # handler would exit with status 0.
        previous_handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
        try:
            yield TaskRunner(jobs or min(cpu_count(), _MAX_DEFAULT_JOBS), update_progress)
        finally:
            signal.signal(signal.SIGTERM, previous_handler)


@contextmanager
def report_stream_progress(writes_stdout: bool) -> Iterator[Callable[[LineReader, int], None]]:
    """Yield a function to call with each chunk's token count. A short job prints nothing.

    The status is one updating line on a terminal that shows no other output, else a log line.
    """
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True, highlight=False)
    is_live = console.is_terminal and not (writes_stdout and sys.stdout.isatty())
    interval = _TERMINAL_INTERVAL_SECONDS if is_live else _LOG_INTERVAL_SECONDS
    live = Live(console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False)
    start = last_report = time.monotonic()
    total_count = 0

    def report_chunk(reader: LineReader, token_count: int) -> None:
        nonlocal last_report, total_count
        total_count, now = total_count + token_count, time.monotonic()
        if now - last_report < interval and not live.is_started:
            return
        last_report, total_bytes = now, reader.get_total_bytes()
        share = f" ({min(1, reader.byte_count / total_bytes):.0%})" if total_bytes else ""
        rate = total_count / max(now - start, 1e-3)
        status = f"Tagged {total_count:,} tokens{share}, {rate:,.0f} a second."
        if is_live:
            live.start()
            live.update(status, refresh=True)
        else:
            print_status(status)

    try:
        yield report_chunk
    finally:
        live.stop()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table, with the first column left-aligned and the rest right-aligned."""
    lines = [[escape_control_characters(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first_cell, *other_cells in lines:
        cells = [first_cell.ljust(widths[0]), *map(str.rjust, other_cells, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print()
