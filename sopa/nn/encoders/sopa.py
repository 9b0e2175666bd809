"""The soft-pattern encoder."""

from typing import Any

from torch import Tensor

from sopa.nn.encoders.base import Encoded, Encoder
from sopa.nn.patterns import SoftPatterns
from sopa.nn.readouts import PositionReadout, RunningReadout


class SopaEncoder(Encoder):
    """Soft patterns, and a readout of their scores: the paper's, unless `readout` has settings."""

    has_patterns = True

    def __init__(self, input_size: int, readout: dict[str, Any] | None, **patterns: Any) -> None:
        super().__init__()
        self.patterns = SoftPatterns(input_size, **patterns)
        count = self.patterns.count
        self.readout = PositionReadout(count, **readout) if readout else RunningReadout(count)
        self.memory_size, self.summary_size = self.readout.memory_size, self.readout.summary_size

    def encode_scores(self, ending: Tensor, best: Tensor, lengths: Tensor) -> Encoded:
        """Encode from a scan's scores [B, T, P]; minus infinity removes a match."""
        memory, summary = self.readout(ending, best, lengths)
        return Encoded(memory, summary, lengths)

    def forward(self, table: Tensor, symbols: Tensor, lengths: Tensor) -> Encoded:
        scan = self.patterns.match(table, symbols, lengths)
        return self.encode_scores(scan.ending, scan.best, lengths)


ENCODER = SopaEncoder
