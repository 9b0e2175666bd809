"""Parse command-line overrides as people type them, and expand them into jobs."""

import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from sopa.data.text import normalize_text
from sopa.errors import SopaError
from sopa_morph.config.errors import translate_config_errors
from sopa_morph.config.intervals import Interval, is_interval, parse_interval

MAX_JOBS = 10_000

# These take text, which Hydra would read as a number (`nan`, `2024`) or fail to parse (`ő`, `(`).
_DATA_PATH_KEYS = {"data.path", "data.dev_path", "data.test_path"}
_PATH_KEYS = {"out", *_DATA_PATH_KEYS}
_NAME_KEYS = {"data.sheet", "sweep", "wandb", "tracking.project", "tracking.entity"}

type Argument = str | Sequence[str]
"""A command-line argument, or several overrides of one key to sweep over."""


def escape_interpolation(text: str) -> str:
    """Return `text` in a form that OmegaConf does not interpolate."""
    return re.sub(r"(\\*)\$\{", lambda match: match[1] * 2 + r"\${", text)


def quote_value(text: str) -> str:
    """Return `text` as the value of an override."""
    return QuotedString(text, Quote.single).with_quotes()


def get_override_key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def is_interval_override(override: str) -> bool:
    takes_text = get_override_key(override) in _PATH_KEYS | _NAME_KEYS
    return not takes_text and is_interval(override.partition("=")[2])


def split_intervals(overrides: Sequence[str]) -> tuple[list[str], list[Interval]]:
    """Return the overrides that have one value, and the intervals to search."""
    fixed = [item for item in overrides if not is_interval_override(item)]
    return fixed, [parse_interval(item) for item in overrides if item not in fixed]


class OverrideParser:
    """Parses arguments against the config groups of `loader`."""

    def __init__(self, loader: ConfigLoader, sweep_hint: str) -> None:
        self.hydra_parser = OverridesParser.create(config_loader=loader)
        self.groups = set(loader.list_groups(""))
        self._sweep_hint = sweep_hint

    def expand(self, arguments: Sequence[Argument], multirun: bool) -> list[list[str]]:
        """Return the quoted overrides of each job. The last value given for a key wins."""
        choices: dict[str, list[str]] = {}
        for argument in arguments:
            if isinstance(argument, str):
                overrides = self._parse_choices(argument, multirun)
            else:
                overrides = [item for each in argument for item in self._parse_choices(each, False)]
            choices[get_override_key(overrides[0])] = list(dict.fromkeys(overrides))
        if math.prod(map(len, choices.values())) > MAX_JOBS:
            raise SopaError(f"This sweep has more than {MAX_JOBS:,} runs. Split it.")
        return [list(job) for job in itertools.product(*choices.values())]

    def _parse_choices(self, argument: str, multirun: bool) -> list[str]:
        with translate_config_errors():
            overrides = self._split_values(argument, multirun)
        if not overrides:
            raise SopaError(f"{argument} matches nothing.")
        if len(overrides) > 1 and argument.startswith("hydra"):
            raise SopaError(f"{argument}: Hydra's own settings take one value.")
        if len(overrides) > 1 and not multirun:
            raise SopaError(
                f"{argument} has several values. {self._sweep_hint}, or write a list as [a,b]."
            )
        return overrides

    def _split_values(self, argument: str, multirun: bool) -> list[str]:
        """Return one override for each value in `argument`."""
        left, equals, value = argument.partition("=")
        key = get_override_key(argument)
        if not equals and not argument.startswith("~"):
            raise SopaError(f"{argument!r} is not a setting. Write key=value, with no spaces.")
        if is_interval_override(argument):
            if key in self.groups:
                raise SopaError(f"{key} cannot be searched; list the values, as in a,b,c.")
            return [parse_interval(argument).override]
        is_function, is_quoted = (
            value.startswith(("glob(", "choice(")),
            value.startswith(("'", '"')),
        )
        if key == "lang" and not is_function:
            return [f"lang={_parse_language(code)}" for code in value.split(",")]
        if left in self.groups and not (is_function or is_quoted or value.startswith("[")):
            options = (option.strip() for option in value.split(","))
            return [f"{left}={quote_value('none' if o == 'null' else o)}" for o in options]
        if key in _PATH_KEYS | _NAME_KEYS and value != "null" and not is_quoted:
            is_sweep = multirun and key in _DATA_PATH_KEYS and not Path(value).exists()
            texts = value.split(",") if is_sweep else [value]
            return [f"{left}={quote_value(_parse_text(key, text))}" for text in texts]
        try:
            (parsed,) = self.hydra_parser.parse_overrides([argument])
        except HydraException:
            if re.match(r"[\[{'\"]|\w+\(", value) or not re.fullmatch(r"[\w.+/@-]+", left, re.A):
                raise SopaError(f"Cannot read {argument!r} as key=value.") from None
            return [f"{left}={quote_value(text)}" for text in value.split(",")]
        if not parsed.is_sweep_override():
            return [argument]
        if not parsed.is_discrete_sweep():
            raise SopaError(f"{argument}: list the values, as in a,b,c or range(0,3).")
        values = itertools.islice(parsed.sweep_string_iterator(), MAX_JOBS + 1)
        return [f"{left}={item}" for item in values]


def _parse_language(code: str) -> str:
    code = normalize_text(code).strip("'\"")
    if not re.fullmatch(r"\w[\w.-]{0,59}", code):
        raise SopaError(
            f"lang={code!r} cannot name a directory. Use a code such as hun, or a name of letters, "
            "digits, - and _; a file goes in data.path=FILE."
        )
    return code


def _parse_text(key: str, text: str) -> str:
    if not text:
        raise SopaError(f"{key}= needs a value.")
    if key not in _PATH_KEYS:
        return text
    # A shell does not expand `~` in the middle of an argument.
    text = str(Path(text).expanduser()) if text.startswith("~/") else text
    return escape_interpolation(text) if Path(text).exists() else text
