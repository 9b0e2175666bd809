"""The SoPa layer: soft finite-state patterns over a sequence of vectors."""

from collections.abc import Mapping
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from sopa.scan import Scan, Transitions, scan

Semiring = Literal["max-plus", "max-times"]

MAX_STATES = 32


class SoftPatterns(nn.Module):
    """Scores the best match of each pattern that ends at each position.

    `patterns` maps a number of states, start and end included, to how many patterns have it.
    Scores are in log space under both semirings, and minus infinity where nothing matches.
    With `penalties`, self-loops and epsilon steps can only lower a max-plus score. `end_loop`
    allows a self-loop on the end state. `init_std` is the standard deviation of the initial
    weights, by default `input_size ** -0.5`.
    """

    used: Tensor
    loop_mask: Tensor

    def __init__(
        self,
        input_size: int,
        patterns: Mapping[int, int] | None = None,
        semiring: Semiring = "max-plus",
        penalties: bool = True,
        end_loop: bool = False,
        init_std: float | None = None,
    ) -> None:
        super().__init__()
        patterns = {3: 40, 4: 40, 5: 40} if patterns is None else patterns
        sizes = sorted(
            (int(state_count), pattern_count) for state_count, pattern_count in patterns.items()
        )
        self.states = [
            state_count for state_count, pattern_count in sizes for _ in range(pattern_count)
        ]
        if not self.states or self.states[0] < 2 or self.states[-1] > MAX_STATES:
            raise ValueError(
                f"patterns needs at least one pattern, each of 2 to {MAX_STATES} states, "
                f"got {dict(patterns)}"
            )
        if semiring not in ("max-plus", "max-times"):
            raise ValueError(f"semiring must be max-plus or max-times, got {semiring!r}")
        self.semiring, self.penalties = semiring, penalties
        self.count, row_count = len(self.states), self.states[-1] - 1

        used = torch.arange(row_count)[:, None] > row_count - torch.tensor(self.states)
        loop_mask = torch.zeros(row_count, self.count)
        loop_mask[-1] = 0.0 if end_loop else float("-inf")
        self.register_buffer("used", used, persistent=False)
        self.register_buffer("loop_mask", loop_mask, persistent=False)

        self.main = nn.Linear(input_size, row_count * self.count)
        self.loop = nn.Linear(input_size, row_count * self.count)
        self.epsilon = nn.Parameter(torch.empty(row_count, self.count))
        for weights in self.parameters():
            nn.init.normal_(weights, std=input_size**-0.5 if init_std is None else init_std)

    def transitions(self, table: Tensor) -> Transitions:
        """Compute the weight of every step for each vector in `table` [V, E]."""
        main = self.main(table).unflatten(1, self.used.shape)
        loop = self.loop(table).unflatten(1, self.used.shape)
        epsilon: Tensor = self.epsilon
        if self.semiring == "max-times":
            main = functional.logsigmoid(main)
        if self.semiring == "max-times" or self.penalties:
            loop, epsilon = functional.logsigmoid(loop), functional.logsigmoid(epsilon)
        return Transitions(main, loop + self.loop_mask, epsilon, self.used)

    def match(self, table: Tensor, symbols: Tensor, lengths: Tensor) -> Scan:
        """Return scores and back-pointers for `symbols` [B, T], which index `table` [V, E]."""
        if len(table) > symbols.numel() > 0:
            # The alphabet is larger than the batch, so compute weights per position instead.
            table, symbols = table[symbols.flatten()], _build_position_ids(symbols)
        return scan(self.transitions(table), symbols, lengths)

    def scan_symbols(self, table: Tensor, symbols: Tensor, lengths: Tensor) -> Tensor:
        """Return `forward(table[symbols], lengths)`, computing the weights once per symbol."""
        return self.match(table, symbols, lengths).ending

    def forward(self, embedded: Tensor, lengths: Tensor | None = None) -> Tensor:
        """Return scores [B, T, P] for `embedded` [B, T, E] with unpadded `lengths` [B]."""
        if lengths is None:
            lengths = torch.full(embedded.shape[:1], embedded.shape[1], device=embedded.device)
        return self.scan_symbols(embedded.flatten(0, 1), _build_position_ids(embedded), lengths)


def _build_position_ids(batch: Tensor) -> Tensor:
    """Return ids [B, T] that assign a distinct symbol to each position."""
    return torch.arange(batch.shape[:2].numel(), device=batch.device).view(batch.shape[:2])
