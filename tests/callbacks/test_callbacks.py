"""Test the callbacks on a module with scripted dev metrics."""

import errno
import tempfile
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Callback, LightningModule

from callbacks.best import BestWeights
from callbacks.checkpoint import EpochCheckpoint
from callbacks.decay import PlateauDecay
from callbacks.history import HistoryWriter
from callbacks.stopping import ConvergenceStopping, DivergenceCheck, PlateauStopping
from sopa.errors import SopaError
from sopa_morph.training.fit import build_trainer

BATCHES = range(3)


class ScriptedModule(LightningModule):
    """A module with dropout that logs the given metrics, then repeats the last values."""

    def __init__(self, losses, accuracies):
        super().__init__()
        self.network = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(8, 1))
        self.losses, self.accuracies = losses, accuracies
        self.weights_by_epoch = {}

    def training_step(self, batch):
        return self.network(torch.ones(4, 8)).square().mean()

    def validation_step(self, batch):
        self.weights_by_epoch[self.current_epoch + 1] = self.network[1].weight.clone()
        self.log("train_loss", 1.0, batch_size=1)
        for name, script in (("dev_loss", self.losses), ("dev_accuracy", self.accuracies)):
            self.log(name, float(script[min(self.current_epoch, len(script) - 1)]), batch_size=1)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.125)


class CrashAtStep(Callback):
    def __init__(self, step):
        self.step = step

    def on_train_batch_end(self, trainer, *_):
        if trainer.global_step == self.step:
            raise InterruptedError


def fit_scripted_module(directory, *script, extra_callbacks=(), max_epochs=50):
    torch.manual_seed(0)
    module = ScriptedModule(*script)
    history = HistoryWriter(directory / "history.csv", lambda row: None)
    best, checkpoint = BestWeights(module.network), EpochCheckpoint(directory / "checkpoint.pt")
    plateau_callbacks = [PlateauStopping(5), PlateauDecay(4, 0.5)]
    callbacks = [DivergenceCheck(), history, *plateau_callbacks, best, checkpoint, *extra_callbacks]
    trainer = build_trainer({"accelerator": "cpu", "max_epochs": max_epochs}, 0, callbacks)
    trainer.fit(module, BATCHES, BATCHES[:1], ckpt_path=checkpoint.get_resume_path())
    return module, history.rows, best.best


pytestmark = pytest.mark.filterwarnings("ignore:::pytorch_lightning", "ignore:.*srun")


@pytest.mark.parametrize(
    ("losses", "accuracies", "epochs"),
    [
        ([1], [0], 6),
        ([1], range(8), 13),  # Only the accuracy improves.
        (range(8, 0, -1), [0], 13),  # Only the loss improves.
        ([5, 5, 5, 5, 5, 4], [0], 11),
    ],
)
def test_training_stops_when_loss_and_accuracy_plateau(tmp_path, losses, accuracies, epochs):
    assert len(fit_scripted_module(tmp_path, losses, accuracies)[1]) == epochs


def test_lr_halves_after_four_epochs_without_lower_loss(tmp_path):
    _, rows, _ = fit_scripted_module(tmp_path, [1], range(99), max_epochs=10)
    assert [row["lr"] * 8 for row in rows] == [1] * 5 + [0.5] * 4 + [0.25]


def test_best_model_is_selected_by_accuracy_then_loss(tmp_path):
    module, _, best = fit_scripted_module(tmp_path, [5, 4, 3, 1], [0, 9, 9, 2])
    assert best["epoch"] == 3
    assert torch.equal(module.network[1].weight, module.weights_by_epoch[3])
    assert not torch.equal(module.weights_by_epoch[3], module.weights_by_epoch[4])


@pytest.mark.parametrize("step", [2, 4, 14, 17, 25])
def test_resumed_run_matches_uninterrupted_run(tmp_path, step):
    """Cover crashes mid-epoch, after the best epoch and across an lr decay, with dropout."""
    script = [1], [0, 1, 2, 3]
    uninterrupted, rows, best = fit_scripted_module(tmp_path / "whole", *script)
    with pytest.raises(InterruptedError):
        fit_scripted_module(tmp_path, *script, extra_callbacks=[CrashAtStep(step)])
    resumed, resumed_rows, resumed_best = fit_scripted_module(tmp_path, *script)
    assert min(resumed.weights_by_epoch) == (step - 1) // len(BATCHES) + 1
    assert [row["lr"] for row in resumed_rows] == [row["lr"] for row in rows]
    assert torch.equal(resumed.weights_by_epoch[9], uninterrupted.weights_by_epoch[9])
    assert resumed_best["epoch"] == best["epoch"] == 4
    assert torch.equal(resumed.network[1].weight, uninterrupted.network[1].weight)


@pytest.mark.parametrize("max_epochs", [3, 50])
def test_finished_run_does_not_resume_training(tmp_path, max_epochs):
    first, rows, _ = fit_scripted_module(tmp_path, [1], [0], max_epochs=max_epochs)
    rerun, rerun_rows, _ = fit_scripted_module(tmp_path, [1], [0], max_epochs=max_epochs)
    assert not rerun.weights_by_epoch
    assert rerun_rows == rows
    assert torch.equal(rerun.network[1].weight, first.network[1].weight)


def test_nan_loss_raises_and_is_not_saved(tmp_path):
    with pytest.raises(SopaError, match="diverged in epoch 3: dev_loss is NaN"):
        fit_scripted_module(tmp_path, [2, 1, float("nan")], [0])
    assert min(fit_scripted_module(tmp_path, [1], [0])[0].weights_by_epoch) == 3


def test_checkpoint_is_written_in_target_directory_and_permission_error_propagates(
    tmp_path, monkeypatch
):
    replace = Path.replace

    def replace_or_raise(source, target):
        assert source.parent == target.parent != Path(tempfile.gettempdir())
        if target.name == "checkpoint.pt":
            raise PermissionError(errno.EXDEV, "permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_or_raise)
    with pytest.raises(PermissionError):
        fit_scripted_module(tmp_path, [1], [0])


def test_corrupt_checkpoint_restarts_training(tmp_path, caplog):
    fit_scripted_module(tmp_path, [1], [0], max_epochs=2)
    (tmp_path / "checkpoint.pt").write_bytes((tmp_path / "checkpoint.pt").read_bytes()[:500])
    assert min(fit_scripted_module(tmp_path, [1], [0])[0].weights_by_epoch) == 1
    assert "restarts" in caplog.text


@pytest.mark.parametrize(("last_accuracy", "epoch"), [(0.79, 3), (0.7, 2)])
def test_last_epoch_of_a_schedule_wins_within_a_standard_error(tmp_path, last_accuracy, epoch):
    module = ScriptedModule([1], [0.5, 0.8, last_accuracy])
    best = BestWeights(module.network, dev_row_count=400)
    callbacks = [best, EpochCheckpoint(tmp_path / "checkpoint.pt")]
    build_trainer({"accelerator": "cpu", "max_epochs": 3}, 0, callbacks).fit(module, BATCHES, [0])
    assert best.best["epoch"] == epoch


@pytest.mark.parametrize(("dev_row_count", "epochs"), [(2000, 2), (20, 50)])
def test_training_stops_at_a_perfect_score_on_a_large_dev_set(tmp_path, dev_row_count, epochs):
    for _ in range(2):  # The second call resumes.
        callbacks = [ConvergenceStopping(dev_row_count)]
        script = range(99, 0, -1), [0.9, 0.999]
        assert len(fit_scripted_module(tmp_path, *script, extra_callbacks=callbacks)[1]) == epochs
