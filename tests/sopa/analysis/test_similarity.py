"""Test Eq. 2 against the paper's Table 3 and a set-based reference implementation."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.analysis import similarity
from sopa.analysis.similarity import IMPORTANCE, MEASURES, PAPER, compute_jaccard

WORD = "^ablakban$"


def make_matches(*words, importance=None):
    rows = [
        (word, rank + 1, start, end)
        for word, spans in enumerate(words)
        for rank, (start, end) in enumerate(spans)
    ]
    table = pl.DataFrame(
        rows, dict.fromkeys(["word", "rank", "start", "end"], pl.Int64), orient="row"
    )
    return table.with_columns(key_start="start", key_end="end").with_columns(
        importance=pl.Series(importance or [1.0] * len(rows), dtype=pl.Float64)
    )


def make_spans(subwords):
    spans = [
        (WORD.index(subword), WORD.index(subword) + len(subword)) for subword in subwords.split()
    ]
    return PAPER.select_spans(make_matches(spans), 1, 4)


def test_jaccard_matches_table_3():
    rows, columns = make_spans("ban kba lak lakb"), make_spans("^ab akb ban kban")
    expected = [[0, 0.2, 1, 0.75], [0, 0.5, 0.5, 0.75], [0, 0.5, 0, 0.167], [0, 0.75, 0.167, 0.333]]
    np.testing.assert_allclose(compute_jaccard(rows, columns)[0], expected, atol=5e-4)
    assert PAPER.compare_spans(rows, columns) == pytest.approx([0.6875])


def test_table_3_with_caption_labels():
    rows, columns = make_spans("ban kba lak kban"), make_spans("^ab akb ban lakb")
    assert PAPER.compare_spans(rows, columns) == pytest.approx([0.65625])


def test_equal_text_at_different_positions_does_not_overlap():
    first_a, second_a = (
        PAPER.select_spans(make_matches([span]), 1, 1) for span in [(1, 2), (4, 5)]
    )
    assert PAPER.compare_spans(first_a, second_a) == [0]


def compute_equation_2(first, second):
    first, second = ([set(range(*span)) for span in spans] for spans in (first, second))
    best = [
        max(len(p & q) / len(p | q) for q in target)
        for source, target in [(first, second), (second, first)]
        for p in source
    ]
    return sum(best) / len(best)


span = st.tuples(st.integers(0, 250), st.integers(1, 8)).map(lambda s: (s[0], s[0] + s[1]))
overlapping_span = st.tuples(st.integers(0, 6), st.integers(1, 6)).map(
    lambda s: (s[0], s[0] + s[1])
)
spans = st.lists(overlapping_span | span, min_size=1, max_size=12)
words = st.lists(st.tuples(spans, spans), min_size=1, max_size=5)


@given(words, st.integers(1, 12))
def test_paper_measure_matches_equation_2(pairs, top):
    a, b = (
        PAPER.select_spans(make_matches(*model_spans), len(pairs), top)
        for model_spans in zip(*pairs, strict=True)
    )
    expected = [compute_equation_2(first[:top], second[:top]) for first, second in pairs]
    assert PAPER.compare_spans(a, b) == pytest.approx(expected)


def test_importance_measure_matches_worked_example():
    # Over ^ablakban$: 3/4 on "ban" and 1/4 on "n", against all on "kban".
    # Negative importance is ignored.
    a = IMPORTANCE.select_spans(
        make_matches([(6, 9), (8, 9), (6, 9), (1, 3)], importance=[2, 1, 1, -5]), 1, 10
    )
    b = IMPORTANCE.select_spans(make_matches([(5, 9)], importance=[0.01]), 1, 10)
    assert a.compute_profile(10)[0] == pytest.approx([0, 0, 0, 0, 0, 0, 0.25, 0.25, 0.5, 0])
    assert IMPORTANCE.compare_spans(a, b) == pytest.approx([0.75 / 1.25])


def compute_position_shares(spans, values):
    position_shares = Counter()
    for (start, end), value in zip(spans, values, strict=False):
        for position in range(start, end):
            position_shares[position] += value / (end - start) / sum(values[: len(spans)])
    return position_shares


@given(spans, spans, st.lists(st.integers(1, 99), min_size=12, max_size=12))
def test_importance_measure_is_multiset_jaccard_index(first, second, values):
    a, b = (
        IMPORTANCE.select_spans(
            make_matches(model_spans, importance=values[: len(model_spans)]), 1, 12
        )
        for model_spans in (first, second)
    )
    p, q = compute_position_shares(first, values), compute_position_shares(second, values)
    assert IMPORTANCE.compare_spans(a, b) == pytest.approx(
        [(p & q).total() / (p | q).total()], abs=1e-9
    )


@pytest.mark.parametrize("measure", MEASURES, ids=lambda measure: measure.name)
@given(words)
def test_measure_is_symmetric_bounded_and_reflexive(measure, pairs):
    a, b = (
        measure.select_spans(make_matches(*model_spans), len(pairs), 10)
        for model_spans in zip(*pairs, strict=True)
    )
    actual = measure.compare_spans(a, b)
    assert actual == pytest.approx(measure.compare_spans(b, a))
    assert ((actual >= 0) & (actual <= 1 + 1e-9)).all()
    assert measure.compare_spans(a, a) == pytest.approx(1)


@pytest.mark.parametrize("measure", MEASURES, ids=lambda measure: measure.name)
def test_a_word_without_matches_has_no_similarity(measure):
    a, b = (measure.select_spans(make_matches([(0, 2)], last), 2, 10) for last in ([], [(0, 2)]))
    np.testing.assert_allclose(measure.compare_spans(a, b), [1, np.nan])


def test_chunk_size_does_not_change_result(monkeypatch):
    a = PAPER.select_spans(make_matches(*([(i, i + 3), (0, 2)] for i in range(7))), 7, 2)
    b = PAPER.select_spans(make_matches(*([(2, 5), (i, i + 1)] for i in range(7))), 7, 2)
    expected = PAPER.compare_spans(a, b)
    monkeypatch.setattr(similarity, "_MAX_CHUNK_ELEMENTS", 12)
    assert PAPER.compare_spans(a, b) == pytest.approx(expected)
