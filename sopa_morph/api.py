"""Training from a script or a notebook."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sopa.errors import SopaError

_GROUPS = ("encoder", "decoder")


def train(config_dir: str | os.PathLike[str] | None = None, **settings: Any) -> list[Path]:
    """Train a run or a sweep, and return the run directories. Finished runs are not retrained.

    The keywords are the settings of `sopa-morph train`. A dict sets nested keys, as in
    `data={"path": "words.tsv"}`. A list or range sweeps over its items, and a tuple is one list
    value. Jobs run in other processes, so the caller's threads and random state are unchanged.

    `optimizer={"lr": "interval(0.001,0.02)"}, search={"trials": 20}` is a search, which returns
    the directory of the best trial for each combination of the other settings.

    Raises `sopa.SopaError` if a setting is invalid or a run fails.
    """
    # Imported here, because the command line limits Polars' threads before importing it.
    from sopa_morph.config.composer import ConfigComposer
    from sopa_morph.sweep.display import Display
    from sopa_morph.sweep.plan import plan_sweep
    from sopa_morph.sweep.schedule import run_sweep

    composer = ConfigComposer("train", None if config_dir is None else Path(config_dir))
    job_overrides = composer.expand_jobs(list(_format_arguments(settings)), multirun=True)
    display = Display()
    plan = plan_sweep(composer, job_overrides, display.print_once)
    return run_sweep(plan, display, allow_in_process=False)


def _format_arguments(settings: Mapping[str, Any], prefix: str = "") -> Iterator[list[str]]:
    """Yield, for each key, the override of each of its values."""
    for name, value in settings.items():
        key = prefix[:-1] if name == "name" and prefix[:-1] in _GROUPS else f"{prefix}{name}"
        # A mapping with numeric keys, such as encoder.patterns, is one value.
        if isinstance(value, Mapping) and not any(str(item).isdigit() for item in value):
            yield from _format_arguments(value, f"{key}.")
            continue
        values = value if isinstance(value, list | range) else [value]
        if not values:
            raise SopaError(f"{key} must have at least one value, got {value!r}.")
        yield [_format_override(key, item) for item in values]


def _format_override(key: str, value: Any) -> str:
    from sopa_morph.config.overrides import is_interval_override

    if isinstance(value, str) and is_interval_override(override := f"{key}={value}"):
        return override
    return f"{key}={_format_value(value)}"


def _format_value(value: Any) -> str:
    from sopa_morph.config.overrides import escape_interpolation, quote_value

    match value:
        case None:
            return "null"
        case str():
            return quote_value(os.path.expanduser(value))  # noqa: PTH111 (it may not be a path)
        case os.PathLike():
            return quote_value(escape_interpolation(str(Path(value).expanduser())))
        case Mapping():
            return f"{{{','.join(f'{key}:{_format_value(item)}' for key, item in value.items())}}}"
        case tuple() | list():
            return f"[{','.join(map(_format_value, value))}]"
    return str(value)
