"""Tests of the Python API and of the examples in the docs."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tests.support.paths import ROOT

DOCS = ROOT / "docs"
MISLABELLED_LINES = 420, 1227, 1796
"""The line numbers of the mislabelled rows in the tutorial's file."""


def test_api_imports_no_training_libraries_or_user_modules(runs, tmp_path):
    for name in ("models", "conf", "datamodules", "callbacks"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported a user module')")
    script = f"""
import sys, sopa
assert "torch" not in sys.modules
model = sopa.load({str(runs["analysis"])!r})
model.predict("fa", beam=2), sopa.SoftPatterns(4), model.explain("fa", morphs=False)._repr_html_()
assert "polars" not in sys.modules
assert model.explain("fában").morphs
print(*sys.modules)
"""
    loaded_modules = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, text=True
    ).split()
    assert "sopa.api" in loaded_modules
    assert {"pytorch_lightning", "hydra", "omegaconf", "wandb"}.isdisjoint(loaded_modules)


def test_string_returns_one_result_and_iterable_returns_list(analyser):
    assert analyser.predict(iter(["fa"])) == [analyser.predict("fa")]
    assert analyser.predict([]) == analyser.explain([]) == []
    assert "10 more" in analyser.explain(["fa"] * 30)._repr_html_()
    with pytest.raises(TypeError, match="index 1"):
        analyser.predict(["fa", float("nan")])


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_explain_works_with_gradients_disabled(analyser, mode):
    with mode():
        explanation = analyser.explain("lepkékben")
    assert explanation == analyser.explain("lepkékben")


def run_command_line(command, line):
    """Run a `sopa-morph` command line, with shell-style `< FILE` and `> FILE` redirection."""
    program, *arguments = shlex.split(line, comments=True)
    assert program == "sopa-morph"
    redirections = {}
    while len(arguments) > 2 and arguments[-2] in "<>":
        *arguments, operator, name = arguments
        redirections[operator] = Path(name)
    result = command(
        *arguments, stdin=redirections["<"].read_bytes() if "<" in redirections else b""
    )
    assert result.status == 0, result.err
    if ">" in redirections:
        redirections[">"].write_text(result.out, encoding="utf-8")
    return result.out


@pytest.mark.parametrize("page", ["explain.md", "python.md", "tutorial.md"])
def test_documentation_examples_run(command, demo_directory, tmp_path, monkeypatch, page):
    """Run every `python` and `sh` block in order, as in a checkout after `make demo`."""
    shutil.copytree(DOCS / "examples", tmp_path / "docs/examples")
    (tmp_path / "multirun").mkdir()
    (tmp_path / "multirun/demo").symlink_to(demo_directory / "multirun/demo")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(
        r"^```(python|sh)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S
    )
    assert blocks
    namespace, stdout = {}, ""
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page, "exec"), namespace)
        else:
            stdout += "".join(run_command_line(command, line) for line in code.splitlines())
    if page == "tutorial.md":
        assert "asztalokról → N;ON+ABL;PL" in stdout
        assert sum(f"\n{line}\t" in stdout for line in MISLABELLED_LINES) >= 2
