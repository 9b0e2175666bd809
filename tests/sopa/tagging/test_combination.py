"""Features, meta-taggers, folds and the study's statistics."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

from sopa.evaluation.significance import compute_mcnemar_p_value, compute_permutation_p_value
from sopa.tagging.combination.features import Features
from sopa.tagging.combination.folds import NestedFolds, TaskRunner
from sopa.tagging.combination.meta_classifiers import (
    CLASSIFIERS,
    MetaClassifier,
    predict_counting_baseline,
    predict_majority_baseline,
)
from sopa.tagging.combination.ranker import Ranker
from sopa.tagging.combination.votes import Votes
from sopa.tagging.corpus import Text
from sopa.tagging.system import BUILT_IN_TRAINERS
from sopa.tagging.taggers.base import Tagging
from sopa.tagging.tagsets import MSD


def make_votes(sentence, **taggers):
    taggings = {name: Tagging.from_tags(tags.split()) for name, tags in taggers.items()}
    return Votes.from_taggings(Text.of([sentence.split()]), MSD, taggings)


def get_named_features(feature_set, context):
    votes = make_votes(
        "italijanske pravosodne , oblasti", T="Agpfpn Agpfpn Z Ncfpn", A="Agpfpa Agpfpa Z Ncfsg"
    )
    features = Features.fit(votes, feature_set, context)
    legend, row = features.build_legend(["T", "A"]), features.build_matrix(votes, np.array([1]))[0]
    return {
        name: values[code]
        for name, values, code in zip(legend.features, legend.values, row, strict=True)
    }


def test_feature_vector_matches_slides():
    features = get_named_features("decomposed", "none")
    assert (features["T.Case"], features["A.Case"]) == ("nominative", "accusative")
    assert (features["agree.Case"], features["agree.Number"], features["T.Degree"]) == (
        "no",
        "yes",
        "positive",
    )
    assert get_named_features("full", "none") == {"T.Tag": "Agpfpn", "A.Tag": "Agpfpa"}
    assert get_named_features("union", "none") == features | get_named_features("full", "none")
    basic = {name.split(".")[1] for name in get_named_features("basic", "tokens")}
    assert basic == {"Category", "Type", "Number", "Gender", "Case"}


def test_context_with_and_without_punctuation():
    words, tokens = get_named_features("basic", "words"), get_named_features("basic", "tokens")
    assert (words["A[+1].Case"], tokens["A[+1].Case"]) == ("genitive", "n/a")
    assert words["T[-1].Case"] == tokens["T[-1].Case"] == "nominative"


def test_baselines_match_slides():
    training = make_votes("a b c d e f", T="Q Q Q Q Q Q", A="Cc Cc Cs Cs Cs Y")
    gold = ["Q", "Q", "Q", "Cs", "Cs", "Q"]
    test = make_votes("a b c", T="Q Q Q", A="Cc Cs I")
    assert [test.names[i] for i in predict_majority_baseline(training, gold, test)] == [
        "Q",
        "Q",
        "Q",
    ]
    assert [test.names[i] for i in predict_counting_baseline(training, gold, test)] == [
        "Q",
        "Cs",
        "I",
    ]


@pytest.mark.parametrize(
    "meta_trainer",
    [
        Ranker.from_votes,
        *(partial(MetaClassifier.from_votes, classifier=name) for name in CLASSIFIERS),
    ],
)
def test_meta_tagger_selects_correct_tagger_per_category(meta_trainer):
    def make_dataset(seed):
        """Build votes in which each tagger alone is correct on one part of speech."""
        categories = np.random.default_rng(seed).integers(0, 3, 600)
        correct_tags = np.array(["Ncfsn", "Agpfsn", "Sl"])
        incorrect_tags = np.array(["Ncfsg", "Agpfsg", "Sa"])
        tags = {
            f"t{k}": " ".join(
                np.where(categories == k, correct_tags[categories], incorrect_tags[categories])
            )
            for k in range(3)
        }
        return make_votes("x " * 600, **tags), correct_tags[categories].tolist()

    votes, gold = make_dataset(1)
    assert meta_trainer(*make_dataset(0)).combine_votes(votes).tags == gold


def test_ranker_uses_confidences():
    def make_dataset(seed):
        first_is_correct = np.random.default_rng(seed).random(400) < 0.5
        taggings = {
            "a": Tagging.from_tags(["Cc"] * 400, np.where(first_is_correct, 0.9, 0.4)),
            "b": Tagging.from_tags(["Cs"] * 400, np.where(first_is_correct, 0.4, 0.9)),
        }
        gold = np.where(first_is_correct, "Cc", "Cs").tolist()
        return Votes.from_taggings(Text.of([["x"]] * 400), MSD, taggings), gold

    votes, gold = make_dataset(1)
    assert Ranker.from_votes(*make_dataset(0)).combine_votes(votes).tags == gold


def test_folds_are_balanced_and_do_not_split_documents(jos):
    folds = jos.assign_folds(10)
    assert len(set(zip(jos.documents, folds, strict=True))) == 248
    assert np.bincount(folds).max() < 1.15 * np.bincount(folds).min()


def test_nested_folds_do_not_leak_test_tags(corpus):
    folds = corpus.assign_folds(4)
    trainers = {name: BUILT_IN_TRAINERS[name] for name in ("tnt", "rules")}
    corrupted = replace(
        corpus,
        tags=np.where(folds == 2, "Xt", corpus.tags).tolist(),
        lemmas=np.where(folds == 2, "x", corpus.lemmas).tolist(),
    )
    original_folds, corrupted_folds = (
        NestedFolds(data, folds, trainers, TaskRunner()) for data in (corpus, corrupted)
    )
    before, after = original_folds.get_split(2), corrupted_folds.get_split(2)
    assert before.training_gold == after.training_gold
    for expected_votes, actual_votes in (
        (before.training, after.training),
        (before.test, after.test),
    ):
        assert expected_votes.names == actual_votes.names
        assert np.array_equal(expected_votes.ids, actual_votes.ids)
        assert np.array_equal(expected_votes.probabilities, actual_votes.probabilities)
    # Control: the corrupted tags do affect the other folds.
    assert "Xt" in corrupted_folds.get_split(1).test.get_tagging("tnt").tags


def test_p_values_match_scipy():
    rng = np.random.default_rng(0)
    first, second = rng.random(400) < 0.8, rng.random(400) < 0.74
    wins, losses = (first & ~second).sum(), (second & ~first).sum()
    assert compute_mcnemar_p_value(first, second) == pytest.approx(
        stats.binomtest(wins, wins + losses).pvalue
    )
    assert compute_mcnemar_p_value(first, first) == 1

    differences, groups = first.astype(float) - second, np.arange(400) // 40
    sums = np.bincount(groups, differences)
    expected = stats.permutation_test((sums,), np.sum, permutation_type="samples").pvalue
    assert compute_permutation_p_value(differences, groups) == pytest.approx(expected, abs=0.015)
