"""Jobs that fail, stop or meet another sweep, within one process."""

import errno
import itertools
import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from filelock import FileLock

from models.transducer import Transducer
from sopa import runs
from sopa_morph.sweep import schedule
from sopa_morph.training import fit
from sopa_morph.training.signals import Interrupted
from tests.sopa_morph.conftest import snapshot_files
from tests.support.kills import check_files
from tests.support.sweeps import fingerprint_runs, read_log


def patch_loss_at_step(monkeypatch, step, action, task="lemma"):
    """Have `action` change the loss of one training step of one task."""
    original = Transducer.update_weights

    def update_with_changed_loss(self, batch, optimizer):
        is_selected = (self.network.task.name, self.update_count) == (task, step)
        loss = original(self, batch, optimizer)
        return action(loss) if is_selected else loss

    monkeypatch.setattr(Transducer, "update_weights", update_with_changed_loss)


def make_raising_action(error):
    def action(loss):
        raise error

    return action


def make_signal_action(number):
    return lambda loss: os.kill(os.getpid(), number) or loss


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda loss: loss * float("nan"), "Training diverged in epoch 2: train_loss is NaN"),
        (make_raising_action(ZeroDivisionError("a bug")), "ZeroDivisionError: a bug"),
        (make_raising_action(SystemExit(0)), "SystemExit: 0"),
    ],
)
def test_a_failure_is_shown_at_once_and_the_others_finish(train, monkeypatch, action, cause):
    patch_loss_at_step(monkeypatch, 9, action)
    result = train("-m", "task=lemma,copy")
    copy, lemma = train.directories
    assert (result.status, runs.is_finished(copy), runs.is_finished(lemma)) == (1, True, False)
    assert result.err == "Error: 1 of 2 runs failed. The same command tries them again.\n"
    assert result.out.index(f"failed: {cause}") < result.out.index("[2/2]")
    rows = [line.split()[:2] for line in result.out.splitlines()]
    assert [lemma.relative_to(train.out).as_posix(), "failed"] in rows
    assert f"Failed: {cause}" in read_log(lemma)
    assert ("Traceback" in read_log(lemma)) == ("diverged" not in cause)
    assert "Failed" not in read_log(copy)


def test_bad_data_fails_only_its_own_jobs(train, words):
    words.with_name("bad.tsv").write_text(words.read_text().replace("\t", " ", 1) + "\0")
    result = train("-m", "lang=bad,words", f"data.path={words.parent}/${{lang}}.tsv")
    assert result.status == 1
    assert result.out.index("failed: ") < result.out.index("Training 1 run")
    log = Path(result.out.rpartition("(log: ")[2].strip(")\n"))
    assert "bad.tsv" in log.read_text()
    assert [run.lang for run in runs.find_runs(train.out)[0]] == ["words"]


def test_data_that_changes_under_a_sweep_is_not_trained_under_its_old_name(
    train, words, monkeypatch
):
    def modify_data_and_execute(job, report, work=schedule.execute_job):
        words.write_text(words.read_text().replace("ing\t", "ink\t", 1))
        return work(job, report)

    monkeypatch.setattr(schedule, "execute_job", modify_data_and_execute)
    assert "changed after the sweep began" in train(f"data.path={words}").err


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_sweep_and_the_same_command_resumes_it(
    train, monkeypatch, tmp_path, number
):
    settings = "-m", "task=lemma,copy", "trainer.max_epochs=4"
    handler = signal.getsignal(number)
    with monkeypatch.context() as patch:
        patch_loss_at_step(patch, 17, make_signal_action(number))
        result = train(*settings)
    assert result.status == 128 + number
    assert signal.getsignal(number) is handler
    assert [line.split()[1] for line in result.out.splitlines()[-3:-1]] == ["stopped", "queued"]
    lemma = train.directory
    start = yaml.safe_load((lemma / runs.CONFIG).read_text())

    assert train(*settings, "sweep=renamed").status == 0
    assert read_log(lemma).partition("Resuming")[2].partition("epoch ")[2].startswith("3 ")
    metrics = runs.read_run(lemma).metrics
    assert (metrics["run_id"], metrics["sweep"]) == (start["run_id"], start["sweep"])
    resumed, train.out = fingerprint_runs(train.out), tmp_path / "whole"
    train(*settings)
    assert resumed == fingerprint_runs(train.out)


def test_a_signal_that_a_library_swallows_still_stops_the_run(train, monkeypatch):
    def suppress_signal(loss):
        with suppress(Interrupted):
            make_signal_action(signal.SIGTERM)(loss)
            threading.Event().wait(5)
        return loss

    patch_loss_at_step(monkeypatch, 3, suppress_signal)
    assert train().status == 143
    assert not runs.is_finished(train.directory)


def test_a_disk_that_fills_at_any_write_loses_nothing(train, monkeypatch, tmp_path):
    train("trainer.max_epochs=1")
    whole, sync = fingerprint_runs(train.out), os.fsync
    for write_limit in itertools.count():
        train.out, writes = tmp_path / str(write_limit), itertools.count()

        def fail_when_full(descriptor, write_limit=write_limit, writes=writes):
            if next(writes) >= write_limit:
                os.ftruncate(descriptor, 10)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            sync(descriptor)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fail_when_full)
            result = train("trainer.max_epochs=1")
        if result.status == 0:
            break
        assert "the disk is full" in result.err
        assert not runs.is_finished(train.directory)
        assert not list(train.directory.glob("*.partial"))
        check_files(train.out)
        assert train("trainer.max_epochs=1").status == 0
        assert fingerprint_runs(train.out) == whole
    assert write_limit >= 8


def test_a_run_that_another_sweep_holds_is_unchanged_until_the_lock_is_released(train, monkeypatch):
    with monkeypatch.context() as patch:
        patch_loss_at_step(patch, 9, make_signal_action(signal.SIGTERM))
        train()
    lemma = train.directory
    (lemma / ".model.pt.1234.partial").write_text("the other sweep is writing this")
    (other := FileLock(lemma / ".lock")).acquire()
    before, waits = snapshot_files(lemma), []

    def release_lock(seconds):
        waits.append((snapshot_files(lemma) == before, runs.is_finished(train.directories[0])))
        other.release()

    monkeypatch.setattr(schedule, "sleep", release_lock)
    result = train("-m", "task=lemma,copy")
    assert (result.status, waits) == (0, [(True, True)])
    assert "another sweep" in result.out
    assert not list(lemma.glob(".*"))


def test_a_damaged_finished_run_is_reported_and_never_overwritten(train, monkeypatch):
    train()
    (train.directory / runs.METRICS).write_text("{")
    before = snapshot_files(train.out)
    monkeypatch.delattr(fit, "train_job")
    result = train()
    assert result.status == 1
    assert "move the run's directory" in result.err
    assert snapshot_files(train.out) == before
