"""Test `evaluate` and `compare`, and their agreement with the scores that training writes."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

import sopa
from sopa import runs
from sopa.data.dataset import load_dataset
from sopa.data.table import Row
from sopa.errors import SopaError
from sopa.evaluation.features import score_features
from sopa.evaluation.scoring import ScoredRows
from sopa.inference.training_rows import read_training_rows
from sopa.integrity import verify_run
from sopa.tasks import TASKS
from sopa_morph.cli.main import main

FORMAT1_RUNS = Path(__file__).parents[2] / "fixtures/format1/runs/demo_eng"
LEMMAS = [
    *("walk", "jump", "lift", "help", "talk", "kick", "pull", "push"),
    *("look", "melt", "pack", "rest", "hunt", "mend", "tilt", "wink"),
]
CELLS = {"": "V;NFIN", "ed": "V;PST", "s": "V;PRS;NOM(3,SG)"}
TASK_NAMES = "inflection", "parse", "segmentation"
SETTINGS = (
    *("lang=mine", "tracking=off", "trainer.accelerator=cpu", "hydra.launcher.n_jobs=1"),
    *("model.hidden_size=16", "model.embedding_size=12", "encoder.patterns={2:4,3:4}"),
    *("batch_size=16", "optimizer.lr=0.03"),
)


def build_rows(lemmas):
    return [(lemma, lemma + suffix, tags) for lemma in lemmas for suffix, tags in CELLS.items()]


TRAIN = build_rows(LEMMAS[:10])
TEST = [
    *build_rows(LEMMAS[12:]),
    *[("walk", "walking", "V;[bold]\x1b")] * 2,
    ("give up", "gave up", "V;PST"),
]


def write_rows(path, rows, task="inflection"):
    if task == "segmentation":
        rows = [(form, form.replace(lemma, f"{lemma}|").rstrip("|")) for lemma, form, _ in rows]
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return path


def train_run(root, task, *overrides):
    files = {"path": TRAIN, "dev_path": build_rows(LEMMAS[10:12]), "test_path": TEST}
    paths = [f"data.{key}={write_rows(root / key, rows, task)}" for key, rows in files.items()]
    main(["train", f"task={task}", f"out={root / 'out'}", *SETTINGS, *paths, *overrides])
    (run,) = runs.find_runs(root / "out")[0]
    return run


@pytest.fixture(scope="module")
def trained_runs(tmp_path_factory):
    return {
        task: train_run(tmp_path_factory.mktemp(task), task, "trainer.max_epochs=4")
        for task in TASK_NAMES
    }


def get_test_path(run):
    return run.directory.parents[3] / "test_path"


@pytest.mark.parametrize("task", TASK_NAMES)
def test_evaluate_reproduces_the_stored_scores(trained_runs, command, task):
    run = trained_runs[task]
    record = json.loads(command("evaluate", run.directory, get_test_path(run), "--json").out)
    assert record["row_count"] == len(TEST)
    assert 0 < record["accuracy"] < 1
    for name in (*TASKS[task].metrics, "accuracy_seen_lemmas", "accuracy_unseen_lemmas"):
        assert record[name] == run.metrics[f"test_{name}"]
    for name in ("baseline_accuracy", "copy_baseline"):
        assert record[name] == run.metrics[name]
    top_k = list(record["top_k_accuracy"].values())
    assert (top_k[0], len(top_k), sorted(top_k)) == (record["accuracy"], 5, top_k)
    assert sopa.load(run.directory).evaluate(get_test_path(run)).to_dict() == record


def test_inflection_counts_subsets_and_baselines(trained_runs, command):
    run = trained_runs["inflection"]
    record = sopa.load(run.directory).evaluate(get_test_path(run)).to_dict()
    expected = {
        "lemma_count": 6,
        "rows_seen_lemmas": 2,
        "rows_unseen_bundles": 2,
        "baseline_accuracy": 12 / 15,
        "baseline_accuracy_seen_bundles": 12 / 13,
        "copy_baseline": 4 / 15,
    }
    assert {key: record[key] for key in expected} == expected
    counts = {score["feature"]: score["row_count"] for score in record["features"]}
    assert (counts["V"], counts["NOM.SG"]) == (15, 4)
    output = command("evaluate", run.directory, get_test_path(run)).out
    assert "[bold]\\x1b" in output
    assert f"Accuracy {record['accuracy']:.1%}, 95% interval" in output


def test_top_k_finds_the_second_output(trained_runs, tmp_path):
    model = sopa.load(trained_runs["inflection"].directory)
    second = model.predict("tilt\tV;PST", beam=3).alternatives[0].prediction
    path = write_rows(tmp_path / "second.tsv", [("tilt", second, "V;PST")])
    assert model.evaluate(path, top_k=3).top_k_accuracy == {1: 0, 2: 1, 3: 1}


def test_model_inflects_a_cell_pairs_and_a_paradigm(trained_runs):
    model = sopa.load(trained_runs["inflection"].directory)
    paradigm = {item.tags: item.form for item in model.inflect("walk")}
    assert paradigm == {tags: form for _, form, tags in build_rows(["walk"])}
    assert model.inflect("walk", "V;PST").form == "walked"
    pairs = [("walk", "V;PST"), ("jump", "V;NFIN")]
    assert [item.form for item in model.inflect(pairs)] == ["walked", "jump"]
    for arguments in ([["ab"]], [pairs, "V;PST"]):
        with pytest.raises(TypeError, match="pair"):
            model.inflect(*arguments)


def test_feature_scores_count_predicted_tags():
    rows = [Row("a", "a", "N;PL", 1), Row("b", "b", "N;SG", 2)]
    scored = ScoredRows(TASKS["parse"], rows, ["a\tN;PL", "b\tV;PL"])
    assert score_features(scored) == [
        ("N", 2, 0.5, 1, 0.5, 2 / 3),
        ("PL", 1, 1, 0.5, 1, 2 / 3),
        ("SG", 1, 0, None, 0, 0),
        ("V", 0, None, 0, None, 0),
    ]


def test_segmentation_accepts_either_notation(trained_runs, tmp_path):
    run, path = trained_runs["segmentation"], tmp_path / "marked.tsv"
    path.write_text(get_test_path(run).read_text().replace("|", " @@"))
    assert sopa.load(run.directory).evaluate(path).accuracy == run.metrics["test_accuracy"]


def test_run_stores_rows_and_two_column_texts(trained_runs):
    directory = trained_runs["parse"].directory
    assert sorted(row[:3] for row in read_training_rows(directory)) == sorted(TRAIN)
    assert runs.read_predictions(directory)["target"][-1] == "give up\tV;PST"


def test_untrained_run_without_test_set_is_valid_and_warns(tmp_path, command):
    run = train_run(tmp_path, "lemma", "data.test=0", "trainer.max_epochs=0")
    verify_run(run)
    metrics = run.metrics
    assert (metrics["test_accuracy"], metrics["baseline_accuracy"]) == (None, None)
    assert metrics["dev_baseline_accuracy"] == 1
    assert runs.read_predictions(run.directory)["form"][0] == LEMMAS[10]
    assert "below that of the rule baseline" in (run.directory / runs.LOG).read_text()
    assert "no test set" in command("compare", run.directory, run.directory).err
    (run.directory / runs.TRAINING_ROWS).write_bytes(b"PAR1")
    for read_run in (verify_run, lambda run: read_training_rows(run.directory)):
        with pytest.raises(SopaError, match=runs.TRAINING_ROWS):
            read_run(run)


def test_model_without_its_run_is_scored_without_baseline(trained_runs, tmp_path, command):
    run = trained_runs["parse"]
    shutil.copy(run.directory / runs.MODEL, tmp_path)
    result = command("evaluate", tmp_path, get_test_path(run), "--json")
    record = json.loads(result.out)
    assert (record["accuracy"], record["baseline_accuracy"]) == (run.metrics["test_accuracy"], None)
    assert "no rule baseline" in result.err
    assert "Tag F1" in command("evaluate", tmp_path, get_test_path(run)).out


def test_format1_rows_are_rebuilt_only_from_the_same_data(tmp_path):
    directory = shutil.copytree(FORMAT1_RUNS / "lemma/sopa-2b8080e6-seed0", tmp_path / "run")
    settings = yaml.safe_load((directory / runs.CONFIG).read_text())["data"]
    dataset = load_dataset("demo_eng", **settings, holdout="proportional")
    assert [row.form for row in dataset.test] == runs.read_predictions(directory)["form"].to_list()
    assert [row[:3] for row in read_training_rows(directory)] == [row[:3] for row in dataset.train]
    metrics = runs.read_run(directory).metrics | {"data_hash": "other"}
    (directory / runs.METRICS).write_text(json.dumps(metrics))
    with pytest.raises(SopaError, match="has changed since training"):
        read_training_rows(directory)


def test_evaluate_rejects_bad_input(trained_runs, command):
    inflection, segmentation = trained_runs["inflection"], trained_runs["segmentation"]
    for arguments, message in [
        ((inflection.directory, get_test_path(segmentation)), "task=segmentation"),
        ((segmentation.directory, get_test_path(inflection)), "task=inflection"),
        ((inflection.directory, "absent.tsv"), "no file absent.tsv"),
        ((inflection.directory, get_test_path(inflection), "--top-k", 0), "--top-k must be"),
    ]:
        result = command("evaluate", *arguments)
        assert (result.status, message in result.err) == (1, True), result.err


def write_seeds(directory, correct_counts, variant="a", task="lemma", prefix="lemma"):
    """Write runs over 200 lemmas, of which the first `correct_counts[seed]` are correct."""
    lemmas = [f"{prefix}{index}" for index in range(200)]
    for seed, count in enumerate(correct_counts):
        run_directory = directory / f"sopa-{variant}-seed{seed}"
        runs.write_predictions(run_directory, lemmas, lemmas, lemmas[:count] + [""] * (200 - count))
        metrics = {"format_version": 2, "lang": "mine", "task": task, "encoder": "sopa"}
        metrics |= {"seed": seed, "dev_accuracy": 0.5, "test_accuracy": count / 200}
        (run_directory / runs.METRICS).write_text(json.dumps(metrics))
    return directory / f"sopa-{variant}"


def test_seed_variance_removes_the_difference_of_single_runs(tmp_path, command):
    first, second = write_seeds(tmp_path, [180, 120, 150]), write_seeds(tmp_path, [130, 160], "b")
    single = command("compare", f"{first}-seed0", f"{second}-seed0")
    assert "Model A is better" in single.out
    assert "cannot show the variance between seeds" in single.err
    record = json.loads(command("compare", first, second, "--json").out)
    assert (record["significant"], record["a"]["seeds"]) == (False, [0, 1, 2])
    assert record["difference"] == pytest.approx(0.025)
    assert "is assumed" in command("compare", first, f"{second}-seed0").err


def test_consistent_seeds_give_a_verdict(tmp_path, command):
    write_seeds(tmp_path / "a", [120, 122, 121])
    write_seeds(tmp_path / "b", [160, 163, 158])
    result = command("compare", tmp_path / "a", tmp_path / "b")
    assert (result.out.splitlines()[-1], result.err) == ("B is better than A.", "")


def test_compare_rejects_incomparable_runs(tmp_path, command):
    first = write_seeds(tmp_path, [100])
    for second, message in [
        (write_seeds(tmp_path, [100], "b", task="parse"), "one task"),
        (write_seeds(tmp_path, [100], "c", prefix="other"), "different rows"),
        (tmp_path, f"3 different settings, and seeds are compared for one. Specify one: {first}"),
        (tmp_path / "absent", "no finished run"),
    ]:
        result = command("compare", first, second)
        assert (result.status, message in result.err) == (1, True), result.err


def test_compare_on_the_test_file_equals_stored_predictions(tmp_path, command):
    directories = sorted(FORMAT1_RUNS.glob("analysis/*"))[::2]  # The two with split=form.
    settings = yaml.safe_load((directories[0] / runs.CONFIG).read_text())["data"]
    rows = load_dataset("demo_eng", **settings, holdout="proportional").test
    path = write_rows(tmp_path / "test.tsv", [row[:3] for row in rows])
    stored, scored = (
        json.loads(command("compare", *directories, *file, "--json").out) for file in ([], [path])
    )
    assert stored == scored | {"data": "test"}
    assert stored["a"]["accuracy"] == runs.read_run(directories[0]).metrics["test_accuracy"]
