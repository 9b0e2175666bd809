"""Read from a run's metrics only the scores that its data supports."""

from typing import Any

from sopa.data.languages import load_paper_languages
from sopa.runs import COMPLETE_DATA_SOURCES, Run

_FRAGMENT_LANGUAGES = ("kaz", "krl", "uzb")
"""Format 1 downloaded only a small part of these languages."""


def get_ceiling(run: Run) -> float | None:
    """Return the ambiguity ceiling, or None unless the data has whole paradigms."""
    source = run.metrics.get("data_source")
    if "dev_any_valid" not in run.metrics:
        # Format 1 stored a ceiling for any data, and called any file in UNIMORPH_DIR `local`.
        is_unverified = source == "local" and run.lang not in load_paper_languages()
        if is_unverified or run.lang in _FRAGMENT_LANGUAGES:
            return None
    return run.metrics.get("ceiling") if source in COMPLETE_DATA_SOURCES else None


def get_lemma_scores(run: Run) -> dict[str, Any]:
    """Return the test accuracy and row count for seen and unseen lemmas; None where unknown.

    Format 1 has only lemma counts. They determine the scores if all lemmas are of one kind.
    """
    names = [
        f"test_{score}_{kind}_lemmas"
        for score in ("accuracy", "rows")
        for kind in ("seen", "unseen")
    ]
    scores = {name: run.metrics.get(name) for name in names}
    seen_count = run.metrics.get("test_lemmas_in_train")
    is_uniform = seen_count is not None and seen_count in (0, run.metrics.get("test_lemmas"))
    if is_uniform and scores["test_rows_seen_lemmas"] is None:
        kind, other_kind = ("seen", "unseen") if seen_count else ("unseen", "seen")
        scores[f"test_accuracy_{kind}_lemmas"] = run.metrics.get("test_accuracy")
        scores[f"test_rows_{kind}_lemmas"] = run.metrics.get("test_rows")
        scores[f"test_rows_{other_kind}_lemmas"] = 0
    return scores


def get_selection_score(run: Run, exact_match: bool) -> tuple[str, float]:
    """Return the name and value of the metric that `min_accuracy` applies to."""
    if exact_match or run.recipe == "paper":
        return "dev_accuracy", run.dev_accuracy
    if (score := run.metrics.get("dev_any_valid")) is not None:
        return "dev_any_valid", score
    # Format 1 counted valid answers on the test set only. `dev_accuracy` is a lower bound.
    if (score := run.metrics.get("test_any_valid") or 0) > run.dev_accuracy:
        return "test_any_valid", score
    return "dev_accuracy", run.dev_accuracy
