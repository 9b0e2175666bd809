"""The interface of a trained network, and its conversion between text and ids."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from sopa.data.features import parse_input_features
from sopa.data.orthography import Orthography
from sopa.data.symbols import Notation
from sopa.nn.decoders.base import Decoded, Decoder
from sopa.nn.encoders.base import Encoded
from sopa.nn.vocabulary import END, RESERVED, Vocabulary
from sopa.scan import Scan
from sopa.tasks import TASKS


class Source(NamedTuple):
    """A batch of inputs, as ids."""

    symbols: Tensor  # [B, T], from START to END
    lengths: Tensor  # [B]
    features: Tensor | None = None  # [B, F], from START to END; None unless the input has tags

    def select(self, indices: Tensor) -> Self:
        """Return the inputs at `indices`."""
        features = None if self.features is None else self.features[indices]
        return type(self)(self.symbols[indices], self.lengths[indices], features)


def select_features(bundle: str, vocabulary: Vocabulary) -> list[str]:
    """Return the features of `bundle` that `vocabulary` has.

    The vocabulary contains a whole bundle where only its order distinguishes it from another.
    """
    features = dict.fromkeys([*parse_input_features(bundle), bundle])
    return [feature for feature in features if feature in vocabulary.ids]


class Network(nn.Module, ABC):
    """Maps the source of a task to its target.

    `source` is the vocabulary of input symbols, `features` that of input tags, and `target` that
    of the decoder's actions. `notation` selects the tokenizers, and `orthography` describes the
    training words.
    """

    forbidden: Tensor
    architecture: dict[str, Any]
    """The other arguments that rebuild a `Seq2Seq`."""
    decoder_class: type[Decoder]
    has_patterns: bool

    def __init__(
        self,
        task: str,
        source: Vocabulary,
        target: Vocabulary,
        features: Vocabulary | None,
        notation: Notation | None,
        orthography: Orthography | None,
    ) -> None:
        super().__init__()
        self.notation, self.orthography = notation or Notation(), orthography or Orthography()
        self.task = TASKS[task].apply_notation(self.notation)
        self.source, self.target, self.features = source, target, features or Vocabulary(())
        forbidden = torch.zeros(len(target))
        forbidden[:RESERVED], forbidden[END] = float("-inf"), 0.0
        self.register_buffer("forbidden", forbidden, persistent=False)

    @property
    def device(self) -> torch.device:
        return self.forbidden.device

    def tokenize_sources(self, sources: Sequence[str]) -> Source:
        """Return the ids of input texts, on the network's device."""
        symbols, lengths = self.source.encode(list(map(self.task.split_source, sources)))
        features = None
        if self.task.has_features:
            indices: dict[str, int] = {}
            rows = [indices.setdefault(text.partition("\t")[2], len(indices)) for text in sources]
            bundles = [select_features(bundle, self.features) for bundle in indices]
            features = self.features.encode(bundles)[0][rows].to(self.device)
        return Source(symbols.to(self.device), lengths.to(self.device), features)

    def tokenize_targets(self, sources: Sequence[str], targets: Sequence[str]) -> Tensor:
        """Return the action ids [B, U + 1], from START to END, that produce `targets`."""
        actions = [
            self.decoder_class.build_actions(
                self.task.split_source(source), self.task.target.split(target)
            )
            for source, target in zip(sources, targets, strict=True)
        ]
        return self.target.encode(actions)[0].to(self.device)

    def detokenize_targets(self, sources: Sequence[str], action_ids: Tensor) -> list[str]:
        """Return the output texts that `action_ids` [B, U] produce from `sources`."""
        symbols = map(self.task.split_source, sources)
        outputs = map(self.decoder_class.apply_actions, symbols, self.target.decode(action_ids))
        return list(map(self.task.target.join, outputs))

    @abstractmethod
    def match(self, symbols: Tensor, lengths: Tensor) -> Scan:
        """Run the patterns over `symbols` [B, T]; `encode_scores` takes the result."""

    @abstractmethod
    def encode_scores(
        self, ending: Tensor, best: Tensor, lengths: Tensor, features: Tensor | None = None
    ) -> Encoded:
        """Encode from a scan's scores [B, T, P]; minus infinity removes a match."""

    @abstractmethod
    def encode(self, symbols: Tensor, lengths: Tensor, features: Tensor | None = None) -> Encoded:
        """Encode the fields of a `Source`."""

    @abstractmethod
    def decode(self, previous_ids: Tensor, encoded: Encoded, state: Any = None) -> Decoded:
        """Score the action after each of `previous_ids` [B, U]; no reserved id but END follows.

        `state` is that of the previous call, or None before the first action.
        """

    @abstractmethod
    def reorder_state(self, state: Any, indices: Tensor) -> Any:
        """Return the decoder state of the batch rows at `indices`."""

    def forward(
        self, symbols: Tensor, lengths: Tensor, previous_ids: Tensor, features: Tensor | None = None
    ) -> Tensor:
        """Return the teacher-forced logits [B, U, V]."""
        return self.decode(previous_ids, self.encode(symbols, lengths, features)).logits
