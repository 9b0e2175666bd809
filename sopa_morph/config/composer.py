"""Compose the config of each job from `conf/` and its overrides."""

import copy
import difflib
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, ClassVar

from hydra import initialize_config_dir
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from sopa.errors import SopaError
from sopa_morph.config.errors import MISSING_HEADER, translate_config_errors
from sopa_morph.config.launcher import register_launchers
from sopa_morph.config.overrides import (
    Argument,
    OverrideParser,
    get_override_key,
    quote_value,
    split_intervals,
)

CONFIG_DIRECTORY = Path(__file__).resolve().parents[2] / "conf"

# `encoder.patterns={3:10}` replaces the mapping, where Hydra would merge it with the default.
_MAPPING_OVERRIDE = re.compile(r"[+\w.]+=\{\s*\d")
# By the type of a setting's default: the types that it accepts, and their description.
_ACCEPTED_TYPES: dict[type, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "an integer"),
    # null selects a default or disables a feature, as in encoder.init_std=null.
    float: ((int, float, type(None)), "a number"),
    str: ((str,), "a string"),
    dict: ((dict,), "a mapping, such as {key:value}"),
    list: ((list,), "a list, such as [a,b]"),
}


class _UserConfigPlugin(SearchPathPlugin):
    """Puts `--config-dir` first, so that its files take precedence over the built-in ones."""

    directory: ClassVar[Path | None] = None

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if self.directory:
            search_path.prepend("command-line", f"file://{self.directory.resolve()}")


def compose_settings(config_name: str, arguments: Sequence[str]) -> dict[str, Any]:
    """Return `conf/<config_name>.yaml` with these command-line arguments applied."""
    composer = ConfigComposer(config_name)
    (overrides,) = composer.parser.expand(arguments, multirun=False)
    if intervals := split_intervals(overrides)[1]:
        raise SopaError(
            f"{intervals[0].override}: only train searches an interval. Give one value."
        )
    return composer.compose_job(overrides)


def resolve_config(config: DictConfig) -> dict[str, Any]:
    """Return `config` as plain data, with interpolations resolved."""
    with translate_config_errors():
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    return values


