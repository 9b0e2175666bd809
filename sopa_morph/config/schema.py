"""The structured config of a training job: its keys, and the values that they accept."""

import math
from dataclasses import dataclass
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import ConfigKeyError, MissingMandatoryValue, ValidationError

from sopa.data.symbols import AUTO, SYMBOL_KINDS, TAG_FORMATS
from sopa.errors import SopaError
from sopa.runs import ANALYSIS
from sopa.tasks import TASKS
from sopa.tracking.options import TrackingOptions
from sopa_morph.config.composer import flatten_config
from sopa_morph.config.errors import MISSING_HEADER
from sopa_morph.config.overrides import escape_interpolation
from sopa_morph.config.recipe import PLATEAU_EPOCHS

ACCELERATORS = ("auto", "cpu", "gpu", "cuda", "mps")
MAX_REPEATS = 10_000


def _require(condition: bool, key: str, value: Any, expected: str) -> None:
    if not condition:
        raise SopaError(f"{key} must be {expected}, got {value}.")


@dataclass
class DataConfig:
    """The notation, and the arguments of `load_dataset`, which checks their values."""

    path: Any
    dev_path: Any
    test_path: Any
    kind: Any
    release: Any
    split: Any
    seed: Any
    train: Any
    dev: Any
    test: Any
    holdout: Any
    multiword: Any
    encoding: Any
    columns: Any
    sheet: Any
    symbols: Any
    tag_format: Any

    def __post_init__(self) -> None:
        for key, values in (("symbols", SYMBOL_KINDS), ("tag_format", TAG_FORMATS)):
            value, choices = getattr(self, key), (AUTO, *values)
            _require(value in choices, f"data.{key}", value, f"one of {', '.join(choices)}")


@dataclass
class OptimizerConfig:
    lr: float | None
    schedule_epochs: int | None
    weight_decay: float
    clip: float
    average: float
    beta2: float

    def __post_init__(self) -> None:
        _require(0 <= self.beta2 < 1, "optimizer.beta2", self.beta2, "in [0, 1)")
        _require(self.lr is None or self.lr > 0, "optimizer.lr", self.lr, "above 0")
        _require(self.weight_decay >= 0, "optimizer.weight_decay", self.weight_decay, "0 or more")
        epochs = self.schedule_epochs or 0
        _require(epochs >= 0, "optimizer.schedule_epochs", epochs, "0 or more")
        _require(self.clip >= 0, "optimizer.clip", self.clip, "0 or more")
        _require(0 <= self.average < 1, "optimizer.average", self.average, "in [0, 1)")


@dataclass
class ModelConfig:
    embedding_size: int
    tag_embedding_size: int
    hidden_size: int | None
    attention_scale: float
    dropout: float | None


@dataclass
class AugmentationConfig:
    rate: float | None
    repeats: int | None

    def __post_init__(self) -> None:
        _require(0 <= (self.rate or 0) <= 1, "augmentation.rate", self.rate, "in [0, 1]")
        is_valid = self.repeats is None or 1 <= self.repeats <= MAX_REPEATS
        _require(is_valid, "augmentation.repeats", self.repeats, f"in [1, {MAX_REPEATS:,}]")


@dataclass
class TrainerConfig:
    """Lightning's other arguments would start DDP, break resuming, or repeat `optimizer.clip`."""

    max_epochs: int
    accelerator: str
    deterministic: Any = None

    def __post_init__(self) -> None:
        _require(self.max_epochs >= 0, "trainer.max_epochs", self.max_epochs, "0 or more")
        choices = f"one of {', '.join(ACCELERATORS)}"
        _require(self.accelerator in ACCELERATORS, "trainer.accelerator", self.accelerator, choices)


@dataclass
class TrainConfig:
    """The open sections are checked by the classes that receive them."""

    lang: str
    task: str
    seed: int
    out: str
    sweep: str | None
    recipe: str
    ensemble: int
    search: dict[str, Any]
    batch_size: int | None
    augmentation: AugmentationConfig
    data: DataConfig
    model: ModelConfig
    optimizer: OptimizerConfig
    trainer: TrainerConfig
    encoder: dict[str, Any]
    decoder: dict[str, Any]
    callbacks: dict[str, Any]
    tracking: dict[str, Any]

    def __post_init__(self) -> None:
        if self.lang.casefold() == ANALYSIS:
            raise SopaError(f"lang={self.lang} is the directory that analyze writes. Rename it.")
        _require(self.task in TASKS, "task", self.task, f"one of {', '.join(TASKS)}")
        kind = "segmentations" if self.task == "segmentation" else "paradigms"
        _require(
            self.data.kind == kind, "data.kind", self.data.kind, f"{kind} for task={self.task}"
        )
        _require(self.seed >= 0, "seed", self.seed, "0 or more")
        for section in ("encoder", "decoder"):
            if "name" not in getattr(self, section):
                raise SopaError(f"Training needs the setting {section}.name.")


# The settings whose null default does not show their type.
_NUMBER_TYPES = {
    **dict.fromkeys(
        ("model.dropout", "optimizer.lr", "augmentation.rate"), ((int, float), "a number")
    ),
    **dict.fromkeys(
        (
            *("batch_size", "model.hidden_size", "optimizer.schedule_epochs"),
            *("augmentation.repeats", *PLATEAU_EPOCHS),
        ),
        ((int,), "an integer"),
    ),
}

_SCHEMA = OmegaConf.structured(TrainConfig)


def validate_settings(settings: dict[str, Any]) -> None:
    """Raise `SopaError` for the first invalid setting of a resolved training config."""
    if settings.get("lang") is None:
        raise SopaError("Name a language, as in lang=hun, or lang=demo_hun to try it offline.")
    if not isinstance(settings["lang"], str):
        raise SopaError(f"YAML reads lang as {settings['lang']}. Put its code in quotes.")
    if "experiment" in settings:
        raise SopaError(f"An experiment's file {MISSING_HEADER}")
    for key, value in flatten_config(settings):
        if type(value) in (int, float):
            _check_number(key, value)
        if key in _NUMBER_TYPES and value is not None:
            types, description = _NUMBER_TYPES[key]
            _require(type(value) in types, key, value, description)
    try:
        OmegaConf.to_object(OmegaConf.merge(_SCHEMA, _escape_strings(settings)))
    except ConfigKeyError as error:
        raise SopaError(
            f"There is no setting {error.full_key}. --help lists the settings."
        ) from None
    except MissingMandatoryValue as error:
        raise SopaError(f"Training needs the setting {error.full_key}.") from None
    except ValidationError as error:
        raise SopaError(f"{error.full_key}: {str(error).splitlines()[0]}.") from None
    TrackingOptions.parse(settings["tracking"])


def _check_number(key: str, value: float) -> None:
    """Check by naming convention, so that a new encoder or callback needs no schema."""
    _require(math.isfinite(value), key, value, "a finite number")
    if key.endswith(("size", "count", ".patience")):
        _require(value >= 1, key, value, "1 or more")
    elif key.endswith("dropout"):
        _require(0 <= value < 1, key, value, "in [0, 1)")
    elif key == "callbacks.decay.factor":
        _require(0 < value <= 1, key, value, "in (0, 1]")


def _escape_strings(value: Any) -> Any:
    """The settings are already resolved, so a remaining `${` is literal text."""
    if isinstance(value, dict):
        return {key: _escape_strings(item) for key, item in value.items()}
    return escape_interpolation(value) if isinstance(value, str) else value
