"""The tagger interface and its result type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.lexicon.lexicon import Lexicon

MAX_CHOICES = 5
"""The maximum number of tags reported per token: the prediction and its alternatives."""


@dataclass(frozen=True, eq=False)
class Tagging:
    """Tags with probabilities for each token. Column 0 is the prediction."""

    names: Sequence[str]
    ids: np.ndarray
    """[tokens, choices]: indices into `names`, and -1 where a token has fewer choices."""
    probabilities: np.ndarray

    @classmethod
    def from_scores(
        cls,
        names: Sequence[str],
        ids: np.ndarray,
        scores: np.ndarray,
        top_columns: np.ndarray | None,
    ) -> "Tagging":
        """Keep the highest-scoring columns. `top_columns` [tokens], if given, are ranked first."""
        keys = -scores
        if top_columns is not None:
            keys[np.arange(len(keys)), top_columns] = -np.inf
        order = np.argsort(keys, axis=1, kind="stable")[:, :MAX_CHOICES]
        ids, scores = np.take_along_axis(ids, order, 1), np.take_along_axis(scores, order, 1)
        ids[:, 1:][scores[:, 1:] <= 0] = -1
        return cls(names, ids.astype(np.int32), scores.astype(np.float32))

    @classmethod
    def from_tags(
        cls, tags: Sequence[str], confidences: Sequence[float] | None = None
    ) -> "Tagging":
        """Create a tagging with one tag per token. `confidences` default to 1."""
        index = {tag: tag_id for tag_id, tag in enumerate(sorted(set(tags)))}
        ids = np.array([index[tag] for tag in tags], np.int32)
        scores = np.ones(len(ids)) if confidences is None else np.array(confidences)
        return cls(list(index), ids[:, None], scores.astype(np.float32)[:, None])

    @property
    def tags(self) -> list[str]:
        return [self.names[tag_id] for tag_id in self.ids[:, 0].tolist()]

    @property
    def confidences(self) -> np.ndarray:
        return self.probabilities[:, 0]

    def select_rows(self, tokens: np.ndarray) -> "Tagging":
        return Tagging(self.names, self.ids[tokens], self.probabilities[tokens])

    def remap_ids(self, names: Sequence[str]) -> np.ndarray:
        """Return `ids` as indices into `names`, with -1 for a tag that is not in `names`."""
        index = {name: tag_id for tag_id, name in enumerate(names)}
        return np.array([*(index.get(name, -1) for name in self.names), -1], np.int32)[self.ids]


class Tagger(Protocol):
    def tag(self, text: Text) -> Tagging: ...

    def get_state(self) -> dict[str, Any]:
        """Return the state to save, excluding the lexicon, as arrays and built-in types."""
        ...


Trainer = Callable[[Corpus, Lexicon], Tagger]
"""Trains a tagger from a corpus and the lexicon built from that corpus."""
