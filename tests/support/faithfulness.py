"""Exact pattern ablation, the oracle for the importance estimates."""

import numpy as np
import polars as pl
import torch

from sopa.explain.importance import compute_output_log_odds, compute_symbol_log_odds
from sopa.nn.batching import batch_by_length
from sopa.nn.network import Network
from sopa.nn.search import decode_greedy
from sopa.scan.reference import NO_MATCH

ABLATED_PATTERN_COUNT = 10
EXHAUSTIVE_WORD_COUNT = 200
"""The number of words for the checks that ablate every pattern, or every subword, in turn."""


def pivot_by_pattern(matches: pl.DataFrame, column: str, shape: tuple[int, int]) -> torch.Tensor:
    """Return `column` of the matches table as a tensor [words, patterns]."""
    values = np.full(shape, NO_MATCH, np.float32)
    values[matches["sample"].to_numpy(), matches["pattern"].to_numpy()] = matches[column].to_numpy()
    return torch.from_numpy(values)


@torch.no_grad()
def measure_change_rate(
    network: Network, words: list[str], predictions: list[str], ranking: torch.Tensor
) -> float:
    """Return the share of predictions that change without the top patterns in `ranking` [N, P]."""
    removed = torch.zeros_like(ranking, dtype=torch.bool).scatter_(
        1, ranking.topk(ABLATED_PATTERN_COUNT).indices, True
    )
    changed_count = 0
    for batch in batch_by_length(words):
        sources = [words[i] for i in batch]
        symbols, lengths, features = network.tokenize_sources(sources)
        scores = network.match(symbols, lengths)[:2]
        ending, best = (score.masked_fill(removed[batch, None], NO_MATCH) for score in scores)
        ids = decode_greedy(network, network.encode_scores(ending, best, lengths, features)).ids
        pairs = zip(batch, network.detokenize_targets(sources, ids), strict=True)
        changed_count += sum(output != predictions[i] for i, output in pairs)
    return changed_count / len(words)


@torch.no_grad()
def compute_exact_importance(network: Network, words: list[str]) -> torch.Tensor:
    """Return the drop in log-odds [N, P] from ablating each pattern."""
    symbols, lengths, features = network.tokenize_sources(words)
    scores = network.match(symbols, lengths)[:2]
    outputs = decode_greedy(network, network.encode(symbols, lengths, features)).ids

    def compute_log_odds(removed: torch.Tensor) -> torch.Tensor:
        ending, best = (score.masked_fill(removed, NO_MATCH) for score in scores)
        return compute_output_log_odds(
            compute_symbol_log_odds(network, ending, best, lengths, outputs, features)
        )

    masks = torch.eye(scores[0].shape[2], dtype=torch.bool)
    return compute_log_odds(torch.tensor(False))[:, None] - torch.stack(
        [compute_log_odds(mask) for mask in masks], 1
    )


def compute_median_correlation(estimate: torch.Tensor, exact: torch.Tensor) -> float:
    """Return the median over words of Pearson's r."""
    rows = zip(estimate.nan_to_num(neginf=0.0), exact, strict=True)
    return float(
        np.nanmedian(
            [np.corrcoef(estimate_row, exact_row)[0, 1] for estimate_row, exact_row in rows]
        )
    )
