"""Update the `results` directory: replace table rows per language, and redraw the figures."""

from collections.abc import Sequence
from dataclasses import fields
from io import BytesIO
from pathlib import Path

import polars as pl
from PIL import Image

from benchmarks.study.overlap import compute_overlaps
from benchmarks.study.training import (
    MULTI_SEED_LANGUAGES,
    STUDY_TASKS,
    get_current_commit,
    read_training_commit,
)
from sopa.analysis.accuracy import SPLIT_DTYPES
from sopa.analysis.options import AnalysisOptions
from sopa.analysis.selection import Model, group_runs
from sopa.analysis.similarity import MEASURES, PAPER
from sopa.analysis.study import MeasureTables, Study, analyze_runs
from sopa.errors import SopaError
from sopa.files import replace_atomically
from sopa.report.figures.figure_layout import use_figure_style
from sopa.report.figures.fonts import select_fonts
from sopa.report.figures.intervals import draw_interval_figure
from sopa.report.figures.rendering import draw_figures, get_file_stem
from sopa.report.output_directory import collect_study_tables
from sopa.report.spreadsheet import write_csv
from sopa.runs import find_runs

Tables = dict[str, pl.DataFrame]
"""Tables keyed by file stem."""

MODELS = ("sopa-paper", "sopa", "bilstm")

OPTIONS = AnalysisOptions(min_accuracy=0.4, exact_match=True, tasks=STUDY_TASKS)
"""The paper's rule, for every model: 40% exact matches on the dev set."""

_KEY_COLUMNS = ["lang", "model"]
_DATA_METRICS = (
    "sample",
    "data_source",
    "data_rows",
    "train_rows",
    "dev_rows",
    "test_rows",
    "data_hash",
)


def analyze_languages(out: Path, langs: Sequence[str]) -> Tables:
    """Return the tables of each language and model that has runs of all tasks under `out`."""
    commits = {"trained_at": read_training_commit(out), "analysed_at": get_current_commit()}
    runs = [run for run in find_runs(out)[0] if run.lang in langs and run.task in STUDY_TASKS]
    groups, _ = group_runs(runs)
    groups = [group for group in groups if {run.task for run in group.runs} == set(STUDY_TASKS)]
    if not groups:
        raise SopaError(f"No model has finished all three tasks of a language in {out}.")
    if unexpected := {group.model.title for group in groups if group.model.name not in MODELS}:
        raise SopaError(f"{out} contains unexpected models: {'; '.join(sorted(unexpected))}.")
    sources = [
        group.labels
        | {name: group.runs[0].metrics[name] for name in (*_DATA_METRICS, "torch")}
        | commits
        for group in groups
    ]
    study = analyze_runs([run for group in groups for run in group.runs], OPTIONS)
    tables = collect_study_tables(study) | {"sources": pl.DataFrame(sources)}
    if overlap := [row for group in groups for row in compute_overlaps(group)]:
        tables["overlap"] = pl.DataFrame(overlap, schema_overrides={"other_seeds": pl.Float64})
    return tables


def store_tables(tables: Tables, directory: Path) -> None:
    """Replace the rows of the languages and models in `tables`, and keep all others."""
    replaced = tables["sources"].select(_KEY_COLUMNS)
    order = pl.col("language"), pl.col("model").cast(pl.Enum(MODELS))
    for name, table in tables.items():
        path = directory / f"{name}.csv"
        if path.exists():
            # The stored rows may predate some columns.
            existing = pl.read_csv(path, schema_overrides=table.schema)
            kept = existing.join(replaced, _KEY_COLUMNS, "anti", maintain_order="left")
            table = pl.concat([table.clear(), kept, table], how="diagonal")
        write_csv(table.sort(order, maintain_order=True), path)


def load_tables(directory: Path) -> Tables:
    if not (directory / "sources.csv").is_file():
        raise SopaError(f"{directory} contains no results: sources.csv is missing.")
    # Read hashes as strings, because they may parse as numbers.
    string_columns = dict.fromkeys(("variant", "data_hash", "trained_at", "analysed_at"), pl.String)
    return {
        path.stem: pl.read_csv(path, schema_overrides=string_columns, infer_schema_length=None)
        for path in directory.glob("*.csv")
    }


def get_models(tables: Tables) -> list[Model]:
    model_rows = tables["accuracy"].select("model", "description", "encoder").unique("model")
    return sorted(map(Model, *model_rows), key=lambda model: MODELS.index(model.name))


def write_figures(tables: Tables, directory: Path) -> None:
    measure_tables = {
        measure: MeasureTables(
            *(tables[get_file_stem(field.name, measure)] for field in fields(MeasureTables))
        )
        for measure in MEASURES
    }
    study = Study(
        OPTIONS,
        get_models(tables),
        tables["runs"],
        _complete_accuracy_table(tables),
        measure_tables,
        [],
        [],
    )
    for figure in draw_figures(study)[0]:
        _write_png(directory / f"{figure.name}.png", figure.png)

    # The headline figure shows the paper's recipe in the languages with several seeds.
    model = study.models[0]
    predicate = pl.col("lang").is_in(MULTI_SEED_LANGUAGES) & (pl.col("model") == model.name)
    headline_tables = {
        measure: (result.similarity.filter(predicate), result.separation.filter(predicate))
        for measure, result in measure_tables.items()
    }
    if not headline_tables[PAPER][0].is_empty():
        with use_figure_style(select_fonts([])[0]):
            _write_png(
                directory / "headline.png",
                draw_interval_figure(headline_tables, model).render("png"),
            )


def _complete_accuracy_table(tables: Tables) -> pl.DataFrame:
    """Update the rows that were stored without a split, and with a ceiling for any data."""
    accuracy = tables["accuracy"]
    is_sample = pl.col("lang").is_in(tables["sources"].filter("sample")["lang"].implode())
    columns = [
        (pl.col(name) if name in accuracy else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in SPLIT_DTYPES.items()
    ]
    return accuracy.with_columns(columns).with_columns(
        split=pl.lit("random"),
        selection_score="dev_accuracy",
        ceiling=pl.when(~is_sample).then("ceiling"),
    )


def _write_png(target: Path, png: bytes) -> None:
    """Write `png` quantised to 256 colours, which more than halves its size."""
    image = Image.open(BytesIO(png)).convert("RGB").quantize(method=Image.Quantize.MEDIANCUT)
    with replace_atomically(target) as temporary_path:
        image.save(temporary_path, "png")
