"""An LSTM whose inputs are rows of tables, such as embeddings."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from sopa.nn import lstm_kernels

type LstmState = tuple[Tensor, Tensor]  # hidden and cell, each [B, H]


class Lookup(NamedTuple):
    """The vectors `table[ids]`. A linear layer can be applied to the table, which is smaller."""

    table: Tensor  # [N, E]
    ids: Tensor  # [B, U]

    def gather(self) -> Tensor:
        """Return the vectors [B, U, E]."""
        return self.table.index_select(0, self.ids.flatten()).view(*self.ids.shape, -1)

    def shrink(self) -> "Lookup":
        """Return the same vectors from a table that has at most one row for each."""
        if len(self.table) <= self.ids.numel():
            return self
        row_indices = torch.arange(self.ids.numel(), device=self.ids.device)
        return Lookup(self.gather().flatten(0, 1), row_indices.view_as(self.ids))


class _Recurrence(torch.autograd.Function):
    """One matrix product and one kernel call for each step."""

    @staticmethod
    def forward(
        ctx: Any, weight: Tensor, hidden: Tensor, cell: Tensor, ids: list[Tensor], *tables: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        (batch_size, step_count), size = ids[0].shape, weight.shape[1]
        gates = weight.new_empty(step_count, batch_size, 4 * size)
        states, cells = weight.new_empty(2, step_count + 1, batch_size, size)
        output = weight.new_empty(batch_size, step_count, size)
        states[0], cells[0] = hidden, cell
        ctx.ids = tuple(item.contiguous().numpy() for item in ids)
        ctx.table_shapes = [table.shape for table in tables]
        arrays = tuple(table.detach().numpy() for table in tables), ctx.ids
        buffers = [tensor.numpy() for tensor in (gates, cells, states, output)]
        transposed = weight.T
        for step, (state, step_gates) in enumerate(zip(states, gates, strict=False)):
            torch.mm(state, transposed, out=step_gates)
            lstm_kernels.forward_step(step, *arrays, *buffers)
        ctx.save_for_backward(weight, gates, cells, states)
        return output, states[-1], cells[-1]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_output: Tensor, d_hidden: Tensor, d_cell: Tensor) -> tuple[Any, ...]:
        weight, gates, cells, states = ctx.saved_tensors
        d_hidden, d_cell = (
            tensor.clone(memory_format=torch.contiguous_format) for tensor in (d_hidden, d_cell)
        )
        d_gates = torch.empty_like(gates)
        d_tables = [weight.new_zeros(shape) for shape in ctx.table_shapes]
        arrays = tuple(table.numpy() for table in d_tables), ctx.ids
        tensors = gates, cells, d_output.contiguous(), d_hidden, d_cell, d_gates
        buffers = [tensor.detach().numpy() for tensor in tensors]
        for step, step_gradients in reversed(list(enumerate(d_gates))):
            lstm_kernels.backward_step(step, *arrays, *buffers)
            torch.mm(step_gradients, weight, out=d_hidden)
        d_weight = None
        if ctx.needs_input_grad[0]:
            d_weight = d_gates.flatten(0, 1).T @ states[:-1].flatten(0, 1)
        return d_weight, d_hidden, d_cell, None, *d_tables


class Lstm(nn.LSTM):
    """One layer of torch's LSTM, which `run` computes faster on a CPU."""

    weight_ih_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__(input_size, hidden_size, batch_first=True)

    def run(
        self, inputs: Sequence[Lookup], state: LstmState | None = None
    ) -> tuple[Tensor, LstmState]:
        """Return the outputs [B, U, H] and the last state. `inputs` are concatenated per step."""
        table, ids = inputs[0]
        hidden, cell = state or table.new_zeros(2, len(ids), self.hidden_size)
        if not table.is_cpu or table.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
            return self._run_library(torch.cat([item.gather() for item in inputs], 2), hidden, cell)
        inputs = [lookup.shrink() for lookup in inputs]
        weights = self.weight_ih_l0.split([lookup.table.shape[1] for lookup in inputs], 1)
        biases = [self.bias_ih_l0 + self.bias_hh_l0, *[None] * (len(inputs) - 1)]
        tables = map(functional.linear, (lookup.table for lookup in inputs), weights, biases)
        output, hidden, cell = _Recurrence.apply(
            self.weight_hh_l0, hidden, cell, [lookup.ids for lookup in inputs], *tables
        )
        return output, (hidden, cell)

    def _run_library(
        self, embedded: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, LstmState]:
        # cuDNN needs the weights at the start of a buffer of their own. During training they are
        # views of one vector for the whole network.
        weights = list(self.parameters())
        buffer = torch.cat([weight.flatten() for weight in weights])
        parts = buffer.split([weight.numel() for weight in weights])
        output, hidden, cell = torch.lstm(
            embedded,
            (hidden[None].contiguous(), cell[None].contiguous()),
            list(map(Tensor.view_as, parts, weights)),
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=torch.is_grad_enabled(),  # cuDNN has no backward pass without it.
            bidirectional=False,
            batch_first=True,
        )
        return output.contiguous(), (hidden[0], cell[0])
