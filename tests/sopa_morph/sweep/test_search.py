"""Hyperparameter search, on real tiny runs and on a synthetic objective."""

import json
import math
import statistics
import subprocess
import sys

import pytest
import yaml

import sopa_morph
from sopa import runs
from sopa_morph.config.intervals import parse_interval
from sopa_morph.sweep import schedule
from sopa_morph.sweep.sampler import TrialSampler
from sopa_morph.training.job import State, Status
from sopa_morph.training.signals import Interrupted
from tests.sopa_morph.conftest import QUICK_SETTINGS, snapshot_files

BASE = (*(item for item in QUICK_SETTINGS if "patterns" not in item), "encoder=bilstm")
LEARNING_RATE = "optimizer.lr=tag(log,interval(0.001,0.02))"


@pytest.fixture
def search(train):
    def run_search(trial_count, *arguments):
        settings = LEARNING_RATE, "trainer.max_epochs=1", f"search.trials={trial_count}"
        return train(*settings, *arguments, base=BASE)

    return run_search


def read_values(out):
    (path,) = out.glob(".searches/*.json")
    return [record["values"] for record in json.loads(path.read_bytes())]


def set_accuracies(directory, dev_accuracy, test_accuracy):
    metrics = runs.read_run(directory).metrics
    metrics |= {"dev_accuracy": dev_accuracy, "test_accuracy": test_accuracy}
    (directory / runs.METRICS).write_text(json.dumps(metrics))


def test_best_trial_is_selected_on_dev_and_its_overrides_name_its_run(train, search):
    size_interval = "batch_size=int(interval(16,64))"
    result = search(3, size_interval)
    assert (result.status, len(train.directories)) == (0, 3)
    progress, _, selection = result.out.partition("Best of 3")
    assert "test" not in progress
    assert "The rule baseline is better" in selection
    assert "[3/3]" in result.out
    scores = [(0.2, 0.911), (0.7, 0.133), (0.4, 0.822)]
    for directory, accuracies in zip(train.directories, scores, strict=True):
        set_accuracies(directory, *accuracies)

    files = snapshot_files(train.out / "demo_eng")
    output = search(3, size_interval).out
    overrides, best_scores, directory = output.partition("Best of 3")[2].splitlines()[1:4]
    assert directory.strip() == str(train.directories[1])
    assert "70.0% on dev, 13.3% on test" in best_scores
    assert "91.1" not in output and "82.2" not in output
    assert output.index("70.0%") < output.index("40.0%") < output.index("20.0%")
    assert "already done" in train(*overrides.split(), "trainer.max_epochs=1", base=BASE).out
    assert snapshot_files(train.out / "demo_eng") == files


def test_interrupted_search_continues_and_more_trials_extend_it(train, search, monkeypatch):
    started = []

    def interrupt_second_job(job, on_status, execute_job=schedule.execute_job):
        started.append(job.config["optimizer"]["lr"])
        if len(started) == 2:
            raise Interrupted(15)
        return execute_job(job, on_status)

    monkeypatch.setattr(schedule, "execute_job", interrupt_second_job)
    result = search(2)
    assert result.status == 143 and "Best of" not in result.out
    assert "Training 2 trials, 1 at a time; 1 already done" in search(3).out
    first, second, third = (values["optimizer.lr"] for values in read_values(train.out))
    assert started == [first, second, second, third]
    assert "Best of 2 finished trials" in search(2).out
    assert len(started) == 4


def test_search_outlives_a_failure_and_retries_it(train, search, monkeypatch):
    def fail_first_job(job, on_status, execute_job=schedule.execute_job):
        if len(read_values(train.out)) == 1:
            return on_status(Status(State.FAILED, cause="Its worker process died."))
        return execute_job(job, on_status)

    monkeypatch.setattr(schedule, "execute_job", fail_first_job)
    result = search(2)
    assert result.status == 0
    assert "worker process died" in result.out and "Best of 1 finished trial " in result.out
    assert "Best of 2 finished trials" in search(2).out


def test_diverged_trial_is_not_trained_again(train, search):
    interval = "optimizer.lr=interval(1e30,1e31)"
    result = search(2, interval)
    assert result.status == 1 and "1 of 1 searches have no finished trial" in result.err
    files = snapshot_files(train.out / "demo_eng")
    assert len(train.directories) == 2
    assert "Training diverged" in search(2, interval).out
    assert snapshot_files(train.out / "demo_eng") == files


def test_trials_with_equal_values_share_a_run(train, search):
    result = search(4, "optimizer.lr=0.01", "batch_size=int(interval(32,33))")
    assert "Best of 4 finished trials" in result.out
    assert result.out.count(" on dev, 1 epoch") == len(train.directories) <= 2


