"""The input and output tensors of every scan back end.

B words, T positions, V symbols, P patterns, and K rows: the maximum state count minus one. Row k
contains the steps into state k + 1. Patterns are aligned at their end states, so row K - 1 ends
every pattern, and the unused first rows of a short pattern represent its start state.
"""

from typing import NamedTuple

from torch import Tensor

# The bits of a back-pointer.
LOOPED = 1
"""The state consumed this symbol by a self-loop, not by a main step."""
SKIPPED = 2
"""Before this symbol, the state was reached by an epsilon step."""
KEPT = 4
"""On the last row: the best match so far ends at an earlier position."""
IDLE = 8
"""The row is unused: it precedes the pattern's first step."""


class Transitions(NamedTuple):
    """Step weights in log space: a path's score is the sum of its steps."""

    main: Tensor  # [V, K, P]
    loop: Tensor  # [V, K, P]
    epsilon: Tensor  # [K, P]
    used: Tensor  # [K, P], bool


class Scan(NamedTuple):
    """Match scores, minus infinity where there is no match."""

    ending: Tensor  # [B, T, P]: the best match that ends here; none ends in the padding
    best: Tensor  # [B, T, P]: the best match that ends here or earlier
    pointers: Tensor  # [B, T, K, P], uint8; zero in the padding
