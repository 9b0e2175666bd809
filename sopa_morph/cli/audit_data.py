"""Load the table to audit: a given file, or the run's own data, identified by its hash."""

import shlex
from pathlib import Path
from typing import Any

from sopa import runs
from sopa.data.dataset import load_table
from sopa.data.splits import build_pool
from sopa.data.table import Table
from sopa.errors import SopaError
from sopa_morph.cli.run_files import find_data_candidates, read_data_config

_FILE_HINT = "Specify the FILE to audit."
_READER_DEFAULTS = {"encoding": "utf-8", "columns": None, "sheet": None}


def load_training_table(
    run_directory: Path, overrides: dict[str, str], verify: bool = True
) -> tuple[Table, str]:
    """Return the rows that a run was trained on, and the name of their file or language.

    `overrides` replace the run's reader settings. Without `verify`, any content is accepted.
    """
    try:
        config = read_data_config(run_directory)
        metrics = runs.read_run(run_directory).metrics if verify else {}
    except SopaError as error:
        raise SopaError(f"{error} {_FILE_HINT}") from None
    # With a dev or test file, `data_hash` also covers its rows.
    hash_name = "table_hash" if "table_hash" in metrics else "data_hash"
    expected_hash = metrics.get(hash_name)
    settings: dict[str, Any] = config.table_settings | overrides
    paths = (
        [None]
        if settings["path"] is None
        else find_data_candidates(run_directory, config, settings["path"])
    )
    errors = []
    for path in paths:
        path_settings: dict[str, Any] = settings | {"path": path}
        try:
            table, _ = load_table(**path_settings)
        except SopaError as error:
            errors.append(error)
            continue
        name = str(path or settings["lang"])
        multiword = config.multiword or table.has_spaced_symbols
        # The hash depends on neither the split nor its seed.
        if not verify or (
            (data_hash := build_pool(table, "random", 0, multiword).data_hash) == expected_hash
        ):
            return table, name
        arguments = _format_file_arguments(path, settings) if path else ["--no-verify"]
        errors.append(
            SopaError(
                f"{name} has changed since training, or is other data: its {hash_name} is "
                f"{data_hash}, expected {expected_hash}. To audit it anyway, run: "
                + shlex.join(["sopa-morph", "audit", str(run_directory), *arguments])
            )
        )
    if errors:
        raise errors[0]
    raise SopaError(f"The run's training file {settings['path']} was not found. {_FILE_HINT}")


def _format_file_arguments(path: Path, settings: dict[str, Any]) -> list[str]:
    """Return the arguments of `audit` that read `path` as training did."""
    arguments = [str(path)]
    for key, default in _READER_DEFAULTS.items():
        if (value := settings.get(key)) != default:
            arguments += f"--{key}", ",".join(value) if isinstance(value, list) else str(value)
    return arguments
