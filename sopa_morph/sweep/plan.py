"""Expand arguments into jobs, and validate their settings and data before any job starts."""

import itertools
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sopa.data import symbols
from sopa.data.dataset import Dataset, load_dataset
from sopa.errors import SopaError
from sopa_morph.config.composer import ConfigComposer
from sopa_morph.config.identity import hash_json
from sopa_morph.config.intervals import Interval
from sopa_morph.config.launcher import Launcher, parse_launcher
from sopa_morph.config.overrides import MAX_JOBS, get_override_key, split_intervals
from sopa_morph.config.recipe import apply_recipe
from sopa_morph.config.schema import validate_settings
from sopa_morph.sweep.search import Search
from sopa_morph.training.job import MAX_ENSEMBLE_SIZE, Job

_KEYS_IN_RUN_NAME = ("lang", "task", "encoder", "seed")


class _DataResult(NamedTuple):
    data_hash: str | None
    resolved_settings: dict[str, Any]
    error: str
    row_count: int = 0


@dataclass
class Plan:
    launcher: Launcher
    jobs: list[Job] = field(default_factory=list)
    data_errors: dict[Job, str] = field(default_factory=dict)
    """The jobs that cannot start, and why."""
    searches: list[Search] = field(default_factory=list)
    max_row_count: int = 0
    """The size of the largest training set."""

    @property
    def output_directories(self) -> list[Path]:
        jobs = [*self.jobs, *(search.base_job for search in self.searches)]
        return list(dict.fromkeys(job.output_directory for job in jobs))


class _JobBuilder:
    """Builds jobs from validated configs, and reads each data set once."""

    def __init__(self, composer: ConfigComposer, on_note: Callable[[str], None]) -> None:
        self._composer, self._on_note = composer, on_note
        self._data_results: dict[str, _DataResult] = {}
        self._indices = itertools.count()

    def build_job(self, config: dict[str, Any], swept: str) -> tuple[Job, _DataResult]:
        config["sweep"] = config["sweep"] or _build_group_name(Path(config["out"]))
        if (source := hash_json([config["lang"], config["data"]])) not in self._data_results:
            self._data_results[source] = _inspect_dataset(config, self._on_note)
        data = self._data_results[source]
        config["data"] |= data.resolved_settings
        apply_recipe(config, data.row_count)
        return Job(next(self._indices), config, data.data_hash, swept), data

    def build_trial_job(self, fixed: Sequence[str], swept: str, sampled: Sequence[str]) -> Job:
        return self.build_job(_compose_config(self._composer, [*fixed, *sampled]), swept)[0]


def plan_sweep(
    composer: ConfigComposer, job_overrides: Sequence[Sequence[str]], on_note: Callable[[str], None]
) -> Plan:
    """Validate every job's settings, then read each data set once; `on_note` gets its notes.

    The data is downloaded here, because a cluster's compute nodes often have no network.
    """
    grid = list(map(split_intervals, job_overrides))
    configs = [_compose_grid_point(composer, fixed, intervals) for fixed, intervals in grid]
    if sum((config["search"]["trials"] or 1) * config["ensemble"] for config in configs) > MAX_JOBS:
        raise SopaError(
            f"This sweep trains more than {MAX_JOBS:,} models, counting search.trials and "
            "ensemble. Split it."
        )
    launcher, *others = (parse_launcher(composer.compose_hydra(fixed)) for fixed, _ in grid)
    if any(other != launcher for other in others):
        raise SopaError(
            "The jobs of this sweep select different hydra/launcher settings. Split it."
        )
    columns = zip(*job_overrides, strict=True)
    swept_keys = {get_override_key(column[0]) for column in columns if len(set(column)) > 1}
    swept_keys -= set(_KEYS_IN_RUN_NAME)

    plan, planned, builder = Plan(launcher), set(), _JobBuilder(composer, on_note)
    searches: dict[Path, Search] = {}
    for config, (fixed, intervals) in zip(configs, grid, strict=True):
        swept = " ".join(item for item in fixed if get_override_key(item) in swept_keys)
        job, data = builder.build_job(config, swept)
        plan.max_row_count = max(plan.max_row_count, data.row_count)
        if intervals and not data.error:
            build_job = partial(builder.build_trial_job, fixed, swept)
            search = Search(job, intervals, config["search"]["trials"], build_job)
            existing = searches.setdefault(search.store.path, search)
            existing.trial_count = max(existing.trial_count, search.trial_count)
        # Settings that do not affect the result, such as two copies of a file, make one run.
        elif (job.directory, data.error) not in planned:
            planned.add((job.directory, data.error))
            plan.jobs.append(job)
            if data.error:
                plan.data_errors[job] = data.error
    plan.searches = list(searches.values())
    errors = set(plan.data_errors.values())
    if len(plan.data_errors) == len(plan.jobs) and len(errors) == 1 and not searches:
        raise SopaError(*errors)
    return plan


