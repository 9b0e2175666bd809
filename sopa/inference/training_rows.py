"""Store the rows that a run was trained on, and read them back."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from sopa import runs
from sopa.data.dataset import Dataset, load_dataset
from sopa.data.symbols import split_data_settings
from sopa.data.table import COLUMNS, Row
from sopa.errors import SopaError
from sopa.files import write_bytes


def write_training_rows(run_directory: Path, rows: Sequence[Row]) -> None:
    table = pl.DataFrame([row[:3] for row in rows], dict.fromkeys(COLUMNS, pl.String), orient="row")
    # Serialize in memory, so that a full disk raises a plain OSError.
    table.write_parquet(buffer := io.BytesIO())
    write_bytes(run_directory / runs.TRAINING_ROWS, buffer.getvalue())


def read_training_rows(run_directory: Path) -> list[Row]:
    """Return a run's training rows. `line` is the 1-based index in the result.

    A run that lacks the file gets them from its data, if that still has the run's `data_hash`.
    """
    path = run_directory / runs.TRAINING_ROWS
    if not path.is_file():
        try:
            values = [row[:3] for row in rebuild_dataset(run_directory).train]
        except SopaError as error:
            raise SopaError(f"{path} is missing, and cannot be rebuilt: {error}") from None
    else:
        try:
            values = pl.read_parquet(path.read_bytes(), columns=list[str](COLUMNS)).rows()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise SopaError(f"{path} cannot be read: {str(error).splitlines()[0]}") from error
    return [Row(*row, line) for line, row in enumerate(values, 1)]


def rebuild_dataset(run_directory: Path) -> Dataset:
    """Load the data that a run's config names; raise `SopaError` if its hash has changed."""
    try:
        config = yaml.safe_load((run_directory / runs.CONFIG).read_bytes())
        # Format 1 predates `data.holdout`.
        settings: dict[str, Any] = {"holdout": "proportional"}
        settings |= split_data_settings(config["data"])[1]
        lang = config["lang"]
    except (OSError, yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise SopaError(f"{run_directory / runs.CONFIG} is missing or invalid.") from None
    expected_hash = runs.read_run(run_directory).metrics.get("data_hash")
    paths: dict[str, Any] = {
        key: _locate_data_file(run_directory, settings[key])
        for key in ("path", "dev_path", "test_path")
        if settings.get(key) is not None
    }
    dataset = load_dataset(lang, **settings | paths)
    if (data_hash := dataset.facts["data_hash"]) != expected_hash:
        raise SopaError(
            f"{paths.get('path', lang)} has changed since training. Its data_hash is "
            f"{data_hash}, expected {expected_hash}."
        )
    return dataset


def _locate_data_file(run_directory: Path, stored_path: Any) -> Path:
    """A stored path is relative to the working directory of training, usually above the run."""
    path = Path(str(stored_path)).expanduser()
    candidates = (directory / path for directory in (*run_directory.absolute().parents, Path()))
    return next(filter(Path.is_file, candidates), path)
