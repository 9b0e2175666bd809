"""Format the numeric tables of the report page."""

from typing import NamedTuple

import polars as pl

from sopa.report.captions import format_interval
from sopa.report.splits import LEMMA_KINDS, format_split, has_lemma_scores


class PageTable(NamedTuple):
    rows: list[dict[str, str]]
    """Each maps the same column headers to cell texts."""
    label_count: int
    """The number of leading columns that identify a row."""


def _format_percent(value: float | None) -> str:
    return "" if value is None else f"{value * 100:.1f}"


def format_accuracy_table(accuracy: pl.DataFrame) -> PageTable:
    """Format the accuracies in per cent, without the columns that are empty in every row."""
    score_columns = {
        "Dev": "dev_accuracy",
        "Dev baseline": "dev_baseline_accuracy",
        "Test": "test_accuracy",
        "SD": "test_sd",
        "Rule baseline": "baseline_accuracy",
        "Any valid": "test_any_valid",
        "Ceiling": "ceiling",
    }
    lemma_kinds = LEMMA_KINDS if any(map(has_lemma_scores, accuracy.to_dicts())) else ()
    rows = []
    for row in accuracy.iter_rows(named=True):
        cells = {"Language": row["language"], "Task": row["task"], "Model": row["model"]}
        cells |= {"Split": format_split(row), "Seeds": str(row["seeds"])}
        cells |= {header: _format_percent(row[name]) for header, name in score_columns.items()}
        for kind in lemma_kinds:
            row_count = row[f"test_rows_{kind}_lemmas"]
            text = f"{_format_percent(row[f'test_accuracy_{kind}_lemmas'])} ({row_count} rows)"
            if row["task"] == "segmentation" or row["test_accuracy"] is None:
                text = ""
            cells[f"{kind.capitalize()} lemmas"] = "not recorded" if row_count is None else text
        cells["Directories"] = (
            f"{row['lang']}/{row['task']}/{row['encoder']}-{row['variant']}-seed*"
        )
        rows.append(cells)
    headers = [header for header in rows[0] if any(cells[header] for cells in rows)]
    return PageTable([{header: cells[header] for header in headers} for cells in rows], 3)


def format_similarity_table(similarity: pl.DataFrame) -> PageTable:
    rows = [
        {
            "Language": row["language"],
            "Tasks": f"{row['task_a']}–{row['task_b']}",
            "Similarity": format_interval(row["similarity"], row["low"], row["high"]),
            "Chance": format_interval(row["chance"], row["chance_low"], row["chance_high"]),
            "Against chance": row["versus_chance"] or "–",
            "Same task": format_interval(
                row["same_task"], row["same_task_low"], row["same_task_high"]
            ),
            "Against same task": row["versus_same_task"] or "–",
            "Words": str(row["samples"]),
        }
        for row in similarity.iter_rows(named=True)
    ]
    return PageTable(rows, 2)


def format_separation_table(separation: pl.DataFrame) -> PageTable:
    levels = {"Same task": "same_task", "Different tasks": "different_task", "Gap": "gap"}
    rows = [
        {"Language": row["language"]}
        | {
            header: format_interval(row[name], row[f"{name}_low"], row[f"{name}_high"])
            for header, name in levels.items()
        }
        | {
            "In SDs of seeds": "–" if row["gap_in_sd"] is None else f"{row['gap_in_sd']:.1f}",
            "Intervals": "same task above" if row["separated"] else "not separated",
        }
        for row in separation.iter_rows(named=True)
    ]
    return PageTable(rows, 1)
