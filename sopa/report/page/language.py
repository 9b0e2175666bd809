"""Serialise one language's words, subword spans and patterns for the report page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sopa.analysis.answers import AnswerStatus, classify_answers, count_unidentified_alternatives
from sopa.analysis.run_data import RunData
from sopa.analysis.similarity import Spans
from sopa.explain.catalogue import PatternEntry
from sopa.tasks import TASKS

SPANS_PER_WORD = 4
"""The number of subwords displayed per word and task."""

_MAX_SEARCHED_SLOTS = 20


def build_language_data(runs: Sequence[RunData]) -> dict[str, Any]:
    """Return the data in columnar form, which is several times smaller than per-word objects."""
    forms = runs[0].predictions["form"].to_list()
    return {"forms": forms, "tasks": [_serialize_task(run_data, forms) for run_data in runs]}


def _serialize_task(run_data: RunData, shared_forms: list[str]) -> dict[str, Any]:
    run, table, task = run_data.run, run_data.predictions, TASKS[run_data.run.task]
    forms, statuses = table["form"].to_list(), classify_answers(run_data)
    answers = enumerate(zip(table["prediction"], table["target"], statuses, strict=True))
    return {
        "task": run.task,
        "seed": run.seed,
        "directory": run.name,
        "isDev": not run.has_test_set,
        "forms": None if forms == shared_forms else forms,
        "features": table["features"].to_list() if task.has_features else None,
        "outputsWord": task.outputs_word,
        "targets": table["target"].to_list(),
        # By row index, the predictions that are not the target's text.
        "predictions": {i: text for i, (text, target, _) in answers if text != target},
        "alternatives": _find_indices(statuses, AnswerStatus.ALTERNATIVE),
        "mistakes": _find_indices(statuses, AnswerStatus.UNLISTED),
        "unidentifiedCount": count_unidentified_alternatives(run_data, statuses),
        "patterns": [_serialize_pattern(entry) for entry in run_data.patterns],
        "spans": {
            measure.name: _flatten_top_spans(spans) for measure, spans in run_data.trained.items()
        },
    }


def _find_indices(statuses: Sequence[AnswerStatus], expected: AnswerStatus) -> list[int]:
    return [index for index, status in enumerate(statuses) if status is expected]


def _serialize_pattern(entry: PatternEntry) -> dict[str, Any]:
    return entry._asdict() | {
        "importance": round(entry.importance, 2),
        "subwords": [(text, round(share, 3)) for text, share in entry.subwords],
        "outputs": [(text, round(share, 3)) for text, share in entry.outputs],
    }


def _flatten_top_spans(spans: Spans) -> list[int]:
    """Return `start, end` of each word's first SPANS_PER_WORD distinct spans, zero-padded."""
    start, end = spans.start[:, :_MAX_SEARCHED_SLOTS], spans.end[:, :_MAX_SEARCHED_SLOTS]
    is_equal = (start[:, :, None] == start[:, None, :]) & (end[:, :, None] == end[:, None, :])
    is_first = (end > start) & ~np.tril(is_equal, -1).any(2)
    output_index = is_first.cumsum(1) - 1
    word, slot = np.nonzero(is_first & (output_index < SPANS_PER_WORD))
    top_spans = np.zeros((len(start), SPANS_PER_WORD, 2), np.int16)
    top_spans[word, output_index[word, slot]] = np.stack([start[word, slot], end[word, slot]], 1)
    return top_spans.ravel().tolist()
