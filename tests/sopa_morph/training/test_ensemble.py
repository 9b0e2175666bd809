"""`ensemble=N`: members train as jobs of the sweep, and are stored as one run."""

import shutil

import pytest
import torch

import sopa_morph
from callbacks.history import COLUMNS
from sopa import runs
from sopa.integrity import verify_run
from sopa.storage import load_model
from sopa.tracking.content import read_history
from sopa_morph.sweep import schedule
from sopa_morph.training import ensemble
from sopa_morph.training.job import MEMBERS
from sopa_morph.training.signals import Interrupted
from tests.support.sweeps import read_log


def assert_equal_weights(left, right):
    torch.testing.assert_close(left.state_dict(), right.state_dict(), rtol=0, atol=0)


def interrupt_combining(job):
    raise Interrupted(15)


def test_members_equal_the_single_runs_of_their_seeds(train, tmp_path):
    settings = "task=parse", "trainer.max_epochs=3"
    result = train(*settings, "ensemble=2", "seed=1")
    assert result.status == 0 and "member 2/2" in result.out
    (run,), skipped = runs.find_runs(train.out)
    verify_run(run)
    assert (run.seed, run.metrics["member_seeds"], skipped) == (1, [2, 3], [])
    assert not (run.directory / MEMBERS).exists()
    assert read_log(run.directory).count("Starting") == 2

    train.out = tmp_path / "single"
    train("-m", *settings, "seed=2,3")
    singles = list(map(runs.read_run, train.directories))
    for member, single in zip(load_model(run.directory / runs.MODEL).members, singles, strict=True):
        assert_equal_weights(member, load_model(single.directory / runs.MODEL))
    for split in ("dev", "test"):
        expected = [single.metrics[f"{split}_accuracy"] for single in singles]
        assert run.metrics[f"member_{split}_accuracies"] == pytest.approx(expected, abs=1e-6)
    assert run.metrics.keys() >= singles[0].metrics.keys()
    assert {path.name for path in run.directory.iterdir()} == {
        path.name for path in singles[0].directory.iterdir()
    }
    seconds = sum(run.metrics["member_train_seconds"])
    assert run.metrics["train_seconds"] == pytest.approx(seconds)
    assert len(read_history(run.directory)) == run.metrics["epochs"] == 3


def test_interrupted_ensemble_keeps_its_finished_members(train, monkeypatch):
    seeds = []

    def interrupt_second_member(job, on_status, execute_job=schedule.execute_job):
        seeds.append(job.config["seed"] if job.parent else None)

        def report_status(status):
            on_status(status)
            if len(seeds) == 2 and status.epoch == 2 and status.state == "running":
                raise Interrupted(15)

        return execute_job(job, report_status)

    monkeypatch.setattr(schedule, "execute_job", interrupt_second_member)
    assert train("ensemble=2").status == 143
    assert not list(train.out.rglob(runs.METRICS)) and not list(train.out.rglob("*.parquet"))
    assert train("ensemble=2").status == 0
    assert read_log(train.directory).count("Resuming") == 1
    assert "already done" in train("ensemble=2").out
    assert seeds == [0, 1, 1, None]


def test_damaged_member_is_named_and_can_be_trained_again(train, monkeypatch):
    settings = "ensemble=2", "trainer.max_epochs=0"
    with monkeypatch.context() as patch:
        patch.setattr(ensemble, "combine_members", interrupt_combining)
        train(*settings)
    member_directory = train.directory / MEMBERS / "seed1"
    (member_directory / runs.MODEL).write_bytes(b"")
    assert f"A file in {member_directory} is missing or damaged" in train(*settings).err
    shutil.rmtree(member_directory)
    assert "1 run with 1 ensemble member" in train(*settings).out
    assert runs.is_finished(train.directory)


def test_failed_member_fails_the_run(train):
    result = train("ensemble=2", "optimizer.lr=1e30")
    assert result.status == 1
    assert "2 of 2 members failed: Training diverged" in result.err
    assert not runs.is_finished(train.directory)


def test_member_of_another_sweep_is_awaited(train, monkeypatch):
    locks = []

    def lock_first_member(job, on_status, execute_job=schedule.execute_job):
        if not locks:
            locks.append(job.try_lock())
        return execute_job(job, on_status)

    monkeypatch.setattr(schedule, "execute_job", lock_first_member)
    monkeypatch.setattr(schedule, "sleep", lambda seconds: locks[0].release())
    result = train("ensemble=2", "trainer.max_epochs=0")
    assert result.status == 0 and "member 1/2 is being trained by another sweep" in result.out


def test_search_compares_ensembles(train):
    settings = "optimizer.lr=interval(0.001,0.02)", "search.trials=2", "trainer.max_epochs=0"
    result = train("ensemble=2", *settings)
    assert "[6/6]" in result.out and "Best of 2 finished trials" in result.out
    assert len(runs.find_runs(train.out)[0]) == 2


@pytest.mark.parametrize("size", [1, 2])
def test_run_without_test_rows_shows_dev_accuracy(train, size):
    result = train(f"ensemble={size}", "data.test=0", "trainer.max_epochs=0")
    assert result.status == 0 and "on dev" in result.out and "on test" not in result.out
    assert f"{train.directory.name}: The dev accuracy" in result.out


def test_parallel_members_give_one_directory_and_one_wandb_run(tmp_path):
    (directory,) = sopa_morph.train(
        lang="demo_eng",
        encoder="bilstm",
        ensemble=2,
        data={"train": 100, "dev": 20, "test": 20},
        augmentation={"repeats": 1},
        trainer={"max_epochs": 1},
        tracking="offline",
        out=tmp_path,
        **{"hydra.launcher.n_jobs": 2},
    )
    assert len(load_model(directory / runs.MODEL).members) == 2
    assert list(tmp_path.rglob(runs.MODEL)) == [directory / runs.MODEL]
    assert len(list(tmp_path.rglob("run-*.wandb"))) == 1


def test_stopped_member_keeps_its_last_values_in_the_history():
    short, long = ([dict.fromkeys(COLUMNS, v) for v in values] for values in ([1], [3, 7]))
    merged = ensemble.merge_histories([short, long])
    assert [(row["epoch"], row["dev_loss"], row["seconds"]) for row in merged] == [
        (1, 2, 4),
        (2, 4, 7),
    ]


@pytest.mark.parametrize("size", [0, -1, 33])
def test_size_is_validated(train, size):
    assert f"ensemble must be from 1 to 32, got {size}." in train(f"ensemble={size}").err
