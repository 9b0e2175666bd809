"""Accuracy and run time of `tag study`, `tag train` and `tag apply`, run as subprocesses."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.trained import COMMAND
from sopa.evaluation.significance import compute_permutation_p_value
from sopa.tagging.files import TokenFile
from sopa.tagging.sources import read_tokens
from sopa.tagging.study.experiment import LOGISTIC, LOGISTIC_FIRST_CHOICES, SLIDES_BEST_CELL
from sopa.tagging.system import load_system

Row = tuple[str, str, str]


def _run_tag_command(*arguments: object) -> tuple[str, float, float]:
    """Run `sopa-morph tag`; return its stdout and its wall and CPU seconds, including start-up."""
    command = [*COMMAND, "tag"]
    times_before, start = os.times(), time.perf_counter()
    output = subprocess.check_output([*command, *map(str, arguments)], encoding="utf-8")
    wall_seconds, times_after = time.perf_counter() - start, os.times()
    return output, wall_seconds, sum(times_after[2:4]) - sum(times_before[2:4])


def benchmark_study(corpus: Path, output_directory: Path) -> Iterator[Row]:
    output, wall_seconds, cpu_seconds = _run_tag_command(
        "study", corpus, "--out", output_directory, "--jobs", 2
    )
    print(output)
    errors = {row["method"]: row for row in pl.read_csv(output_directory / "errors.csv").to_dicts()}
    for tagger, target in (("tnt", ""), ("rules", "87%")):
        yield f"{tagger}, words right", f"{1 - errors[tagger]['error_rate']:.2%}", target
    for method, target in (
        (str(SLIDES_BEST_CELL), "8%"),
        (LOGISTIC_FIRST_CHOICES, ""),
        (LOGISTIC, "12%"),
    ):
        yield f"{method}, errors removed", f"{errors[method]['errors_removed']:.1%}", target
    yield "tag study", f"{wall_seconds:.0f} s ({cpu_seconds:.0f} CPU-s)", "600 s"


def benchmark_system(corpus: Path, test: Path, model: Path) -> Iterator[Row]:
    if not model.exists():
        _, wall_seconds, cpu_seconds = _run_tag_command(
            "train", corpus, "--out", model, "--jobs", 2
        )
        yield "tag train", f"{wall_seconds:.0f} s ({cpu_seconds:.0f} CPU-s)", "1,200 s"

    gold = read_tokens(test).build_corpus()
    votes = load_system(model).collect_votes(gold.text)
    is_correct = dict(
        zip(votes.taggers, votes.top_ids == votes.encode_tags(gold.tags), strict=True)
    )
    best_tagger = max(is_correct, key=lambda name: is_correct[name].sum())
    annotated = TokenFile("output", _run_tag_command("apply", model, test)[0])
    tags = annotated.parse_tags(gold.tagset)
    is_correct["system"] = np.array(tags) == np.array(gold.tags)
    for name, correct_mask in is_correct.items():
        measured = f"{correct_mask.mean():.2%} ({correct_mask[gold.is_word].mean():.2%})"
        yield f"{name}, tokens (words) right", measured, "94.5%" if name == "system" else ""
    lemma_accuracy = np.mean(np.array(annotated.get_lemmas()) == np.array(gold.lemmas))
    yield "system, lemmas right", f"{lemma_accuracy:.2%}", "97.5%"
    gain = is_correct["system"].astype(float) - is_correct[best_tagger]
    p_value = compute_permutation_p_value(gain, gold.documents)
    yield f"system - {best_tagger}, points", f"{100 * gain.mean():+.2f} (p = {p_value:.4f})", "0"

    output, wall_seconds, cpu_seconds = _run_tag_command("apply", model, corpus)
    token_count = len(TokenFile("output", output).words)
    measured = f"{token_count / wall_seconds:,.0f} ({token_count / cpu_seconds:,.0f} a CPU-s)"
    yield f"tag apply on {token_count:,} tokens, tokens a second", measured, "10,000"
