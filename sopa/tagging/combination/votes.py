"""The aligned predictions of several taggers on one text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sopa.errors import SopaError
from sopa.tagging.corpus import Text
from sopa.tagging.taggers.base import MAX_CHOICES, Tagging
from sopa.tagging.tagsets import NOT_APPLICABLE, Tagset

NO_TRAINING_EXAMPLES_MESSAGE = (
    "No training examples: there is no token on which the taggers disagree and one is correct. "
    "Use a larger corpus, or taggers whose outputs differ."
)


@dataclass(frozen=True, eq=False)
class Votes:
    """The input of a meta-tagger. It contains no gold tags, including in `names`."""

    text: Text
    tagset: Tagset
    taggers: Sequence[str]
    names: Sequence[str]
    ids: np.ndarray
    """[taggers, tokens, MAX_CHOICES]: indices into `names`, or -1."""
    probabilities: np.ndarray

    @classmethod
    def from_taggings(cls, text: Text, tagset: Tagset, taggings: Mapping[str, Tagging]) -> "Votes":
        return cls.from_parts(text, tagset, [(np.arange(len(text)), taggings)])

    @classmethod
    def from_parts(
        cls, text: Text, tagset: Tagset, parts: Sequence[tuple[np.ndarray, Mapping[str, Tagging]]]
    ) -> "Votes":
        """Merge `parts`: pairs of token indices into `text` and the taggings of those tokens."""
        taggers = list(parts[0][1])
        names = sorted(
            {name for _, part in parts for tagging in part.values() for name in tagging.names}
        )
        ids = np.full((len(taggers), len(text), MAX_CHOICES), -1, np.int32)
        probabilities = np.zeros(ids.shape, np.float32)
        for tokens, part in parts:
            for index, tagger in enumerate(taggers):
                width = part[tagger].ids.shape[1]
                ids[index, tokens, :width] = part[tagger].remap_ids(names)
                probabilities[index, tokens, :width] = part[tagger].probabilities
        return cls(text, tagset, taggers, names, ids, probabilities)

    def get_tagging(self, tagger: str) -> Tagging:
        index = self.taggers.index(tagger)
        return Tagging(self.names, self.ids[index], self.probabilities[index])

    @property
    def top_ids(self) -> np.ndarray:
        """[taggers, tokens]: each tagger's predicted tag ID."""
        return self.ids[:, :, 0]

    @cached_property
    def disputed(self) -> np.ndarray:
        """[tokens]: true where the taggers disagree."""
        return (self.top_ids != self.top_ids[0]).any(axis=0)

    @cached_property
    def is_word(self) -> np.ndarray:
        """[tokens]: false where the first tagger predicts punctuation."""
        return ~self.tagset.get_punctuation_mask(self.names)[self.top_ids[0]]

    def select_training_examples(self, gold: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the disputed tokens on which some tagger is correct, and that tagger's index.

        If several taggers are correct, the label is the one with the highest overall accuracy.
        """
        is_correct = self.top_ids == self.encode_tags(gold)
        tokens = np.flatnonzero(self.disputed & is_correct.any(axis=0))
        if not len(tokens):
            raise SopaError(NO_TRAINING_EXAMPLES_MESSAGE)
        ranking = np.argsort(-is_correct.sum(axis=1), kind="stable")
        return tokens, ranking[is_correct[ranking][:, tokens].argmax(axis=0)]

    def encode_tags(self, tags: Sequence[str]) -> np.ndarray:
        """Return `tags` as indices into `names`; an unknown tag is -2, which matches no vote."""
        tag_ids = {name: tag_id for tag_id, name in enumerate(self.names)}
        return np.array([tag_ids.get(tag, -2) for tag in tags], np.int32)

    @cached_property
    def _attributes(self) -> list[dict[str, str]]:
        return [self.tagset.get_attributes(name) for name in self.names]

    @cached_property
    def attribute_names(self) -> list[str]:
        return list(dict.fromkeys(name for attributes in self._attributes for name in attributes))

    def get_attribute_values(self, attribute: str | None) -> list[str]:
        """Return the value of `attribute` for each of `names`, or the whole tag for `None`."""
        if attribute is None:
            return [self.tagset.format_tag(name) for name in self.names]
        return [attributes.get(attribute, NOT_APPLICABLE) for attributes in self._attributes]
