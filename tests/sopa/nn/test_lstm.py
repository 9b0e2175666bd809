"""The LSTM kernels against torch's LSTM."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sopa.nn.lstm import Lookup, Lstm

SIZES = st.integers(1, 9)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["kernels", "library"])
@given(
    batch_size=SIZES,
    step_count=SIZES,
    hidden_size=st.sampled_from([1, 7, 32]),
    table_shapes=st.lists(st.tuples(st.integers(1, 40), SIZES), min_size=1, max_size=3),
    scale=st.sampled_from([1, 30]),
)
def test_values_and_gradients_match_torch(
    dtype, batch_size, step_count, hidden_size, table_shapes, scale
):
    torch.manual_seed(0)
    lstm = Lstm(sum(size for _, size in table_shapes), hidden_size).to(dtype)
    tables = [(scale * torch.randn(shape, dtype=dtype)).requires_grad_() for shape in table_shapes]
    inputs = [Lookup(t, torch.randint(len(t), (batch_size, step_count))) for t in tables]
    state = torch.randn(2, batch_size, hidden_size, dtype=dtype, requires_grad=True)

    output, last = lstm.run(inputs, tuple(state))
    embedded = torch.cat([table[ids] for table, ids in inputs], 2)
    expected_output, expected_last = torch.nn.LSTM.forward(lstm, embedded, tuple(state[:, None]))
    actual = torch.cat([output, torch.stack(last, 1)], 1)
    expected = torch.cat([expected_output, torch.cat(expected_last).transpose(0, 1)], 1)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)

    leaves, weights = [*tables, state, *lstm.parameters()], torch.randn_like(expected)
    gradients = (torch.autograd.grad(result, leaves, weights) for result in (actual, expected))
    torch.testing.assert_close(*gradients, atol=2e-4 * scale, rtol=1e-3)


def test_backward_can_be_repeated():
    """An explanation takes several gradients of one forward pass."""
    lstm, table = Lstm(3, 4), torch.randn(5, 3, requires_grad=True)
    total = lstm.run([Lookup(table, torch.randint(5, (2, 6)))])[0].sum()
    first, second = (torch.autograd.grad(total, table, retain_graph=True) for _ in range(2))
    torch.testing.assert_close(first, second, atol=0, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_nan_is_propagated(dtype):
    """Otherwise a diverged run would have a finite loss."""
    lookup = Lookup(torch.full((1, 3), torch.nan, dtype=dtype), torch.zeros(2, 2, dtype=torch.long))
    assert Lstm(3, 4).to(dtype).run([lookup])[0].isnan().all()
