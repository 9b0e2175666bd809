"""Run a sweep on a real one-machine SLURM, requeue its jobs mid-run, and compare the results.

python -m benchmarks.slurm        as root, with Debian's slurm-wlm and iproute2

SLURM's daemons listen on every address, and these ones authenticate nobody. So they get network,
host-name and process namespaces of their own, which end with this script.
"""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import sweeps
from tests.support.sweeps import TINY_SETTINGS, SweepProcess, require, wait_until

EPOCHS = 120
SETTINGS = (
    *("lang=demo_hun", "task=lemma,copy,analysis", *TINY_SETTINGS),
    *(f"trainer.max_epochs={EPOCHS}", f"callbacks.stopping.patience={EPOCHS}"),
)
ON_SLURM = (*SETTINGS, "hydra/launcher=slurm")
ENDLESS = (*ON_SLURM, "trainer.max_epochs=100000", "callbacks.stopping.patience=100000")

CONFIG = """\
ClusterName=proof
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
# A requeued job waits for its old credential to expire.
AuthInfo=cred_expire=10
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
MpiDefault=none
MaxArraySize=3
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1,batch_sched_delay=0
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdLogFile={root}/slurmd.log
NodeName=localhost CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
"""


def run_command(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def start_cluster(root: Path) -> None:
    socket.sethostname("localhost")
    run_command("ip", "link", "set", "lo", "up")
    # With no address but 127.0.0.1, the resolver gives SLURM none at all.
    run_command("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    (root / "slurm.conf").write_text(CONFIG.format(root=root))
    os.environ["SLURM_CONF"] = str(root / "slurm.conf")
    run_command("/usr/sbin/slurmctld")
    run_command("/usr/sbin/slurmd")
    wait_until(
        lambda: run_command("sinfo", "--noheader", "--format=%t") == "idle", "the node came up", 60
    )


def wait_for_epochs(out: Path, task: str, sweep: SweepProcess) -> tuple[Path, int]:
    """Wait until this task has trained for 5 epochs; return its directory and epoch count."""

    def find_directories() -> list[Path]:
        require(not sweep.ended, f"the sweep ended early:\n{sweep.output}")
        matching = out.glob(f"demo_hun/{task}/*")
        return [directory for directory in matching if len(sweeps.read_history(directory)) >= 5]

    wait_until(find_directories, f"{task} was under way")
    return find_directories()[0], len(sweeps.read_history(find_directories()[0]))


def get_array_id() -> str:
    return run_command("squeue", "--noheader", "--format=%F").split()[0]


def is_queue_empty() -> bool:
    return not run_command("squeue", "--noheader")


def check_requeue(root: Path) -> None:
    with SweepProcess(root / "local", SETTINGS) as sweep:
        sweep.finish()
    # Jobs start in this directory, whose models.py must not shadow the project's package.
    (home := root / "home").mkdir()
    (home / "models.py").write_text("raise SystemExit('the wrong models')\n")
    with SweepProcess(out := root / "cluster", ON_SLURM, cwd=home) as sweep:
        preempted = wait_for_epochs(out, "lemma", sweep)
        run_command("scontrol", "requeue", f"{get_array_id()}_0")
        timed_out = wait_for_epochs(out, "analysis", sweep)
        # What SLURM sends shortly before the time limit; the job then requeues itself.
        run_command("scancel", "--signal=USR2", f"{get_array_id()}_2")
        sweep.finish()
    for cause, (directory, epoch) in {
        "`scontrol requeue`": preempted,
        "SIGUSR2, as before the time limit,": timed_out,
    }.items():
        before, resumed, after = sweeps.read_log(directory).partition(" Resuming ")
        require(
            resumed and " epoch 1 " in before and " epoch 1 " not in after, f"no resume: {cause}"
        )
        first = after.partition(" epoch ")[2].split()[0]
        print_row(f"{cause} at epoch {epoch} of {EPOCHS}", f"requeued, resumed with epoch {first}")
    matching = sweeps.fingerprint_runs(out)
    require(
        len(matching) == 3 and matching == sweeps.fingerprint_runs(root / "local"),
        "the results differ",
    )
    print_row(
        "Models, predictions, matches and curves", "all 3 runs equal a local, uninterrupted sweep"
    )

    wait_until(is_queue_empty, "the queue emptied")
    with SweepProcess(out, ON_SLURM) as sweep:
        sweep.finish()
        require("Submitted" not in sweep.output, "finished runs were submitted")
    print_row("The same command again", "nothing submitted")


def check_failures(root: Path) -> None:
    with SweepProcess(out := root / "stopped", (*ENDLESS, "task=lemma,copy")) as sweep:
        directory, _ = wait_for_epochs(out, "lemma", sweep)
        run_command("scancel", "--signal=KILL", f"{get_array_id()}_0")
        run_command("scancel", f"{get_array_id()}_0")
        wait_until(lambda: "failed: SLURM ended job" in sweep.output, "the loss was shown")
        require("SLURM ended job" in sweeps.read_log(directory), "the job's log lacks the cause")
        require(not is_queue_empty(), "the other job was lost too")
        print_row("One job killed", "shown as failed and in its log; the other goes on")
        sweep.process.send_signal(signal.SIGINT)
        require(sweep.wait() == 130, f"Ctrl-C gave another status:\n{sweep.output}")
        wait_until(is_queue_empty, "the queue emptied", 25)
        print_row("Ctrl-C", "status 130, queue empty")

    with SweepProcess(out, (*ON_SLURM, "hydra.launcher.partition=nowhere")) as sweep:
        refused = sweep.wait() == 1 and "partition" in sweep.output.splitlines()[-1]
        require(refused and "Traceback" not in sweep.output, f"no clear refusal:\n{sweep.output}")
        print_row("A partition that does not exist", "one line, status 1")


def check_large_sweep(root: Path) -> None:
    (root / "conf/experiment").mkdir(parents=True)
    (root / "conf/experiment/cluster.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /hydra/launcher: slurm\n"
    )
    settings = *SETTINGS, "task=lemma", "seed=range(4)", "trainer.max_epochs=1"
    experiment = f"--config-dir={root / 'conf'}", "experiment=cluster"
    with SweepProcess(out := root / "large", (*settings, *experiment)) as sweep:
        sweep.finish()
        require(re.search(r"Submitted SLURM job \d+, \d+;", sweep.output), sweep.output)
    require(len(sweeps.fingerprint_runs(out)) == 4, "a run is missing")
    print_row(
        "4 runs under `MaxArraySize=3`, from an experiment file", "two submissions; all finished"
    )


def print_row(check: str, result: str) -> None:
    print(f"| {check} | {result} |", flush=True)


def main() -> None:
    if sys.argv[1:] != ["--inside"]:
        isolated = ["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = ["unshare", *isolated, sys.executable, "-m", "benchmarks.slurm", "--inside"]
        os.execvp("unshare", command)
    require(os.getpid() == 1, "the cluster must have namespaces of its own")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        start_cluster(root := Path(name))
        print(f"| On {run_command('sinfo', '--version')} | Result |\n|---|---|")
        check_requeue(root)
        check_large_sweep(root)
        check_failures(root)


if __name__ == "__main__":
    main()
