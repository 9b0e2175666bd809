"""Map pattern scores to the decoder's attention memory, using no other input from the word.

A readout takes a scan's `ending` and `best` [B, T, P] and the word lengths [B]. It returns the
memory [B, T, D] and the summary [B, S].
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class RunningReadout(nn.Module):
    """The paper's readout: the exponential of each pattern's running maximum score."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.memory_size = self.summary_size = count

    def forward(self, ending: Tensor, best: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        memory = best.exp()
        return memory, memory[:, -1]


class PositionReadout(nn.Module):
    """A readout of the positive scores at each position.

    The summary contains each pattern's best match and its match at the end of the word. The memory
    at a position is a linear combination of the summary, the matches that end there, and those that
    end `look_ahead` symbols later, so that the decoder can anticipate a suffix.
    """

    def __init__(self, count: int, size: int, look_ahead: Sequence[int]) -> None:
        super().__init__()
        if any(distance < 1 for distance in look_ahead):
            raise ValueError(f"look_ahead must contain positive distances, got {list(look_ahead)}")
        self.memory_size, self.summary_size = size, 2 * count
        self.look_ahead = list(look_ahead)
        self.project = nn.Linear(count, size * (1 + len(self.look_ahead)), bias=False)
        self.project_summary = nn.Linear(self.summary_size, size)
        self.summary_norm, self.norm = nn.LayerNorm(self.summary_size), nn.LayerNorm(size)

    def forward(self, ending: Tensor, best: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        batch_size, width, _ = ending.shape
        matches = ending.relu().flatten(0, 1)
        last_indices = torch.arange(batch_size, device=lengths.device) * width + lengths - 1
        summary = torch.cat([best[:, -1].relu(), matches.index_select(0, last_indices)], 1)
        summary = self.summary_norm(summary)

        current, *look_ahead_parts = (
            self.project(matches).view(batch_size, width, -1).split(self.memory_size, 2)
        )
        memory = current + self.project_summary(summary)[:, None]
        for distance, part in zip(self.look_ahead, look_ahead_parts, strict=True):
            # Without a bias, padded positions project to zero, like those that `pad` appends.
            shift = min(distance, width)
            memory = memory + functional.pad(part, (0, 0, -shift, shift))
        return self.norm(memory), summary
