"""Estimate by gradient how much the removal of each match would lower an output's log-odds.

Effects are in log-odds because, unlike a probability, they do not saturate at high confidence.
"""

import torch
from torch import Tensor
from torch.nn import functional

from sopa.nn.encoders.base import Encoded
from sopa.nn.ensemble import list_members
from sopa.nn.network import Network
from sopa.nn.readouts import RunningReadout
from sopa.nn.vocabulary import END, PAD, START, UNKNOWN
from sopa.scan import Scan

_MAX_LOG_ODDS = 200.0
"""Keeps log-odds finite where a symbol has no competitor. Padding gets twice this value."""


def compute_symbol_log_odds(
    network: Network,
    ending: Tensor,
    best: Tensor,
    lengths: Tensor,
    outputs: Tensor,
    features: Tensor | None = None,
) -> Tensor:
    """Return `compute_decoded_log_odds` for a scan's scores [B, T, P]."""
    encoded = network.encode_scores(ending, best, lengths, features)
    return compute_decoded_log_odds(network, encoded, outputs)


def compute_decoded_log_odds(network: Network, encoded: Encoded, outputs: Tensor) -> Tensor:
    """Return the log-odds [B, U] of each action of `outputs` [B, U], given the preceding ones."""
    previous = functional.pad(outputs[:, :-1], (1, 0), value=START)
    logits = network.decode(previous, encoded).logits
    is_ignored = (outputs == PAD) | (outputs == UNKNOWN)
    target_ids = outputs.masked_fill(is_ignored, END)[:, :, None]
    # An ignored position gets END, which the edit decoder forbids inside the word.
    target_logits = logits.gather(2, target_ids).masked_fill(is_ignored[:, :, None], 0.0)
    other_logsumexp = logits.scatter(
        2, target_ids, target_logits.detach() - _MAX_LOG_ODDS
    ).logsumexp(2)
    return (target_logits[:, :, 0] - other_logsumexp).masked_fill(is_ignored, 2 * _MAX_LOG_ODDS)


def compute_output_log_odds(log_odds: Tensor) -> Tensor:
    """Return the log-odds [B] of whole outputs from their symbols' `log_odds` [B, U]."""
    # 1 - p is the sum over positions of the probability that the first error occurs there. That sum
    # stays accurate where 1 - p would round to zero.
    log_correct = functional.logsigmoid(log_odds)
    log_error = (log_correct.cumsum(1) - log_correct + functional.logsigmoid(-log_odds)).logsumexp(
        1
    )
    return log_correct.sum(1) - log_error


def compute_running_maximum(ending: Tensor) -> Tensor:
    """Recompute `Scan.best` from `ending` [B, T, P] after matches have been removed."""
    best = ending.clone()
    # Several times faster than `cummax`.
    for t in range(1, best.shape[1]):
        torch.maximum(best[:, t], best[:, t - 1], out=best[:, t])
    return best


def _compute_running_argmax(best: Tensor) -> Tensor:
    """Return the end position of the match that attains each score in `best` [B, T, P]."""
    positions = torch.zeros_like(best, dtype=torch.long)
    for t in range(1, best.shape[1]):
        positions[:, t] = positions[:, t - 1].masked_fill(best[:, t] > best[:, t - 1], t)
    return positions


class GradientProbe:
    """Decodes a batch once, then estimates each match's effect on any part of the output."""

    def __init__(
        self,
        network: Network,
        scan: Scan,
        lengths: Tensor,
        outputs: Tensor,
        features: Tensor | None = None,
    ) -> None:
        # Removal sets the readout's input, f(score), to 0. To first order that is a step of f / f'
        # in the score: 1 for the paper's exp, and the score itself for a rectifier.
        ending, best = scan.ending.detach(), scan.best.detach()
        is_exponential = isinstance(list_members(network)[0].encoder.readout, RunningReadout)
        self._steps = None if is_exponential else ending.relu()
        self._best_positions = _compute_running_argmax(best)
        self._scores = ending.requires_grad_(), best.requires_grad_()
        with torch.enable_grad():
            self.log_odds = compute_symbol_log_odds(
                network, *self._scores, lengths, outputs, features
            )
            self._output_log_odds = compute_output_log_odds(self.log_odds)

    def estimate_output_effects(self) -> Tensor:
        """Estimate the drop [B, T, P] in the whole output's log-odds without each match."""
        return self._estimate_effects(self._output_log_odds, torch.ones_like(self._output_log_odds))

    def estimate_symbol_effects(self, mask: Tensor) -> Tensor:
        """Estimate the drop [B, T, P] in the summed log-odds of the symbols in `mask` [B, U]."""
        return self._estimate_effects(self.log_odds, mask.to(self.log_odds.dtype))

    def _estimate_effects(self, objective: Tensor, weights: Tensor) -> Tensor:
        ending_gradient, best_gradient = torch.autograd.grad(
            objective, self._scores, weights, retain_graph=True, materialize_grads=True
        )
        gradient = ending_gradient.scatter_add_(1, self._best_positions, best_gradient)
        return gradient if self._steps is None else gradient.mul_(self._steps)
