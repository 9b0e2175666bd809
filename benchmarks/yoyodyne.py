"""Yoyodyne's soft-attention LSTM at the paper's sizes, in an environment of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from sopa.data.dataset import Dataset
from tests.support.sweeps import ROOT

ENVIRONMENT = ROOT / ".venv-yoyodyne"
PROGRAM = ENVIRONMENT / "bin/yoyodyne"
VERSION = "0.5.26"
# Its declared requirements, without torchvision and torchaudio, which it never imports.
REQUIREMENTS = (
    "jsonargparse[signatures]==4.55.0 lightning==2.6.6 maxwell==0.2.6 omegaconf rich wandb"
)

LSTM = {"embedding_size": 50, "hidden_size": 64, "layers": 1, "dropout": 0.0, "bidirectional": True}
MODEL = {
    "embedding_size": 50,
    "decoder_hidden_size": 64,
    "decoder_dropout": 0.0,
    "source_encoder": {"class_path": "yoyodyne.models.modules.LSTMEncoder", "init_args": LSTM},
}


def install_peer() -> None:
    if PROGRAM.exists():
        return
    # Yoyodyne requires Python below 3.15. It gets the same torch through the constraints.
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--clear", "--python", ">=3.12,<3.15", ENVIRONMENT], check=True)
    pip = [*uv, "pip", "install", "--python", ENVIRONMENT, "-c", ROOT / "constraints.txt"]
    for packages in (["torch"], REQUIREMENTS.split(), ["--no-deps", f"yoyodyne=={VERSION}"]):
        subprocess.run([*pip, *packages], check=True)


class Yoyodyne:
    """One lemmatizer, kept in `directory`."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir()
        self.directory = directory

    def _build_command(
        self, action: str, data: dict, model: dict, trainer: dict, **sections: Any
    ) -> list[str]:
        config = {
            "seed_everything": 0,
            "data": {"model_dir": str(self.directory), **data},
            "model": {
                "class_path": "yoyodyne.models.SoftAttentionLSTMModel",
                "init_args": MODEL | model,
            },
            "trainer": {
                "accelerator": "cpu",
                "enable_progress_bar": False,
                "num_sanity_val_steps": 0,
                "logger": {"class_path": "lightning.pytorch.loggers.CSVLogger"},
                **trainer,
            },
            "checkpoint": {"dirpath": str(self.directory), "filename": "model"},
            **sections,
        }
        path = self.directory / f"{action}.json"
        path.write_text(json.dumps(config))
        return [str(PROGRAM), action, "--config", str(path)]

    def fit(
        self, dataset: Dataset, target_accuracy: float, epochs: int, lr: float
    ) -> list[dict[str, float]]:
        """Train until `target_accuracy`; return each epoch's `seconds` and `dev_accuracy`."""
        data: dict[str, Any] = {"source_col": 2, "target_col": 1, "batch_size": 64}
        for name, rows in (("train", dataset.train), ("val", dataset.dev)):
            path = self.directory / f"{name}.tsv"
            path.write_text("".join(f"{row.lemma}\t{row.form}\n" for row in rows), "utf-8")
            data[name] = str(path)
        history = self.directory / "history.json"
        timer = {
            "class_path": "benchmarks.yoyodyne_clock.EpochTimer",
            "init_args": {"path": str(history), "target_accuracy": target_accuracy},
        }
        adam = {"class_path": "yoyodyne.optimizers.Adam", "init_args": {"lr": lr}}
        trainer = {"max_epochs": epochs, "callbacks": [timer]}
        command = self._build_command("fit", data, {"optimizer": adam}, trainer)
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        subprocess.run(command, check=True, env=environment, stdout=sys.stderr)
        return json.loads(history.read_text())

    def build_predict_command(self, words: Path, beam: int, batch_size: int) -> list[str]:
        data = {"predict": str(words), "source_col": 1, "target_col": 0, "batch_size": batch_size}
        return self._build_command(
            "predict",
            data,
            {"beam_width": beam},
            {},
            prediction={"path": str(self.directory / "predictions.txt")},
            ckpt_path=str(self.directory / "model.ckpt"),
        )
