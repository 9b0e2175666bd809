"""Writes a study's tables, charts and model descriptions to a directory."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from sopa.errors import SopaError
from sopa.files import write_bytes, write_text
from sopa.report.figures.figure_layout import use_figure_style
from sopa.report.figures.fonts import select_fonts
from sopa.report.output_files import check_output_file, record_output_file
from sopa.report.spreadsheet import write_csv
from sopa.tagging.combination.meta_classifiers import MetaClassifier
from sopa.tagging.study import charts, tables
from sopa.tagging.study.experiment import SLIDES_BEST_CELL, Study

STUDY_FILES = (
    *(f"{name}.csv" for name in ("outcomes", "grid", "errors", "conclusions", "decisions")),
    *(f"{name}.{suffix}" for name in ("outcomes", "grid", "errors") for suffix in ("png", "svg")),
    *("tree.txt", "rules.txt"),
)
_COMMAND = "tag study"


def check_study_directory(output_directory: Path, inputs: Sequence[Path], force: bool) -> None:
    """Raise `SopaError` unless `write_study` may write each of its files."""
    if output_directory.exists() and not output_directory.is_dir():
        raise SopaError(f"--out must be a directory, got {output_directory}.")
    for name in STUDY_FILES:
        check_output_file(output_directory / name, "--out", inputs, force, command=_COMMAND)


def write_study(study: Study, output_directory: Path) -> dict[str, pl.DataFrame]:
    """Write the study to `output_directory`, and return its tables by file stem."""
    tables_by_name = {
        "outcomes": tables.build_outcome_table(study),
        "grid": tables.build_grid_table(study),
        "errors": tables.build_error_table(study),
        "conclusions": tables.build_conclusion_table(study),
        "decisions": tables.build_decision_table(study),
    }
    for name, table in tables_by_name.items():
        write_csv(table, path := output_directory / f"{name}.csv")
        record_output_file(path, command=_COMMAND)

    with use_figure_style(select_fonts(study.votes.taggers)[0]):
        layouts = {
            "outcomes": charts.draw_outcome_chart(tables_by_name["outcomes"]),
            "grid": charts.draw_grid_chart(
                tables_by_name["grid"], tables_by_name["errors"], int(study.decidable.sum())
            ),
            "errors": charts.draw_error_chart(tables_by_name["errors"], study.votes.taggers),
        }
        for name, layout in layouts.items():
            for extension in ("png", "svg"):
                path = output_directory / f"{name}.{extension}"
                write_bytes(path, layout.render(extension))
                record_output_file(path, command=_COMMAND)

    # These two models are trained on all folds. They are only for inspection, not evaluation.
    for stem, cell in (
        ("tree", SLIDES_BEST_CELL),
        ("rules", SLIDES_BEST_CELL._replace(classifier="cn2")),
    ):
        classifier = MetaClassifier.from_votes(study.votes, study.corpus.tags, *cell)
        path = output_directory / f"{stem}.txt"
        write_text(path, classifier.estimator.describe(classifier.legend) + "\n")
        record_output_file(path, command=_COMMAND)
    return tables_by_name
