"""The Decoder interface. A decoder emits actions, from which it builds the output symbols."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from sopa.nn.encoders.base import Encoded
from sopa.nn.lstm import Lookup


class DecoderSpec(NamedTuple):
    """The sizes that the rest of the network fixes, and the `model` settings for decoders."""

    input_size: int
    """Of an action's embedding."""
    memory_size: int
    summary_size: int
    action_count: int
    hidden_size: int
    attention_scale: float
    feature_count: int
    """The size of the feature vocabulary, or 0 if the input has no tags."""
    dropout: float


class Decoded(NamedTuple):
    logits: Tensor  # [B, U, V]
    state: Any


class Decoder[State](nn.Module, ABC):
    """Constructed from a `DecoderSpec` and, as keywords, the settings in its config file.

    Search treats `State` as opaque. By default each action is one output symbol.
    """

    emits_symbols: ClassVar[bool] = True
    """Whether every action is an output symbol, so that actions may share the input embeddings."""
    follows_alignment: ClassVar[bool] = False
    """Whether there is one action for each operation of `sopa.data.alignment.align_symbols`.

    Stem augmentation needs this or `emits_symbols`, to find the stem among the actions.
    """
    fixed_actions: ClassVar[tuple[str, ...]] = ()
    """The actions that start every target vocabulary."""

    @staticmethod
    def build_actions(source: Sequence[str], target: Sequence[str]) -> Sequence[str]:
        """Return the training target: the actions that produce `target` from `source`."""
        return target

    @staticmethod
    def apply_actions(source: Sequence[str], actions: Sequence[str]) -> Sequence[str]:
        """Return the output symbols; the inverse of `build_actions`."""
        return actions

    @abstractmethod
    def init_state(self, encoded: Encoded) -> State:
        """Return the state before the first action."""

    @abstractmethod
    def reorder_state(self, state: State, indices: Tensor) -> State:
        """Return the state of the batch rows at `indices`, which may repeat or omit rows."""

    @abstractmethod
    def forward(self, previous: Lookup, state: State, encoded: Encoded) -> Decoded:
        """Score the action after each of `previous`, whose table has the actions' embeddings.

        Search passes one step at a time, and training passes a whole target.
        """
