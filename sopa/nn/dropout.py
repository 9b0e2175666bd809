"""Dropout that draws few random numbers."""

from torch import Tensor, nn


class WindowDropout(nn.Dropout):
    """Each word takes its own window of one short mask; a full mask costs ten times as much."""

    def forward(self, input: Tensor) -> Tensor:  # [B, T, D]
        if not (self.training and self.p):
            return input
        batch_size, width, size = input.shape
        mask = super().forward(input.new_ones(batch_size + width - 1, size))
        return input * mask.unfold(0, width, 1).mT
