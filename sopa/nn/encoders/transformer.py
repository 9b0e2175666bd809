"""The Transformer baseline encoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sopa.nn.encoders.base import Encoded, Encoder


class TransformerEncoder(Encoder):
    """Pre-norm self-attention over symbols, with each position counted from both word ends.

    A convolution over `kernel_size` symbols projects the embeddings, so that a position sees its
    neighbours without attention.
    """

    frequencies: Tensor

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        feedforward_size: int,
        kernel_size: int,
        layer_count: int,
        head_count: int,
        dropout: float,
    ) -> None:
        super().__init__()
        if head_count < 1 or hidden_size % head_count or hidden_size % 4:
            raise ValueError(
                f"hidden_size must be a multiple of 4 and of head_count={head_count}, "
                f"got {hidden_size}"
            )
        if kernel_size % 2 == 0:
            raise ValueError(f"kernel_size must be odd, got {kernel_size}")
        self.project = nn.Conv1d(input_size, hidden_size, kernel_size, padding=kernel_size // 2)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                hidden_size,
                head_count,
                feedforward_size,
                dropout,
                batch_first=True,
                norm_first=True,
            )
            for _ in range(layer_count)
        )
        self.norm = nn.LayerNorm(hidden_size)
        # Wavelengths from 4 to about 600 symbols, which covers the longest admitted word.
        frequencies = torch.logspace(0, -2.2, hidden_size // 4) * torch.pi / 2
        self.register_buffer("frequencies", frequencies, persistent=False)
        self.memory_size, self.summary_size = hidden_size, 2 * hidden_size

    def forward(self, table: Tensor, symbols: Tensor, lengths: Tensor) -> Encoded:
        from_start = torch.arange(symbols.shape[1], device=symbols.device).expand_as(symbols)
        from_end = lengths[:, None] - 1 - from_start
        is_padding = from_end < 0
        embedded = functional.embedding(symbols, table).masked_fill(is_padding[:, :, None], 0.0)
        angles = (torch.stack([from_start, from_end], 2)[..., None] * self.frequencies).flatten(2)
        hidden = self.project(embedded.mT).mT + torch.cat([angles.sin(), angles.cos()], 2)
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=is_padding)
        memory = self.norm(hidden)
        last = memory.take_along_dim((lengths - 1)[:, None, None], 1)
        return Encoded(memory, torch.cat([memory[:, 0], last[:, 0]], 1), lengths)


ENCODER = TransformerEncoder
