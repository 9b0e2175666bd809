"""The slides' feature vectors: four feature sets in three contexts."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal, get_args

import numpy as np

from sopa.tagging.combination.votes import Votes
from sopa.tagging.learners.decision_list import Legend

FeatureSet = Literal["full", "decomposed", "basic", "union"]
Context = Literal["none", "words", "tokens"]
"""No neighbours; the nearest words, skipping punctuation; the nearest tokens."""

FEATURE_SETS: tuple[FeatureSet, ...] = get_args(FeatureSet)
CONTEXTS: tuple[Context, ...] = get_args(Context)

_NO_NEIGHBOUR = "(none)"
_OFFSET_LABELS = {0: "", -1: "[-1]", 1: "[+1]"}


@dataclass
class Features:
    """Each tagger's values at a token and its neighbours, and their agreement at the token."""

    context: Context
    attributes: list[str | None]
    """`None` is the whole tag."""
    values: list[list[str]]
    """Each attribute's values in the training data. Code `len(values)` means an unseen value."""

    @classmethod
    def fit(cls, votes: Votes, feature_set: FeatureSet, context: Context) -> "Features":
        attribute_names = votes.attribute_names
        attribute_sets: dict[FeatureSet, list[str | None]] = {
            "full": [None],
            "decomposed": [*attribute_names],
            "basic": [name for name in votes.tagset.basic_attributes if name in attribute_names],
            "union": [None, *attribute_names],
        }
        predicted_ids = np.unique(votes.top_ids)
        values = [
            [
                _NO_NEIGHBOUR,
                *np.unique(np.array(votes.get_attribute_values(name))[predicted_ids]).tolist(),
            ]
            for name in attribute_sets[feature_set]
        ]
        return cls(context, attribute_sets[feature_set], values)

    @property
    def _offsets(self) -> tuple[int, ...]:
        return (0,) if self.context == "none" else (0, -1, 1)

    def build_matrix(self, votes: Votes, tokens: np.ndarray) -> np.ndarray:
        """Return the feature codes [tokens, features], in the column order of `build_legend`."""
        mask = votes.is_word if self.context == "words" else None
        tags = []
        for offset in self._offsets:
            token_indices = votes.text.find_neighbours(offset, mask)[tokens] if offset else tokens
            tags.append(np.where(token_indices >= 0, votes.top_ids[:, token_indices], -1))
        columns = []
        for attribute, known_values in zip(self.attributes, self.values, strict=True):
            index = {value: code for code, value in enumerate(known_values)}
            values = votes.get_attribute_values(attribute)
            codes = np.array(
                [*(index.get(value, len(known_values)) for value in values), 0], np.int32
            )
            columns.extend(codes[np.concatenate(tags)])
            if attribute is not None:
                value_ids = np.unique(values, return_inverse=True)[1][tags[0]]
                columns.extend(first == second for first, second in combinations(value_ids, 2))
        return np.stack(columns, axis=1, dtype=np.int32)

    def build_legend(self, taggers: list[str]) -> Legend:
        names, values = [], []
        for attribute, known_values in zip(self.attributes, self.values, strict=True):
            for offset in self._offsets:
                for tagger in taggers:
                    names.append(f"{tagger}{_OFFSET_LABELS[offset]}.{attribute or 'Tag'}")
                    values.append([*known_values, "(other)"])
            if attribute is not None:
                for pair in combinations(taggers, 2):
                    names.append(
                        f"agree{'' if len(taggers) == 2 else f'({pair[0]},{pair[1]})'}.{attribute}"
                    )
                    values.append(["no", "yes"])
        return Legend(names, values, taggers)
