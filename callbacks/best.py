"""Keep the weights of the epoch with the highest dev accuracy."""

from math import sqrt
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from torch import nn


class BestWeights(Callback):
    """Restore the best weights to `network` after fitting. The lower dev loss breaks a tie.

    A schedule that ends at a learning rate of 0 makes its last epoch the most reliable. Given
    `dev_row_count`, a later epoch therefore wins unless it is a standard error below the best.

    The weights are part of this callback's state, so one checkpoint holds both the last and the
    best epoch, and a kill cannot make the two inconsistent.
    """

    state_key = "KeepBest"  # Stored in checkpoints.

    def __init__(self, network: nn.Module, dev_row_count: int | None = None) -> None:
        self.network, self.dev_row_count = network, dev_row_count
        self.best: dict[str, Any] = {}
        """`epoch`, `dev_accuracy`, `dev_loss` and `weights`; empty before the first epoch."""

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        accuracy, loss = (float(trainer.callback_metrics[m]) for m in ("dev_accuracy", "dev_loss"))
        highest = max(accuracy, self.best.get("highest_accuracy", 0.0))
        if self.best and not self._is_preferred(accuracy, loss, highest):
            return
        weights = self.network.state_dict()
        self.best = {
            "epoch": trainer.current_epoch + 1,
            "dev_accuracy": accuracy,
            "dev_loss": loss,
            "highest_accuracy": highest,
            "weights": {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()},
        }

    def _is_preferred(self, accuracy: float, loss: float, highest: float) -> bool:
        if self.dev_row_count is None:
            return (accuracy, -loss) > (self.best["dev_accuracy"], -self.best["dev_loss"])
        # At least one row, since the standard error of a perfect score is 0.
        row_margin = max(1.0, sqrt(highest * (1 - highest) * self.dev_row_count))
        return (highest - accuracy) * self.dev_row_count <= row_margin + 1e-3

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.best:
            self.network.load_state_dict(self.best["weights"])

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict
