"""Find the rows of a data file whose labels a model confidently contradicts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from sopa.data.text import count_common_prefix
from sopa.errors import SopaError
from sopa.explain.explainer import explain_words
from sopa.explain.label_counts import LabelCounts, Row, read_field
from sopa.explain.record import Explanation, Output
from sopa.inference.input_encoding import UNSEEN_TAG, get_normalizer, normalize_target
from sopa.inference.prediction import Alternative, Prediction, encode_batches, predict_texts
from sopa.inference.word_normalizer import TRUNCATED, UNSEEN, NormalizedWord
from sopa.nn.network import Network
from sopa.nn.search import compute_log_probabilities
from sopa.tasks.base import Task

MIN_MARGIN = 0.5
"""The minimum difference between the suggestion's probability and the label's."""
MIN_VALID_LABEL_RATIO = 0.5
"""A label is a valid analysis if it has this many like rows, as a ratio to the suggestion's."""
MIN_REGULAR_ROW_COUNT, SINGLETON_MARGIN = 3, 0.25
"""A label with no like rows is a candidate, with this margin, if another label has this many."""
_BEAM_SIZE = 3
_CHUNK_SIZE = 20_000


class Suspect(NamedTuple):
    """A probably mislabelled row. Like rows are the other rows with the same affixes and tags."""

    line: int
    lemma: str
    form: str
    tags: str
    suggestion: str
    confidence: float
    label_probability: float
    suggestion_probability: float
    rows_like_label: int
    rows_like_suggestion: int
    evidence: str = ""
    evidence_start: int | None = None
    evidence_end: int | None = None

    @property
    def row(self) -> Row:
        return self.lemma, self.form, self.tags, self.line


class AuditResult(NamedTuple):
    suspects: list[Suspect]
    """Sorted by descending confidence."""
    row_count: int
    ambiguous_count: int
    """Contradicted rows that the file itself supports as a second analysis."""
    skipped_count: int
    """Rows with an input that the model cannot read, or with a truncated output."""


def _get_label(task: Task, row: Row) -> str:
    return read_field(task.target, row)


def _iterate_chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rows = iter(rows)
    return iter(lambda: list(islice(rows, _CHUNK_SIZE)), [])


def _normalize_label(network: Network, word: NormalizedWord, label: str) -> str:
    """Normalize `label` only with its form: a stray capital in the label alone is an error."""
    if word.letters == word.word and not network.task.outputs_morphs:
        return label
    return normalize_target(network, word, label)


def _compute_label_probabilities(network: Network, rows: Sequence[Row]) -> list[float]:
    """A label that needs an action outside the vocabulary has the probability 0."""
    task, probabilities = network.task, np.zeros(len(rows))
    words = [get_normalizer(network).normalize_input(read_field(task.source, row)) for row in rows]
    for indices, source in encode_batches(network, words):
        labels = [_normalize_label(network, words[i], _get_label(task, rows[i])) for i in indices]
        outputs = network.tokenize_targets([words[i].source for i in indices], labels)
        scores = compute_log_probabilities(network, network.encode(*source), outputs)
        probabilities[indices] = scores.exp().tolist()
    return probabilities.tolist()


def _predict_rows(network: Network, rows: Sequence[Row], beam: int = 1) -> list[Prediction]:
    return predict_texts(network, [read_field(network.task.source, row) for row in rows], beam)


class _AuditCandidate(NamedTuple):
    row: Row
    suggestion: Alternative
    label_probability: float
    margin: float


def _find_candidates(
    network: Network, rows: Sequence[Row], counts: LabelCounts
) -> tuple[list[_AuditCandidate], int]:
    """Return the possibly mislabelled rows, and the number of rows that were skipped."""
    task, skipped_count, disputed_rows, singleton_rows = network.task, 0, [], []
    # The edit decoder copies an unseen letter.
    skip_flags = (TRUNCATED, UNSEEN_TAG, *[UNSEEN] * network.decoder_class.emits_symbols)
    get_key = task.target.get_comparison_key
    for row, prediction in zip(rows, _predict_rows(network, rows), strict=True):
        label = _get_label(task, row)
        if prediction.probability is None or any(
            flag.startswith(skip_flags) for flag in prediction.flags
        ):
            skipped_count += 1
        elif prediction.probability >= MIN_MARGIN and get_key(label) != get_key(
            prediction.prediction
        ):
            disputed_rows.append((row, Alternative(prediction.prediction, prediction.probability)))
        elif counts.count_like_rows(row, label) == 1:
            singleton_rows.append(row)

    candidates = []
    label_probabilities = _compute_label_probabilities(network, [row for row, _ in disputed_rows])
    for (row, best), label_probability in zip(disputed_rows, label_probabilities, strict=True):
        if best.probability - label_probability >= MIN_MARGIN:
            candidates.append(
                _AuditCandidate(row, best, label_probability, best.probability - label_probability)
            )
        elif counts.count_like_rows(row, _get_label(task, row)) == 1:
            singleton_rows.append(row)

    # A model can memorize a wrong label, but the regular label then still ranks next.
    predictions = _predict_rows(network, singleton_rows, _BEAM_SIZE)
    for row, prediction, label_probability in zip(
        singleton_rows,
        predictions,
        _compute_label_probabilities(network, singleton_rows),
        strict=True,
    ):
        alternatives = (
            Alternative(prediction.prediction, prediction.probability or 0.0),
            *prediction.alternatives,
        )
        if regular_alternatives := [
            c
            for c in alternatives
            if counts.count_like_rows(row, c.prediction) >= MIN_REGULAR_ROW_COUNT
        ]:
            candidates.append(
                _AuditCandidate(row, regular_alternatives[0], label_probability, SINGLETON_MARGIN)
            )
    return candidates, skipped_count


