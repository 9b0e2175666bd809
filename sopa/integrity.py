"""Detect missing or truncated files in a finished run, without importing torch."""

import zipfile
from collections.abc import Collection
from pathlib import Path

import polars as pl
import yaml

from sopa import runs
from sopa.errors import SopaError


def verify_run(run: runs.Run, ignored_files: Collection[str] = ()) -> None:
    """Raise `SopaError` for the first damaged file of `run`. No file is modified."""
    prediction_count = run.metrics.get("test_rows" if run.has_test_set else "dev_rows")
    verifiers = {
        runs.CONFIG: _verify_config,
        runs.MODEL: _verify_archive,
        runs.PREDICTIONS: lambda path: _verify_row_count(path, prediction_count),
        runs.HISTORY: lambda path: _verify_row_count(path, run.metrics.get("epochs")),
    }
    if run.has_patterns:
        verifiers |= dict.fromkeys((runs.MATCHES, runs.UNTRAINED_MATCHES), _verify_parquet)
    # Runs of format 1 and runs fetched from W&B lack the file.
    if (run.directory / runs.TRAINING_ROWS).exists():
        verifiers[runs.TRAINING_ROWS] = _verify_parquet
    for name, verify_file in verifiers.items():
        path = run.directory / name
        if name in ignored_files:
            continue
        if not path.is_file():
            raise SopaError(f"{path} is missing.")
        try:
            verify_file(path)
        except Exception as error:  # The parsers' exceptions share no base class.
            reason = str(error).partition("\n")[0].rstrip(".")
            raise SopaError(f"{path} is damaged: {reason}.") from error


def _verify_config(path: Path) -> None:
    # run_id is the last key, so a truncated file lacks it.
    if "run_id" not in (yaml.safe_load(path.read_bytes()) or {}):
        raise ValueError("it has no run_id")


def _verify_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if member := archive.testzip():
            raise ValueError(f"the checksum of {member} is wrong")


def _verify_row_count(path: Path, expected_count: int | None) -> None:
    row_count = path.read_bytes().count(b"\n") - 1
    if expected_count is not None and row_count < expected_count:
        raise ValueError(f"expected {expected_count} rows, found {max(row_count, 0)}")


def _verify_parquet(path: Path) -> None:
    """Parse the footer, which is written last."""
    with path.open("rb") as file:
        pl.read_parquet_schema(file)
