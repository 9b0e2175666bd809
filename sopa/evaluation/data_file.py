"""Read the file that a run is scored on, as that run reads its own test file."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sopa import runs
from sopa.data.heldout import read_heldout_table
from sopa.data.segmentations import BAR, convert_boundaries
from sopa.data.symbols import MORPH_BOUNDARY
from sopa.data.table import PARADIGMS, SEGMENTATIONS, Row
from sopa.evaluation.scoring import is_segmentation
from sopa.nn.network import Network


class ReaderOptions(NamedTuple):
    """As the `data.*` settings. None selects the run's setting; `columns="auto"` detects them."""

    encoding: str | None = None
    columns: str | Sequence[str] | None = None
    sheet: str | None = None


def read_scored_file(
    network: Network, run_directory: Path | None, path: str | PathLike[str], options: ReaderOptions
) -> tuple[list[Row], list[str]]:
    """Return the rows of `path` and the reader's notes."""
    stored = _read_data_settings(run_directory)
    encoding, columns, sheet = (
        stored.get(key) if value is None else value for key, value in options._asdict().items()
    )
    kind = SEGMENTATIONS if is_segmentation(network.task) else PARADIGMS
    table = read_heldout_table(
        Path(path), kind, str(encoding or "utf-8"), None if columns == "auto" else columns, sheet
    )
    if options.columns is None and columns:
        names = columns if isinstance(columns, str) else ",".join(map(str, columns))
        table.notes.append(f"{path}: read with the run's data.columns={names}.")
    return match_model_notation(network, table.rows), table.notes


def match_model_notation(network: Network, rows: list[Row]) -> list[Row]:
    """Return `rows` with the morph boundary that `network` writes, if it writes any."""
    if not is_segmentation(network.task):
        return rows
    symbols = network.target.ids
    uses_bar = BAR in symbols and MORPH_BOUNDARY not in symbols
    return convert_boundaries(rows, BAR if uses_bar else MORPH_BOUNDARY)


def _read_data_settings(run_directory: Path | None) -> dict[str, Any]:
    # A model file may be used without its run.
    with suppress(OSError, yaml.YAMLError, KeyError, TypeError, ValueError):
        if run_directory:
            return dict(yaml.safe_load((run_directory / runs.CONFIG).read_bytes())["data"])
    return {}
