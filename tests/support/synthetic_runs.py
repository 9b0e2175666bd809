"""Write synthetic run directories, to benchmark and test the analysis without training."""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sopa import runs


def generate_matches(
    forms: Sequence[str], pattern_count: int, rng: np.random.Generator, focus: float | None
) -> pl.DataFrame:
    """Return random spans whose importance peaks at `focus`, a relative position in the word."""
    sample = np.repeat(np.arange(len(forms), dtype=np.int32), pattern_count)
    form = pl.Series(forms).gather(sample)
    symbol_counts = form.str.len_chars().to_numpy() + 2
    length = np.minimum(rng.integers(1, 5, len(sample)), symbol_counts)
    start = rng.integers(0, symbol_counts - length + 1)
    distance = 0 if focus is None else np.abs((start + length / 2) / symbol_counts - focus)
    rank = np.tile(np.arange(1, pattern_count + 1, dtype=np.int32), len(forms))
    return pl.DataFrame(
        {
            "sample": sample,
            "form": form,
            "pattern": rng.permuted(rank.reshape(-1, pattern_count) - 1, axis=1).ravel(),
            "rank": rank,
            "score": (5 - rank / 20 - rng.random(len(sample)) / 20).astype(np.float32),
            "start": start.astype(np.int16),
            "end": (start + length).astype(np.int16),
            "subword": ("^" + form + "$").str.slice(pl.Series(start), pl.Series(length)),
            "path": pl.Series(["M" * size for size in range(5)]).gather(length),
            "importance": (rng.random(len(sample)) ** 4 * np.exp(-8 * distance)).astype(np.float32),
        }
    ).with_columns(pl.col("start", "end", "subword", "path").name.prefix("key_"))


def write_run(
    out: Path,
    lang: str,
    task: str,
    forms: Sequence[str],
    *,
    targets: Sequence[str] | None = None,
    predictions: Sequence[str] | None = None,
    seed: int = 0,
    encoder: str = "sopa",
    variant: str = "0a1b2c3d",
    accuracy: float = 0.9,
    patterns: int = 120,
    **metrics: Any,
) -> Path:
    """Write a finished run, deterministic in the arguments, and return its directory."""
    directory = runs.get_run_directory(out, lang, task, encoder, variant, seed)
    directory.mkdir(parents=True)
    rng = np.random.default_rng(zlib.crc32(directory.relative_to(out).as_posix().encode()))
    correct = rng.random(len(forms)) < accuracy
    targets = targets or forms
    if predictions is None:
        predictions = [
            t if is_correct else t[:-1] for t, is_correct in zip(targets, correct, strict=True)
        ]
    correct = np.array(predictions) == np.array(targets)
    runs.write_predictions(directory, forms, targets, predictions)
    words = [form.partition("\t")[0] for form in forms]
    if encoder == "sopa":
        focus = {"lemma": 0.3, "copy": 0.45, "analysis": 0.9}.get(task, 0.6) + rng.normal(0, 0.03)
        matches = generate_matches(words, patterns, rng, focus)
        matches = matches.with_columns(correct=pl.Series(correct).gather(matches["sample"]))
        matches.write_parquet(directory / runs.MATCHES)
        untrained = generate_matches(words, patterns, rng, None)
        untrained = untrained.select(
            "sample", "rank", "start", "end", "importance", "key_start", "key_end"
        )
        untrained.write_parquet(directory / runs.UNTRAINED_MATCHES)
    metadata = {
        "format_version": runs.FORMAT_VERSION,
        "lang": lang,
        "task": task,
        "encoder": encoder,
    }
    scores = {"seed": seed, "dev_accuracy": accuracy, "test_accuracy": correct.mean().item()}
    (directory / runs.METRICS).write_text(json.dumps(metadata | scores | metrics), encoding="utf-8")
    return directory
