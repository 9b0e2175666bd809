"""Compare two runs, or two sets of seeds, on the same rows."""

import glob
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from sopa import runs
from sopa.data.symbols import unify_boundaries
from sopa.errors import SopaError
from sopa.evaluation.data_file import (
    ReaderOptions,
    match_model_notation,
    read_scored_file,
)
from sopa.evaluation.scoring import decode_rows, get_group_column, list_groups
from sopa.evaluation.uncertainty import CONFIDENCE, Difference, compare_accuracies
from sopa.inference.training_rows import rebuild_dataset
from sopa.storage import load_model
from sopa.tasks import TASKS

MIN_RELIABLE_SEEDS = 3
_MAX_LISTED_SETTINGS = 4
_FILE_HINT = "Specify a FILE to score both on."


class SeedScores(NamedTuple):
    """The accuracies of one side of a comparison."""

    name: str
    seeds: list[int]
    accuracies: list[float]

    @property
    def accuracy(self) -> float:
        return fmean(self.accuracies)

    @property
    def seed_sd(self) -> float | None:
        return stdev(self.accuracies) if len(self.seeds) > 1 else None


@dataclass(frozen=True)
class Comparison:
    task: str
    data: str
    """The path of the scored file, or `test` or `dev` for the runs' stored predictions."""
    row_count: int
    lemma_count: int
    first: SeedScores
    second: SeedScores
    difference: Difference
    """`first` minus `second`."""
    notes: list[str]

    @property
    def is_significant(self) -> bool:
        return self.difference.p_value < 1 - CONFIDENCE

    def to_dict(self) -> dict[str, Any]:
        """Return the record that `sopa-morph compare --json` writes."""
        sides = {
            key: side._asdict() | {"accuracy": side.accuracy, "seed_sd": side.seed_sd}
            for key, side in (("a", self.first), ("b", self.second))
        }
        return {
            **{key: getattr(self, key) for key in ("task", "data", "row_count", "lemma_count")},
            **sides,
            "difference": self.difference.estimate,
            "difference_interval": list(self.difference.interval),
            "p_value": self.difference.p_value,
            "significant": self.is_significant,
            "lemma_standard_error": self.difference.group_error,
            "seed_standard_error": self.difference.seed_error,
            "notes": self.notes,
        }


class _RowResults(NamedTuple):
    data: str
    groups: list[str]
    correct: list[list[bool]]  # [runs, rows]
    notes: list[str]


def compare_runs(
    first: str | PathLike[str],
    second: str | PathLike[str],
    path: str | PathLike[str] | None = None,
    options: ReaderOptions | None = None,
) -> Comparison:
    """Compare on the file `path`, or else on the runs' stored predictions. See `find_seed_runs`."""
    first_runs, first_notes = find_seed_runs(first)
    second_runs, second_notes = find_seed_runs(second)
    if (task := first_runs[0].task) != second_runs[0].task:
        raise SopaError(
            f"The runs must have one task, got task={task} in {first} and "
            f"task={second_runs[0].task} in {second}."
        )
    all_runs = first_runs + second_runs
    if path is None:
        results = _read_stored_results(all_runs)
    else:
        results = _score_file(all_runs, path, options or ReaderOptions())
    if (group_count := len(set(results.groups))) < 2:
        raise SopaError("A comparison needs rows of at least 2 lemmas, got 1.")
    correct = results.correct[: len(first_runs)], results.correct[len(first_runs) :]
    sides = [
        SeedScores(str(name), [run.seed for run in side_runs], list(map(fmean, values)))
        for name, side_runs, values in zip(
            (first, second), (first_runs, second_runs), correct, strict=True
        )
    ]
    notes = [*first_notes, *second_notes, *results.notes, *_check_seed_counts(*sides)]
    difference = compare_accuracies(*correct, results.groups)
    return Comparison(
        task, results.data, len(results.groups), group_count, sides[0], sides[1], difference, notes
    )


