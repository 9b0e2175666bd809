"""Test the intervals against SciPy and against simulations with known means."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from sopa.analysis.noise import PairScores, SeedNoise, estimate_weighted_sum

UNIT_WEIGHT = np.ones(1)


def make_pair_scores(scores, forms=None):
    forms = np.arange(len(scores)) if forms is None else forms
    return PairScores(np.array([scores], float), np.ones((1, 2)), forms)


def test_single_pair_gives_student_t_interval():
    scores = np.random.default_rng(0).random(12)
    actual = estimate_weighted_sum([(make_pair_scores([*scores, np.nan]), None, UNIT_WEIGHT)])
    assert actual.value == pytest.approx(scores.mean())
    assert (actual.low, actual.high) == pytest.approx(
        stats.ttest_1samp(scores, 0).confidence_interval()
    )


def test_a_difference_on_the_same_words_is_paired():
    rng = np.random.default_rng(0)
    first = rng.random(30)
    second = first - 0.02 + rng.normal(0, 0.01, 30)
    actual = estimate_weighted_sum(
        [
            (make_pair_scores(first), None, UNIT_WEIGHT),
            (make_pair_scores(second), None, -UNIT_WEIGHT),
        ]
    )
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert (actual.low, actual.high) == pytest.approx(expected)
    assert actual.sign == 1


def test_duplicate_forms_do_not_narrow_interval():
    scores = np.random.default_rng(0).random(10)
    original = estimate_weighted_sum([(make_pair_scores(scores), None, UNIT_WEIGHT)])
    repeated = estimate_weighted_sum(
        [(make_pair_scores(scores.repeat(3), np.arange(10).repeat(3)), None, UNIT_WEIGHT)]
    )
    assert (repeated.low, repeated.high) == pytest.approx((original.low, original.high))


def test_one_word_has_no_interval_and_no_sign():
    actual = estimate_weighted_sum([(make_pair_scores([0.7, np.nan]), None, UNIT_WEIGHT)])
    assert (actual.value, actual.sign) == (0.7, 0)
    assert np.isnan(actual.low)


@pytest.mark.parametrize("seed_count", [2, 3])
@pytest.mark.parametrize(("run_sd", "pair_sd"), [(0.02, 0.005), (0.0, 0.02), (0.0, 0.0)])
def test_intervals_have_95_percent_coverage(seed_count, run_sd, pair_sd):
    rng = np.random.default_rng(1)
    pairs = np.array(list(combinations(range(3 * seed_count), 2)))
    incidence = np.eye(3 * seed_count)[pairs].sum(1)
    a, b = (pairs // seed_count).T
    cells, true_means = a * 3 + b, 0.5 + 0.1 * (a == b) + 0.03 * b

    def make_mean_weights(mask):
        return mask / mask.sum()

    weight_vectors = [
        make_mean_weights(cells == 0),
        make_mean_weights(cells == 1),
        make_mean_weights(cells == 1) - make_mean_weights(cells == 2),
        make_mean_weights(a == b) - make_mean_weights(a != b),
    ]
    covered = []
    for _ in range(300):
        means = (
            true_means
            + incidence @ rng.normal(0, run_sd, 3 * seed_count)
            + rng.normal(0, pair_sd, len(a))
        )
        word_scores = means[:, None] + rng.normal(0, 0.03, 40) + rng.normal(0, 0.02, (len(a), 40))
        scores = PairScores(word_scores, incidence, np.arange(40))
        noise = SeedNoise.from_pair_means(scores.means, incidence, cells)
        actual = [estimate_weighted_sum([(scores, noise, weights)]) for weights in weight_vectors]
        covered.append(
            [
                interval.low <= weights @ true_means <= interval.high
                for interval, weights in zip(actual, weight_vectors, strict=True)
            ]
        )
    coverage = np.mean(covered, 0)
    assert coverage.min() >= 0.91
    # Without seed noise, the word variance is counted twice, which is conservative.
    assert coverage.mean() <= 0.98 or pair_sd == 0
