from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from torchmetrics.functional.text import char_error_rate

from sopa.evaluation.metrics import Outputs, compute_tag_f1, score_predictions
from sopa.tasks import TASKS


def test_analysis_metrics_ignore_tag_order_except_accuracy():
    valid_targets = {"a": {"N;PL"}, "b": {"V;PST", "V;V.PTCP"}, "c": {"N;GEN(DEF;PL)"}, "d": {"N"}}
    targets = ["N;PL", "V;PST", "N;GEN(DEF;PL)", "N"]
    scores = score_predictions(
        TASKS["analysis"], "abcd", targets, ["PL;N", "V;V.PTCP", "N;PL", "N"], valid_targets
    )
    assert scores == pytest.approx({"accuracy": 1 / 4, "any_valid": 3 / 4, "tag_f1": 10 / 14})


def test_lemma_metrics_include_character_error_rate():
    valid_targets = {"saw": {"see", "saw"}, "ran": {"run"}}
    scores = score_predictions(
        TASKS["lemma"], ["saw", "ran"], ["see", "run"], ["saw", ""], valid_targets
    )
    assert scores == pytest.approx({"accuracy": 0, "any_valid": 1 / 2, "cer": 5 / 6})


bundles = st.lists(st.sampled_from(["N", "V", "PL", "SG"]), min_size=1, max_size=4)


@given(st.lists(st.tuples(bundles, bundles), min_size=1, max_size=6))
def test_tag_f1_matches_scikit_learn(pairs):
    binarize = MultiLabelBinarizer(classes=["N", "V", "PL", "SG"]).fit_transform
    predicted, expected = zip(*pairs, strict=True)
    predictions, targets = ([";".join(tags) for tags in side] for side in (predicted, expected))
    actual = compute_tag_f1(Outputs(TASKS["analysis"].target, predictions, targets, []))
    assert actual == pytest.approx(
        f1_score(binarize(expected), binarize(predicted), average="micro")
    )


def score_task(task, targets, predictions):
    sources = list(map(str, range(len(targets))))
    valid_targets = {source: [target] for source, target in zip(sources, targets, strict=True)}
    return score_predictions(TASKS[task], sources, targets, predictions, valid_targets)


def test_parse_scores_lemma_and_tags_separately():
    targets = ["give up\tV;PST", "cat\tN;PL", "dog\tN;PL", "ox\tN;PL"]
    predictions = ["give up\tV;PST", "cat\tPL;N", "do\tN;SG", "ox\t"]
    assert score_task("parse", targets, predictions) == pytest.approx(
        {"accuracy": 1 / 4, "any_valid": 2 / 4, "lemma_accuracy": 3 / 4, "tag_f1": 10 / 14}
    )


def test_morpheme_f1_counts_ordered_morphs_over_all_words():
    targets = ["un @@do @@ing", "a @@b @@a", "ice cream @@s", "cat"]
    predictions = ["un @@doing", "b|a|a", "ice @@cream|s", ""]
    # 1 + 2 + 3 + 0 shared morphs, of 10 expected and 9 predicted; an empty output is one morph.
    assert score_task("segmentation", targets, predictions)["morpheme_f1"] == pytest.approx(12 / 19)


morph_lists = st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=5)


@given(morph_lists, morph_lists)
def test_morpheme_f1_matches_enumerated_subsequences(expected, predicted):
    left, right = (
        {items for size in range(6) for items in combinations(morphs, size)}
        for morphs in (expected, predicted)
    )
    shared_count = max(map(len, left & right))
    scores = score_task("segmentation", [" @@".join(expected)], ["|".join(predicted)])
    assert scores["morpheme_f1"] == pytest.approx(2 * shared_count / len(expected + predicted))


@given(st.text("ab", min_size=1, max_size=6), st.text("abc", max_size=6))
def test_character_error_rate_matches_torchmetrics(target, prediction):
    expected = float(char_error_rate([prediction], [target]))
    assert score_task("lemma", [target], [prediction])["cer"] == pytest.approx(expected)
