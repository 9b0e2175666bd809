"""Divide each run's settings into those of its model, its language's data and its task."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sopa.data.splits import DEFAULT_SIZES
from sopa.runs import Run

Settings = frozenset[tuple[str, str]]

AUTOMATIC = "auto"
"""The model's value for a key that training derives from the data size and the decoder."""

OMITTED_SETTINGS = {
    "training_revision": "1",
    "data.holdout": "proportional",
    "data.symbols": "characters",
    "data.tag_format": "unimorph",
    "data.kind": "paradigms",
    "ensemble": "1",
    "decoder.name": "attention",
    "optimizer.schedule_epochs": "0",
    "optimizer.beta2": "0.999",
    "augmentation.rate": "0",
    "augmentation.repeats": "1",
}
"""`metrics.json` omits these keys when they have the value that reproduces format 1."""

# These keys only locate a language's data. `data_hash` identifies its content.
_DATA_SOURCE_KEYS = {
    f"data.{name}" for name in ("path", "dev_path", "test_path", "encoding", "columns", "sheet")
}
_DEFAULT_SIZES = dict(zip(("train", "dev", "test"), DEFAULT_SIZES, strict=True))
_SIZE_KEYS = {f"data.{name}" for name in _DEFAULT_SIZES}
# One command can give each language its own value for these.
_LANGUAGE_KEYS = {"data.holdout", "data.symbols", "data.tag_format", "data.kind", *_SIZE_KEYS}


class ModelConfig(NamedTuple):
    encoder: str
    recipe: str
    settings: Settings

    @property
    def data(self) -> Settings:
        return frozenset(item for item in self.settings if item[0].startswith("data."))


class PartitionedSettings(NamedTuple):
    model: ModelConfig
    language: Settings
    task: Settings
    """The decoder and the automatic values, which may differ between the tasks of a model."""


def find_varying_keys(settings: Sequence[Settings]) -> set[str]:
    return {key for run_settings in settings for key, _ in run_settings ^ settings[0]}


def get_decoder_name(run: Run) -> str:
    return _read_effective_settings(run)["decoder.name"]


def partition_settings(runs: Iterable[Run]) -> dict[Run, PartitionedSettings]:
    """Return each run's model, and the settings that belong to its language and to its task."""
    settings = {run: _read_effective_settings(run) for run in runs}
    language_keys = _LANGUAGE_KEYS - {key for key in _SIZE_KEYS if _is_swept(key, settings)}
    shared_settings = {
        run: frozenset(item for item in values.items() if item[0] not in language_keys)
        for run, values in settings.items()
    }
    automatic_keys = _collect_automatic_keys(shared_settings)
    model_values = {
        run: dict(items) | dict.fromkeys(automatic_keys[run], AUTOMATIC)
        for run, items in shared_settings.items()
    }
    is_decoder_swept = _is_decoder_swept(model_values)
    partitions = {}
    for run, values in settings.items():
        model = frozenset(
            item for item in model_values[run].items() if is_decoder_swept or not _is_decoder(item)
        )
        partitions[run] = PartitionedSettings(
            ModelConfig(run.encoder, run.recipe, model),
            frozenset(values.items()) - shared_settings[run],
            shared_settings[run] - model,
        )
    return partitions


def _collect_automatic_keys(settings: Mapping[Run, Settings]) -> dict[Run, set[str]]:
    """Return each run's automatic keys, including those of the runs that it is equivalent to.

    An automatic value and the same explicit value give one variant. Runs of format 1 do not record
    which values were defaults, so they take the keys of any run with equal settings.
    """
    by_variant: dict[tuple[str, str], set[str]] = defaultdict(set)
    by_settings: dict[Settings, set[str]] = defaultdict(set)
    for run, items in settings.items():
        by_variant[run.lang, run.variant].update(keys := run.metrics.get("automatic") or ())
        by_settings[items].update(keys)
    return {
        run: by_variant[run.lang, run.variant] if "automatic" in run.metrics else by_settings[items]
        for run, items in settings.items()
    }


def _is_decoder(item: tuple[str, str]) -> bool:
    return item[0].startswith("decoder.")


def _is_decoder_swept(settings: Mapping[Run, Mapping[str, str]]) -> bool:
    """Return whether any task has several decoders. Otherwise the decoder belongs to the task."""
    decoders_by_task = defaultdict(set)
    for run, values in settings.items():
        decoders_by_task[run.task].add(frozenset(filter(_is_decoder, values.items())))
    return any(len(decoders) > 1 for decoders in decoders_by_task.values())


def _is_swept(key: str, settings: Mapping[Run, Mapping[str, str]]) -> bool:
    """Return whether one language has several values of `key`, and no language has another."""
    values_by_lang = defaultdict(set)
    for run, values in settings.items():
        values_by_lang[run.lang, values["data.kind"]].add(values[key])
    all_values = set().union(*values_by_lang.values())
    return len(all_values) > 1 and all_values in values_by_lang.values()


def _read_effective_settings(run: Run) -> dict[str, str]:
    """Return flat settings in which omitted and null values are replaced by their meaning."""
    settings = OMITTED_SETTINGS | dict(flatten_settings(run.metrics.get("settings") or {}))
    for name, default_size in _DEFAULT_SIZES.items():
        if settings.get(f"data.{name}", "None") == "None":
            uses_all_rows = (run.metrics.get(f"{name}_rows") or 0) > default_size
            settings[f"data.{name}"] = "all" if uses_all_rows else str(default_size)
    return {key: value for key, value in settings.items() if key not in _DATA_SOURCE_KEYS}


def flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten_settings(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)
