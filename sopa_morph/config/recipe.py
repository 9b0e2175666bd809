"""Choose the schedule, regularization and augmentation from the size of the training set."""

from math import ceil, log
from typing import Any, NamedTuple

import numpy as np

EPOCH_COUNT = 10
"""A small training set is repeated within an epoch, so that this many have enough updates."""
MIN_EPOCH_COUNT = 4
PLATEAU_EPOCHS = {"callbacks.stopping.patience": 5, "callbacks.decay.patience": 2}
"""For a constant learning rate. A schedule ends by itself."""


class Recipe(NamedTuple):
    update_count: float
    batch_size: float
    hidden_size: float
    dropout: float
    augmentation_rate: float
    lr: float


RECIPES = {
    "attention": {
        100: Recipe(1500, 32, 64, 0.1, 0.4, 0.02),
        1000: Recipe(2000, 32, 64, 0.1, 0.25, 0.02),
        10_000: Recipe(2200, 64, 64, 0.1, 0.05, 0.012),
        100_000: Recipe(8000, 128, 64, 0.05, 0.02, 0.008),
    },
    "edit": {
        100: Recipe(700, 16, 64, 0.25, 0.45, 0.02),
        700: Recipe(1100, 32, 64, 0.3, 0.2, 0.02),
        7000: Recipe(2500, 64, 96, 0.22, 0.1, 0.02),
        30_000: Recipe(5500, 64, 96, 0.1, 0.05, 0.012),
        100_000: Recipe(8000, 128, 128, 0.05, 0.02, 0.008),
    },
}
"""By decoder and training rows. Other sizes are interpolated over the logarithm of the size."""


def select_recipe(decoder: str, row_count: int) -> Recipe:
    """Return the recipe of `decoder`. One that has none gets that of the attention decoder."""
    recipes = RECIPES.get(decoder, RECIPES["attention"])
    position, anchors = log(max(1, row_count)), list(map(log, recipes))
    columns = zip(*recipes.values(), strict=True)
    return Recipe(*(float(np.interp(position, anchors, column)) for column in columns))


def apply_recipe(config: dict[str, Any], row_count: int) -> None:
    """Replace the null training settings of `config`, and list their keys in `automatic`."""
    recipe, row_count = select_recipe(config["decoder"]["name"], row_count), max(1, row_count)
    config["automatic"] = []

    def set_default(key: str, value: Any) -> Any:
        *section_names, name = key.split(".")
        section = config
        for section_name in section_names:
            section = section.get(section_name) or {}
        if section.get(name, value) is None:
            section[name] = value
            config["automatic"].append(key)
        return section.get(name)

    set_default("batch_size", 16 * round(recipe.batch_size / 16))
    set_default("model.hidden_size", 16 * round(recipe.hidden_size / 16))
    set_default("model.dropout", round(recipe.dropout, 2))
    set_default("optimizer.lr", round(recipe.lr, 3))
    set_default("augmentation.rate", round(recipe.augmentation_rate, 2))
    pass_count = recipe.update_count * recipe.batch_size / row_count
    repeats = set_default("augmentation.repeats", max(1, round(pass_count / EPOCH_COUNT)))
    epoch_count = max(MIN_EPOCH_COUNT, ceil(pass_count / repeats - 0.5))
    has_schedule = set_default("optimizer.schedule_epochs", epoch_count) > 0
    for key, plateau_epochs in PLATEAU_EPOCHS.items():
        set_default(key, config["trainer"]["max_epochs"] + 1 if has_schedule else plateau_epochs)
