"""Name and order the models of a sweep by the settings that distinguish them."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sopa.analysis.settings import AUTOMATIC, ModelConfig, find_varying_keys
from sopa.runs import Run

_ENCODER_TITLES = {"sopa": "SoPa", "bilstm": "BiLSTM"}
_MAX_NAME_LENGTH = 80
"""Names become file names and W&B keys."""
_MIN_SIGNIFICANT_DIGITS, _MAX_SIGNIFICANT_DIGITS = 3, 17


@dataclass(frozen=True)
class Model:
    """An encoder with all its settings, in any language."""

    name: str
    """A short name that is valid in a file name, such as `sopa-paper` or `sopa-lr=0.01`."""
    title: str
    """The legend label, with the settings that distinguish this model from the others."""
    encoder: str
    settings: tuple[tuple[str, str], ...] = ()
    """The keys and exact values that distinguish it among the models of its encoder and recipe."""


def parse_number(value: str) -> float | None:
    """Return a setting's value as a finite number, or None if it is not one."""
    try:
        return number if math.isfinite(number := float(value)) else None
    except ValueError:
        return None


def name_models(runs: Mapping[ModelConfig, Sequence[Run]]) -> dict[ModelConfig, Model]:
    """Name the models, sorted by: SoPa first, default recipe first, run count, settings."""
    configs = sorted(
        runs,
        key=lambda config: (
            config.encoder != "sopa",
            config.recipe != "default",
            -len(runs[config]),
            config[:2],
            [(k, v != AUTOMATIC, parse_number(v) or 0, v) for k, v in sorted(config.settings)],
        ),
    )
    models = {config: _name_model(config, configs) for config in configs}
    name_counts = Counter(model.name.casefold() for model in models.values())
    for config, model in models.items():
        if name_counts[model.name.casefold()] > 1 or len(model.name) > _MAX_NAME_LENGTH:
            # The prefix of one of its run directories.
            name = _format_slug(f"{config.encoder}-{runs[config][0].variant}")
            models[config] = replace(model, name=name)
    return models


def _name_model(config: ModelConfig, configs: Sequence[ModelConfig]) -> Model:
    siblings = [other.settings for other in configs if other[:2] == config[:2]]
    name_keys = find_varying_keys(siblings)
    title_keys = name_keys | find_varying_keys([other.data for other in configs])
    if ("ensemble", "1") not in config.settings:
        title_keys.add("ensemble")
    name, title = (
        [config.encoder],
        [_ENCODER_TITLES.get(config.encoder, config.encoder.capitalize())],
    )
    if config.recipe != "default":
        name.append(config.recipe)
        title.append(f"{config.recipe} recipe")
    settings = [(k, v) for k, v in sorted(config.settings) if k in title_keys and v != AUTOMATIC]
    leaf_counts = Counter(_get_override_key(key).rpartition(".")[2] for key in name_keys)
    for key, value in settings:
        values = {dict(other.settings).get(key, "") for other in configs}
        override_key, text = _get_override_key(key), _shorten_value(value, values)
        title.append(f"{override_key}={text}")
        if key in name_keys:
            leaf = override_key.rpartition(".")[2]
            is_leaf_clear = leaf_counts[leaf] == 1 and not leaf.isdigit()
            name.append(f"{leaf if is_leaf_clear else override_key}={text}")
    swept_settings = tuple(item for item in settings if item[0] in name_keys)
    return Model(_format_slug("-".join(name)), ", ".join(title), config.encoder, swept_settings)


def _get_override_key(key: str) -> str:
    """Return the key as it is typed: `decoder=edit` sets `decoder.name`."""
    return key.removesuffix(".name")


def _shorten_value(value: str, all_values: set[str]) -> str:
    """Round a float to the fewest significant digits that keep `all_values` distinct."""
    if (number := parse_number(value)) is None or number.is_integer():
        return value
    numbers = {other for other in map(parse_number, all_values) if other is not None}
    for digit_count in range(_MIN_SIGNIFICANT_DIGITS, _MAX_SIGNIFICANT_DIGITS):
        if len({f"{other:.{digit_count}g}" for other in numbers}) == len(numbers):
            return f"{number:.{digit_count}g}"
    return value


def _format_slug(name: str) -> str:
    return re.sub(r"[^\w.=]+", "-", name).strip("-.")
