"""The LightningModule that trains a Seq2Seq network."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adamw import adamw

from models.metrics import Ratio
from models.replay import Batch, ReplayedStep
from sopa.nn.search import decode_greedy
from sopa.nn.seq2seq import Seq2Seq
from sopa.nn.vocabulary import PAD, UNKNOWN

_BETA1 = 0.9
WARMUP_SHARE = 0.1
"""The share of a linear schedule's updates during which the learning rate rises."""


def compute_linear_factor(update_index: int, update_count: int) -> float:
    """Return the factor of the learning rate: it rises from 0 to 1, then falls to 0."""
    progress = min(1.0, (update_index + 0.5) / update_count)
    return min(progress / WARMUP_SHARE, (1 - progress) / (1 - WARMUP_SHARE))


def compute_loss(logits: Tensor, action_ids: Tensor, reduction: str = "mean") -> Tensor:
    """Return the loss of `logits` [B, U, V] for `action_ids` [B, U], ignoring padding."""
    return functional.cross_entropy(
        logits.flatten(0, 1), action_ids.flatten(), ignore_index=PAD, reduction=reduction
    )


def _flatten_parameters(network: nn.Module) -> Tensor:
    """Make the parameters of `network` views of one vector, and return the vector."""
    vector = parameters_to_vector(network.parameters()).detach()
    vector_to_parameters(vector, network.parameters())
    return vector


