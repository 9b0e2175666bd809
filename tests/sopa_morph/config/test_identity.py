"""Run identity, and the detection of damaged runs."""

import json

import pytest

import sopa
from sopa import runs
from sopa_morph.config import identity
from sopa_morph.config.composer import compose_settings, flatten_config
from sopa_morph.config.identity import compute_variant
from tests.sopa_morph.conftest import snapshot_files


@pytest.fixture
def config():
    return compose_settings("train", ["lang=hun"])


def test_every_built_in_target_has_a_permanent_id(config):
    targets = {value for key, value in flatten_config(config) if key.endswith("._target_")}
    assert targets == set(identity.COMPONENT_IDS)


def test_moving_a_callback_keeps_the_variant_and_replacing_it_does_not(config, monkeypatch):
    expected, decay = compute_variant(config, "hash"), config["callbacks"]["decay"]
    component_id = identity.COMPONENT_IDS[decay["_target_"]]
    decay["_target_"] = "elsewhere.Decay"
    assert compute_variant(config, "hash") != expected
    monkeypatch.setitem(identity.COMPONENT_IDS, "elsewhere.Decay", component_id)
    assert compute_variant(config, "hash") == expected


def test_new_setting_changes_the_variant_only_with_new_behaviour(config, monkeypatch):
    expected = compute_variant(config, "hash")
    monkeypatch.setitem(identity.BACKWARD_COMPATIBLE_VALUES, "model.layer_count", 1)
    config["model"]["layer_count"] = 1
    assert compute_variant(config, "hash") == expected
    config["model"]["layer_count"] = 2
    assert compute_variant(config, "hash") != expected


def test_new_training_revision_trains_a_new_run(train, monkeypatch):
    train()
    metrics = json.loads((train.directory / runs.METRICS).read_bytes())
    assert metrics["sopa_morph"] == sopa.__version__
    assert metrics["training_revision"] == identity.TRAINING_REVISION
    monkeypatch.setattr(identity, "TRAINING_REVISION", identity.TRAINING_REVISION + 1)
    assert "already done" not in train().out
    assert len(train.directories) == 2


def test_damaged_run_is_reported_and_left_unchanged(train):
    train()
    (train.directory / "checkpoint.pt").write_text("possibly the only copy of the weights")
    for name in (
        *(runs.MODEL, runs.MATCHES, runs.UNTRAINED_MATCHES),
        *(runs.PREDICTIONS, runs.HISTORY, runs.CONFIG),
    ):
        path = train.directory / name
        content = path.read_bytes()
        for damaged_content in (None, b"", content[: len(content) // 2]):
            path.unlink(missing_ok=True)
            if damaged_content is not None:
                path.write_bytes(damaged_content)
            expected_files = snapshot_files(train.directory)
            result = train()
            assert result.status == 1
            assert f"{name} is {'missing' if damaged_content is None else 'damaged'}" in result.err
            assert snapshot_files(train.directory) == expected_files
        path.write_bytes(content)
    assert "already done" in train().out
