"""Render a study's main results for the terminal."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from sopa.analysis.findings import iterate_findings
from sopa.analysis.similarity import PAPER
from sopa.analysis.study import Study
from sopa.data.text import escape_control_characters
from sopa.report.captions import format_interval, format_noise_note
from sopa.report.findings import format_finding
from sopa.report.splits import LEMMA_KINDS, format_split, format_split_note, has_lemma_scores
from sopa.tasks import TASKS

_MAX_TASK_COLUMNS = 3
_MAX_MODELS_WITHOUT_DEV = 3
_MIN_AMBIGUITY_GAP = 0.05
"""The excess of `test_any_valid` over `test_accuracy` from which the table shows both."""


def render_summary(study: Study) -> Iterator[RenderableType]:
    """Yield the accuracy table, the similarity tables with controls, and the skipped items."""
    tasks = [task for task in TASKS if task in study.accuracy["task"]]
    for offset in range(0, len(tasks), _MAX_TASK_COLUMNS):
        yield _build_accuracy_table(study.accuracy, tasks[offset : offset + _MAX_TASK_COLUMNS])
    if split_note := format_split_note(study.accuracy):
        yield Text(escape_control_characters(split_note) + "\n")
    for model in study.models:
        for measure, tables in study.measure_tables.items():
            if (rows := tables.similarity.filter(model=model.name)).height:
                yield _build_similarity_table(f"{measure.title}: {model.title}", rows)
    if (compared := study.measure_tables[PAPER].similarity).height:
        legend = "± is the 95% interval, and ~ marks a value within noise of chance."
        yield Text(f"{legend} {format_noise_note(compared)}")
        yield from _render_findings(study)
    elif not set(study.options.tasks) & set(tasks):
        yield Text(f"There is no heatmap, which compares task={','.join(study.options.tasks)}.")
    elif study.measure_tables[PAPER].subwords.height or study.skipped:
        yield Text("No language could be compared, so there is no heatmap.")
    else:
        yield Text("There is no heatmap, because only runs with encoder=sopa have subwords.")
    for item in study.skipped:
        yield Text(escape_control_characters(f"{item.subject}: {item.reason}."), "yellow")


def _render_findings(study: Study) -> Iterator[Text]:
    for model in study.models:
        if findings := list(iterate_findings(study, model.name)):
            title = f"Do the tasks use the same pieces of a word? {model.title}"
            yield Text("\n" + escape_control_characters(title), "bold")
        for finding in findings:
            line = f"{finding.row['language']}: {format_finding(finding)}"
            yield Text(escape_control_characters(line))


def _build_table(
    title: str, headers: list[str], rows: list[list[str]], label_count: int = 2
) -> Table:
    table = Table(
        title=Text(escape_control_characters(title), "bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
    )
    table.pad_edge, table.collapse_padding, table.min_width = False, True, 40
    for index, name in enumerate(headers):
        table.add_column(name, justify="left" if index < label_count else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(escape_control_characters(cell)) for cell in row))
    return table


def _build_accuracy_table(accuracy: pl.DataFrame, tasks: list[str]) -> Table:
    accuracy = accuracy.filter(pl.col("task").is_in(tasks))
    partitions = accuracy.partition_by("language", "model")
    partitions.sort(key=lambda model_rows: model_rows["language"][0].casefold())
    show_dev = accuracy["model"].n_unique() > _MAX_MODELS_WITHOUT_DEV
    rows = [row for table in partitions for row in _format_accuracy_rows(table, tasks, show_dev)]
    title_suffix = ", ± SD over seeds" if (accuracy["seeds"] > 1).any() else ""
    headers = ["language", "model", "split", *tasks]
    return _build_table(f"Test accuracy in %{title_suffix}", headers, rows, label_count=3)


def _format_accuracy_rows(
    model_rows: pl.DataFrame, tasks: list[str], show_dev: bool
) -> Iterator[list[str]]:
    """Yield the row of one language and model, and the rows that break it down."""
    by_task = {row["task"]: row for row in model_rows.iter_rows(named=True)}

    def format_cells(column: str) -> Iterator[str]:
        for task in tasks:
            row = by_task.get(task, {})
            sd = row.get("test_sd") if column == "test_accuracy" else None
            mean = "–" if row.get(column) is None else f"{row[column] * 100:.1f}"
            yield mean if sd is None else f"{mean} ± {sd * 100:.1f}"

    first = model_rows.row(0, named=True)
    yield [first["language"], first["model"], format_split(first), *format_cells("test_accuracy")]
    # Models are selected by dev accuracy, so it is shown if there are many.
    if show_dev or model_rows["test_accuracy"].has_nulls():
        yield ["", "", " dev", *format_cells("dev_accuracy")]
    if model_rows["baseline_accuracy"].count():
        yield ["", "", " rule baseline", *format_cells("baseline_accuracy")]
    elif model_rows["dev_baseline_accuracy"].count():
        yield ["", "", " dev rule baseline", *format_cells("dev_baseline_accuracy")]
    if scored := next(filter(has_lemma_scores, by_task.values()), None):
        for kind in LEMMA_KINDS:
            label = f" {kind}: {scored[f'test_rows_{kind}_lemmas']:,} rows"
            yield ["", "", label, *format_cells(f"test_accuracy_{kind}_lemmas")]
    if (model_rows["test_any_valid"] - model_rows["test_accuracy"] >= _MIN_AMBIGUITY_GAP).any():
        yield ["", "", " any valid answer", *format_cells("test_any_valid")]


def _build_similarity_table(title: str, similarity: pl.DataFrame) -> Table:
    rows = [
        [
            row["language"],
            f"{row['task_a']}–{row['task_b']}",
            _format_similarity(row),
            format_interval(row["chance"]),
            format_interval(row["same_task"]),
            str(row["samples"]),
        ]
        for row in similarity.filter(pl.col("task_a") != pl.col("task_b")).iter_rows(named=True)
    ]
    headers = ["language", "tasks", "similarity", "chance", "same task", "words"]
    return _build_table(title, headers, rows)


def _format_similarity(row: dict[str, Any]) -> str:
    value = "~" * (row["versus_chance"] == "within noise") + format_interval(row["similarity"])
    if row["low"] is None:
        return value
    return f"{value} ±{max(row['high'] - row['similarity'], row['similarity'] - row['low']):.3f}"