def _compose_config(composer: ConfigComposer, overrides: Sequence[str]) -> dict[str, Any]:
    # A JSON round trip makes mapping keys strings, as they are in a stored config.
    config = json.loads(json.dumps(composer.compose_job(overrides)))
    validate_settings(config)
    if not 1 <= config["ensemble"] <= MAX_ENSEMBLE_SIZE:
        raise SopaError(
            f"ensemble must be from 1 to {MAX_ENSEMBLE_SIZE}, got {config['ensemble']}."
        )
    return config


def _compose_grid_point(
    composer: ConfigComposer, fixed: Sequence[str], intervals: Sequence[Interval]
) -> dict[str, Any]:
    """Return the validated config, with each interval at its lower bound."""
    config = _compose_config(composer, fixed)
    _check_output_directory(Path(config["out"]))
    _check_search_settings(config["search"], intervals)
    for interval in intervals:
        _check_bounds(composer, fixed, interval)
    lower_bounds = [interval.format_override(interval.low) for interval in intervals]
    return _compose_config(composer, [*fixed, *lower_bounds]) if intervals else config


def _check_search_settings(settings: dict[str, Any], intervals: Sequence[Interval]) -> None:
    if unknown_keys := sorted(settings.keys() - {"trials"}):
        raise SopaError(f"There is no setting search.{unknown_keys[0]}. --help lists the settings.")
    trial_count = settings.setdefault("trials", None)
    if trial_count is None and intervals:
        raise SopaError(
            f"{intervals[0].override} is a search, which needs the number of runs to try: "
            "add search.trials=N."
        )
    if trial_count is None:
        return
    if type(trial_count) is not int or trial_count < 1:
        raise SopaError(f"search.trials must be an integer of 1 or more, got {trial_count}.")
    if not intervals:
        raise SopaError(
            f"search.trials={trial_count} needs an interval to search, as in "
            "'optimizer.lr=interval(0.001,0.02)'. A list such as a,b,c is a grid."
        )


def _check_bounds(composer: ConfigComposer, fixed: Sequence[str], interval: Interval) -> None:
    """Validate the setting at both bounds, so that no trial has an invalid value."""
    for bound in (interval.low, interval.high):
        try:
            _compose_config(composer, [*fixed, interval.format_override(bound)])
        except SopaError as error:
            # The composer and OmegaConf word a type mismatch differently.
            if re.search(r"must be an integer|converted to Integer", str(error)):
                value = interval.override.partition("=")[2]
                raise SopaError(
                    f"{interval.key} is an integer: write '{interval.key}=int({value})'."
                ) from error
            raise SopaError(f"{interval.override}: {error}") from error


def _check_output_directory(directory: Path) -> None:
    existing = next(path for path in (directory, *directory.parents) if path.exists())
    if not existing.is_dir():
        raise SopaError(f"out={directory} cannot be a directory, because {existing} is a file.")


def _build_group_name(output_directory: Path) -> str:
    """Return a W&B group that is the same for one directory and does not disclose its path."""
    path = output_directory.resolve()
    name = re.sub(r"[^\w.-]", "_", path.name)[:40]
    return f"{name}-{hash_json(str(path))[:6]}"


def _inspect_dataset(config: dict[str, Any], on_note: Callable[[str], None]) -> _DataResult:
    notation, settings = symbols.split_data_settings(config["data"])
    try:
        dataset = load_dataset(config["lang"], **settings)
    except (SopaError, OSError) as error:
        return _DataResult(None, {}, str(error))
    for note in dataset.notes:
        on_note(note)
    resolved_settings = dataset.resolved_settings | _resolve_notation(notation, dataset)._asdict()
    return _DataResult(dataset.facts["data_hash"], resolved_settings, "", len(dataset.train))


def _resolve_notation(notation: symbols.Notation, dataset: Dataset) -> symbols.Notation:
    """Replace `auto` with what the data needs, so that the run's hash depends on the result."""
    symbol_kind, tag_format = notation
    if symbol_kind == symbols.AUTO:
        words = (row.lemma + row.form for row in dataset.train)
        symbol_kind = symbols.detect_symbol_kind(words, dataset.table.has_spaced_symbols)
    if tag_format == symbols.AUTO:
        tag_format = symbols.detect_tag_format(row.tags for row in dataset.train)
    return symbols.Notation(symbol_kind, tag_format)
