"""Write the training history: one row of `history.csv` per epoch."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from sopa.files import write_text

METRICS = ("train_loss", "dev_loss", "dev_accuracy")
COLUMNS = ("epoch", *METRICS, "lr", "seconds")


def write_history(path: Path, rows: Sequence[dict[str, float]]) -> None:
    lines = [COLUMNS, *([f"{row[name]:.6g}" for name in COLUMNS] for row in rows)]
    write_text(path, "".join(",".join(line) + "\n" for line in lines))


class HistoryWriter(Callback):
    """Rewrites the file after each epoch, counted from 1, and passes the new row to `on_row`."""

    state_key = "History"  # Stored in checkpoints.

    def __init__(self, path: Path, on_row: Callable[[dict[str, float]], None]) -> None:
        self.path, self.on_row = path, on_row
        self.rows: list[dict[str, float]] = []
        self._epoch_start_time = 0.0

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._epoch_start_time = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Measured from the end of the previous epoch, to include the time to save its checkpoint.
        start_time, self._epoch_start_time = self._epoch_start_time, time.perf_counter()
        row = {
            "epoch": trainer.current_epoch + 1,
            **{name: float(trainer.callback_metrics[name]) for name in METRICS},
            "lr": trainer.optimizers[0].param_groups[0]["lr"] * getattr(pl_module, "lr_factor", 1),
            "seconds": self._epoch_start_time - start_time,
        }
        self.rows.append(row)
        write_history(self.path, self.rows)
        self.on_row(row)

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        write_history(self.path, self.rows)

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.rows = state_dict["rows"]
