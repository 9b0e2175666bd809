"""The slides' meta-taggers: a classifier selects a tagger wherever the taggers disagree."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal, get_args

import numpy as np
from sklearn.naive_bayes import CategoricalNB

from sopa.tagging.combination.features import Context, Features, FeatureSet
from sopa.tagging.combination.votes import Votes
from sopa.tagging.learners.c45 import C45
from sopa.tagging.learners.cn2 import CN2
from sopa.tagging.learners.decision_list import DecisionList, Legend, Rule
from sopa.tagging.taggers.base import Tagging

Classifier = Literal["bayes", "cn2", "c45"]
CLASSIFIERS: tuple[Classifier, ...] = get_args(Classifier)

_ESTIMATORS = {"bayes": CategoricalNB, "cn2": CN2, "c45": C45}


def select_tagger_outputs(votes: Votes, tokens: np.ndarray, taggers: np.ndarray) -> np.ndarray:
    """Return tag IDs for the text: from `taggers` at `tokens`, elsewhere from the first tagger."""
    ids = votes.top_ids[0].copy()
    ids[tokens] = votes.top_ids[taggers, tokens]
    return ids


def predict_majority_baseline(training: Votes, gold: Sequence[str], votes: Votes) -> np.ndarray:
    """Baseline 1: select the tagger that is correct on the most training disagreements."""
    return votes.top_ids[np.bincount(training.select_training_examples(gold)[1]).argmax()]


def predict_counting_baseline(training: Votes, gold: Sequence[str], votes: Votes) -> np.ndarray:
    """Baseline 2: select the most accurate tagger conditioned on the second tagger's tag.

    The second tagger corresponds to Amebis and, as in the slides, is selected on a tie.
    """
    tokens, labels = training.select_training_examples(gold)
    correct_counts = np.zeros((len(training.names) + 2, len(training.taggers)))
    correct_counts[:, 1] = 0.5
    np.add.at(correct_counts, (training.top_ids[1, tokens], labels), 1)
    disputed = np.flatnonzero(votes.disputed)
    training_ids = training.encode_tags(votes.names)[votes.top_ids[1, disputed]]
    return select_tagger_outputs(votes, disputed, correct_counts[training_ids].argmax(axis=1))


class MetaClassifier:
    """One cell of the slides' grid: a classifier, a feature set and a context."""

    def __init__(
        self, classifier: Classifier, features: Features, taggers: list[str], estimator: Any
    ) -> None:
        self.classifier, self.features, self.estimator = classifier, features, estimator
        self.legend: Legend = features.build_legend(taggers)

    @classmethod
    def from_votes(
        cls,
        votes: Votes,
        gold: Sequence[str],
        classifier: Classifier = "c45",
        feature_set: FeatureSet = "basic",
        context: Context = "tokens",
    ) -> "MetaClassifier":
        features = Features.fit(votes, feature_set, context)
        model = cls(classifier, features, list(votes.taggers), _ESTIMATORS[classifier]())
        if classifier == "bayes":
            model.estimator.set_params(min_categories=list(map(len, model.legend.values)))
        tokens, labels = votes.select_training_examples(gold)
        model.estimator.fit(features.build_matrix(votes, tokens), labels)
        return model

    def combine_votes(self, votes: Votes) -> Tagging:
        """Select the tags, with the classifier's confidence or, if all agree, the taggers' mean."""
        tokens = np.flatnonzero(votes.disputed)
        ids, confidences = votes.top_ids[0].copy(), votes.probabilities[:, :, 0].mean(axis=0)
        if len(tokens):
            probabilities = self.estimator.predict_proba(self.features.build_matrix(votes, tokens))
            tags = votes.top_ids[self.estimator.classes_][:, tokens]
            # Sum the probabilities of taggers that predict the same tag.
            support = np.einsum("abn,nb->an", tags[:, None] == tags[None, :], probabilities)
            ids = select_tagger_outputs(
                votes, tokens, self.estimator.classes_[support.argmax(axis=0)]
            )
            confidences[tokens] = support.max(axis=0)
        return Tagging(votes.names, ids[:, None], confidences[:, None])

    def explain_decisions(self, votes: Votes) -> dict[int, str]:
        """Return the matching rule for each token index at which the taggers disagree."""
        tokens = np.flatnonzero(votes.disputed)
        if not len(tokens):
            return {}
        rows = self.features.build_matrix(votes, tokens)
        if not isinstance(self.estimator, DecisionList):
            return dict.fromkeys(tokens.tolist(), "Naive Bayes, which has no rules")
        rules = self.estimator.apply(rows).tolist()
        descriptions = {
            rule: self.estimator.describe_rule(rule, self.legend) for rule in set(rules)
        }
        return {
            token: descriptions[rule] for token, rule in zip(tokens.tolist(), rules, strict=True)
        }

    def get_state(self) -> dict[str, Any]:
        fitted = {name: value for name, value in vars(self.estimator).items() if name[-1] == "_"}
        if "rules_" in fitted:
            fitted["rules_"] = [tuple(rule) for rule in fitted["rules_"]]
        return {
            "classifier": self.classifier,
            "features": asdict(self.features),
            "taggers": self.legend.labels,
            "fitted": fitted,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "MetaClassifier":
        estimator = _ESTIMATORS[state["classifier"]]()
        vars(estimator).update(state["fitted"])
        if isinstance(estimator, DecisionList):
            estimator.rules_ = [Rule(*rule) for rule in state["fitted"]["rules_"]]
        return cls(state["classifier"], Features(**state["features"]), state["taggers"], estimator)
