"""Greedy decoding, and the probability of a given output."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sopa.nn.batching import batch_by_length
from sopa.nn.encoders.base import Encoded
from sopa.nn.network import Network
from sopa.nn.vocabulary import END, PAD, START


class DecodingResult(NamedTuple):
    ids: Tensor  # [B, U]; a row without END was truncated at the step limit
    log_probability: Tensor  # [B]


def compute_step_limits(lengths: Tensor) -> Tensor:
    """Return the maximum output length for each of `lengths`, independent of the batch."""
    return 2 * lengths + 32


@torch.no_grad()
def decode_greedy(network: Network, encoded: Encoded) -> DecodingResult:
    """Decode by selecting the most probable symbol at each step."""
    batch_size, limits = len(encoded.lengths), compute_step_limits(encoded.lengths)
    ids = limits.new_full((batch_size, int(limits.max())), PAD)
    total_scores = encoded.memory.new_zeros(batch_size)
    row_indices = torch.arange(batch_size, device=network.device)
    active = torch.ones_like(row_indices, dtype=torch.bool)
    previous_ids, state = torch.full_like(row_indices, START), None
    for step in range(ids.shape[1]):
        logits, state = network.decode(previous_ids[:, None], encoded, state)
        score, previous_ids = logits[:, 0].log_softmax(1).max(1)
        ids[row_indices, step] = torch.where(active, previous_ids, PAD)
        total_scores[row_indices] += torch.where(active, score, 0.0)
        active &= (previous_ids != END) & (step + 1 < limits)
        active_count = int(active.sum())
        if not active_count:
            break
        # Removing finished words copies the encoder memory, so do it only once 30% are finished.
        if active_count < 0.7 * len(row_indices):
            active_indices = active.nonzero()[:, 0]
            row_indices = row_indices[active_indices]
            active = active[active_indices]
            limits = limits[active_indices]
            previous_ids = previous_ids[active_indices]
            encoded = encoded.select(active_indices)
            state = network.reorder_state(state, active_indices)
    return DecodingResult(ids[:, : step + 1], total_scores)


@torch.no_grad()
def predict_words(network: Network, words: Sequence[str]) -> list[str]:
    """Return the greedy output for each word, as text."""
    outputs = [""] * len(words)
    for indices in batch_by_length(list(map(network.task.split_source, words))):
        sources = [words[index] for index in indices]
        result = decode_greedy(network, network.encode(*network.tokenize_sources(sources)))
        texts = network.detokenize_targets(sources, result.ids)
        for index, text in zip(indices.tolist(), texts, strict=True):
            outputs[index] = text
    return outputs


@torch.no_grad()
def compute_log_probabilities(network: Network, encoded: Encoded, outputs: Tensor) -> Tensor:
    """Return the log-probability [B] of `outputs` [B, U + 1], which include START and END."""
    log_probabilities = network.decode(outputs[:, :-1], encoded).logits.log_softmax(2)
    target_ids = outputs[:, 1:]
    return (
        log_probabilities.gather(2, target_ids[:, :, None])[:, :, 0]
        .masked_fill(target_ids == PAD, 0.0)
        .sum(1)
    )
