"""Sweeps with real workers, and real signals. `benchmarks.kills` does the same fifty times."""

import os
import re
import signal
from pathlib import Path

import pytest

from sopa import runs
from tests.support.kills import KILLS, KillTrial, count_starts
from tests.support.sweeps import (
    TINY_SETTINGS,
    SweepProcess,
    fingerprint_runs,
    list_run_directories,
    read_history,
    read_log,
    wait_until,
)

pytestmark = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")

SETTINGS = (
    *("lang=demo_eng", "task=lemma,copy,analysis", *TINY_SETTINGS, "hydra.launcher.n_jobs=2"),
    *("trainer.max_epochs=25", "callbacks.stopping.patience=25", "tracking=off"),
)
ENDLESS = (*SETTINGS, "trainer.max_epochs=100000", "callbacks.stopping.patience=100000")


def list_running_directories(out):
    return [
        directory for directory in list_run_directories(out) if len(read_history(directory)) >= 2
    ]


def find_worker_pid(sweep, directory):
    """The worker whose standard error is in this directory."""
    links = {pid: Path(f"/proc/{pid}/fd/2").readlink() for pid in sweep.list_workers()}
    return next(pid for pid, link in links.items() if link.parent == directory)


def test_a_few_kills_harm_nothing_and_two_sweeps_share_the_rest(tmp_path):
    trial = KillTrial(tmp_path / "fut ás (${x}", SETTINGS, seed=1)
    # Short of the reference's own speed, so that the signals come before the end on any machine.
    trial.work_seconds /= 4
    for name in ("SIGKILL to the sweep", "SIGINT to all"):
        assert trial.kill(next(kill for kill in KILLS if str(kill) == name))

    one_by_one = (*SETTINGS, "hydra.launcher.n_jobs=1")
    with (
        SweepProcess(trial.out, one_by_one) as first,
        SweepProcess(trial.out, one_by_one) as second,
    ):
        starts, finished = count_starts(trial.out), len(fingerprint_runs(trial.out))
        first.finish()
        second.finish()
    assert count_starts(trial.out) - starts == 3 - finished
    assert fingerprint_runs(trial.out) == trial.reference


def test_a_killed_worker_fails_its_own_job_alone_and_sigterm_leaves_nothing(tmp_path):
    with SweepProcess(tmp_path, (*ENDLESS, "tracking=offline")) as sweep:
        wait_until(
            lambda: len(list_running_directories(tmp_path)) == 2 or sweep.ended,
            "two jobs ran at once",
        )
        bystander, victim = list_running_directories(tmp_path)
        assert "libtorch" not in Path(f"/proc/{sweep.process.pid}/maps").read_text()
        os.kill(find_worker_pid(sweep, victim), signal.SIGKILL)
        wait_until(lambda: "failed: Its worker process died" in sweep.output, "it was shown")
        wait_until(lambda: len(list_running_directories(tmp_path)) == 3, "the third job began")

        sweep.process.terminate()
        assert sweep.wait() == 143
        assert not sweep.list_workers()
        wait_until(lambda: not sweep.list_processes(), "every process left", 10)
        table = re.findall(r"^demo_eng/\S+seed0 +(\w+)", sweep.output, re.MULTILINE)
    assert table == ["failed", "stopped", "stopped"]
    assert "Failed: Its worker process died" in read_log(victim)
    assert "Stopped by SIGTERM" in read_log(bystander)
    assert "Failed" not in read_log(bystander)
    assert "Resuming" not in read_log(bystander)
    assert not runs.find_runs(tmp_path)[0]
