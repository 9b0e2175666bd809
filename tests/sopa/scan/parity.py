"""Compare a kernel's values, gradients and paths with the reference implementation."""

import numpy as np
import torch

from sopa.scan import Transitions, scan
from sopa.scan.paths import trace_best_paths


def _run_backend(case, backend, device):
    transitions, symbols, lengths = case
    weights = [tensor.detach().to(device).requires_grad_() for tensor in transitions[:3]]
    transitions = Transitions(*weights, transitions.used.to(device))
    result = scan(transitions, symbols.to(device), lengths.to(device), backend)
    generator = torch.Generator().manual_seed(0)
    output_gradients = torch.randn(2, *result.ending.shape, generator=generator).to(result.ending)
    gradients = torch.autograd.grad(result[:2], weights, list(output_gradients))
    return [t.cpu() for t in result], [g.cpu() for g in gradients], trace_best_paths(result)


def assert_parity(case, backend, device="cpu"):
    values, gradients, paths = _run_backend(case, backend, device)
    expected_values, expected_gradients, expected_paths = _run_backend(case, "reference", "cpu")
    torch.testing.assert_close(values, expected_values, rtol=0, atol=0)
    torch.testing.assert_close(gradients, expected_gradients, rtol=1e-4, atol=1e-4)
    for actual, expected in zip(paths, expected_paths, strict=True):
        np.testing.assert_array_equal(actual, expected)
