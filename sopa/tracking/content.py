"""Select and format the data of a run that is uploaded to W&B."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sopa import runs
from sopa.errors import SopaError

RESULT_FILES = (runs.PREDICTIONS, runs.MATCHES, runs.UNTRAINED_MATCHES, runs.HISTORY, runs.METRICS)
"""The artifact's files: all inputs of `analyze`, never the weights, training rows or log."""

FIGURE_PREFIX, TABLE_PREFIX = "figures/", "tables/"
"""The key of an analysis figure or table is its prefix followed by the file's stem."""

SAMPLE_KEY = TABLE_PREFIX + "words"
SAMPLE_WORD_COUNT = 100
SAMPLE_SUBWORD_COUNT = 5

DATA_PATH_KEYS = ("path", "dev_path", "test_path")
"""The keys under `data` that name a user's own files."""

RUN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


def format_artifact_name(run_id: str) -> str:
    """Use only `run_id`, because artifact names cannot contain non-ASCII letters."""
    return f"results-{run_id}"


def format_run_name(config: Mapping[str, Any], directory: Path) -> str:
    return f"{config.get('lang')}/{config.get('task')}/{directory.name}"


def build_run_config(config: Mapping[str, Any], directory: Path) -> dict[str, Any]:
    """Return the W&B config. Its `variant` lets the dashboard group runs of equal settings."""
    match = re.search(r"-(\w+)-seed\d+$", directory.name)
    return _redact_config(config) | {"variant": match and match[1]}


def has_private_data(config: Mapping[str, Any]) -> bool:
    """Return whether any rows of the run come from a user's own file."""
    return any(config["data"].get(key) is not None for key in DATA_PATH_KEYS)


def _redact_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Remove local paths from `config`, keeping only the names of the data files."""
    redacted = {key: value for key, value in config.items() if key not in ("out", "tracking")}
    for key in DATA_PATH_KEYS:
        if path := redacted.get("data", {}).get(key):
            redacted["data"] = {**redacted["data"], key: Path(str(path)).name}
    return redacted


def read_history(directory: Path) -> list[dict[str, float]]:
    """Return one row per completed epoch."""
    path = directory / runs.HISTORY
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            return [
                {key: float(value) for key, value in row.items()}
                for row in csv.DictReader(file, skipinitialspace=True)
            ]
        except (ValueError, TypeError, csv.Error) as error:
            raise SopaError(f"{path} is damaged: expected comma-separated numbers.") from error


def build_sample_table(directory: Path) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the columns and rows of the first test words and their top distinct subwords."""
    import polars as pl

    table = runs.read_predictions(directory).head(SAMPLE_WORD_COUNT)
    if (directory / runs.MATCHES).is_file():
        subwords = (
            runs.read_matches(directory, columns=["sample", "rank", "subword"])
            .filter(pl.col("sample").is_in(table["sample"].to_list()))
            .sort("rank")
            .group_by(pl.col("sample").cast(pl.Int64))
            .agg(
                subwords=pl.col("subword")
                .cast(pl.String)
                .unique(maintain_order=True)
                .head(SAMPLE_SUBWORD_COUNT)
                .str.join(" · ")
            )
        )
        table = table.join(subwords, on="sample", how="left", maintain_order="left")
    # W&B's tables do not display the tab between a word and its tags.
    table = table.drop("sample").with_columns(pl.col(pl.String).str.replace_all("\t", " "))
    return table.columns, table.rows()
