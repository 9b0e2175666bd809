"""Locate the files that belong to a run: its own, and the data that it was trained on."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sopa import runs
from sopa.errors import SopaError

_RUN_DEPTH = 3
"""A run's directory is `<out>/<lang>/<task>/<run>`."""


class DataConfig(NamedTuple):
    """The part of a run's config that describes its data."""

    table_settings: dict[str, Any]
    """The arguments of `load_table`."""
    multiword: bool
    output_directory: Path
    paths: list[Any]
    """Those of `data.path`, `data.dev_path` and `data.test_path` that are set."""


def read_data_config(run_directory: Path) -> DataConfig:
    import yaml

    path = run_directory / runs.CONFIG
    try:
        config = yaml.safe_load(path.read_bytes())
        data = config["data"]
        settings = {key: data[key] for key in ("path", "release", "encoding", "columns")}
        if data.get("sheet") is not None:
            settings["sheet"] = data["sheet"]
        settings["lang"] = str(config["lang"])
        paths = [
            data[key] for key in ("path", "dev_path", "test_path") if data.get(key) is not None
        ]
        return DataConfig(settings, data["multiword"], Path(str(config["out"])), paths)
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        raise SopaError(f"{path} is missing or invalid.") from None


def find_data_candidates(run_directory: Path, config: DataConfig, data_path: Any) -> list[Path]:
    """Return the existing files that `data_path` may denote, the most probable first.

    The path is relative to the working directory of training, which the run does not store, and
    the project may have moved since. Only the data's hash can confirm a candidate.
    """
    stored_path = Path(str(data_path)).expanduser()
    # The unresolved path matters if `out` is a symbolic link to another disk.
    locations = run_directory.absolute(), run_directory.resolve()
    directories = [
        *(path for run in locations for path in _infer_working_directories(run, config)),
        Path.cwd(),
        *(parent for run in locations for parent in run.parents),
    ]
    # After a move, only a suffix of the stored path is still valid.
    suffixes = [Path(*stored_path.parts[start:]) for start in range(len(stored_path.parts))]
    candidates = [directory / suffix for suffix in suffixes for directory in directories]
    return list(dict.fromkeys(path.resolve() for path in candidates if path.is_file()))


def _infer_working_directories(run_directory: Path, config: DataConfig) -> Iterator[Path]:
    """Yield each directory from which the stored relative `out` leads to `run_directory`."""
    out = Path(os.path.normpath(config.output_directory))
    names = tuple(part for part in out.parts if part != "..")
    depth = _RUN_DEPTH + len(names)
    if out.is_absolute() or run_directory.parts[-depth:-_RUN_DEPTH] != names:
        return
    base_directory = Path(*run_directory.parts[:-depth])
    # Each `..` in `out` hides one name of the working directory. Deeper searches are too slow.
    if (parent_count := len(out.parts) - len(names)) <= 2:
        yield from (
            sorted(base_directory.glob("*/" * parent_count)) if parent_count else [base_directory]
        )


def iter_run_inputs(model_path: Path) -> Iterator[Path]:
    """Lazily yield the files that no output may replace: the model, its run and its data."""
    yield model_path
    run_directory = model_path.parent
    names = runs.CONFIG, runs.MODEL, runs.METRICS, runs.PREDICTIONS, runs.HISTORY, runs.LOG
    tables = runs.MATCHES, runs.UNTRAINED_MATCHES, runs.TRAINING_ROWS
    yield from (run_directory / name for name in (*names, *tables))
    with suppress(SopaError):  # A model file may be used without its run.
        config = read_data_config(run_directory)
        for data_path in config.paths:
            yield from find_data_candidates(run_directory, config, data_path)
