"""Define the files of a run directory, and find and read finished runs."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sopa.errors import SopaError
from sopa.files import write_text

if TYPE_CHECKING:
    import polars as pl

FORMAT_VERSION = 2
"""Format 2 adds `TRAINING_ROWS`, and allows a run without a test set."""

CONFIG = "config.yaml"
MODEL = "model.pt"
PREDICTIONS = "predictions.tsv"
MATCHES = "matches.parquet"
UNTRAINED_MATCHES = "matches-untrained.parquet"
HISTORY = "history.csv"
TRAINING_ROWS = "training-rows.parquet"
"""The columns `lemma form tags`. Runs of format 1 lack it, and it is never uploaded."""
LOG = "train.log"
METRICS = "metrics.json"
"""Written last, so it marks a finished run."""

ANALYSIS = "analysis"
"""The directory under `out` that `analyze` writes."""

COMPLETE_DATA_SOURCES = ("download", "local", "generated")
"""The values of `data_source` for data with whole paradigms, which alone supports a ceiling."""

_TEXT_COLUMNS = ("form", "target", "prediction")
_TAB_OFFSETS = "tab_offsets"

_REQUIRED_METRIC_TYPES: dict[str, type | tuple[type, ...]] = {
    "lang": str,
    "task": str,
    "encoder": str,
    "seed": int,
    "dev_accuracy": (int, float),
    "test_accuracy": (int, float),
}


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run: its directory and the content of its metrics file."""

    directory: Path
    metrics: dict[str, Any]

    @property
    def lang(self) -> str:
        return self.metrics["lang"]

    @property
    def task(self) -> str:
        return self.metrics["task"]

    @property
    def encoder(self) -> str:
        return self.metrics["encoder"]

    @property
    def has_patterns(self) -> bool:
        # Format 1 lacks the key, and had one encoder with patterns.
        return bool(self.metrics.get("has_patterns", self.encoder == "sopa"))

    @property
    def seed(self) -> int:
        return self.metrics["seed"]

    @property
    def recipe(self) -> str:
        return str(self.metrics.get("recipe") or "default")

    @property
    def dev_accuracy(self) -> float:
        return self.metrics["dev_accuracy"]

    @property
    def has_test_set(self) -> bool:
        """Without one, test scores are None, and the predictions and matches are of dev rows."""
        return self.metrics.get("test_rows") != 0

    @property
    def variant(self) -> str:
        """The hash of the run's other settings and its data."""
        directory_variant = self.directory.name.removeprefix(f"{self.encoder}-").removesuffix(
            f"-seed{self.seed}"
        )
        return str(self.metrics.get("variant", directory_variant))

    @property
    def name(self) -> str:
        """The run's path relative to its sweep, such as `hun/lemma/sopa-1a2b3c4d-seed0`."""
        parts = self.lang, self.task, self.encoder, self.variant, self.seed
        return get_run_directory(Path(), *parts).as_posix()


@dataclass(frozen=True)
class SkippedItem:
    """A skipped item and the reason for skipping it."""

    subject: str
    reason: str


def get_run_directory(
    output_directory: Path, lang: str, task: str, encoder: str, variant: str, seed: int
) -> Path:
    """Return the directory of a run under `output_directory`."""
    return output_directory / lang / task / f"{encoder}-{variant}-seed{seed}"


def is_finished(directory: Path) -> bool:
    return (directory / METRICS).is_file()


def read_run(directory: Path) -> Run:
    """Read a finished run's metrics; raise `SopaError` if they are missing or invalid."""
    path = directory / METRICS
    if not is_finished(directory):
        raise SopaError(f"{directory} is not a finished run: it has no {METRICS}.")
    try:
        metrics = json.loads(path.read_bytes())
    except ValueError as error:
        raise SopaError(f"{path} is damaged: {error}.") from error
    version = metrics.get("format_version") if isinstance(metrics, dict) else None
    if not isinstance(version, int):
        raise SopaError(f"{path} was not written by sopa-morph: it has no format_version.")
    if version > FORMAT_VERSION:
        raise SopaError(f"{path} has format {version}; upgrade sopa-morph to read it.")
    run = Run(directory, metrics)
    required_types = _REQUIRED_METRIC_TYPES | (
        {} if run.has_test_set else {"test_accuracy": type(None)}
    )
    for key, expected_type in required_types.items():
        if not isinstance(metrics.get(key), expected_type):
            raise SopaError(
                f"{path} is damaged: {key} is missing or of the wrong type, "
                f"got {metrics.get(key)!r}."
            )
    if not (0 <= metrics["dev_accuracy"] <= 1 and 0 <= (metrics.get("test_accuracy") or 0) <= 1):
        raise SopaError(
            f"{path} is damaged: an accuracy is not a fraction from 0 to 1, got "
            f"dev_accuracy={metrics['dev_accuracy']}, test_accuracy={metrics.get('test_accuracy')}."
        )
    return run


