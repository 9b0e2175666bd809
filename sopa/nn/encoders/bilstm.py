"""The BiLSTM baseline encoder."""

import torch
from torch import Tensor
from torch.nn import functional

from sopa.nn.encoders.base import Encoded, Encoder
from sopa.nn.lstm import Lookup, Lstm


class BiLstmEncoder(Encoder):
    """One LSTM for each direction, because packed sequences cannot use the fast CPU kernel."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.rightward = Lstm(input_size, hidden_size)
        self.leftward = Lstm(input_size, hidden_size)
        self.memory_size = self.summary_size = 2 * hidden_size

    def forward(self, table: Tensor, symbols: Tensor, lengths: Tensor) -> Encoded:
        batch_size, width = symbols.shape
        # Reverses each word within its own length, so that the padding stays at the end.
        reversal = (lengths[:, None] - 1 - torch.arange(width, device=symbols.device)) % width
        reversal = reversal + width * torch.arange(batch_size, device=symbols.device)[:, None]
        right, _ = self.rightward.run([Lookup(table, symbols)])
        left, _ = self.leftward.run([Lookup(table, symbols.take(reversal))])
        left = functional.embedding(reversal, left.flatten(0, 1))
        last = functional.embedding(reversal[:, 0], right.flatten(0, 1))
        return Encoded(torch.cat([right, left], 2), torch.cat([last, left[:, 0]], 1), lengths)


ENCODER = BiLstmEncoder
