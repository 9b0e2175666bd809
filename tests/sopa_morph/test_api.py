"""`sopa_morph.train`."""

import subprocess
import sys

import pytest
import yaml

import sopa_morph
from sopa.errors import SopaError

SCRIPT = """
import os, pathlib, sys
import models, sopa_morph
from hydra import initialize
from hydra.core.global_hydra import GlobalHydra

initialize(version_base="1.3")
hydra, os.environ["MKL_NUM_THREADS"] = GlobalHydra.instance().hydra, "2"
directories = sopa_morph.train(
    lang="nan",
    task=["lemma", "analysis"],
    data={"path": pathlib.Path("a,${b}.tsv"), "columns": ("lemma", "form", "tags")},
    encoder={"name": "sopa", "patterns": {3: 4}, "penalties": False},
    optimizer={"lr": 1e-05},
    tracking="off",
    out="my runs",
    **{"trainer.max_epochs": 1, "hydra.launcher.n_jobs": 1},
)
assert "torch" not in sys.modules and os.environ["MKL_NUM_THREADS"] == "2"
assert GlobalHydra.instance().hydra is hydra and models.IS_USER_MODULE
print(*directories, sep="\\n")
"""


def test_unguarded_script_trains_beside_modules_with_the_same_names(tmp_path, words):
    words.rename(tmp_path / "a,${b}.tsv")
    for name in ("models", "callbacks", "datamodules", "conf"):
        (tmp_path / f"{name}.py").write_text("IS_USER_MODULE = True")
    (tmp_path / "script.py").write_text(SCRIPT)
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    paths = [tmp_path / line / "config.yaml" for line in output.splitlines()[-2:]]
    configs = [yaml.safe_load(path.read_bytes()) for path in paths]
    assert [config["task"] for config in configs] == ["lemma", "analysis"]
    assert (configs[0]["lang"], configs[0]["optimizer"]["lr"]) == ("nan", 1e-5)
    assert (configs[0]["encoder"]["patterns"], configs[0]["encoder"]["penalties"]) == (
        {"3": 4},
        False,
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_epochs": 3}, "Did you mean trainer.max_epochs"),
        ({"seed": []}, "seed must have at least one value"),
        ({"optimizer": {"average": 1.5}}, r"optimizer.average must be in \[0, 1\), got 1.5"),
    ],
)
def test_invalid_setting_raises(tmp_path, settings, message):
    with pytest.raises(SopaError, match=message):
        sopa_morph.train(lang="demo_eng", out=tmp_path, **settings)


def test_notebook_output_has_no_cursor_movement(train, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-color")
    result = train()
    assert "on test" in result.out
    assert "\x1b[2K" not in result.out
