"""Build the accuracy tables: per run, and averaged over seeds as in the paper's Figure 1."""

from collections.abc import Sequence

import polars as pl

from sopa.analysis.scores import get_ceiling, get_lemma_scores, get_selection_score
from sopa.analysis.selection import Group
from sopa.analysis.settings import get_decoder_name

SPLIT_DTYPES = {
    "split": pl.String,
    "test_accuracy_seen_lemmas": pl.Float64,
    "test_accuracy_unseen_lemmas": pl.Float64,
    "test_rows_seen_lemmas": pl.Int64,
    "test_rows_unseen_lemmas": pl.Int64,
    "test_lemmas": pl.Int64,
    "test_lemmas_in_train": pl.Int64,
}

BASELINE_COLUMNS = ("baseline_accuracy", "dev_baseline_accuracy")

_METRIC_DTYPES = {
    "dev_accuracy": pl.Float64,
    "test_accuracy": pl.Float64,
    "test_any_valid": pl.Float64,
    "ceiling": pl.Float64,
    "epochs": pl.Int64,
    "train_seconds": pl.Float64,
    "data_hash": pl.String,
    **SPLIT_DTYPES,
    "dev_any_valid": pl.Float64,
    "selection_score": pl.Float64,
    **dict.fromkeys(BASELINE_COLUMNS, pl.Float64),
}


def build_run_table(groups: Sequence[Group], exact_match: bool) -> pl.DataFrame:
    """Return one row per run. Missing metrics are null."""
    rows = [
        {"lang": run.lang, "task": run.task, "encoder": run.encoder, "seed": run.seed}
        | {name: run.metrics.get(name) for name in _METRIC_DTYPES}
        | get_lemma_scores(run)
        | {"ceiling": get_ceiling(run), "selection_score": get_selection_score(run, exact_match)[1]}
        | group.labels
        | {"variant": run.variant, "description": group.model.title}
        | {"decoder": get_decoder_name(run), "recipe": run.recipe, "directory": run.name}
        for group in groups
        for run in group.runs
    ]
    table = pl.DataFrame(
        rows, schema_overrides=_METRIC_DTYPES, strict=False, infer_schema_length=None
    )
    return table.select(pl.exclude(BASELINE_COLUMNS), *BASELINE_COLUMNS)


def build_accuracy_table(runs: pl.DataFrame) -> pl.DataFrame:
    """Return one row per language, task and model, with statistics over its seeds."""
    test_accuracy = pl.col("test_accuracy")
    label_columns = ["language", "model", "variant", "description", "data_hash"]
    last_columns = [*label_columns, "decoder", *BASELINE_COLUMNS]
    return (
        runs.group_by("lang", "task", "encoder", *label_columns, maintain_order=True)
        .agg(
            pl.len().alias("seeds"),
            pl.col("dev_accuracy", "test_accuracy").mean(),
            test_accuracy.std().alias("test_sd"),
            test_accuracy.min().alias("test_min"),
            test_accuracy.max().alias("test_max"),
            pl.col("test_any_valid", "ceiling").mean(),
            *(_aggregate_seeds(name) for name in (*SPLIT_DTYPES, "dev_any_valid")),
            pl.col("selection_score").mean(),
            pl.col("decoder").first(),
            *map(_aggregate_seeds, BASELINE_COLUMNS),
        )
        .select(pl.exclude(last_columns), *last_columns)
    )


def _aggregate_seeds(name: str) -> pl.Expr:
    """Return null unless every seed has `name`, so that all means cover the same seeds."""
    column = pl.col(name)
    value = column.mean() if _METRIC_DTYPES[name] == pl.Float64 else column.first()
    return pl.when(column.null_count() == 0).then(value).alias(name)
