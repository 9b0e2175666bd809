"""Stop training when the dev metrics stop improving, or fail when the loss is not finite."""

import math
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from sopa.errors import SopaError

CONVERGED_ACCURACY, MIN_CONVERGENCE_ROWS = 0.9974, 400


class PlateauCounter:
    """Counts the epochs since a dev metric last improved."""

    def __init__(self, metric: str, higher_is_better: bool) -> None:
        self.metric, self.sign = metric, 1 if higher_is_better else -1
        self.best, self.epoch_count = -math.inf, 0

    def update(self, trainer: Trainer) -> int:
        value = self.sign * float(trainer.callback_metrics[self.metric])
        self.epoch_count = 0 if value > self.best else self.epoch_count + 1
        self.best = max(self.best, value)
        return self.epoch_count

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "epochs": self.epoch_count}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best, self.epoch_count = state_dict["best"], state_dict["epochs"]


class PlateauStopping(Callback):
    """Stop when neither dev loss nor dev accuracy has improved for `patience` epochs.

    Two instances of Lightning's `EarlyStopping` would stop when either metric reaches a plateau.
    """

    state_key = "StopWhenBothStall"  # Stored in checkpoints.

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.counters = [
            PlateauCounter("dev_loss", higher_is_better=False),
            PlateauCounter("dev_accuracy", higher_is_better=True),
        ]

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        for counter in self.counters:
            counter.update(trainer)
        self._stop_on_plateau(trainer)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning does not restore should_stop, so a resumed run would train one more epoch.
        self._stop_on_plateau(trainer)

    def _stop_on_plateau(self, trainer: Trainer) -> None:
        if all(counter.epoch_count >= self.patience for counter in self.counters):
            trainer.should_stop = True

    def state_dict(self) -> dict[str, Any]:
        return {counter.metric: counter.state_dict() for counter in self.counters}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for counter in self.counters:
            counter.load_state_dict(state_dict[counter.metric])


class ConvergenceStopping(Callback):
    """Stop once the dev accuracy leaves nothing measurable to gain, as in copying."""

    state_key = "ConvergenceStopping"  # Stored in checkpoints.

    def __init__(self, dev_row_count: int) -> None:
        self.is_enabled, self.has_converged = dev_row_count >= MIN_CONVERGENCE_ROWS, False

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        accuracy = float(trainer.callback_metrics["dev_accuracy"])
        self.has_converged = self.is_enabled and accuracy >= CONVERGED_ACCURACY
        trainer.should_stop |= self.has_converged

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop |= self.has_converged

    def state_dict(self) -> dict[str, Any]:
        return {"has_converged": self.has_converged}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.has_converged = state_dict["has_converged"]


class DivergenceCheck(Callback):
    """Raise before an epoch whose loss is NaN or infinite is saved."""

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        for name in ("train_loss", "dev_loss"):
            if not math.isfinite(loss := float(trainer.callback_metrics[name])):
                raise SopaError(
                    f"Training diverged in epoch {trainer.current_epoch + 1}: {name} is "
                    f"{'NaN' if math.isnan(loss) else loss}. Lower optimizer.lr."
                )
