"""Reduce the learning rate when the dev loss reaches a plateau."""

from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from callbacks.stopping import PlateauCounter


class PlateauDecay(Callback):
    """Multiply the learning rate by `factor` after `patience` epochs without a lower dev loss.

    torch's `ReduceLROnPlateau` would wait `patience + 1` epochs.
    """

    state_key = "DecayOnPlateau"  # Stored in checkpoints.

    def __init__(self, patience: int, factor: float) -> None:
        self.patience, self.factor = patience, factor
        self.counter = PlateauCounter("dev_loss", higher_is_better=False)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.counter.update(trainer) < self.patience:
            return
        self.counter.epoch_count = 0
        for optimizer in trainer.optimizers:
            for group in optimizer.param_groups:
                group["lr"] *= self.factor

    def state_dict(self) -> dict[str, Any]:
        return self.counter.state_dict()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.counter.load_state_dict(state_dict)
