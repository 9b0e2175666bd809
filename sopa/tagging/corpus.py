"""Running text, a tagged corpus, and its division into folds."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise

import numpy as np

from sopa.errors import SopaError
from sopa.tagging.tagsets import Tagset


@dataclass(frozen=True, eq=False)
class Text:
    """The input of a tagger: tokens and sentence boundaries."""

    forms: list[str]
    starts: np.ndarray
    """[sentences + 1]: the index of each sentence's first token, then the token count."""
    positions: np.ndarray
    """[tokens]: each token's index in the source file."""

    @classmethod
    def of(cls, sentences: list[list[str]]) -> "Text":
        forms = [form for sentence in sentences for form in sentence]
        starts = np.cumsum([0, *(len(sentence) for sentence in sentences if sentence)])
        return cls(forms, starts, np.arange(len(forms)))

    def __len__(self) -> int:
        return len(self.forms)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def sentence_indices(self) -> np.ndarray:
        """[tokens]: each token's sentence index."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def get_sentences(self) -> list[list[str]]:
        return [self.forms[start:end] for start, end in pairwise(self.starts)]

    def select_tokens(self, mask: np.ndarray) -> "Text":
        """Return the tokens where `mask` [tokens] is true."""
        lengths = np.bincount(self.sentence_indices[mask])
        starts = np.concatenate([[0], np.cumsum(lengths[lengths > 0])])
        return Text(list(compress(self.forms, mask.tolist())), starts, self.positions[mask])

    def find_neighbours(self, offset: int, mask: np.ndarray | None = None) -> np.ndarray:
        """Return each token's neighbour index [tokens] at `offset` in its sentence, or -1.

        Tokens where `mask` is false are skipped.
        """
        tokens = np.arange(len(self))
        candidates = tokens if mask is None else tokens[mask]
        if offset < 0:
            positions = np.searchsorted(candidates, tokens) + offset
        else:
            positions = np.searchsorted(candidates, tokens, side="right") + offset - 1
        neighbours = np.append(candidates, -1)[np.clip(positions, -1, len(candidates))]
        return np.where(self.sentence_indices[neighbours] == self.sentence_indices, neighbours, -1)


@dataclass(frozen=True, eq=False)
class Corpus:
    """A text with each token's gold tag, lemma (default: its form) and document index."""

    text: Text
    tags: list[str]
    lemmas: list[str]
    documents: np.ndarray
    tagset: Tagset

    def __len__(self) -> int:
        return len(self.text)

    def select_tokens(self, mask: np.ndarray) -> "Corpus":
        """Return the tokens where `mask` [tokens] is true, with their annotations."""
        mask_list = mask.tolist()
        tags, lemmas = list(compress(self.tags, mask_list)), list(compress(self.lemmas, mask_list))
        return Corpus(
            self.text.select_tokens(mask), tags, lemmas, self.documents[mask], self.tagset
        )

    @cached_property
    def is_word(self) -> np.ndarray:
        """[tokens]: false for punctuation."""
        distinct_tags = sorted(set(self.tags))
        punctuation_tags = set(
            compress(distinct_tags, self.tagset.get_punctuation_mask(distinct_tags))
        )
        return np.array([tag not in punctuation_tags for tag in self.tags])

    def has_documents(self, min_count: int) -> bool:
        return len(np.unique(self.documents)) >= min_count

    def assign_folds(self, fold_count: int, seed: int = 0) -> np.ndarray:
        """Return each token's fold index [tokens].

        Folds are whole documents, or consecutive sentences if there are fewer documents than folds.
        """
        sentence_count = len(self.text.lengths)
        if sentence_count < fold_count:
            raise SopaError(
                f"--folds must be at most the corpus's sentence count ({sentence_count}), "
                f"got {fold_count}."
            )
        if not self.has_documents(fold_count):
            return self.text.sentence_indices * fold_count // sentence_count
        _, document_indices, document_sizes = np.unique(
            self.documents, return_inverse=True, return_counts=True
        )
        shuffled = np.random.default_rng(seed).permutation(len(document_sizes))
        document_folds, fold_sizes = np.zeros(len(document_sizes), int), np.zeros(fold_count, int)
        for index in shuffled:
            document_folds[index] = fold_sizes.argmin()
            fold_sizes[document_folds[index]] += document_sizes[index]
        return document_folds[document_indices]