def find_seed_runs(location: str | PathLike[str]) -> tuple[list[runs.Run], list[str]]:
    """Return the runs that `location` denotes, which differ only in seed, and notes on others.

    It is a run, its model file, a directory above runs, or a run's path without `-seedN`.
    """
    path = Path(location).expanduser()
    if path.is_file() and path.name == runs.MODEL:
        path = path.parent
    roots = [path] if path.exists() else sorted(path.parent.glob(f"{glob.escape(path.name)}-seed*"))
    found, notes = [], []
    for root in roots:
        finished, skipped = runs.find_runs(root)
        found += finished
        notes += [f"Warning: skipped {root / item.subject}: {item.reason}" for item in skipped]
    if not found:
        raise SopaError(" ".join([f"{path} has no finished run.", *notes[:1]]))
    settings = {run.name.rpartition("-seed")[0]: run.directory for run in found}
    if len(settings) > 1:
        names = [str(directory).rpartition("-seed")[0] for directory in settings.values()]
        raise SopaError(
            f"{path} has runs of {len(names)} different settings, and seeds are compared for one. "
            f"Specify one: {', '.join(names[:_MAX_LISTED_SETTINGS])}"
            + ", ..."
            * (len(names) > _MAX_LISTED_SETTINGS)
        )
    runs_by_seed = {run.seed: run for run in found}
    if len(runs_by_seed) < len(found):
        notes.append(f"Warning: {path} has several runs of one seed, which is counted once.")
    return [runs_by_seed[seed] for seed in sorted(runs_by_seed)], notes


def _score_file(
    all_runs: list[runs.Run], path: str | PathLike[str], options: ReaderOptions
) -> _RowResults:
    network = load_model(all_runs[0].directory / runs.MODEL)
    rows, notes = read_scored_file(network, all_runs[0].directory, path, options)
    correct = [decode_rows(network, rows).correct]
    for run in all_runs[1:]:
        network = load_model(run.directory / runs.MODEL)
        correct.append(decode_rows(network, match_model_notation(network, rows)).correct)
    return _RowResults(str(path), list_groups(network.task, rows), correct, notes)


def _read_stored_results(all_runs: list[runs.Run]) -> _RowResults:
    tables = [runs.read_predictions(run.directory).sort("sample") for run in all_runs]
    samples = [
        [(source, unify_boundaries(target)) for source, target in table["form", "target"].rows()]
        for table in tables
    ]
    for run, run_samples in zip(all_runs, samples, strict=True):
        if run_samples != samples[0]:
            raise SopaError(
                f"{all_runs[0].directory} and {run.directory} were scored on different rows. "
                + _FILE_HINT
            )
    data = "test" if all_runs[0].has_test_set else "dev"
    notes = ["The runs have no test set, and their dev rows also selected their weights."]
    return _RowResults(
        data,
        _recover_groups(all_runs[0], tables[0]["form", "target"].rows()),
        [table["correct"].to_list() for table in tables],
        notes if data == "dev" else [],
    )


def _recover_groups(run: runs.Run, samples: list[tuple[str, ...]]) -> list[str]:
    """Return the lemma of each stored source and target, from the data if neither includes it."""
    task = TASKS[run.task]
    for side, field in enumerate((task.source, task.target)):
        if field.columns[0] == get_group_column(task):
            return [sample[side].partition("\t")[0] for sample in samples]
    try:
        dataset = rebuild_dataset(run.directory)
    except SopaError as error:
        raise SopaError(
            f"The lemmas of the scored rows of {run.directory} are unknown: {error} {_FILE_HINT}"
        ) from None
    rows = dataset.test or dataset.dev
    if list(map(task.source.read, rows)) != [sample[0] for sample in samples]:
        raise SopaError(f"{run.directory / runs.PREDICTIONS} does not match the data. {_FILE_HINT}")
    return list_groups(task, rows)


def _check_seed_counts(first: SeedScores, second: SeedScores) -> list[str]:
    fewer, more = sorted((first, second), key=lambda side: len(side.seeds))
    hint = "Train more with -m seed=0,1,2,3,4."
    if len(more.seeds) == 1:
        return [
            "Warning: one seed on each side cannot show the variance between seeds. The test "
            f"compares these two models only, not their settings. {hint}"
        ]
    if len(fewer.seeds) == 1:
        return [
            f"Warning: {fewer.name} has one seed, which cannot show the variance between seeds, "
            f"so that of {more.name} is assumed for it. {hint}"
        ]
    if len(fewer.seeds) < MIN_RELIABLE_SEEDS:
        return [f"Warning: two seeds give a poor estimate of the variance between seeds. {hint}"]
    return []
