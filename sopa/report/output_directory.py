"""Write a study's tables, figures and page into the analysis directory."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

import polars as pl

from sopa.analysis.models import Model
from sopa.analysis.similarity import MEASURES
from sopa.analysis.study import MeasureTables, Study
from sopa.errors import SopaError
from sopa.files import write_bytes
from sopa.report.figures.rendering import draw_figures, get_file_stem, list_figure_names
from sopa.report.manifest import read_unmodified_files, write_manifest
from sopa.report.page.render import render_page
from sopa.report.spreadsheet import write_csv

REPORT = "report.html"


def check_analysis_directory(directory: Path, models: Iterable[Model], force: bool) -> None:
    """Raise `SopaError` if an analysis of `models` could replace a file that it did not write."""
    if os.path.lexists(directory) and not directory.is_dir():
        raise SopaError(f"Cannot write the analysis: {directory} is not a directory. Move it.")
    tables = [get_file_stem(f.name, measure) for f in fields(MeasureTables) for measure in MEASURES]
    names = [REPORT, *(f"{name}.csv" for name in ("accuracy", "runs", *tables))]
    names += [f"{name}.{suffix}" for name in list_figure_names(models) for suffix in ("png", "svg")]
    existing = [name for name in names if os.path.lexists(directory / name)]
    for name in existing:
        if (directory / name).is_dir():
            raise SopaError(f"Cannot write {directory / name}: it is a directory. Move it.")
    unmodified = read_unmodified_files(directory)
    if not force and (conflicts := [name for name in existing if name not in unmodified]):
        raise SopaError(
            f"analyze would overwrite files in {directory} that it did not write or that were "
            f"edited: {', '.join(conflicts)}. Move them, or add --force."
        )


def collect_study_tables(study: Study) -> dict[str, pl.DataFrame]:
    """Return every table, keyed by file stem."""
    tables = {"accuracy": study.accuracy, "runs": study.runs}
    for measure, measure_tables in study.measure_tables.items():
        tables |= {
            get_file_stem(name, measure): table for name, table in vars(measure_tables).items()
        }
    return tables


def write_analysis(study: Study, directory: Path, force: bool = False) -> str:
    """Replace the previous analysis's files only. Return the characters that have no font."""
    figures, missing_characters = draw_figures(study)
    files = {REPORT: render_page(study, figures).encode()}
    for figure in figures:
        files |= {f"{figure.name}.png": figure.png, f"{figure.name}.svg": figure.svg}
    for name, table in collect_study_tables(study).items():
        files[f"{name}.csv"] = _encode_csv(table)

    check_analysis_directory(directory, study.models, force)
    previous_files = read_unmodified_files(directory)
    # Record both versions first, so that an interrupted analysis leaves no unrecognised file.
    write_manifest(directory, [*previous_files.items(), *files.items()])
    # Delete stale outputs, which could be mistaken for results of these runs and settings.
    for name in previous_files.keys() - files.keys():
        (directory / name).unlink()
    for name, content in files.items():
        write_bytes(directory / name, content)
    write_manifest(directory, files.items())
    return missing_characters


def _encode_csv(table: pl.DataFrame) -> bytes:
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_csv(table, path := Path(temporary_directory, "table.csv"))
        return path.read_bytes()
