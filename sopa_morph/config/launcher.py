"""The `hydra/launcher` group, as structured configs: where the jobs of a sweep run."""

from dataclasses import dataclass, field
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from sopa.errors import SopaError
from sopa_morph.config.errors import translate_config_errors


@dataclass
class LocalLauncher:
    """Worker processes on this machine. -1 means one for each core, and -2 one fewer."""

    n_jobs: int = -1

    def __post_init__(self) -> None:
        if self.n_jobs == 0:
            raise SopaError("hydra.launcher.n_jobs must be 1 or more, or -1 for every core, got 0.")


@dataclass
class SlurmLauncher:
    """Job arrays on a SLURM cluster. The names are those of Hydra's submitit plugin."""

    name: str = "sopa-morph"
    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    exclude: str | None = None
    comment: str | None = None
    cpus_per_task: int | None = 1
    cpus_per_gpu: int | None = None
    gres: str | None = None
    gpus_per_node: int | None = None
    gpus_per_task: int | None = None
    mem_gb: int | None = 2
    mem_per_cpu: str | None = None
    mem_per_gpu: str | None = None
    nodes: int = 1
    tasks_per_node: int = 1
    timeout_min: int = 60
    signal_delay_s: int = 30
    max_num_timeout: int = 20
    array_parallelism: int = 256
    stderr_to_stdout: bool = True
    setup: list[str] | None = None
    additional_parameters: dict[str, Any] = field(default_factory=lambda: {"requeue": True})

    def __post_init__(self) -> None:
        if (self.nodes, self.tasks_per_node) != (1, 1):
            raise SopaError(
                "A run is one task, so hydra.launcher.nodes and tasks_per_node must be 1, "
                f"got {self.nodes} and {self.tasks_per_node}."
            )


type Launcher = LocalLauncher | SlurmLauncher


def register_launchers() -> None:
    """Register each launcher under this project's name and under that of Hydra's plugin."""
    for name in ("local", "joblib"):
        ConfigStore.instance().store(name, LocalLauncher, "hydra/launcher")
    for name in ("slurm", "submitit_slurm"):
        ConfigStore.instance().store(name, SlurmLauncher, "hydra/launcher")


def parse_launcher(hydra: DictConfig) -> Launcher:
    """Return the launcher that a composed `hydra` node selects."""
    if not hydra.sweeper._target_.endswith(".BasicSweeper"):
        raise SopaError(
            "hydra/sweeper cannot be changed. List the values to try, as in a,b,c, "
            "or search an interval(low,high) with search.trials=N."
        )
    with translate_config_errors():
        launcher = OmegaConf.to_object(hydra.launcher)
    if isinstance(launcher, LocalLauncher | SlurmLauncher):
        return launcher
    if (name := hydra.runtime.choices["hydra/launcher"]) != "basic":
        raise SopaError(f"hydra/launcher must be local, basic or slurm, got {name}.")
    return LocalLauncher(n_jobs=1)
