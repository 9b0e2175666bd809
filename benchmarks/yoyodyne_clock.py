"""A callback for Yoyodyne's own environment: it times epochs and stops at a dev accuracy."""

import json
import time
from pathlib import Path

from lightning.pytorch import Callback, LightningModule, Trainer


class EpochTimer(Callback):
    def __init__(self, path: str, target_accuracy: float) -> None:
        self.path, self.target_accuracy = Path(path), target_accuracy
        self.rows: list[dict[str, float]] = []
        self.start_time = 0.0

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.start_time = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        accuracy = float(trainer.callback_metrics["val_accuracy"])
        self.rows.append(
            {"seconds": time.perf_counter() - self.start_time, "dev_accuracy": accuracy}
        )
        self.path.write_text(json.dumps(self.rows))
        trainer.should_stop = accuracy >= self.target_accuracy
