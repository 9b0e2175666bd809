"""Symbols and their ids."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat

import numpy as np
import torch
from torch import Tensor

PAD, START, END, UNKNOWN = range(4)
RESERVED = 4
"""The number of special ids. They have no symbol, so no text in the data can collide with them."""


class Vocabulary:
    """Characters or tags; `symbols[i]` has the id `RESERVED + i`.

    `longest` is the length of the longest sequence that it was built from.
    """

    def __init__(self, symbols: Iterable[str], longest: int = 0) -> None:
        self.symbols, self.longest = list(symbols), longest
        self.ids = {symbol: index for index, symbol in enumerate(self.symbols, RESERVED)}

    @classmethod
    def build(cls, sequences: Sequence[Sequence[str]], first: Sequence[str] = ()) -> "Vocabulary":
        """Return `first`, followed by the other symbols of `sequences` in sorted order."""
        others = sorted(set(chain.from_iterable(sequences)).difference(first))
        return cls([*first, *others], max(map(len, sequences), default=0))

    def __len__(self) -> int:
        return RESERVED + len(self.symbols)

    def encode(self, sequences: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        """Return padded ids [N, T] and lengths [N], both including START and END."""
        lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        ids = np.full((len(lengths), lengths.max(initial=0) + 2), PAD, np.int64)
        symbol_ids = map(self.ids.get, chain.from_iterable(sequences), repeat(UNKNOWN))
        ids[:, 1:][np.arange(ids.shape[1] - 1) < lengths[:, None]] = np.fromiter(
            symbol_ids, np.int64
        )
        ids[:, 0] = START
        ids[np.arange(len(lengths)), lengths + 1] = END
        return torch.from_numpy(ids), torch.from_numpy(lengths + 2)

    def decode(self, ids: Tensor) -> list[list[str]]:
        """Return the symbols before the first END in each row of `ids` [N, T]."""
        rows = ids.cpu().numpy()
        symbol_mask = (rows >= RESERVED) & ((rows == END).cumsum(1) == 0)
        flat_symbols = np.array(self.symbols, object)[rows[symbol_mask] - RESERVED].tolist()
        ends = symbol_mask.sum(1).cumsum().tolist()
        return [flat_symbols[start:end] for start, end in zip([0, *ends], ends, strict=False)]
