"""Rank the subwords that a task's models select most often, as in the paper's Table 4."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sopa.analysis.run_data import RunData
from sopa.analysis.similarity import Measure


def rank_subwords(runs: Sequence[RunData], measure: Measure, limit: int) -> pl.DataFrame:
    """Return the top `limit` subwords over each run's correctly predicted words.

    The columns are `rank subword count share starts_word ends_word`. `count` is how often the
    measure selected the subword, and `share` is its fraction of the total weight. The two flags
    distinguish the boundary markers from a literal `^` or `$`.
    """
    marked_form = "^" + pl.col("form") + "$"
    key_columns = ["subword", "starts_word", "ends_word"]
    return (
        pl.concat(_collect_selected_spans(run_data, measure) for run_data in runs)
        .with_columns(
            subword=marked_form.str.slice(pl.col("start"), pl.col("end") - pl.col("start")),
            starts_word=pl.col("start") == 0,
            ends_word=pl.col("end") == marked_form.str.len_chars(),
        )
        .group_by(key_columns)
        .agg(pl.col("weight").sum(), count=pl.len().cast(pl.Int64))
        # Rounded, so that the order of summation cannot break a tie.
        .with_columns(share=(pl.col("weight") / pl.col("weight").sum()).round(9))
        .sort("share", *key_columns, descending=[True, False, False, False])
        .head(limit)
        .select(
            pl.int_range(1, pl.len() + 1).alias("rank"),
            "subword",
            "count",
            "share",
            *key_columns[1:],
        )
    )


def _collect_selected_spans(run_data: RunData, measure: Measure) -> pl.DataFrame:
    spans = run_data.trained[measure]
    mask = (spans.weight > 0) & run_data.predictions["correct"].to_numpy()[:, None]
    return pl.DataFrame(
        {
            "form": run_data.predictions["form"].gather(np.nonzero(mask)[0]),
            "start": spans.start[mask],
            "end": spans.end[mask],
            "weight": spans.weight[mask],
        }
    )
