"""What is submitted to SLURM, through stub commands. `benchmarks.slurm` uses a real cluster."""

import pickle
from functools import partial

import pytest
import submitit

from sopa_morph.sweep import slurm
from sopa_morph.training.execution import execute_job
from tests.sopa_morph.conftest import QUICK_SETTINGS

BASE = [item for item in QUICK_SETTINGS if not item.startswith("hydra")]
CLUSTER_EXPERIMENT = "# @package _global_\ndefaults:\n  - override /hydra/launcher: slurm\n"


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """The only commands on the PATH. The queue accepts any job, and then reports it as unknown."""
    (directory := tmp_path / "bin").mkdir()
    submitted = f'"{directory}/submitted"'
    scripts = {
        "sbatch": f'/bin/cat "$1" >> {submitted}; '
        f"echo Submitted batch job 4$(/bin/grep -c job-name {submitted})",
        "squeue": "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1",
        "scontrol": "echo 'MaxArraySize            = 1001'",
        "scancel": f'echo "$@" > "{directory}/cancelled"',
        "srun": "exit 1",
    }
    for name, body in scripts.items():
        write_script(directory / name, body)
    monkeypatch.setenv("PATH", str(directory))
    monkeypatch.setattr(slurm, "POLL_SECONDS", 0)
    monkeypatch.setattr(slurm, "SQUEUE_INTERVAL_SECONDS", 0)
    return directory


def read_submitted_lines(commands):
    return (commands / "submitted").read_text().replace("#SBATCH ", "").splitlines()


@pytest.mark.parametrize("launcher", ["slurm", "submitit_slurm"])
def test_unfinished_runs_are_submitted_as_one_array_that_requeues(train, commands, launcher):
    train("task=copy")
    settings = f"hydra/launcher={launcher}", "hydra.launcher.partition=p"
    result = train("-m", "task=lemma,copy,analysis", *settings, base=BASE)
    expected = {"--array=0-1%2", "--requeue", "--signal=USR2@30", "--partition=p", "--mem=2GB"}
    assert {*expected, "export PYTHONSAFEPATH=1"} <= set(read_submitted_lines(commands))

    submitted = next(train.out.glob(".sweeps/*/slurm/41_0/*_submitted.pkl"))
    assert submitit.helpers.DelayedSubmission.load(submitted)._timeout_countdown == 20
    assert result.status == 1
    assert "failed: SLURM ended job 41_0" in result.out
    assert "SLURM ended job 41_1" in (train.directories[0] / "train.log").read_text()


@pytest.mark.parametrize(
    "limit", ["MaxArraySize = 3", "MaxArraySize = 9\nSchedulerParameters = max_array_tasks=3,bf"]
)
def test_sweep_larger_than_max_array_size_is_split(train, commands, limit):
    write_script(commands / "scontrol", f"echo '{limit}'")
    settings = "seed=range(8)", "hydra/launcher=slurm", "hydra.launcher.array_parallelism=6"
    result = train("-m", *settings, base=BASE)
    arrays = [line for line in read_submitted_lines(commands) if line.startswith("--array")]
    assert arrays == ["--array=0-2%2", "--array=0-2%2", "--array=0-1%2"]
    assert "SLURM ended job 43_1" in result.out


def test_rejected_array_cancels_the_earlier_ones(train, commands):
    write_script(commands / "scontrol", "echo MaxArraySize = 2")
    marker = commands / "called"
    write_script(
        commands / "sbatch",
        f"test -e {marker} && echo 'Job limit' >&2 && exit 1; : > {marker}; echo job 41",
    )
    result = train("-m", "seed=range(4)", "hydra/launcher=slurm", base=BASE)
    assert result.status == 1
    assert result.err.endswith("Error: SLURM rejected the jobs: Job limit\n")
    assert (commands / "cancelled").read_text() == "41\n"


@pytest.mark.parametrize("group", ["experiment", "lang"])
def test_config_file_selects_the_launcher(train, commands, tmp_path, group):
    (tmp_path / "conf" / group).mkdir(parents=True)
    (tmp_path / "conf" / group / "demo_eng.yaml").write_text(CLUSTER_EXPERIMENT)
    arguments = "-cd", tmp_path / "conf", f"{group}=demo_eng"
    assert "Submitted SLURM job 41" in train(*arguments, base=BASE).out
    assert "n_jobs" in train(*arguments, "hydra/launcher=local", "-c", "hydra", base=BASE).out


def test_jobs_with_different_launchers_are_refused(train, tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/cluster.yaml").write_text(CLUSTER_EXPERIMENT)
    result = train("-m", "-cd", tmp_path, "experiment=none,cluster", base=BASE)
    assert "different hydra/launcher" in result.err


@pytest.mark.parametrize(
    ("launcher", "message"), [("slurm", "needs sbatch"), ("submitit_local", "submitit_local")]
)
def test_cluster_jobs_never_start_on_this_machine(train, commands, launcher, message):
    (commands / "sbatch").unlink()
    assert message in train(f"hydra/launcher={launcher}", base=BASE).err
    assert not train.out.exists()


@pytest.fixture
def submissions(commands, monkeypatch):
    """The jobs of each submission. They run at once, in this process."""
    batches = []

    def execute_jobs(jobs, progress, launcher, slurm_ids):
        batches.append(list(jobs))
        for index, job in enumerate(jobs):
            slurm_ids[job] = f"{len(batches)}_{index}"
            copied_job = pickle.loads(pickle.dumps(job))
            execute_job(copied_job, partial(progress.store.write, copied_job))

    monkeypatch.setattr(slurm, "_submit_arrays", execute_jobs)
    return batches


def test_search_submits_trials_as_earlier_ones_end(train, submissions):
    settings = "optimizer.lr=interval(0.001,0.02)", "search.trials=3", "trainer.max_epochs=0"
    launcher = "hydra/launcher=slurm", "hydra.launcher.array_parallelism=2"
    assert "Best of 3 finished trials" in train(*settings, *launcher, base=BASE).out
    assert list(map(len, submissions)) == [2, 1]


def test_ensemble_is_submitted_after_its_members(train, submissions):
    result = train("ensemble=2", "trainer.max_epochs=0", "hydra/launcher=slurm", base=BASE)
    assert result.status == 0
    assert [[job.is_ensemble for job in jobs] for jobs in submissions] == [[False, False], [True]]
