"""C4.5 and CN2. The benchmark compares them with Weka and Orange."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import power_divergence
from sklearn.utils.estimator_checks import check_estimator

from sopa.tagging.learners.c45 import C45, estimate_pessimistic_errors
from sopa.tagging.learners.cn2 import CN2
from sopa.tagging.learners.decision_list import Legend

# Quinlan's weather data: outlook, temperature, humidity, wind, and whether to play.
WEATHER = np.array(
    [
        list(map(int, row))
        for row in "00000 00010 10001 21001 22101 22110 12111 01000 02101 21101 01111 11011 10101 21010".split()  # noqa: E501, SIM905
    ]
)
LEGEND = Legend(
    ["outlook", "temperature", "humidity", "windy"],
    [["sunny", "overcast", "rain"], ["hot", "mild", "cool"], ["high", "normal"], ["no", "yes"]],
    ["stay", "play"],
)


def make_noisy_dataset(seed, size=300):
    """Return rows, labels `x0=1 AND x1=0` with 10% noise, and the noise-free labels."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 3, (size, 5))
    clean_labels = (rows[:, 0] == 1) & (rows[:, 1] == 0)
    return rows, clean_labels ^ (rng.random(size) < 0.1), clean_labels


def test_c45_reproduces_quinlan_weather_tree():
    assert C45().fit(WEATHER[:, :4], WEATHER[:, 4]).describe(LEGEND).splitlines() == [
        "outlook=sunny",
        "|  humidity=high: stay (3 of 3; rule 1)",
        "|  humidity=normal: play (2 of 2; rule 2)",
        "|  other: stay (3 of 5; rule 3)",
        "outlook=overcast: play (4 of 4; rule 4)",
        "outlook=rain",
        "|  windy=no: play (3 of 3; rule 5)",
        "|  windy=yes: stay (2 of 2; rule 6)",
        "|  other: play (3 of 5; rule 7)",
        "other: play (9 of 14; rule 8)",
    ]


def test_unseen_value_falls_back_to_parent_rule():
    tree = C45().fit(WEATHER[:, :4], WEATHER[:, 4])
    first_rule, second = tree.apply([[0, 0, 7, 0], [7, 0, 0, 0]])
    assert tree.describe_rule(first_rule, LEGEND) == "IF outlook=sunny THEN stay (3 of 5; rule 3)"
    assert tree.describe_rule(second, LEGEND) == "OTHERWISE play (9 of 14; rule 8)"


@pytest.mark.parametrize(("row_count", "rate"), [(6, 0.206), (9, 0.143), (1, 0.750)])
def test_pessimistic_errors_match_quinlan(row_count, rate):
    assert estimate_pessimistic_errors(row_count, 0, 0.25) / row_count == pytest.approx(
        rate, abs=5e-4
    )


def test_gain_ratio_avoids_high_cardinality_feature():
    labels = np.repeat([0, 1], 40)
    noisy_labels = labels.copy()
    noisy_labels[[0, 79]] = 1, 0
    rows = np.column_stack([np.arange(80) // 4, noisy_labels, np.arange(80) % 2])
    assert C45().fit(rows, labels).rules_[0].conditions[0][0] == 1


def test_pruning_removes_noise():
    rows, labels, clean_labels = make_noisy_dataset(0, 1000)
    pruned, unpruned = C45().fit(rows, labels), C45(confidence=None).fit(rows, labels)
    assert (pruned.predict(rows) == clean_labels).all()
    assert len(pruned.rules_) < len(unpruned.rules_) / 2


@given(st.integers(0, 1000))
def test_cn2_wide_beam_approximates_exhaustive_search(seed):
    rows, labels, _ = make_noisy_dataset(seed, 120)

    def compute_laplace_accuracy(conditions):
        covered = labels[
            np.all([rows[:, feature] == value for feature, value in conditions], axis=0)
        ]
        majority_count = max(covered.sum(), (~covered).sum())
        return (majority_count + 1) / (len(covered) + 2) if len(covered) >= 5 else 0

    all_conditions = list(product(range(5), range(3)))
    first_rule = CN2(beam_width=15, max_length=2, min_covered=5).fit(rows, labels).rules_[0]
    assert (
        compute_laplace_accuracy(first_rule.conditions)
        >= max(map(compute_laplace_accuracy, product(all_conditions, all_conditions))) - 0.03
    )


def test_cn2_keeps_only_significant_rules():
    rows, labels, _ = make_noisy_dataset(0, 1500)
    shuffled_labels = np.random.default_rng(1).permutation(labels)
    assert len(CN2().fit(rows, shuffled_labels).rules_) > 5
    assert len(CN2(alpha=1e-5).fit(rows, shuffled_labels).rules_) == 1
    rules = CN2(alpha=1e-5).fit(rows, labels).rules_[:-1]
    assert rules
    for rule in rules:
        expected = np.bincount(labels) / len(labels) * sum(rule.counts)
        assert power_divergence(rule.counts, expected, lambda_="log-likelihood").pvalue < 1e-5


@pytest.mark.parametrize("model", [C45(), CN2(min_covered=3)], ids=str)
@given(seed=st.integers(0, 1000))
def test_apply_returns_first_matching_rule(model, seed):
    rows, labels, _ = make_noisy_dataset(seed, 80)
    model.fit(rows, labels + rows[:, 2] // 2)
    for row, index in zip(rows, model.apply(rows), strict=True):
        matches = [
            all(row[feature] == value for feature, value in rule.conditions)
            for rule in model.rules_
        ]
        assert index == matches.index(True)
    # Every training row is counted once, by its first matching rule.
    for index, matched_count in enumerate(np.bincount(model.apply(rows))):
        assert matched_count in (0, sum(model.rules_[index].counts))


@pytest.mark.parametrize("model", [C45(), CN2(min_covered=2)], ids=str)
def test_estimator_passes_scikit_learn_checks(model):
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
