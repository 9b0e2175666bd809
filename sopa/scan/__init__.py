"""The dynamic program that matches patterns, on the fastest back end for the device."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Literal

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from sopa.scan import reference
from sopa.scan.layout import Scan, Transitions

__all__ = ["Backend", "Scan", "Transitions", "scan", "select_backend"]

Backend = Literal["reference", "cpu", "cuda"]


@cache
def select_backend(device: torch.device) -> Backend:
    """Select Numba on a CPU, Triton on CUDA if it is installed, otherwise the reference."""
    if device.type == "cpu":
        return "cpu"
    return "cuda" if device.type == "cuda" and find_spec("triton") else "reference"


class _ScanFunction(torch.autograd.Function):
    """Wraps a back end's `forward` and `backward` as an autograd function."""

    @staticmethod
    def forward(ctx: Any, kernels: ModuleType, *tensors: Tensor) -> tuple[Tensor, ...]:
        *transitions, symbols, lengths = (tensor.detach().contiguous() for tensor in tensors)
        ending, best, pointers = kernels.forward(Transitions(*transitions), symbols, lengths)
        ctx.kernels, ctx.alphabet_size = kernels, len(transitions[0])
        ctx.save_for_backward(ending, pointers, symbols, lengths)
        ctx.mark_non_differentiable(pointers)
        return ending, best, pointers

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_ending: Tensor, d_best: Tensor, _: Tensor) -> tuple[Any, ...]:
        tensors = (t.detach().contiguous() for t in (d_ending, d_best, *ctx.saved_tensors))
        return None, *ctx.kernels.backward(*tensors, ctx.alphabet_size), None, None, None


def _validate_inputs(transitions: Transitions, symbols: Tensor, lengths: Tensor) -> None:
    """Validate shapes and ranges, because the kernels do not check bounds.

    Ranges are checked only on the CPU, where reading the values needs no device synchronization.
    """
    if symbols.dim() != 2 or lengths.shape != symbols.shape[:1]:
        raise ValueError(
            "symbols must have the shape [words, positions] and lengths the shape [words], "
            f"got {list(symbols.shape)} and {list(lengths.shape)}"
        )
    if symbols.is_cpu and symbols.numel():
        ids, length_values = symbols.numpy(), lengths.numpy()
        if ids.min() < 0 or ids.max() >= len(transitions.main):
            raise ValueError(
                f"symbols must lie between 0 and {len(transitions.main) - 1}, "
                f"got values from {ids.min()} to {ids.max()}"
            )
        if length_values.min() < 0 or length_values.max() > symbols.shape[1]:
            raise ValueError(
                f"lengths must lie between 0 and {symbols.shape[1]}, "
                f"got values from {length_values.min()} to {length_values.max()}"
            )


def scan(
    transitions: Transitions, symbols: Tensor, lengths: Tensor, backend: Backend | None = None
) -> Scan:
    """Run every pattern over `symbols` [B, T]; `reference.scan` defines the result."""
    symbols, lengths = symbols.long(), lengths.to(symbols.device, torch.long)
    _validate_inputs(transitions, symbols, lengths)
    # Half precision would round similar path scores to ties.
    dtype = torch.promote_types(transitions.main.dtype, torch.float32)
    main, loop, epsilon, used = transitions
    transitions = Transitions(main.to(dtype), loop.to(dtype), epsilon.to(dtype), used)
    backend = backend or select_backend(symbols.device)
    if backend == "reference":
        return reference.scan(transitions, symbols, lengths)
    return Scan(
        *_ScanFunction.apply(import_module(f"sopa.scan.{backend}"), *transitions, symbols, lengths)
    )
