import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa_morph.config.composer import compose_settings, flatten_config
from sopa_morph.config.recipe import apply_recipe, select_recipe
from sopa_morph.config.schema import validate_settings


def resolve_settings(row_count, *overrides):
    config = compose_settings("train", ["lang=hun", *overrides])
    apply_recipe(config, row_count)
    return config


@pytest.mark.parametrize("decoder", ["attention", "edit"])
@pytest.mark.parametrize("row_count", [3, 100, 2500, 10_000, 5_000_000])
def test_every_size_gets_valid_settings_and_enough_updates(decoder, row_count):
    config = resolve_settings(row_count, f"decoder={decoder}")
    automatic, values = config.pop("automatic"), dict(flatten_config(config))
    validate_settings(config)
    assert automatic and all(values[key] is not None for key in automatic)
    epoch_rows = row_count * values["augmentation.repeats"]
    assert epoch_rows * values["optimizer.schedule_epochs"] / values["batch_size"] >= 500


@given(st.sampled_from(["attention", "edit"]), st.integers(1, 10**6), st.integers(1, 10**6))
def test_more_rows_get_more_updates_and_less_augmentation(decoder, row_count, extra_count):
    small, large = (select_recipe(decoder, n) for n in (row_count, row_count + extra_count))
    assert small.update_count <= large.update_count
    assert small.augmentation_rate >= large.augmentation_rate


def test_given_settings_are_kept():
    config = resolve_settings(100, "batch_size=7", "model.dropout=0", "callbacks.decay.patience=3")
    assert (config["batch_size"], config["model"]["dropout"]) == (7, 0)
    assert config["callbacks"]["decay"]["patience"] == 3
    assert "batch_size" not in config["automatic"]


def test_constant_rate_stops_on_a_plateau_and_a_schedule_does_not():
    scheduled, constant = resolve_settings(100), resolve_settings(100, "experiment=plateau")
    assert scheduled["callbacks"]["stopping"]["patience"] > scheduled["trainer"]["max_epochs"]
    assert constant["callbacks"]["stopping"]["patience"] == 5
