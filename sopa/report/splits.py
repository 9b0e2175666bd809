"""Describe the split behind an accuracy, for the figure, the page and the summary."""

from collections.abc import Mapping
from typing import Any

import polars as pl

LEMMA_KINDS = ("seen", "unseen")


def format_split(row: Mapping[str, Any]) -> str:
    """Format the split of an accuracy row, with the share of test lemmas that training had."""
    seen_count, lemma_count = row["test_lemmas_in_train"], row["test_lemmas"]
    if (
        row["split"] == "lemma"
        or row["task"] == "segmentation"
        or seen_count is None
        or not lemma_count
    ):
        return row["split"] or "unknown"
    percentage = round(100 * seen_count / lemma_count)
    # 0% and 100% are reserved for none and all.
    if 0 < seen_count < lemma_count:
        percentage = min(max(percentage, 1), 99)
    return f"{row['split']}, {percentage}% seen"


def has_lemma_scores(row: Mapping[str, Any]) -> bool:
    """Return whether an accuracy row has scores to show apart for seen and unseen lemmas."""
    row_counts = [row[f"test_rows_{kind}_lemmas"] for kind in LEMMA_KINDS]
    return row["split"] != "lemma" and any(row_counts) and row["task"] != "segmentation"


def format_split_note(accuracy: pl.DataFrame) -> str:
    """Return the sentences that explain the splits in `accuracy`."""
    # The `lemma` column of a segmentation holds its morphs, so lemma overlap has no meaning.
    accuracy = accuracy.filter(pl.col("task") != "segmentation").drop_nulls("test_accuracy")
    rows = accuracy.filter(pl.col("split") != "lemma").to_dicts()
    sentences = []
    if "lemma" in accuracy["split"]:
        sentences.append("The lemma split tests only on lemmas that training did not have.")
    if "predefined" in accuracy["split"]:
        sentences.append("A predefined split takes its test rows from a separate file.")
    if splits := " or ".join(sorted({row["split"] for row in rows} - {"predefined"})):
        sentences.append(
            f"A {splits} split also tests on lemmas seen in training, so it can overstate the "
            "accuracy on new words."
        )
    if any(row["test_lemmas_in_train"] is not None for row in rows):
        sentences.append("“%\u00a0seen” is the share of test lemmas that training had.")
    if not all(map(has_lemma_scores, rows)):
        sentences.append("Runs from version 0.1 did not score seen and unseen lemmas apart.")
    return " ".join(sentences)
