"""One command, and the run directories that it leaves."""

import csv
import json
import subprocess
import sys

import polars as pl
import pytest
import torch
import yaml

from callbacks import extraction
from sopa import runs
from sopa.data.dataset import load_dataset
from sopa.data.symbols import split_data_settings
from sopa.explain.matches import build_match_table
from sopa.nn.search import predict_words
from sopa.storage import load_model
from sopa_morph.config.composer import CONFIG_DIRECTORY
from tests.sopa_morph.conftest import QUICK_SETTINGS, snapshot_files
from tests.support.sweeps import ROOT, read_history


def test_a_run_directory_holds_what_its_model_gives(train, monkeypatch):
    monkeypatch.setattr(extraction, "CHUNK_SIZE", 16)
    result = train("task=analysis", "trainer.max_epochs=8", "optimizer.lr=0.03")
    assert (result.status, result.err) == (0, "")
    run = runs.read_run(train.directory)
    assert train.directory == train.out / f"demo_eng/analysis/sopa-{run.metrics['variant']}-seed0"
    assert {path.name for path in run.directory.iterdir()} == {
        *("config.yaml", "model.pt", "predictions.tsv", "matches.parquet", "metrics.json"),
        *("matches-untrained.parquet", "history.csv", "train.log"),
        *("training-rows.parquet", "exponents.json"),
    }
    assert [path.name for path in train.out.iterdir()] == ["demo_eng"]
    assert f"{run.metrics['test_accuracy']:.1%}" in result.out.splitlines()[-3]

    config = yaml.safe_load((run.directory / "config.yaml").read_text())
    dataset = load_dataset(config["lang"], **split_data_settings(config["data"])[1])
    assert torch.load(run.directory / "model.pt", weights_only=True)
    network, forms = load_model(run.directory / "model.pt"), [row.form for row in dataset.test]
    with (run.directory / "predictions.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert [(row["form"], row["target"]) for row in rows] == [
        (r.form, r.tags) for r in dataset.test
    ]
    predictions = predict_words(network, forms)
    assert [row["prediction"] for row in rows] == predictions
    correct = [row["prediction"] == row["target"] for row in rows]
    assert [row["correct"] for row in rows] == [str(int(right)) for right in correct]
    assert 0 < run.metrics["test_accuracy"] == sum(correct) / len(correct)

    dev = predict_words(network, [row.form for row in dataset.dev])
    right = sum(tags == row.tags for tags, row in zip(dev, dataset.dev, strict=True))
    curve = [float(row["dev_accuracy"]) for row in read_history(run.directory)]
    assert run.metrics["dev_accuracy"] == right / len(dev) == max(curve)
    assert curve[run.metrics["best_epoch"] - 1] == max(curve)

    keys, spans = ["sample", "pattern"], ["sample", "rank", "start", "end"]
    matches, control = (
        runs.read_matches(run.directory, name) for name in (runs.MATCHES, runs.UNTRAINED_MATCHES)
    )
    whole = build_match_table(network, forms, predictions, correct)
    assert matches.drop("valid").schema == whole.schema
    assert matches.filter("correct")["valid"].all()
    assert (
        matches.sort(keys)
        .select(*keys, "subword")
        .equals(whole.sort(keys).select(*keys, "subword"))
    )
    assert control.select(pl.col("sample").n_unique()).item() == len(forms)
    assert not control.select(spans).equals(matches.select(spans))


@pytest.mark.parametrize(
    "experiment", sorted(path.stem for path in CONFIG_DIRECTORY.glob("experiment/*.yaml"))
)
def test_every_experiment_trains_both_encoders(train, experiment):
    base = [item for item in QUICK_SETTINGS if not item.startswith("encoder.")]
    settings = "-m", f"experiment={experiment}", "encoder=sopa,bilstm", "trainer.max_epochs=1"
    assert train(*settings, base=base).status == 0
    assert [(directory / runs.MATCHES).exists() for directory in train.directories] == [False, True]


def test_compared_models_start_apart_and_share_their_split(train):
    assert train("-m", "task=lemma,copy", "seed=0,1", "trainer.max_epochs=0").status == 0
    starts = {load_model(f / runs.MODEL).embedding.weight[-1, 0].item() for f in train.directories}
    assert len(starts) == 4
    assert (
        len({tuple(runs.read_predictions(directory)["form"]) for directory in train.directories})
        == 1
    )
    assert (
        len({runs.read_run(directory).metrics["variant"] for directory in train.directories}) == 1
    )


def test_only_a_change_of_settings_or_data_is_a_new_run(train, words, tmp_path):
    own = "lang=mine", f"data.path={words}", "trainer.max_epochs=1"
    train(*own)
    first, before = train.directory, snapshot_files(train.directory)
    (copy := tmp_path / "copy.tsv").write_bytes(words.read_bytes().replace(b"\n", b"\r\n"))
    same = f"data.path={copy}", "sweep=other", "tracking=offline", "trainer.accelerator=cpu"
    assert "already done" in train(*own, *same).out
    assert train.directories == [first]

    train(*own, "optimizer.lr=0.1")
    words.write_text(words.read_text().replace("ing\t", "ink\t", 1))
    train(*own)
    assert len(train.directories) == 3
    assert snapshot_files(first) == before


