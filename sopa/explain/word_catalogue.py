"""Build a pattern catalogue with the network: for any words, or for one tag's evidence alone."""

from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from sopa.data.text import split_tags
from sopa.errors import SopaError
from sopa.explain.actions import classify_actions
from sopa.explain.catalogue import (
    PatternEntry,
    build_catalogue,
    extract_outputs,
    select_top_matches,
)
from sopa.explain.explainer import require_patterns
from sopa.explain.markers import CoreFinder, Marker, build_markers, select_tags
from sopa.explain.matches import build_match_table
from sopa.inference.input_encoding import get_normalizer
from sopa.nn.network import Network
from sopa.nn.search import predict_words

_CHUNK_SIZE = 512


def predict_sources(network: Network, texts: Iterable[str]) -> dict[str, str]:
    """Map each distinct usable input, normalized, to its prediction."""
    require_patterns(network)
    words = map(get_normalizer(network).normalize_input, dict.fromkeys(texts))
    sources = list(dict.fromkeys(word.source for word in words if word.letters))
    return dict(zip(sources, predict_words(network, sources), strict=True)) if sources else {}


def build_word_catalogue(
    network: Network, predictions: dict[str, str], action_ids: Sequence[int] | None = None
) -> list[PatternEntry]:
    """Return the catalogue of the inputs in `predictions`; see `build_match_table`."""
    sources, outputs, chunks = list(predictions), list(predictions.values()), []
    for start in range(0, len(sources), _CHUNK_SIZE):
        chunk_sources, chunk_outputs = (x[start : start + _CHUNK_SIZE] for x in (sources, outputs))
        correct = [True] * len(chunk_sources)
        matches = build_match_table(network, chunk_sources, chunk_outputs, correct, action_ids)
        chunks.append(select_top_matches(matches).with_columns(pl.col("sample") + start))
    table = pl.DataFrame({"sample": range(len(sources)), "form": sources, "prediction": outputs})
    return build_catalogue(pl.concat(chunks), table, network.task.name)


def find_markers(
    network: Network, predictions: dict[str, str], query: str
) -> tuple[list[Marker], int]:
    """Return the patterns that mark `query`, and the number of `predictions` that have it.

    For a tag, importance is measured on the log-odds of that tag, not of the whole output.
    """
    has_tags = "tags" in network.task.target.columns
    selected, tags, all_outputs = {}, set[str](), Counter[str]()
    for source, prediction in predictions.items():
        outputs = extract_outputs(network.task.name, source, prediction)
        all_outputs.update(outputs)
        if found := select_tags(query, outputs) if has_tags else [query] * (query in outputs):
            selected[source] = prediction
            tags.update(found)
    if not selected:
        examples = ", ".join(output for output, _ in all_outputs.most_common(8)) or "none"
        raise SopaError(
            f"None of the {len(predictions):,} predictions has {query!r}. "
            f"The commonest tags, affixes or morphs: {examples}."
        )
    action_ids = [
        index
        for index, (action, symbol) in enumerate(classify_actions(network))
        if action == "tag" and not tags.isdisjoint(split_tags(symbol))
    ]
    entries = build_word_catalogue(network, selected, action_ids or None)
    others = (source for source in predictions if source not in selected)
    finder = CoreFinder(*(map(network.task.split_source, group) for group in (selected, others)))
    return build_markers(entries, query, finder), len(selected)
