"""Build the matches table: each pattern's best match in each word, and its importance."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import torch

from sopa.data.symbols import add_boundary_spans
from sopa.explain.importance import GradientProbe
from sopa.nn.batching import batch_by_length
from sopa.nn.network import Network
from sopa.scan.paths import Paths, trace_best_paths, trace_paths
from sopa.tasks.base import CHARACTERS, Tokenizer

MAX_BATCH_POSITIONS = 1024
"""Positions per batch. The gradients for `importance` take over 20 kB per position."""


def _build_span_columns(paths: Paths, indices: tuple[np.ndarray, ...], prefix: str = "") -> dict:
    return {
        f"{prefix}start": paths.start[indices],
        f"{prefix}end": paths.end[indices],
        f"{prefix}path": pl.Series(paths.moves[indices], dtype=pl.Binary).cast(pl.String),
    }


@torch.no_grad()
def _build_batch_table(
    network: Network,
    words: Sequence[str],
    predictions: Sequence[str],
    samples: np.ndarray,
    action_ids: Sequence[int] | None,
) -> pl.DataFrame:
    sources = [words[i] for i in samples]
    symbols, lengths, features = network.tokenize_sources(sources)
    scan = network.match(symbols, lengths)
    outputs = network.tokenize_targets(sources, [predictions[i] for i in samples])[:, 1:]
    probe = GradientProbe(network, scan, lengths, outputs, features)
    if action_ids is None:
        effects = probe.estimate_output_effects()
    else:
        effects = probe.estimate_symbol_effects(torch.isin(outputs, outputs.new_tensor(action_ids)))

    best_paths = trace_best_paths(scan)
    max_effects, max_positions = effects.masked_fill(scan.ending == -np.inf, -np.inf).max(1)
    # A pattern with no positive effect falls back to its best-scoring match.
    position = np.where(
        max_effects.cpu().numpy() > 0, max_positions.cpu().numpy(), best_paths.end - 1
    )
    key_paths = trace_paths(
        scan, np.arange(len(samples))[:, None], np.arange(position.shape[1]), position
    )

    patterns = np.argsort(-best_paths.score, axis=1, kind="stable")
    word_indices, rank = np.nonzero(np.take_along_axis(best_paths.score, patterns, 1) > -np.inf)
    indices = word_indices, patterns[word_indices, rank]
    return pl.DataFrame(
        {
            "sample": samples[word_indices].astype(np.int32),
            "pattern": indices[1].astype(np.int32),
            "rank": rank.astype(np.int32) + 1,
            "score": best_paths.score[indices],
            "importance": effects.sum(1).cpu().numpy()[indices],
            **_build_span_columns(best_paths, indices),
            **_build_span_columns(key_paths, indices, "key_"),
        }
    )


def _add_subwords(
    table: pl.DataFrame, forms: pl.Series, tokenizer: Tokenizer, prefix: str
) -> pl.DataFrame:
    """Add the column `subword`, and convert `start` and `end` from symbols to characters."""
    start, end, subword = (prefix + name for name in ("start", "end", "subword"))
    if tokenizer is CHARACTERS:
        delimited_forms = pl.lit(("^" + forms + "$").gather(table["sample"]))
        length = pl.col(end) - pl.col(start)
        return table.with_columns(delimited_forms.str.slice(pl.col(start), length).alias(subword))
    symbols = [("^", *tokenizer.split(form), "$") for form in forms]
    spans = [add_boundary_spans(tokenizer.locate(form), len(form)) for form in forms]
    rows = table.select("sample", start, end).rows()
    return table.with_columns(
        pl.Series(start, [spans[i][first][0] for i, first, _ in rows], table[start].dtype),
        pl.Series(end, [spans[i][stop - 1][1] for i, _, stop in rows], table[end].dtype),
        pl.Series(
            subword, [tokenizer.join(symbols[i][first:stop]) for i, first, stop in rows], pl.String
        ),
    )


def build_match_table(
    network: Network,
    words: Sequence[str],
    predictions: Sequence[str],
    correct: Sequence[bool],
    action_ids: Sequence[int] | None = None,
) -> pl.DataFrame:
    """Return one row per word and matching pattern, sorted by sample and rank.

    `importance` is the drop in the log-odds of the word's prediction without the pattern. A pattern
    can match a word at many positions, and the `key_` columns give the match that contributed most,
    which need not be the best-scoring one. `start` and `end` count the characters of `^form$`, and
    `subword` has the symbols that the pattern read, which may be part of a Hangul syllable.
    With `action_ids`, `importance` is the drop in the summed log-odds of those actions alone.
    """
    tokenizer, was_training = network.task.source.tokenizer, network.training
    try:
        network.eval()
        batches = batch_by_length(list(map(network.task.split_source, words)), MAX_BATCH_POSITIONS)
        batch_tables = [
            _build_batch_table(network, words, predictions, batch, action_ids) for batch in batches
        ]
    finally:
        network.train(was_training)
    table = pl.concat(batch_tables).sort("sample", maintain_order=True)
    forms = pl.Series("form", [network.task.source.partition(w)[0] for w in words], pl.String)
    for prefix in ("", "key_"):
        table = _add_subwords(table, forms, tokenizer, prefix)
    return table.select(
        "sample",
        forms.gather(table["sample"]),
        *("pattern", "rank", "score", "start", "end", "subword"),
        pl.Series("correct", correct, pl.Boolean).gather(table["sample"]),
        *("path", "importance", "key_start", "key_end", "key_subword", "key_path"),
    )