class Transducer(LightningModule):
    """Trains a copy of `network`; `network` holds the moving average and is evaluated.

    `average` is the decay of the moving average per step; at 0, `network` equals the copy. `clip`
    is the maximum gradient norm; 0 disables clipping. `train_loss`, `dev_loss` and `dev_accuracy`
    are logged once per epoch. Unless `schedule_epochs` is 0, the learning rate rises to `lr` and
    falls to 0 over that many epochs, or over the Trainer's `max_epochs` if those are fewer.

    Framework overhead would be a fifth of a step's time. To reduce it, `training_step` takes a list
    of batches and updates after each, and the optimizer receives all weights as one vector.
    """

    def __init__(
        self,
        network: Seq2Seq,
        lr: float,
        weight_decay: float = 0.0,
        clip: float = 0.0,
        average: float = 0.0,
        schedule_epochs: int = 0,
        beta2: float = 0.999,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.network, self.learner = network.eval(), deepcopy(network).train()
        self.lr, self.weight_decay, self.clip, self.average = lr, weight_decay, clip, average
        self.schedule_epochs, self.update_count = schedule_epochs, 0
        self.beta2, self.lr_factor = beta2, 1.0
        """The schedule's factor for the last update."""
        self.train_loss, self.dev_loss, self.dev_accuracy = Ratio(), Ratio(), Ratio()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # Flatten here, because moving the module to the device replaces the weight tensors.
        self._averaged_weights = _flatten_parameters(self.network)
        self._learner_weights = _flatten_parameters(self.learner)
        self._parameter_list = list(self.learner.parameters())
        return torch.optim.AdamW(
            [self._learner_weights],
            self.lr,
            (_BETA1, self.beta2),
            weight_decay=self.weight_decay,
            fused=True,
        )

    @property
    def _datamodule(self) -> Any:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    def on_train_start(self) -> None:
        self.prepare_step(self.trainer.optimizers[0], self._datamodule.batch_size)

    def prepare_step(self, optimizer: torch.optim.Optimizer, batch_size: int) -> None:
        """Bind the step to the state of `optimizer`, which may come from a checkpoint."""
        weights = self._learner_weights
        state = optimizer.state[weights]
        state.setdefault("step", weights.new_zeros(()))
        for name in ("exp_avg", "exp_avg_sq"):
            state.setdefault(name, torch.zeros_like(weights))
        self._moments = state["exp_avg"], state["exp_avg_sq"], state["step"]
        # Tensors, because a CUDA graph would replay a Python number unchanged.
        self._step_lr, self._average_weight = weights.new_zeros(()), weights.new_zeros(())
        self.step: Callable[[Batch], Tensor] = self.run_step
        if weights.is_cuda:
            self.step = ReplayedStep(self.run_step, self.list_step_state(), batch_size)

    def list_step_state(self) -> list[Tensor]:
        """Return the tensors that `run_step` changes."""
        return [self._learner_weights, self._averaged_weights, *self._moments]

    def run_step(self, batch: Batch) -> Tensor:
        """Update the weights and their average, and return the loss. No value reaches the host."""
        (symbols, lengths, features), target = batch
        loss = compute_loss(self.learner(symbols, lengths, target[:, :-1], features), target[:, 1:])
        gradients = torch.autograd.grad(loss, self._parameter_list, materialize_grads=True)
        gradient = torch.cat([part.flatten() for part in gradients])
        if self.clip:
            gradient /= (gradient.dot(gradient).sqrt() / self.clip).clamp(min=1)
        # The function, because the optimizer's own `step` takes longer than the update itself.
        mean, mean_square, step_count = self._moments
        adamw(
            [self._learner_weights],
            [gradient],
            [mean],
            [mean_square],
            [],
            [step_count],
            fused=True,
            amsgrad=False,
            beta1=_BETA1,
            beta2=self.beta2,
            lr=self._step_lr,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        self._averaged_weights.lerp_(self._learner_weights, self._average_weight)
        return loss.detach()

    def update_weights(self, batch: Batch, lr: float) -> Tensor:
        """Take one step at the learning rate `lr`, and return the loss."""
        self.update_count += 1
        self._step_lr.fill_(lr)
        # Warm up the decay, so that the initial weights quickly lose their influence.
        self._average_weight.fill_(max(1 - self.average, 9 / (self.update_count + 9)))
        return self.step(batch)

    def training_step(self, batches: list[Batch]) -> None:
        lr, losses = self.trainer.optimizers[0].param_groups[0]["lr"], []
        epoch_count = min(self.schedule_epochs, self.trainer.max_epochs or 0)
        total_count = epoch_count * self._datamodule.batches_per_epoch
        for batch in batches:
            if total_count:
                self.lr_factor = compute_linear_factor(self.update_count, total_count)
            losses.append(self.update_weights(batch, lr * self.lr_factor))
        self.train_loss.update(torch.stack(losses).sum(), len(losses))

    def validation_step(self, item: tuple[Batch, Sequence[int]]) -> None:
        (source, target), row_indices = item
        encoded, expected = self.network.encode(*source), target[:, 1:]
        logits = self.network.decode(target[:, :-1], encoded).logits
        # Greedy search emits the target's actions if and only if every teacher-forced argmax does.
        is_correct = ((logits.argmax(2) == expected) | (expected == PAD)).all(1)
        correct_count = is_correct.sum()
        if not self.network.decoder.emits_symbols and not is_correct.all():
            # Other actions can give the same output.
            indices = (~is_correct).nonzero()[:, 0]
            rows = [row_indices[index] for index in indices.tolist()]
            outputs = self.network.detokenize_targets(
                [self._datamodule.dev_sources[row] for row in rows],
                decode_greedy(self.network, encoded.select(indices)).ids,
            )
            targets = (self._datamodule.dev_targets[row] for row in rows)
            correct_count += sum(map(str.__eq__, outputs, targets))
        self.dev_accuracy.update(correct_count, len(is_correct))
        # An out-of-vocabulary symbol makes the word incorrect, but its loss is infinite: mask it.
        masked_target = expected.masked_fill(expected == UNKNOWN, PAD)
        loss = compute_loss(logits, masked_target, "sum")
        self.dev_loss.update(loss, (masked_target != PAD).sum())

    def on_validation_epoch_end(self) -> None:
        for name in ("train_loss", "dev_loss", "dev_accuracy"):
            metric = getattr(self, name)
            if metric.update_called:
                self.log(name, metric.compute().item())
            metric.reset()

    def get_extra_state(self) -> int:
        return self.update_count

    def set_extra_state(self, state: int) -> None:
        self.update_count = state
