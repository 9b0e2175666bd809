"""The decoders' access to the input's features."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from sopa.nn.dropout import WindowDropout
from sopa.nn.lstm import Lookup
from sopa.nn.vocabulary import PAD

_INITIAL_STD, _DROPOUT = 0.2, 0.2


class EmbeddedFeatures(NamedTuple):
    total: Tensor  # [B, E]
    vectors: Tensor  # [B, F, E]
    mask: Tensor  # [B, 1, F]; minus infinity in the padding

    def select(self, indices: Tensor) -> Self:
        return type(self)(*(part.index_select(0, indices) for part in self))

    def repeat_total(self, step_count: int) -> Lookup:
        """Return `total` as the input of each of `step_count` steps."""
        row_indices = torch.arange(len(self.total), device=self.total.device)
        return Lookup(self.total, row_indices[:, None].expand(-1, step_count))


class FeatureAttention(nn.Module):
    """The sum of the features, and attention to them.

    Attention lets an affix depend on its own feature, whichever others accompany it.
    """

    def __init__(self, feature_count: int, query_size: int, size: int, head_count: int) -> None:
        super().__init__()
        self.size, self.output_size = size, size * head_count
        self.embedding = nn.Embedding(feature_count, size, padding_idx=PAD)
        self.embedding.weight.data *= _INITIAL_STD
        self.dropout = WindowDropout(_DROPOUT)
        self.query = nn.Linear(query_size, self.output_size)

    def embed(self, features: Tensor | None) -> EmbeddedFeatures:
        if features is None:
            raise ValueError("features must be given for a task whose input has tags, got None")
        vectors = self.dropout(self.embedding(features))
        mask = torch.where(features == PAD, -torch.inf, 0.0).to(vectors.dtype)[:, None]
        return EmbeddedFeatures(vectors.sum(1) * 0.5, vectors, mask)

    def forward(self, hidden: Tensor, features: EmbeddedFeatures) -> Tensor:
        """Return the context [B, U, output_size] for the decoder's `hidden` [B, U, H]."""
        queries = self.query(hidden).view(len(hidden), -1, self.size)
        scores = torch.baddbmm(features.mask, queries, features.vectors.mT, alpha=self.size**-0.5)
        return (scores.softmax(2) @ features.vectors).view(*hidden.shape[:2], -1)
