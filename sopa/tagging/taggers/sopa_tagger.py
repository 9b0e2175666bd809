"""The SoPa tagger: converts text to network inputs, and network outputs to tags."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sopa.nn.vocabulary import UNKNOWN, Vocabulary
from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.lexicon.lexicon import Lexicon, Readings
from sopa.tagging.taggers.base import Tagging
from sopa.tagging.taggers.network import PADDING_PART_ID, Batch, TaggerNetwork, WordInputs
from sopa.tagging.tagsets import Tagset

_PREFIX_LENGTH, _SUFFIX_LENGTH = 4, 8
"""Long words are truncated to a prefix and a suffix, which carry the inflection."""
_MIN_WORD_COUNT = 5
_EVIDENCE_SCALES = np.array([2, 2, 100, 5, 50], np.float32)
"""By kind of evidence: the inverse of the smallest amount that matters."""
_BATCH_TOKENS = 2048
_BATCH_WORDS = 512


def _get_tag_parts(tag: str, tagset: Tagset) -> list[str]:
    """Return the attribute values of `tag`, and the combinations used in agreement."""
    attributes = tagset.get_attributes(tag)
    gender, number, case = (attributes.get(name, "") for name in ("Gender", "Number", "Case"))
    return [
        *(f"{name}={value}" for name, value in attributes.items()),
        tagset.get_word_class(tag),
        f"{gender} {number} {case}",
        f"{attributes['Category']} {case}",
    ]


class EnsembleMember:
    """One network of the ensemble, with its vocabularies."""

    def __init__(
        self,
        letters: list[str],
        frequent: list[str],
        parts: list[str],
        **architecture: Any,
    ) -> None:
        self.letters, self.frequent, self.parts = map(Vocabulary, (letters, frequent, parts))
        sizes = len(self.letters), len(self.frequent), len(self.parts)
        self.network = TaggerNetwork(*sizes, **architecture)

    @classmethod
    def from_corpus(cls, corpus: Corpus, lexicon: Lexicon, **architecture: Any) -> "EnsembleMember":
        counts = Counter(map(lexicon.spelling.normalize_word, corpus.text.forms))
        letters = Counter(letter for word in counts for letter in word)
        return cls(
            # Exclude letters that occur once, so that the unknown letter's embedding is trained.
            sorted(letter for letter, count in letters.items() if count > 1),
            sorted(word for word, count in counts.items() if count >= _MIN_WORD_COUNT),
            sorted(
                {part for tag in set(corpus.tags) for part in _get_tag_parts(tag, corpus.tagset)}
            ),
            **architecture,
        )

    def get_state(self) -> dict[str, Any]:
        return {
            "letters": self.letters.symbols,
            "frequent": self.frequent.symbols,
            "parts": self.parts.symbols,
            **self.network.architecture,
            "weights": {name: value.numpy() for name, value in self.network.state_dict().items()},
        }

    @classmethod
    def from_state(cls, weights: dict[str, np.ndarray], **state: Any) -> "EnsembleMember":
        with torch.random.fork_rng(devices=[]):
            member = cls(**state)
        member.network.load_state_dict(
            {name: torch.from_numpy(array) for name, array in weights.items()}
        )
        return member

    def build_tag_parts(self, lexicon: Lexicon) -> Tensor:
        """Return the part IDs [tags, A]. A tag unseen in training is scored by its known parts."""
        part_lists = [_get_tag_parts(tag, lexicon.tagset) for tag in lexicon.tags]
        table = np.full((len(part_lists), max(map(len, part_lists))), PADDING_PART_ID)
        for row, parts in zip(table, part_lists, strict=True):
            row[: len(parts)] = [self.parts.ids.get(part, PADDING_PART_ID) for part in parts]
        return torch.from_numpy(table)

    def build_word_inputs(self, readings: Readings) -> WordInputs:
        truncated = [
            word
            if len(word) <= _PREFIX_LENGTH + _SUFFIX_LENGTH
            else word[:_PREFIX_LENGTH] + word[-_SUFFIX_LENGTH:]
            for word in readings.words
        ]
        return WordInputs(
            *self.letters.encode(truncated),
            torch.tensor([self.frequent.ids.get(word, UNKNOWN) for word in readings.words]),
            torch.from_numpy(readings.shapes),
            torch.from_numpy(readings.counts),
            torch.from_numpy(readings.tags).long(),
            torch.from_numpy(readings.probabilities),
            torch.from_numpy(readings.evidence * _EVIDENCE_SCALES).log1p_(),
        )


def batch_by_length(
    lengths: np.ndarray, order: np.ndarray, max_tokens: int
) -> Iterator[np.ndarray]:
    """Split `order` (sentences by roughly ascending length) into batches of `max_tokens`."""
    start = max_length = 0
    for index, length in enumerate(lengths[order].tolist()):
        max_length = max(max_length, length)
        if index > start and (index + 1 - start) * max_length > max_tokens:
            yield order[start:index]
            start, max_length = index, length
    if len(order):
        yield order[start:]


def make_batch(
    text: Text, words: WordInputs, word_indices: np.ndarray, sentences: np.ndarray
) -> tuple[Batch, Tensor, Tensor]:
    """Return a batch of `sentences`, its distinct rows of `words`, and its token indices."""
    lengths = text.lengths[sentences]
    steps = np.arange(lengths.max())
    mask = steps < lengths[:, None]
    tokens = (text.starts[sentences, None] + steps)[mask]
    word_rows = torch.from_numpy(word_indices[tokens])
    rows, inverse = word_rows.unique(return_inverse=True)
    padded_indices = torch.zeros(mask.shape, dtype=torch.int64)
    padded_indices[torch.from_numpy(mask)] = inverse
    batch = Batch(
        padded_indices,
        torch.from_numpy(lengths),
        words.tags[word_rows],
        words.probabilities[word_rows],
        words.evidence[word_rows],
    )
    return batch, rows, torch.from_numpy(tokens)


class SopaTagger:
    """Averages the log-probabilities of one or more networks. `models.tagger` trains them."""

    def __init__(self, lexicon: Lexicon, members: Sequence[EnsembleMember]) -> None:
        self._lexicon, self.members = lexicon, list(members)

    def get_state(self) -> dict[str, Any]:
        return {"members": [member.get_state() for member in self.members]}

    @classmethod
    def from_state(cls, lexicon: Lexicon, members: list[dict[str, Any]]) -> "SopaTagger":
        return cls(lexicon, [EnsembleMember.from_state(**state) for state in members])

    @torch.inference_mode()
    def tag(self, text: Text) -> Tagging:
        readings = self._lexicon.get_readings(text)
        logits = torch.zeros(len(text), readings.tags.shape[1])
        order = np.argsort(text.lengths, kind="stable")
        for member in self.members:
            network = member.network.eval()
            words = member.build_word_inputs(readings)
            tag_parts = member.build_tag_parts(self._lexicon)
            rows = torch.arange(len(readings.tags)).split(_BATCH_WORDS)
            encoded = torch.cat(
                [network.encode_words(words.select_rows(chunk), tag_parts) for chunk in rows]
            )
            for sentences in batch_by_length(text.lengths, order, _BATCH_TOKENS):
                batch, word_rows, tokens = make_batch(text, words, readings.word_indices, sentences)
                logits[tokens] += network(encoded[word_rows], batch, tag_parts) / len(self.members)
        tags = readings.tags[readings.word_indices]
        return Tagging.from_scores(
            self._lexicon.tags, tags, logits.softmax(1).numpy(), top_columns=None
        )