def test_the_table_tells_runs_apart_by_what_was_swept(train):
    lines = train("-m", "optimizer.lr=1,1.0,0.5", "trainer.max_epochs=0").out.splitlines()
    assert [line.split()[1] for line in lines[-4:-2]] == ["optimizer.lr=1", "optimizer.lr=0.5"]
    assert len(train.directories) == 2


def test_an_experiment_of_your_own_can_define_the_sweep(train, tmp_path):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    (tmp_path / "conf/experiment/mine.yaml").write_text(
        "# @package _global_\nbatch_size: 7\n"
        "hydra: {mode: MULTIRUN, sweeper: {params: {lang: 'nan,no', seed: '1,2'}}}\n"
    )
    shown = train("-cd", tmp_path / "conf", "experiment=mine", "seed=3", "-c", "job", base=()).out
    jobs = [(job["lang"], job["seed"], job["batch_size"]) for job in yaml.safe_load_all(shown)]
    assert jobs == [("nan", 3, 7), ("no", 3, 7)]


@pytest.mark.parametrize("group", ["lang", "experiment"])
def test_a_config_file_without_its_header_is_not_ignored(train, tmp_path, group):
    (tmp_path / group).mkdir()
    (tmp_path / group / "mine.yaml").write_text("data: {split: lemma}\n")
    assert "@package _global_" in train("-cd", tmp_path, f"{group}=mine").err


def test_skipping_imports_no_torch(train):
    train()
    script = "import sys, train; train.main(sys.argv[1:]); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", script, "train", *QUICK_SETTINGS, f"out={train.out}"]
    assert "already done" in subprocess.check_output(command, cwd=ROOT, text=True)


@pytest.mark.parametrize("lang", ["nan", "no"])
def test_odd_codes_and_paths_train(train, words, tmp_path, lang):
    train.out = tmp_path / "futás (1)=[a]"
    path = words.rename(tmp_path / "szótár ~(2).tsv")
    assert train(f"lang={lang}", f"data.path={path}").status == 0
    assert json.loads((train.directory / runs.METRICS).read_bytes())["lang"] == lang
    assert yaml.safe_load((train.directory / runs.CONFIG).read_bytes())["lang"] == lang


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("task=lemma,copy", "Add -m"),
        ("--multi", "unrecognized arguments"),
        ("lang=analysis", "directory that analyze writes"),
        ("batch_size=0", "batch_size must be 1 or more"),
        ("seed=-1", "seed must be 0 or more"),
        ("optimizer.lr=nan", "must be a finite number"),
        ("data.split=words", "data.split must be one of"),
        ("data.path=nowhere.tsv", "nowhere.tsv"),
        ("~trainer.max_epochs", "needs the setting trainer.max_epochs"),
        ("+trainer.devices=2", "There is no setting trainer.devices"),
        ("hydra.sweep.dir=elsewhere", "out=DIR"),
        ("+data.splat=lemma", "There is no setting data.splat"),
        ("+epochs=3", "There is no setting epochs"),
        ("tracking.mode=loud", "tracking.mode"),
        ("hydra.launcher.n_jobs=0", "n_jobs must be 1 or more"),
        (f"out={ROOT / 'train.py/runs'}", "is a file"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(train, argument, message):
    result = train(argument)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert not train.out.exists()


@pytest.mark.parametrize(
    ("argument", "message"),
    [("encoder.semiring=tropical", "max-plus or max-times"), ("+encoder.depth=3", "'depth'")],
)
def test_a_mistake_that_only_the_model_knows_is_one_line(train, argument, message):
    result = train(argument)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err


def test_the_language_is_never_guessed(train, words):
    assert "Name a language" in train(f"data.path={words}", base=()).err


def test_help_lists_groups_and_settings(train):
    shown = train("--help", base=()).out
    assert "task: analysis, copy, inflection, lemma, parse, segmentation" in shown
    assert "max_epochs: 200" in shown
    assert yaml.safe_load(train("--cfg", "job", "seed=7").out)["seed"] == 7


def test_seen_and_unseen_lemmas_are_scored_apart(train):
    result = train("data.split=form", "task=analysis", "trainer.max_epochs=8", "optimizer.lr=0.03")
    metrics = runs.read_run(train.directory).metrics
    config = yaml.safe_load((train.directory / runs.CONFIG).read_text())
    dataset = load_dataset(config["lang"], **split_data_settings(config["data"])[1])
    lemmas = {row.lemma for row in dataset.train}
    is_seen = pl.Series([row.lemma in lemmas for row in dataset.test])
    correct = runs.read_predictions(train.directory)["correct"]
    for name, mask in (("seen", is_seen), ("unseen", ~is_seen)):
        expected = correct.filter(mask).mean()
        assert metrics[f"test_accuracy_{name}_lemmas"] == pytest.approx(expected)
        assert f" {name} lemmas {expected:.1%}" in result.out
    assert metrics["dev_any_valid"] >= metrics["dev_accuracy"]
