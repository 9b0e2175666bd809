"""Check the interval and the paired test against SciPy and by simulation."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from sopa.evaluation.uncertainty import compare_accuracies, compute_accuracy_interval

LEMMA_COUNT, PARADIGM_SIZE, TRIAL_COUNT = 100, 6, 1000
GROUPS = [str(index // PARADIGM_SIZE) for index in range(LEMMA_COUNT * PARADIGM_SIZE)]


def sample_lemma_effects(generator, deviation, seed_count=1):
    return generator.normal(0, deviation, (seed_count, LEMMA_COUNT)).repeat(PARADIGM_SIZE, 1)


def simulate_rejection_rate(seed_counts, seed_deviation, advantage=0.0):
    """Sample log-odds with effects of lemma, setting by lemma, seed, and seed by lemma."""
    generator, rejection_count = np.random.default_rng(0), 0
    for _ in range(TRIAL_COUNT):
        shared_logits, sides = 1 + sample_lemma_effects(generator, 1.5), []
        for seed_count, offset in zip(seed_counts, (advantage, 0), strict=True):
            logits = shared_logits + offset + sample_lemma_effects(generator, 0.7)
            logits = logits + generator.normal(0, seed_deviation, (seed_count, 1))
            logits += sample_lemma_effects(generator, 1, seed_count)
            sides.append(generator.random(logits.shape) < expit(logits))
        rejection_count += compare_accuracies(*sides, GROUPS).p_value < 0.05
    return rejection_count / TRIAL_COUNT


@pytest.mark.parametrize(
    ("seed_counts", "seed_deviation"), [((1, 1), 0), ((2, 2), 0.5), ((3, 3), 0.5), ((5, 5), 0.15)]
)
def test_false_positive_rate_is_near_or_below_the_level(seed_counts, seed_deviation):
    assert simulate_rejection_rate(seed_counts, seed_deviation) < 0.07


def test_real_difference_is_detected():
    assert simulate_rejection_rate((3, 3), 0.15, advantage=1) > 0.8


def test_interval_covers_accuracy_of_dependent_rows():
    generator, covered_count = np.random.default_rng(0), 0
    for _ in range(TRIAL_COUNT):
        rates = generator.beta(0.8, 0.2, LEMMA_COUNT).repeat(PARADIGM_SIZE)
        low, high = compute_accuracy_interval(generator.random(len(rates)) < rates, GROUPS)
        covered_count += low <= 0.8 <= high
    assert 0.93 < covered_count / TRIAL_COUNT < 0.975


def test_interval_of_independent_rows_is_wilson_and_ignores_repeats():
    correct, groups = [True] * 400 + [False] * 100, list(map(str, range(500)))
    interval = compute_accuracy_interval(correct, groups)
    expected = stats.binomtest(400, 500).proportion_ci(method="wilson")
    assert interval == pytest.approx(tuple(expected), abs=2e-4)
    assert compute_accuracy_interval(correct * 5, groups * 5) == pytest.approx(interval)


def test_interval_without_errors_or_with_one_lemma_is_wide():
    low, high = compute_accuracy_interval([True] * len(GROUPS), GROUPS)
    assert (0.95 < low < 0.97, high) == (True, 1)
    assert compute_accuracy_interval([True, False], ["a", "a"]) == (0, 1)


def test_single_seeds_give_the_paired_t_test_over_lemmas():
    first, second = np.random.default_rng(1).random((2, 1, len(GROUPS))) < 0.7
    expected = stats.ttest_rel(*(side.reshape(LEMMA_COUNT, -1).mean(1) for side in (first, second)))
    actual = compare_accuracies(first, second, GROUPS)
    assert actual.p_value == pytest.approx(expected.pvalue)
    assert actual.interval == pytest.approx(tuple(expected.confidence_interval()))
    assert actual.seed_error is None


def test_without_lemma_variance_it_is_the_welch_test():
    counts = [3, 5, 6], [1, 2, 2, 4]
    first, second = (
        [np.tile(np.arange(PARADIGM_SIZE) < count, LEMMA_COUNT) for count in side]
        for side in counts
    )
    expected = stats.ttest_ind(*counts, equal_var=False).pvalue
    assert compare_accuracies(first, second, GROUPS).p_value == pytest.approx(expected)


def test_constant_differences_use_the_sign_test():
    assert compare_accuracies([[1, 0, 1]], [[1, 0, 1]], "abc")[:3] == (0, (0, 0), 1)
    assert compare_accuracies([[1, 1, 1]], [[0, 0, 0]], "abc")[:3] == (1, (-1, 1), 0.25)