def test_python_search_returns_the_best_trial_of_each_grid_point(tmp_path):
    directories = sopa_morph.train(
        lang="demo_eng",
        task=["lemma", "analysis"],
        encoder="bilstm",
        data={"train": 100, "dev": 20, "test": 20},
        optimizer={"lr": "interval(0.001, 0.02)"},
        augmentation={"repeats": 1},
        search={"trials": 2},
        trainer={"max_epochs": 1},
        tracking="off",
        out=tmp_path,
        **{"hydra.launcher.n_jobs": 2},
    )
    finished, _ = runs.find_runs(tmp_path)
    assert len(finished) == 4
    for best, task in zip(map(runs.read_run, directories), ["lemma", "analysis"], strict=True):
        assert best.task == task
        assert best.dev_accuracy == max(run.dev_accuracy for run in finished if run.task == task)


def test_damaged_trial_file_is_reported(train, search):
    search(1)
    (path,) = train.out.glob(".searches/*.json")
    path.write_text('[{"values": {"optimizer.lr": 5}}]')
    assert f"{path} is damaged" in search(1).err


def compute_score(values, optimum):
    return -abs(math.log10(values["optimizer.lr"] / optimum))


def create_sampler():
    return TrialSampler([parse_interval("optimizer.lr=tag(log,interval(1e-8,1))")], 10)


def sample_values(sampler, indices, optimum):
    for index in indices:
        yield (values := sampler.propose_values())
        sampler.add_trial(values)
        sampler.record_score(index, compute_score(values, optimum))


@pytest.mark.parametrize("optimum", [1e-6, 1e-2])
def test_sampler_concentrates_around_the_optimum(optimum):
    history = list(sample_values(create_sampler(), range(40), optimum))
    median = statistics.median(values["optimizer.lr"] for values in history[10:])
    assert optimum / 10 < median < optimum * 10


def test_initial_trials_cover_every_interval():
    overrides = "a=int(interval(1,10))", "b=tag(log,interval(1,1e10))"
    sampler, history = TrialSampler(list(map(parse_interval, overrides)), 10), []
    for _ in range(10):
        history.append(sampler.propose_values())
        sampler.add_trial(history[-1])
    assert sorted(values["a"] for values in history) == list(range(1, 11))
    assert sorted(int(math.log10(values["b"])) for values in history) == list(range(10))


def test_replaying_trials_restores_the_sampler():
    history, restored = list(sample_values(create_sampler(), range(20), 1e-3)), create_sampler()
    for values in history[:15]:
        restored.add_trial(values)
    for index in reversed(range(15)):
        restored.record_score(index, compute_score(history[index], 1e-3))
    assert list(sample_values(restored, range(15, 20), 1e-3)) == history[15:]


@pytest.mark.parametrize(
    ("bounds", "value", "expected"),
    [("0,1", 0.123456, 0.123), ("0.99,0.999", 0.99512345, 0.995123), ("0,0.9996", 0.9996, 0.9996)],
)
def test_values_are_rounded_within_the_interval(bounds, value, expected):
    assert parse_interval(f"x=interval({bounds})").round_value(value) == expected


def test_cfg_prints_the_interval(train):
    config = yaml.safe_load(train(LEARNING_RATE, "--cfg", "job").out)
    assert config["optimizer"]["lr"] == "tag(log,interval(0.001,0.02))"


def test_optuna_is_imported_only_for_a_search():
    script = "import sys, sopa_morph.sweep.schedule; print('optuna' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([LEARNING_RATE, "search.trials=null"], "add search.trials=N"),
        (["optimizer.lr=0.01"], "search.trials=2 needs an interval"),
        ([LEARNING_RATE, "search.trials=0"], "an integer of 1 or more, got 0"),
        ([LEARNING_RATE, "search.trials=true"], "an integer of 1 or more, got True"),
        ([LEARNING_RATE, "search.trials=20000"], "more than 10,000 models"),
        ([LEARNING_RATE, "+search.sampler=tpe"], "no setting search.sampler"),
        (["optimizer.lr=interval(0.1,0.01)"], "finite and increasing, got 0.1 and 0.01"),
        (["optimizer.lr=interval(0.1,inf)"], "finite and increasing"),
        (["optimizer.lr=interval(a,b)"], "one interval of two numbers"),
        (["optimizer.lr=interval(0.1)"], "one interval of two numbers"),
        (["optimizer.lr=interval(0,0.1)"], "optimizer.lr must be above 0, got 0.0"),
        (["model.dropout=interval(0,1)"], "model.dropout must be in [0, 1), got 1.0"),
        (["model.dropout=tag(log,interval(0,0.5))"], "must start above 0"),
        (["model.dropout=tag(lg,interval(0,0.5))"], "the only tag is log, got lg"),
        (["batch_size=interval(8,64)"], "write 'batch_size=int(interval(8,64))'"),
        (["lr=interval(0.001,0.1)"], "Did you mean optimizer.lr?"),
        (["data.seed=int(interval(0,9))"], "data.seed cannot be searched"),
        (["encoder=interval(0,1)"], "encoder cannot be searched"),
    ],
)
def test_invalid_search_fails_before_any_job(train, arguments, message):
    result = train("search.trials=2", *arguments)
    assert result.status == 1 and message in result.err
    assert not train.out.exists()
