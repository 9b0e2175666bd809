"""Batched beam search."""

import torch

from sopa.nn.encoders.base import Encoded
from sopa.nn.network import Network
from sopa.nn.search import DecodingResult, compute_step_limits
from sopa.nn.vocabulary import END, PAD, START

NEGATIVE_INFINITY = float("-inf")


@torch.no_grad()
def decode_beam(network: Network, encoded: Encoded, width: int) -> DecodingResult:
    """Return the `width` best outputs per word, best first: ids [B, K, U] and scores [B, K].

    Scores are log-probabilities without length normalization. An unfilled beam slot scores minus
    infinity.
    """
    batch_size, device = len(encoded.lengths), network.device
    limits = compute_step_limits(encoded.lengths)
    all_ids = limits.new_full((batch_size, width, int(limits.max())), PAD)
    all_scores = encoded.memory.new_empty((batch_size, width))

    word_indices = torch.arange(batch_size, device=device)
    encoded = encoded.select(word_indices.repeat_interleave(width))
    state = None
    ids = limits.new_full((batch_size, width, 1), START)
    scores = torch.full_like(all_scores, NEGATIVE_INFINITY)
    scores[:, 0] = 0.0
    ended = torch.zeros_like(scores, dtype=torch.bool)
    # A finished hypothesis stays in the beam and is extended with PAD at log-probability 0.
    padding_scores = torch.full_like(network.forbidden, NEGATIVE_INFINITY)
    padding_scores[PAD] = 0.0

    for step in range(1, all_ids.shape[2] + 1):
        logits, state = network.decode(ids[:, :, -1].reshape(-1, 1), encoded, state)
        step_scores = logits.log_softmax(2).view(len(word_indices), width, -1)
        step_scores = torch.where(ended[:, :, None], padding_scores, step_scores)
        scores, flat_indices = (scores[:, :, None] + step_scores).flatten(1).topk(width, 1)
        symbol = flat_indices % len(padding_scores)
        parent = (
            flat_indices // len(padding_scores)
            + width * torch.arange(len(word_indices), device=device)[:, None]
        )
        ids = torch.cat([ids.flatten(0, 1)[parent], symbol[:, :, None]], 2)
        ended = (symbol == END) | (symbol == PAD) | (scores == NEGATIVE_INFINITY)
        ended |= (step >= limits)[:, None]

        done = ended.all(1)
        # Removing finished words copies the encoder memory, so do it only once 30% are finished.
        if int(done.sum()) > 0.3 * len(word_indices):
            all_ids[word_indices[done], :, :step] = ids[done, :, 1:]
            all_scores[word_indices[done]] = scores[done]
            if done.all():
                break
            word_indices, limits, ids, scores, ended, parent = (
                tensor[~done] for tensor in (word_indices, limits, ids, scores, ended, parent)
            )
            encoded = encoded.select(parent.flatten())
        state = network.reorder_state(state, parent.flatten())
    # An unfilled slot contains actions that the decoder forbids.
    all_ids[all_scores == NEGATIVE_INFINITY] = PAD
    return DecodingResult(all_ids[:, :, :step], all_scores)
