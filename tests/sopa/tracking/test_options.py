"""The `tracking` settings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.errors import SopaError
from sopa.tracking.client import build_client_environment
from sopa.tracking.options import TrackingOptions, split_project
from sopa_morph.config.composer import compose_settings


@pytest.mark.parametrize(
    ("group", "mode"), [("wandb", "auto"), ("offline", "offline"), ("off", "disabled")]
)
def test_config_group_sets_mode_and_defaults(group, mode):
    settings = compose_settings("train", ["lang=hun", f"tracking={group}"])["tracking"]
    assert TrackingOptions.parse(settings) == TrackingOptions.parse({"mode": mode})


def test_setting_overrides_environment_variable(monkeypatch):
    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setenv("WANDB_PROJECT", "from-variable")
    monkeypatch.setenv("WANDB_ENTITY", "team")
    assert TrackingOptions.parse({"project": None}) == TrackingOptions(
        project="from-variable", entity="team"
    )
    assert TrackingOptions.parse({"project": 2024}).project == "2024"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"api_key": "secret"}, "Unknown setting tracking.api_key"),
        ({"mode": False}, "one of online, auto, offline, disabled"),
        ({"timeout": 0}, "tracking.timeout"),
        ({"timeout": float("nan")}, "tracking.timeout"),
        ({"timeout": "long"}, "tracking.timeout"),
        ({"project": "team/project"}, "Invalid W&B project 'team/project'"),
    ],
)
def test_invalid_setting_is_named_in_error(settings, message):
    with pytest.raises(SopaError, match=message) as error:
        TrackingOptions.parse(settings)
    assert "secret" not in str(error.value)


def test_error_reporting_is_disabled_by_default(monkeypatch, tmp_path):
    monkeypatch.delenv("WANDB_ERROR_REPORTING")
    assert build_client_environment(tmp_path)["WANDB_ERROR_REPORTING"] == "false"


def test_split_project_accepts_optional_entity():
    assert split_project(" ada/words/ ") == {"entity": "ada", "project": "words"}
    assert split_project("words") == {"project": "words"}
    with pytest.raises(SopaError, match="ENTITY/PROJECT"):
        split_project("ada/words/runs/r1")


@given(st.text("ab/\\#?%:ő =", min_size=1, max_size=4) | st.sampled_from(["a" * 128, "a" * 129]))
def test_project_name_validation_matches_client(name):
    import wandb

    try:
        wandb.Settings(project=name)
    except wandb.errors.UsageError:
        with pytest.raises(SopaError):
            TrackingOptions.parse({"project": name})
    else:
        assert TrackingOptions.parse({"project": name}).project == name
