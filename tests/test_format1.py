"""Runs and taggers stored by the release of format 1. `fixtures/format1/generate.sh` wrote them."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
import yaml

import sopa
from sopa import runs
from sopa.integrity import verify_run
from sopa_morph.config.identity import TRAINING_REVISION

FIXTURES = Path(__file__).parent / "fixtures/format1"
RUNS = sorted(FIXTURES.glob("runs/demo_eng/*/*"))
SOPA_RUNS = [path for path in RUNS if path.name.startswith("sopa-")]
WORDS = ("visited", "stopping", "carries", "Østed")
SETTINGS = (
    *("lang=demo_eng", "data.train=400", "data.dev=40", "data.test=24", "batch_size=32"),
    *("model.hidden_size=16", "model.embedding_size=12", "optimizer.lr=0.03", "tracking=off"),
    *("hydra.launcher.n_jobs=1", "trainer.accelerator=cpu", "trainer.max_epochs=30"),
    "data.holdout=proportional",
)
PATTERNS = "encoder.patterns={3:4,4:4}"
PLATEAU_SETTINGS = (*SETTINGS, "data.split=form", "experiment=plateau")
SOPA_SETTINGS = (*PLATEAU_SETTINGS, PATTERNS, "encoder.readout.size=16")


def get_run_id(path):
    return f"{path.parent.name}_{path.name}"


def assert_contains(actual, expected):
    """Compare JSON values. Floats may differ by rounding, and objects may gain keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_contains(*pair)
    else:
        assert actual == pytest.approx(expected, abs=2e-3)


def assert_json_lines_equal(result, expected_path):
    assert result.status == 0
    # Format 1's release lost the capital of Østed in an alternative with another first letter.
    expected_lines = expected_path.read_text("utf-8").replace("histed", "Histed").splitlines()
    assert_contains(*([*map(json.loads, x)] for x in (result.out.splitlines(), expected_lines)))


def read_losses(directory):
    return pl.read_csv(directory / runs.HISTORY)["train_loss"].to_list()


def test_fixtures_are_complete():
    assert (len(RUNS), len(SOPA_RUNS)) == (6, 4)


@pytest.mark.parametrize("path", RUNS, ids=get_run_id)
def test_run_loads_and_predicts_what_it_stored(command, path):
    verify_run(runs.read_run(path))
    stored = runs.read_predictions(path)
    predictions = sopa.load(path).predict(stored["form"])
    assert [item.prediction for item in predictions] == stored["prediction"].to_list()
    result = command("predict", path, *WORDS, "--beam", 2, "--json")
    assert_json_lines_equal(result, FIXTURES / f"expected/{get_run_id(path)}.predict.jsonl")


@pytest.mark.parametrize("path", SOPA_RUNS, ids=get_run_id)
def test_run_is_explained_and_its_patterns_are_listed(command, path):
    result = command("explain", path, *WORDS, "--json")
    assert_json_lines_equal(result, FIXTURES / f"expected/{get_run_id(path)}.explain.jsonl")
    assert command("patterns", path).status == 0


def test_run_is_audited(command):
    result = command("audit", FIXTURES / "runs/demo_eng/lemma" / SOPA_RUNS[-1].name)
    assert result.status == 0, result.err


def test_runs_are_analysed(command, tmp_path):
    out = shutil.copytree(FIXTURES / "runs", tmp_path / "runs")
    assert command("analyze", f"out={out}", "tracking=off", "min_accuracy=0").status == 0
    accuracies = pl.read_csv(out / "analysis/runs.csv")["test_accuracy"]
    expected = [runs.read_run(path).metrics["test_accuracy"] for path in RUNS]
    assert sorted(accuracies) == pytest.approx(sorted(expected), abs=1e-3)
    assert pl.read_csv(out / "analysis/similarity.csv").height >= 3


@pytest.mark.parametrize(
    ("settings", "run_count"),
    [
        ((*SOPA_SETTINGS, "task=lemma,copy,analysis"), 3),
        (
            (
                *PLATEAU_SETTINGS,
                "encoder=bilstm",
                "encoder.hidden_size=8",
                "task=lemma,analysis",
            ),
            2,
        ),
        ((*SETTINGS, PATTERNS, "experiment=paper", "task=analysis"), 1),
    ],
)
def test_finished_runs_are_not_trained_again(command, tmp_path, settings, run_count):
    out = shutil.copytree(FIXTURES / "runs", tmp_path / "runs")
    assert command("train", "-m", *settings, f"out={out}").out.count("already done") == run_count


def test_interrupted_run_resumes(command, tmp_path):
    out = shutil.copytree(FIXTURES / "interrupted", tmp_path / "runs")
    (directory,) = out.glob("*/*/*")
    stored_losses = read_losses(directory)
    run_id = yaml.safe_load((directory / runs.CONFIG).read_bytes())["run_id"]
    assert command("train", *SOPA_SETTINGS, "trainer.max_epochs=12", f"out={out}").status == 0
    assert "Resuming" in (directory / runs.LOG).read_text("utf-8")
    assert runs.read_run(directory).metrics["run_id"] == run_id
    # The finished lemma fixture has the same settings, apart from max_epochs.
    losses = read_losses(directory)
    assert losses[: len(stored_losses) - 1] == stored_losses[:-1]
    assert losses[:8] == pytest.approx(read_losses(SOPA_RUNS[-1])[:8], rel=0.01)
    assert len(losses) == 12


def test_training_reproduces_the_results_of_its_revision(command, tmp_path):
    assert command("train", *SOPA_SETTINGS, "trainer.max_epochs=2", f"out={tmp_path}").status == 0
    (directory,) = tmp_path.glob("[!.]*/*/*")
    expected = {1: read_losses(SOPA_RUNS[-1])[:2]}[TRAINING_REVISION]
    assert read_losses(directory) == pytest.approx(expected, rel=1e-3), (
        "Training changed: increment TRAINING_REVISION and record its losses here."
    )


@pytest.mark.parametrize("learner", ["logistic", "c45", "cn2", "bayes"])
def test_tagger_loads_and_tags_as_it_did(command, learner):
    paths = FIXTURES / f"taggers/{learner}.pt", FIXTURES / "taggers/sentences.txt"
    result = command("tag", "apply", *paths, "--confidence", "--explain")
    assert result.out == (FIXTURES / f"expected/{learner}.conllu").read_text("utf-8")