def flatten_config(values: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted key with its value; a mapping precedes its own entries."""
    for key, value in values.items():
        yield f"{prefix}{key}", value
        if isinstance(value, dict):
            yield from flatten_config(value, f"{prefix}{key}.")


class ConfigComposer:
    """Composes one primary config many times, as a sweep needs."""

    def __init__(self, config_name: str, config_directory: Path | None = None) -> None:
        if config_directory and not config_directory.is_dir():
            raise SopaError(f"--config-dir {config_directory} is not a directory.")
        self.config_name = config_name
        Plugins.instance().register(_UserConfigPlugin)
        register_launchers()
        # The caller of sopa_morph.train may be a Hydra application itself.
        caller_hydra, _UserConfigPlugin.directory = GlobalHydra.instance().hydra, config_directory
        GlobalHydra.instance().clear()
        try:
            with initialize_config_dir(str(CONFIG_DIRECTORY), config_name, version_base="1.3"):
                self.loader = GlobalHydra.instance().config_loader()
        finally:
            GlobalHydra.instance().hydra, _UserConfigPlugin.directory = caller_hydra, None
        sweep_hint = "Add -m to sweep over them" if config_name == "train" else "Give one"
        self.parser = OverrideParser(self.loader, sweep_hint)
        self._cache: dict[tuple[str, ...], tuple[DictConfig, DictConfig]] = {}

    def expand_jobs(self, arguments: Sequence[Argument], multirun: bool) -> list[list[str]]:
        """Return the overrides of each job, including a sweep in `hydra.sweeper.params`."""
        first_job = self.parser.expand(arguments, multirun=True)[0]
        if {"hydra.run.dir", "hydra.sweep.dir"} & set(map(get_override_key, first_job)):
            raise SopaError("Name the directory for the runs with out=DIR.")
        hydra = self.compose_hydra(first_job)
        multirun = multirun or hydra.mode == RunMode.MULTIRUN
        swept = [f"{key}={values}" for key, values in (hydra.sweeper.params or {}).items()]
        return self.parser.expand([*(swept if multirun else []), *arguments], multirun)

    def compose_hydra(self, overrides: Sequence[str]) -> DictConfig:
        """Return the `hydra` node of one job, which its config groups may also set."""
        overrides, _ = self._extract_language(overrides)
        keys = {item: get_override_key(item) for item in overrides}
        relevant = [i for i in keys if keys[i] in self.parser.groups or keys[i].startswith("hydra")]
        return self._compose(relevant)[1]

    def compose_job(self, overrides: Sequence[str]) -> dict[str, Any]:
        """Return the resolved settings of one job, each checked against its default's type."""
        overrides, lang = self._extract_language(overrides)
        overrides = [item for item in overrides if not get_override_key(item).startswith("hydra")]
        options = [item for item in overrides if get_override_key(item) in self.parser.groups]
        defaults = dict(flatten_config(OmegaConf.to_container(self._compose(options)[0])))
        for override in overrides:
            self._check_key(override, defaults)
        mappings = [item for item in overrides if _MAPPING_OVERRIDE.match(item)]
        config = copy.deepcopy(self._compose([o for o in overrides if o not in mappings])[0])
        for parsed in self.parser.hydra_parser.parse_overrides(mappings):
            entries: Any = parsed.value()
            mapping = {str(key): value for key, value in entries.items()}
            OmegaConf.update(config, parsed.key_or_group, mapping, merge=False, force_add=True)
        if lang is not None:
            config.lang = defaults["lang"] = lang  # In its own file, YAML reads `no` as false.
        settings = resolve_config(config)
        for key, value in flatten_config(settings):
            types, description = _ACCEPTED_TYPES.get(type(defaults.get(key)), ((type(value),), ""))
            if type(value) not in types and "${" not in str(defaults[key]):
                shown = "null" if value is None else value
                raise SopaError(f"{key} must be {description}, got {shown}.")
        return settings

    def describe_job(self, overrides: Sequence[str]) -> dict[str, Any]:
        """Return the settings for `--cfg`, in which an interval is its text."""
        fixed, intervals = split_intervals(overrides)
        settings = self.compose_job([*fixed, *(i.format_override(i.low) for i in intervals)])
        for interval in intervals:
            *sections, leaf = interval.key.split(".")
            reduce(getitem, sections, settings)[leaf] = interval.override.partition("=")[2]
        return settings

    def _compose(self, overrides: Sequence[str]) -> tuple[DictConfig, DictConfig]:
        """Return the job config and the `hydra` node."""
        if (key := tuple(overrides)) not in self._cache:
            with translate_config_errors():
                config = self.loader.load_configuration(self.config_name, list(key), RunMode.RUN)
            with open_dict(config):
                self._cache[key] = config, config.pop("hydra")
        return self._cache[key]

    def _extract_language(self, overrides: Sequence[str]) -> tuple[list[str], str | None]:
        """Any code is a language. Keep the override only if `lang/<code>.yaml` sets other keys."""
        others = [item for item in overrides if not item.startswith("lang=")]
        lang = next((item[5:] for item in overrides if item.startswith("lang=")), None)
        if lang is None or "lang" not in self._compose([])[0]:
            return list(overrides), None
        name = f"lang/{lang}.yaml"
        if source := next((s for s in self.loader.get_sources() if s.is_config(name)), None):
            with translate_config_errors():
                result = source.load_config(name)
            if set(result.config) - {"lang"}:
                if result.header.get("package") != "_global_":
                    raise SopaError(f"{name} {MISSING_HEADER}")
                others.append(f"lang={quote_value(lang)}")
        return others, lang

    def _check_key(self, override: str, defaults: dict[str, Any]) -> None:
        key, known_keys = get_override_key(override), [*defaults, *self.parser.groups]
        if key in known_keys or override.startswith("+"):
            return
        leaf = key.rpartition(".")[2]
        if leaf.isdigit():
            raise SopaError(f"There is no setting {key}. To add it, write +{override}")
        # People often omit the section: max_epochs for trainer.max_epochs.
        similar = [name for name in defaults if name.endswith(f".{leaf}")]
        similar = similar or difflib.get_close_matches(key, known_keys, n=1)
        hint = f"Did you mean {' or '.join(similar)}?" if similar else "--help lists the settings."
        raise SopaError(f"There is no setting {key}. {hint}")