def audit_rows(network: Network, read_rows: Callable[[], Iterable[Row]]) -> AuditResult:
    """Rank the rows whose label, the task's output, is probably wrong.

    `read_rows` is called twice.
    """
    task = network.task
    if set(task.target.columns) <= set(task.source.columns):
        raise SopaError(f"A {task.name} model has no labels to audit: its output is its input.")
    # A form may have several analyses, which its lemma and the other rows can confirm. But -ben in
    # other rows does not justify it in an inflection that needs -ban.
    is_input_ambiguous = not (task.has_features or task.outputs_morphs)
    counts, suspects, ambiguous_count, skipped_count = LabelCounts(network, read_rows()), [], 0, 0
    for chunk in _iterate_chunks(read_rows()):
        candidates, chunk_skipped_count = _find_candidates(network, chunk, counts)
        skipped_count += chunk_skipped_count
        for row, (suggestion, probability), label_probability, margin in candidates:
            label_count = counts.count_like_rows(row, _get_label(task, row)) - 1
            suggestion_count = counts.count_like_rows(row, suggestion)
            if counts.has_label(row, suggestion) or (
                is_input_ambiguous
                and label_count >= max(1, MIN_VALID_LABEL_RATIO * suggestion_count)
            ):
                ambiguous_count += 1
                continue
            confidence = margin * (suggestion_count + 1) / (label_count + suggestion_count + 2)
            statistics = confidence, label_probability, probability, label_count, suggestion_count
            lemma, form, tags, line = row
            suspects.append(Suspect(line, lemma, form, tags, suggestion, *statistics))
    suspects.sort(key=lambda suspect: (-suspect.confidence, suspect.line))
    return AuditResult(suspects, len(counts.label_hashes), ambiguous_count, skipped_count)


def _find_disputed_output(
    network: Network, suspect: Suspect, explanation: Explanation
) -> Output | None:
    """Return the suggestion's first step that differs from the label's: a letter, or else a tag."""
    task, label = network.task, _get_label(network.task, suspect.row)
    if task.outputs_word:
        word = get_normalizer(network).normalize_input(read_field(task.source, suspect.row))
        label_actions, actions = (
            network.decoder_class.build_actions(
                task.split_source(word.source),
                task.target.split(task.target.partition(_normalize_label(network, word, text))[0]),
            )
            for text in (label, suspect.suggestion)
        )
        if label_actions != actions:
            return next(
                iter(explanation.outputs[count_common_prefix(label_actions, actions) :]), None
            )
    label_tags = (task.target.tag_tokenizer or task.target.tokenizer).split(suspect.tags)
    return next((tag for tag in explanation.tag_outputs if tag.symbol not in label_tags), None)


def add_evidence(network: Network, suspects: Sequence[Suspect]) -> list[Suspect]:
    """Add the subword that supports the disputed symbol, or else the most important subword."""
    if not network.has_patterns:
        return list(suspects)
    results = []
    for start in range(0, len(suspects), _CHUNK_SIZE):
        chunk = suspects[start : start + _CHUNK_SIZE]
        sources = [read_field(network.task.source, suspect.row) for suspect in chunk]
        explanations = explain_words(network, sources, Explanation, [s.suggestion for s in chunk])
        for suspect, explanation in zip(chunk, explanations, strict=True):
            output = _find_disputed_output(network, suspect, explanation)
            source = output and explanation.source(output)
            if subword := source or next(iter(explanation.subwords), None):
                suspect = suspect._replace(
                    evidence=subword.text, evidence_start=subword.start, evidence_end=subword.end
                )
            results.append(suspect)
    return results
