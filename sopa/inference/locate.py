"""Resolve a run argument to its model file."""

from os import PathLike
from pathlib import Path

from sopa.errors import SopaError
from sopa.runs import MODEL

_MAX_DEPTH = 3
"""A sweep stores its runs at `<lang>/<task>/<run>`."""
_MAX_LISTED_RUNS = 3


def find_model(run: str | PathLike[str]) -> Path:
    """Return the model file for `run`: a run directory, an ancestor of one run, or the file."""
    path = Path(run).expanduser()
    if not path.exists():
        raise SopaError(f"run must be a run directory or a {MODEL}, but {path} does not exist.")
    if not path.is_dir():
        return path
    for depth in range(_MAX_DEPTH + 1):
        model_paths = sorted(path.glob("*/" * depth + MODEL))
        if len(model_paths) == 1:
            return model_paths[0]
        if model_paths:
            names = ", ".join(str(file.parent) for file in model_paths[:_MAX_LISTED_RUNS])
            ellipsis = ", ..." * (len(model_paths) > _MAX_LISTED_RUNS)
            raise SopaError(
                f"{path} contains {len(model_paths)} runs. Specify one: {names}{ellipsis}"
            )
    raise SopaError(f"{path / MODEL} is missing. Specify the directory of a finished run.")
