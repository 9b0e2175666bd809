"""Save checkpoints from which a resumed run reproduces an uninterrupted one exactly."""

import logging
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import CheckpointIO

from sopa.errors import SopaError
from sopa.storage import load_record, save_record

CHECKPOINT_KIND = "training checkpoint"

log = logging.getLogger(__name__)


class AtomicCheckpointIO(CheckpointIO):
    """Atomic writes: Lightning's writer may copy over the old file, and ignores PermissionError."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        save_record(Path(path), CHECKPOINT_KIND, checkpoint)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return load_record(Path(path), CHECKPOINT_KIND)

    def remove_checkpoint(self, path: Any) -> None:
        Path(path).unlink(missing_ok=True)


class EpochCheckpoint(Checkpoint):
    """Saves at the end of each epoch only, including the RNG state that dropout uses.

    As a `Checkpoint`, it runs after the other callbacks, so it saves their state for this epoch.
    """

    state_key = "SaveEveryEpoch"  # Stored in checkpoints.

    def __init__(self, path: Path) -> None:
        self.path = path
        self._rng_states: dict[str, torch.Tensor] = {}

    def get_resume_path(self) -> Path | None:
        """Return the checkpoint path, or None if the file is missing or invalid."""
        if not self.path.exists():
            return None
        try:
            load_record(self.path, CHECKPOINT_KIND)
        except SopaError as error:
            log.warning("%s Training restarts from the first epoch.", error)
            return None
        return self.path

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if "cpu" in self._rng_states:
            torch.set_rng_state(self._rng_states["cpu"])
        device = pl_module.device
        if device.type != "cpu" and device.type in self._rng_states:
            torch.get_device_module(device).set_rng_state(self._rng_states[device.type], device)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._rng_states = {"cpu": torch.get_rng_state()}
        if (device := pl_module.device).type != "cpu":
            self._rng_states[device.type] = torch.get_device_module(device).get_rng_state(device)
        trainer.save_checkpoint(self.path, weights_only=False)

    def state_dict(self) -> dict[str, Any]:
        return self._rng_states

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._rng_states = state_dict
