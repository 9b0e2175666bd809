"""Count each run's overlap with the subwords of the paper's Table 4, with three controls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from sopa.analysis.options import AnalysisOptions
from sopa.analysis.run_data import RunData, read_run_data
from sopa.analysis.selection import Group
from sopa.analysis.similarity import PAPER
from sopa.analysis.subwords import rank_subwords

TABLE_4 = {
    ("eng", "copy"): "ed e$ ed$ es in at re s$ te ri",
    ("eng", "lemma"): "at g$ er in ng iz s$ en ize es",
    ("eng", "analysis"): "d$ s$ e$ es$ $ ed ed$ o ng g$",
    ("fra", "copy"): "s$ ss is as ie ai z$ nt ns en",
    ("fra", "lemma"): "er s$ t$ nt ie ns ra is ri ^d",
    ("fra", "analysis"): "s$ t$ z$ nt$ ez$ e$ ai er ns$ es$",
    ("hun", "copy"): "l$ n$ k$ sz t$ nk$ kk el ok na",
    ("hun", "lemma"): "sz t$ k$ l$ ta tá ^k n$ kb ró",
    ("hun", "analysis"): "l$ t$ n$ k$ ek a$ $ g$ á$ ak$",
}


def compute_overlaps(group: Group) -> Iterator[dict[str, Any]]:
    """Yield one row per SoPa run in a language of Table 4, regardless of its accuracy."""
    published = {
        task: set(text.split()) for (lang, task), text in TABLE_4.items() if lang == group.lang
    }
    if group.model.encoder != "sopa" or not published:
        return
    runs = [read_run_data(run, AnalysisOptions.top, with_patterns=False) for run in group.runs]
    subwords_by_run = {run_data.run: _get_top_ten_subwords(run_data) for run_data in runs}
    for run_data in runs:
        subwords, task = subwords_by_run[run_data.run], run_data.run.task
        other_seeds = [
            subwords_by_run[run]
            for run in subwords_by_run
            if run.task == task and run is not run_data.run
        ]
        other_tasks = [reference for name, reference in published.items() if name != task]
        yield {
            "task": task,
            "seed": run_data.run.seed,
            "shared": len(subwords & published[task]),
            "untrained": len(
                _get_top_ten_subwords(replace(run_data, trained=run_data.untrained))
                & published[task]
            ),
            "other_tasks": _compute_mean_overlap(subwords, other_tasks),
            "other_seeds": _compute_mean_overlap(subwords, other_seeds),
        } | group.labels


def _get_top_ten_subwords(run_data: RunData) -> set[str]:
    return set(rank_subwords([run_data], PAPER, 10)["subword"])


def _compute_mean_overlap(subwords: set[str], references: Sequence[set[str]]) -> float | None:
    return fmean(len(subwords & reference) for reference in references) if references else None