def find_runs(root: Path) -> tuple[list[Run], list[SkippedItem]]:
    """Return the finished runs at any depth under `root`, and the unusable run directories."""
    runs: list[Run] = []
    skipped: list[SkippedItem] = []
    visited: set[Path] = set()
    for name, subdirectories, files in os.walk(root, followlinks=True):
        directory = Path(name)
        # Symlinks can reach a directory twice or form a cycle.
        if (resolved_path := directory.resolve()) in visited:
            subdirectories.clear()
            continue
        visited.add(resolved_path)
        subdirectories[:] = sorted(child for child in subdirectories if not child.startswith("."))
        subject = str(directory.relative_to(root))
        if METRICS in files:
            subdirectories.clear()
            try:
                runs.append(read_run(directory))
            except (SopaError, OSError) as error:
                skipped.append(SkippedItem(subject, str(error).replace(f"{directory}{os.sep}", "")))
        elif directory.match("*-*-seed[0-9-]*"):
            subdirectories.clear()
            skipped.append(SkippedItem(subject, "not finished: it is running, stopped or failed"))
    return runs, skipped


def write_predictions(
    directory: Path, sources: Sequence[str], targets: Sequence[str], predictions: Sequence[str]
) -> None:
    """Write a row per sample. A tab in a text becomes a space, and `tab_offsets` records where."""
    samples = list(zip(sources, targets, predictions, strict=True))
    has_tabs = any("\t" in text for texts in samples for text in texts)
    lines = [["sample", *_TEXT_COLUMNS, "correct", *[_TAB_OFFSETS] * has_tabs]]
    for index, texts in enumerate(samples):
        cells = [text.replace("\t", " ") for text in texts]
        lines.append([str(index), *cells, str(int(texts[1] == texts[2]))])
        if has_tabs:
            lines[-1].append(";".join(map(_format_tab_offsets, texts)))
    write_text(directory / PREDICTIONS, "".join("\t".join(line) + "\n" for line in lines))


def _format_tab_offsets(text: str) -> str:
    return ",".join(str(index) for index, character in enumerate(text) if character == "\t")


def _restore_tabs(table: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    columns: dict[str, list[str]] = {name: [] for name in _TEXT_COLUMNS}
    for *texts, offset_lists in table.select(*_TEXT_COLUMNS, _TAB_OFFSETS).fill_null("").rows():
        for name, text, offsets in zip(_TEXT_COLUMNS, texts, offset_lists.split(";"), strict=True):
            characters = list(text)
            for offset in filter(None, offsets.split(",")):
                characters[int(offset)] = "\t"
            columns[name].append("".join(characters))
    return table.with_columns(pl.Series(name, texts, pl.String) for name, texts in columns.items())


def read_predictions(directory: Path) -> "pl.DataFrame":
    """Read the columns `sample form target prediction correct`.

    Text is read verbatim, with a tab between the columns of a field, and `correct` as a Boolean.
    """
    import polars as pl

    path = directory / PREDICTIONS
    try:
        table = pl.read_csv(path.read_bytes(), separator="\t", quote_char=None, infer_schema=False)
        table = table.filter(pl.any_horizontal(pl.all().str.strip_chars() != ""))
        if _TAB_OFFSETS in table.columns:
            table = _restore_tabs(table)
        table = table.select(
            pl.col("sample").cast(pl.Int64),
            pl.col(_TEXT_COLUMNS).fill_null(""),
            pl.col("correct").replace_strict({"1": True, "0": False}),
        )
    except (OSError, ValueError, IndexError, pl.exceptions.PolarsError) as error:
        raise _build_read_error(path, error) from error
    if table.is_empty() or table["sample"].has_nulls() or table["correct"].has_nulls():
        raise SopaError(f"{path} is truncated, or a row has no `sample` or `correct` value.")
    return table


def read_matches(
    directory: Path, name: str = MATCHES, columns: list[str] | None = None
) -> "pl.DataFrame":
    """Read a run's matches table, restricted to those of `columns` that exist, if given."""
    import polars as pl

    path = directory / name
    try:
        # Pass an open file, because Polars would interpret brackets in a path as a glob.
        with path.open("rb") as file:
            table = pl.scan_parquet(file)
            available_columns = table.collect_schema().names()
            return table.select(
                name for name in columns or available_columns if name in available_columns
            ).collect()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise _build_read_error(path, error) from error


def _build_read_error(path: Path, error: Exception) -> SopaError:
    if isinstance(error, FileNotFoundError):
        return SopaError(f"{path} is missing.")
    return SopaError(f"{path} cannot be read: {str(error).splitlines()[0]}")
