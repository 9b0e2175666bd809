"""Partition runs into comparable groups: same model, same language, same data."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sopa.analysis.models import Model, name_models
from sopa.analysis.settings import (
    ModelConfig,
    PartitionedSettings,
    Settings,
    find_varying_keys,
    partition_settings,
)
from sopa.runs import Run, SkippedItem
from sopa.tasks import TASKS


@dataclass(frozen=True)
class Group:
    """The runs of one model on one language's data. They differ only in task and seed.

    A task may have its own decoder and automatic settings, and so its own variant.
    """

    model: Model
    language: str
    """The display name, which differs between two data files of one language."""
    runs: tuple[Run, ...]

    @property
    def lang(self) -> str:
        return self.runs[0].lang

    @property
    def subject(self) -> str:
        """The name of this group in messages."""
        return f"{self.lang} ({self.model.name}, variant {self.runs[0].variant})"

    @property
    def labels(self) -> dict[str, str]:
        """The columns that identify this group in a table."""
        return {
            "lang": self.lang,
            "language": self.language,
            "model": self.model.name,
            "variant": self.runs[0].variant,
        }


class _GroupKey(NamedTuple):
    """The values shared by all runs of a group."""

    config: ModelConfig
    lang: str
    variant: str
    """Empty unless runs with equal settings have different variants."""
    data_hash: str
    language_settings: Settings


def group_runs(runs: Iterable[Run]) -> tuple[list[Group], list[SkippedItem]]:
    """Return the groups, with the main model's first, and the skipped runs."""
    runs = list(runs)
    skipped = [
        SkippedItem(run.name, f"its task is not one of {', '.join(TASKS)}")
        for run in runs
        if run.task not in TASKS
    ]
    partitions = partition_settings(run for run in runs if run.task in TASKS)
    candidates = defaultdict(list)
    for run, (config, language_settings, _) in partitions.items():
        data_hash = str(run.metrics.get("data_hash"))
        candidates[_GroupKey(config, run.lang, "", data_hash, language_settings)].append(run)
    members: dict[_GroupKey, dict[tuple[int, int], Run]] = defaultdict(dict)
    for key, candidate_runs in candidates.items():
        is_one_group = _do_tasks_explain_variants(candidate_runs, partitions)
        for run in candidate_runs:
            group = members[key if is_one_group else key._replace(variant=run.variant)]
            if group.setdefault((list(TASKS).index(run.task), run.seed), run) is not run:
                skipped.append(SkippedItem(run.name, f"{run.directory} is a second copy of it"))
    ordered = {key: tuple(group[i] for i in sorted(group)) for key, group in members.items()}
    runs_by_model: dict[ModelConfig, list[Run]] = defaultdict(list)
    for key, group_members in ordered.items():
        runs_by_model[key.config] += group_members
    models = name_models(runs_by_model)
    languages = _name_languages({key: group[0] for key, group in ordered.items()})
    keys = sorted(ordered, key=lambda k: (list(models).index(k.config), languages[k].casefold()))
    return [Group(models[key.config], languages[key], ordered[key]) for key in keys], skipped


def _do_tasks_explain_variants(
    runs: Sequence[Run], partitions: Mapping[Run, PartitionedSettings]
) -> bool:
    """Return whether `runs` have one variant per task, and one per set of task settings."""
    variants = defaultdict(set)
    for run in runs:
        for key in (run.task, partitions[run].task):
            variants[key].add(run.variant)
    return all(len(values) == 1 for values in variants.values())


def _name_languages(first_runs: Mapping[_GroupKey, Run]) -> dict[_GroupKey, str]:
    """Return each language's display name, with qualifiers that identify its data."""
    base_names = {
        key: (
            str(run.metrics.get("language") or run.lang),
            *(["segmentations"] if ("data.kind", "segmentations") in key.language_settings else []),
            *(flag for flag in ("generated", "sample") if run.metrics.get(flag) is True),
        )
        for key, run in first_runs.items()
    }
    names = {}
    for key, (name, *qualifiers) in base_names.items():
        same_name = [other for other in base_names if base_names[other] == base_names[key]]
        same_source = [
            k for k in same_name if (k.lang, k.config.data) == (key.lang, key.config.data)
        ]
        if any(other.lang != key.lang for other in same_name):
            qualifiers.append(key.lang)
        if any(other.data_hash != key.data_hash for other in same_source):
            qualifiers.append(f"data {key.data_hash[:6]}")
        same_data = [other for other in same_source if other.data_hash == key.data_hash]
        varying_keys = find_varying_keys([other.language_settings for other in same_data])
        qualifiers += [f"{k}={v}" for k, v in sorted(key.language_settings) if k in varying_keys]
        if any(other != key and other._replace(variant=key.variant) == key for other in same_data):
            qualifiers.append(f"variant {key.variant}")
        names[key] = f"{name} ({', '.join(qualifiers)})" if qualifiers else name
    return names
