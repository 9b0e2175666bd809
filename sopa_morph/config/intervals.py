"""The `interval(...)` overrides of a hyperparameter search."""

import math
import re
from dataclasses import dataclass

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep
from hydra.errors import HydraException

from sopa.errors import SopaError

SIGNIFICANT_DIGITS = 3

_INTERVAL_VALUE = re.compile(r"\s*((int|float)\(\s*|tag\([\w\s,]*?)*interval\(")
# Other dev rows give scores that cannot be compared; the rest are not hyperparameters.
_UNSEARCHABLE_SECTIONS = ("data", "seed", "ensemble", "search", "tracking", "hydra")


@dataclass(frozen=True)
class Interval:
    """The range of one setting, including both bounds."""

    override: str
    low: float
    high: float
    is_integer: bool
    is_logarithmic: bool

    @property
    def key(self) -> str:
        return self.override.partition("=")[0].lstrip("+")

    def format_override(self, value: float) -> str:
        return f"{self.override.partition('=')[0]}={value!r}"

    def interpolate_value(self, fraction: float) -> float:
        """Return the rounded value at `fraction` of the interval, which is in [0, 1)."""
        low, high = self.low, self.high + self.is_integer
        if self.is_logarithmic:
            value = low * (high / low) ** fraction
        else:
            value = low + (high - low) * fraction
        return math.floor(value) if self.is_integer else self.round_value(value)

    def round_value(self, value: float) -> float:
        """Shorten `value` for the command line. A narrow interval keeps more digits."""
        if self.is_integer or value == 0:
            return value
        extra_digits = max(0, math.ceil(math.log10(abs(value) / (self.high - self.low))))
        rounded = float(f"{value:.{SIGNIFICANT_DIGITS + extra_digits}g}")
        return min(max(rounded, self.low), self.high)


def is_interval(value: str) -> bool:
    """Return whether the value of an override is `interval(...)`, possibly cast or tagged."""
    return _INTERVAL_VALUE.match(value) is not None


def parse_interval(override: str) -> Interval:
    """Parse `key=interval(low,high)`, which `int(...)` and `tag(log, ...)` may enclose."""
    try:
        sweep = OverridesParser.create().parse_override(override).value()
    except HydraException:
        sweep = None
    if not isinstance(sweep, IntervalSweep) or sweep.start is None or sweep.end is None:
        raise SopaError(f"{override}: expected one interval of two numbers, as in interval(0,0.5).")
    low, high = sweep.start, sweep.end
    interval = Interval(override, low, high, isinstance(low, int), "log" in sweep.tags)
    if interval.key.partition(".")[0] in _UNSEARCHABLE_SECTIONS:
        raise SopaError(
            f"{interval.key} cannot be searched; list the values, as in a,b,c or range(0,3)."
        )
    if unknown_tags := sorted(sweep.tags - {"log"}):
        raise SopaError(f"{override}: the only tag is log, got {', '.join(unknown_tags)}.")
    if not -math.inf < low < high < math.inf:
        raise SopaError(
            f"{override}: the bounds must be finite and increasing, got {low} and {high}."
        )
    if interval.is_logarithmic and low <= 0:
        raise SopaError(f"{override}: a logarithmic interval must start above 0, got {low}.")
    return interval
