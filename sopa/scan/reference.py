"""The reference implementation of the scan in PyTorch, which the kernels must match."""

import torch
from torch import Tensor

from sopa.scan.layout import IDLE, KEPT, LOOPED, SKIPPED, Scan, Transitions

NO_MATCH = float("-inf")


def _get_predecessors(states: Tensor) -> Tensor:
    """Return each state's predecessor score. The start state scores 0 at every position.

    A match can therefore begin anywhere.
    """
    return torch.cat([torch.zeros_like(states[:, :1]), states[:, :-1]], dim=1)


def scan(transitions: Transitions, symbols: Tensor, lengths: Tensor) -> Scan:
    """Run every pattern over `symbols` [B, T], whose unpadded lengths are `lengths` [B].

    Ties prefer the main step, no epsilon step, and the earlier match.
    """
    batch_size, width = symbols.shape
    used = transitions.used
    mains = transitions.main[symbols].unbind(1)
    loops = transitions.loop[symbols].unbind(1)
    h = torch.zeros_like(transitions.epsilon).masked_fill(used, NO_MATCH).expand(batch_size, -1, -1)
    best = h[:, -1]
    endings, bests, pointers = [], [], []
    for t in range(width):
        in_word = (t < lengths)[:, None]

        # At most one epsilon step ...
        by_epsilon = _get_predecessors(h) + transitions.epsilon
        skipped = used & (by_epsilon > h)
        e = torch.where(skipped, by_epsilon, h)

        # ... then a main step or a self-loop consumes the symbol.
        by_main, by_loop = _get_predecessors(e) + mains[t], e + loops[t]
        looped = used & (by_loop > by_main)
        h = torch.where(looped, by_loop, by_main).masked_fill(~used, 0.0)

        ending = torch.where(in_word & (h[:, -1] > NO_MATCH), h[:, -1], NO_MATCH)
        kept = ending <= best
        best = torch.where(kept, best, ending)

        bits = LOOPED * looped + SKIPPED * skipped + IDLE * ~used
        bits[:, -1] += KEPT * kept
        endings.append(ending)
        bests.append(best)
        pointers.append((bits * in_word[:, None]).to(torch.uint8))
    return Scan(torch.stack(endings, 1), torch.stack(bests, 1), torch.stack(pointers, 1))
