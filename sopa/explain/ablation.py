"""Measure subword importance: select candidate spans by gradient, then ablate each one."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sopa.explain.actions import compute_explained_mask, compute_tag_mask
from sopa.explain.importance import (
    GradientProbe,
    compute_decoded_log_odds,
    compute_output_log_odds,
    compute_running_maximum,
    compute_symbol_log_odds,
)
from sopa.explain.spans import compute_match_spans
from sopa.nn.batching import BATCH_POSITIONS
from sopa.nn.network import Network
from sopa.nn.vocabulary import PAD, RESERVED
from sopa.scan import Scan
from sopa.scan.reference import NO_MATCH


class AblationBudget(NamedTuple):
    """Limits on the candidate search. Output symbols share a gradient beyond `backward_passes`."""

    backward_passes: int
    spans_per_symbol: int


TAG_BUDGET, LETTER_BUDGET = AblationBudget(4, 2), AblationBudget(2, 1)
WHOLE_OUTPUT_SPAN_COUNT = 2
"""The number of candidate spans selected by the gradient of the whole output."""
MAX_POSITIONS, MAX_EXHAUSTIVE_POSITIONS = 1 << 13, 1 << 15
"""The most input and output positions that one word's ablations may process in total.

Without a limit, the cost is cubic in the word's length, or quartic for an exhaustive search.
"""
PARTIAL_SEARCH = "partial-search"
"""The flag of an explanation whose candidate spans were cut to that limit."""


class Ablations(NamedTuple):
    """K spans per word, and the log-odds of its output symbols with and without each span."""

    spans: Tensor  # [B, K]; span ids as in `sopa.explain.spans`, padded with -1
    log_odds: Tensor  # [B, U]
    ablated_log_odds: Tensor  # [B, K, U]
    support: Tensor  # [B, K, P]: each pattern's estimated contribution, clipped at 0
    is_partial: Tensor  # [B]: whether the position limit excluded a candidate span

    def compute_log_odds_drops(self) -> tuple[Tensor, Tensor]:
        """Return the log-odds drops per span: of whole outputs [B, K] and of symbols [B, K, U]."""
        ablated_output_log_odds = compute_output_log_odds(
            self.ablated_log_odds.flatten(0, 1)
        ).view_as(self.spans)
        output_drops = compute_output_log_odds(self.log_odds)[:, None] - ablated_output_log_odds
        return output_drops, self.log_odds[:, None] - self.ablated_log_odds


def estimate_ablation_positions(word_length: int, output_length: int, exhaustive: bool) -> int:
    """Estimate the positions that a word's ablations process, to divide input into equal work."""
    width = word_length + 2
    if exhaustive:
        return min(width * width // 2 * (width + output_length), MAX_EXHAUSTIVE_POSITIONS)
    return min((WHOLE_OUTPUT_SPAN_COUNT + output_length) * (width + output_length), MAX_POSITIONS)


class _SymbolGroup(NamedTuple):
    """The tags of the outputs, or their other symbols."""

    budget: AblationBudget
    symbol_counts: Tensor  # [B]
    first_gradient_index: int


def _select_candidate_spans(
    estimates: Tensor, groups: Sequence[_SymbolGroup], span_limits: Tensor
) -> tuple[Tensor, Tensor]:
    """Select distinct spans [B, K], round-robin over the gradients' `estimates` [B, 1 + G, T*T].

    Also return whether `span_limits` [B] excluded a span. Selected spans' estimates are erased.
    """
    word_indices = torch.arange(len(span_limits), device=span_limits.device)
    whole_output = _SymbolGroup(
        AblationBudget(1, WHOLE_OUTPUT_SPAN_COUNT), torch.ones_like(span_limits), 0
    )
    spans, remaining_counts = [], span_limits
    for budget, symbol_counts, first_gradient_index in (whole_output, *groups):
        unlimited_counts = budget.spans_per_symbol * symbol_counts
        span_counts = torch.minimum(unlimited_counts, remaining_counts)
        remaining_counts = remaining_counts - unlimited_counts
        # A word's spans must not depend on the other words in its batch.
        pass_counts = symbol_counts.clamp(1, budget.backward_passes)
        for slot in range(int(span_counts.max())):
            gradient_indices = first_gradient_index + slot % pass_counts
            estimate, span = estimates[word_indices, gradient_indices].max(1)
            is_selected = (slot < span_counts) & (estimate > 0)
            estimates[word_indices[is_selected], :, span[is_selected]] = NO_MATCH
            spans.append(torch.where(is_selected, span, -1))
    return torch.stack(spans, 1), remaining_counts < 0


def _select_all_spans(
    match_counts: Tensor, estimates: Tensor, span_limits: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the spans [B, K] in `match_counts` [B, T*T], and whether `span_limits` excluded one.

    Over its limit, a word keeps the default search's spans, then those of highest `estimates`.
    """
    is_match = match_counts > 0
    is_partial = is_match.sum(1) > span_limits
    span_counts = torch.minimum(is_match.sum(1), span_limits)
    # `_select_candidate_spans` set its spans' estimates to -inf; no others are negative.
    priorities = estimates.sum(1).abs_().masked_fill_(~is_match, -1)
    priorities = torch.where(is_partial[:, None], priorities, match_counts)
    spans = priorities.topk(int(span_counts.max().clamp(min=1)), 1).indices
    slots = torch.arange(spans.shape[1], device=spans.device)
    return torch.where(slots < span_counts[:, None], spans, -1), is_partial


@torch.no_grad()
def ablate_spans(
    network: Network,
    scan: Scan,
    lengths: Tensor,
    outputs: Tensor,
    exhaustive: bool = False,
    features: Tensor | None = None,
) -> Ablations:
    """Decode `outputs` [B, U] again without each candidate span, or each span if `exhaustive`.

    Each word gets at most `MAX_POSITIONS`, or `MAX_EXHAUSTIVE_POSITIONS`, whatever its batch.
    """
    batch_size, width, _ = scan.ending.shape
    symbol_mask, span_ids = compute_explained_mask(network, outputs), compute_match_spans(scan)

    def sum_by_span(effects: Tensor) -> Tensor:
        sums = effects.new_zeros(batch_size, width * width)
        return sums.scatter_add_(1, span_ids.flatten(1), effects.flatten(1))

    probe = GradientProbe(network, scan, lengths, outputs, features)
    # Sum only the positive effects. Under a normalizing readout the signed sum cancels for exactly
    # the spans that dominate it, although ablating those has the largest effect.
    estimates = [sum_by_span(probe.estimate_output_effects().relu_())]
    support, tag_mask, groups = (
        torch.zeros_like(scan.ending),
        compute_tag_mask(network, outputs),
        [],
    )
    for budget, mask in (TAG_BUDGET, tag_mask), (LETTER_BUDGET, symbol_mask & ~tag_mask):
        groups.append(_SymbolGroup(budget, mask.sum(1), len(estimates)))
        pass_indices = (mask.cumsum(1) - 1) % budget.backward_passes
        for pass_index in range(min(int(mask.sum(1).max()), budget.backward_passes)):
            effects = probe.estimate_symbol_effects(mask & (pass_indices == pass_index)).relu_()
            estimates.append(sum_by_span(effects))
            support += effects
    output_lengths = (outputs != PAD).sum(1)
    position_counts, stacked_estimates = lengths + output_lengths, torch.stack(estimates, 1)
    span_limits = (MAX_POSITIONS // position_counts).clamp(min=1)
    spans, is_partial = _select_candidate_spans(stacked_estimates, groups, span_limits)
    if exhaustive:
        spans, is_partial = _select_all_spans(
            sum_by_span((scan.ending > NO_MATCH).to(support.dtype)),
            stacked_estimates,
            MAX_EXHAUSTIVE_POSITIONS // position_counts,
        )

    log_odds = probe.log_odds.detach()
    ablated_log_odds = log_odds[:, None].repeat(1, spans.shape[1], 1)
    end_indices = torch.arange(batch_size, device=spans.device)[:, None], spans // width
    removal_mask = span_ids[end_indices] == spans[:, :, None]  # [B, K, P]
    remaining_scores = scan.ending[end_indices].masked_fill_(removal_mask, NO_MATCH)
    # Batch outputs of similar length, to minimize the decoder steps spent on padding.
    candidates = (spans >= 0).nonzero()
    candidates = candidates[output_lengths[candidates[:, 0]].argsort(stable=True)]
    # An output can be far longer than its word, and then determines the memory of a chunk.
    chunk_size = max(1, BATCH_POSITIONS // max(width, outputs.shape[1] // 4))
    for chunk in candidates.split(chunk_size) if len(candidates) else ():
        word_indices, slots = chunk.unbind(1)
        ending = scan.ending.index_select(0, word_indices)
        max_length = int(output_lengths[word_indices[-1]])
        ending[torch.arange(len(word_indices)), spans[word_indices, slots] // width] = (
            remaining_scores[word_indices, slots]
        )
        ablated_log_odds[word_indices, slots, :max_length] = compute_symbol_log_odds(
            network,
            ending,
            compute_running_maximum(ending),
            lengths[word_indices],
            outputs[word_indices, :max_length],
            None if features is None else features[word_indices],
        )
    span_support = support[end_indices] * removal_mask
    return Ablations(spans, log_odds, ablated_log_odds, span_support, is_partial)


@torch.no_grad()
def ablate_features(
    network: Network, scan: Scan, lengths: Tensor, outputs: Tensor, features: Tensor
) -> Tensor:
    """Return the log-odds drops [B, F, U] of `outputs` without each of `features` [B, F]."""
    encoded = network.encode_scores(scan.ending, scan.best, lengths, features)
    log_odds = compute_decoded_log_odds(network, encoded, outputs)
    drops = log_odds.new_zeros(*features.shape, outputs.shape[1])
    for slot, is_feature in enumerate((features >= RESERVED).unbind(1)):
        if len(indices := is_feature.nonzero()[:, 0]):
            remaining = features[indices]
            remaining[:, slot] = PAD
            ablated = encoded.select(indices)._replace(features=remaining)
            ablated_log_odds = compute_decoded_log_odds(network, ablated, outputs[indices])
            drops[indices, slot] = log_odds[indices] - ablated_log_odds
    return drops
