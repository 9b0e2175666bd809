"""What a sweep shows: its progress, each failure at once, and one closing table."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from sopa.data.text import escape_control_characters
from sopa.runs import Run
from sopa_morph.training.job import Job, State, Status

MAX_RUNNING_ROWS = 16
HEARTBEAT_SECONDS = 30
"""Without a terminal, the longest time between two lines while epochs pass."""

_SCORE_WARNINGS = ("The test accuracy", "The dev accuracy")
"""These concern one run, not the sweep, and would disclose the test score of a trial."""

_STYLES = {State.DONE: "green", State.FAILED: "bold red", State.STOPPED: "yellow"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Training outlives its reader, and Ctrl-C, which ends `tee` first, keeps its status."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


class Display:
    """On a terminal, a live block under the finished lines; elsewhere, plain lines alone."""

    def __init__(self) -> None:
        self.console = _Console(
            file=sys.stdout,
            force_jupyter=False,
            # A notebook sets FORCE_COLOR, but cannot move the cursor.
            force_interactive=None if sys.stdout.isatty() else False,
            markup=False,
            emoji=False,
            highlight=False,
        )
        self.future_job_count = 0
        """The number of jobs that searches have yet to create."""
        self._statuses: Mapping[Job, Status] = {}
        self._printed: set[str] = set()
        self._start_time = self._last_print_time = time.monotonic()

    def print_once(self, line: str, style: str | None = None) -> None:
        """Print a line, unless it has been printed before."""
        if line not in self._printed:
            self._printed.add(line)
            self.print_line(line, style)

    def print_line(self, line: str, style: str | None = None) -> None:
        self._last_print_time = time.monotonic()
        self.console.print(Text(escape_control_characters(line), style or ""), soft_wrap=True)

    def print_table(self, table: Table) -> None:
        self.console.print()
        # A run's name is its directory, so it must never be truncated or wrapped.
        unlimited = self.console.options.update_width(10_000)
        table.width = self.console.measure(table, options=unlimited).maximum
        self.console.print(table, crop=False)
        self.console.print()

    @contextmanager
    def show_live(self, statuses: Mapping[Job, Status]) -> Iterator[None]:
        self._statuses = statuses
        if not self.console.is_interactive:
            yield
            return
        with Live(
            console=self.console,
            get_renderable=self._render_live,
            refresh_per_second=2,
            transient=True,
            redirect_stderr=False,
        ):
            yield

    def show_change(
        self, job: Job, previous: Status, statuses: Mapping[Job, Status], result: Run | None
    ) -> None:
        status = statuses[job]
        name = f"{job.name} {job.swept_overrides}".strip()
        for warning in status.warnings:
            if not warning.startswith(_SCORE_WARNINGS):
                self.print_once(warning, "yellow")
            elif not job.is_trial:
                self.print_once(f"{name}: {warning}", "yellow")
        if status.state == State.LOCKED:
            self.print_once(f"{name} is being trained by another sweep; this one will wait for it.")
        elif status.state == State.FAILED and (len(statuses) > 1 or job.is_trial):
            self.print_once(f"{self._format_count(statuses)} {name} failed: {status.cause}", "red")
        elif status.state == State.DONE:
            outcome = _format_outcome(job, status, result)
            self.print_once(f"{self._format_count(statuses)} {name}: {outcome}")
        elif status.epoch > previous.epoch and self._is_heartbeat_due():
            self.print_once(f"{self._format_count(statuses)} {name}: {_format_epoch(status)}")

    def _format_count(self, statuses: Mapping[Job, Status]) -> str:
        ended = sum(status.state.is_final for status in statuses.values())
        return f"[{ended}/{len(statuses) + self.future_job_count}]"

    def _is_heartbeat_due(self) -> bool:
        elapsed = time.monotonic() - self._last_print_time
        return elapsed > HEARTBEAT_SECONDS and not self.console.is_interactive

    def _render_live(self) -> RenderableType:
        statuses = dict(self._statuses)
        running = [job for job, status in statuses.items() if status.state == State.RUNNING]
        rows = Table.grid(Column(no_wrap=True), Column(no_wrap=True), padding=(0, 2))
        for job in running[:MAX_RUNNING_ROWS]:
            activity = "combining" if job.is_ensemble else _format_epoch(statuses[job])
            rows.add_row(Text(f"  {job.name}"), Text(activity, "cyan"))
        minutes, seconds = divmod(int(time.monotonic() - self._start_time), 60)
        ended = sum(status.state.is_final for status in statuses.values())
        job_count = len(statuses) + self.future_job_count
        total = Table.grid(padding=(0, 2))
        total.add_row(
            ProgressBar(job_count, ended, width=30),
            f"{ended}/{job_count} jobs, {len(running)} running",
            f"{minutes}:{seconds:02}",
        )
        return Group(total, rows)

    def print_summary(self, statuses: Mapping[Job, Status], results: Mapping[Job, Run]) -> None:
        """The closing table, and under it the cause of each failure."""
        settings_column = ["Settings"] if any(job.swept_overrides for job in statuses) else []
        score_columns = [
            Column(name, justify="right") for name in ("Dev", "Test", "Epochs", "Seconds")
        ]
        table = Table("Run", *settings_column, "Status", *score_columns, box=None, pad_edge=False)
        for job, status in statuses.items():
            cells = [
                Text(job.name),
                *(Text(escape_control_characters(job.swept_overrides)) for _ in settings_column),
            ]
            cells.append(Text(status.state, _STYLES.get(status.state, "")))
            table.add_row(*cells, *_format_scores(status, results.get(job)))
        self.print_table(table)
        for job, status in statuses.items():
            if job in results and (by_lemma := _format_lemma_scores(results[job])):
                self.print_once(f"{job.name}: {by_lemma}")
            if status.state == State.FAILED:
                self.print_once(f"{job.name}: {format_failure(status)}", "red")


def format_failure(status: Status) -> str:
    return f"{status.cause} (log: {status.log_path})" if status.log_path else status.cause


def format_result(run: Run) -> str:
    """Return the test accuracy, or the dev accuracy of a run without test rows."""
    if (accuracy := run.metrics["test_accuracy"]) is None:
        return f"{run.dev_accuracy:.1%} on dev"
    by_lemma = _format_lemma_scores(run)
    return f"{accuracy:.1%} on test" + (f" ({by_lemma})" if by_lemma else "")


def _format_outcome(job: Job, status: Status, result: Run | None) -> str:
    if result is None:  # A member of an ensemble.
        return f"finished in epoch {status.epoch}" if status.epoch else "finished"
    score = f"{result.dev_accuracy:.1%} on dev" if job.is_trial else format_result(result)
    if job.is_ensemble:
        return f"{score}, {job.config['ensemble']} members"
    epochs = result.metrics["epochs"]
    return f"{score}, {epochs} epoch{'s' * (epochs != 1)}"


def _format_epoch(status: Status) -> str:
    if status.dev_accuracy is None:
        return "starting"
    return f"epoch {status.epoch}, {status.dev_accuracy:.1%} on dev"


def _format_scores(status: Status, result: Run | None) -> list[str]:
    if result is None:
        return ["", "", str(status.epoch or ""), ""]
    metrics = result.metrics
    scores = [metrics[name] for name in ("dev_accuracy", "test_accuracy")]
    accuracies = ["-" if score is None else f"{score:.1%}" for score in scores]
    return [*accuracies, str(metrics.get("epochs", "")), f"{metrics.get('train_seconds', 0):.1f}"]


def _format_lemma_scores(run: Run) -> str:
    """Return the test accuracy on seen and unseen lemmas, unless the split was by lemma."""
    if run.metrics.get("split") == "lemma":
        return ""
    scores = {
        f"{name} lemmas": run.metrics.get(f"test_accuracy_{name}_lemmas")
        for name in ("seen", "unseen")
    }
    if all(score is None for score in scores.values()):
        return ""
    return ", ".join(
        f"no {name}" if score is None else f"{name} {score:.1%}" for name, score in scores.items()
    )
