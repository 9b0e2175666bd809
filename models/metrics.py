"""The running sums of an epoch, as a torchmetrics metric."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric


class Ratio(Metric):
    """The quotient of two running sums."""

    full_state_update = False
    numerator: Tensor
    denominator: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("numerator", torch.tensor(0.0), dist_reduce_fx="sum")
        self.add_state("denominator", torch.tensor(0.0), dist_reduce_fx="sum")

    def add_counts(self, numerator: Tensor | float, denominator: Tensor | float) -> None:
        self.numerator += numerator
        self.denominator += denominator

    def update(self, *args: Any) -> None:
        self.add_counts(*args)

    def compute(self) -> Tensor:
        # On the host, because not every device has double precision.
        return self.numerator.cpu().double() / self.denominator.cpu().double()
