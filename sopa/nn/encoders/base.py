"""The Encoder interface."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

from torch import Tensor, nn


class Encoded(NamedTuple):
    """The decoder's whole input for a batch of words."""

    memory: Tensor  # [B, T, D], attended to
    summary: Tensor  # [B, S], initializes the decoder's state
    lengths: Tensor  # [B]
    features: Tensor | None = None  # [B, F]: ids, which the decoder embeds

    def select(self, indices: Tensor) -> Self:
        """Return the words at `indices`."""
        parts: Any = (None if part is None else part.index_select(0, indices) for part in self)
        return type(self)(*parts)


class Encoder(nn.Module, ABC):
    """Constructed from the embedding size and, as keywords, the settings in its config file."""

    has_patterns: ClassVar[bool] = False
    """If true, it has `patterns`, `readout` and `encode_scores`, which explanations need."""

    memory_size: int
    summary_size: int

    @abstractmethod
    def forward(self, table: Tensor, symbols: Tensor, lengths: Tensor) -> Encoded:
        """Encode `symbols` [B, T], which index the embeddings `table` [V, E].

        The result for a word must not depend on the padding beyond its `lengths` [B].
        """
