"""Benchmark the scan kernel against the reference, and best-path tracing."""

from collections.abc import Callable
from statistics import median
from time import perf_counter

import torch

from benchmarks.trained import print_table
from sopa.data.dataset import load_dataset
from sopa.nn.batching import batch_by_length
from sopa.nn.patterns import SoftPatterns
from sopa.nn.vocabulary import Vocabulary
from sopa.scan import Backend, Transitions, scan, select_backend
from sopa.scan.paths import trace_best_paths


def measure_median_seconds(function: Callable[[], object], repeats: int = 15) -> float:
    durations = []
    for _ in range(repeats + 1):
        start = perf_counter()
        function()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        durations.append(perf_counter() - start)
    return median(durations[1:])


def _build_transitions(vocabulary: Vocabulary, device: str) -> Transitions:
    torch.manual_seed(0)
    with torch.no_grad():
        *weights, used = SoftPatterns(50).transitions(torch.randn(len(vocabulary), 50))
    return Transitions(*(tensor.to(device).requires_grad_() for tensor in weights), used.to(device))


def benchmark_against_reference(words: list[str], device: str) -> None:
    vocabulary = Vocabulary.build(words)
    transitions, rows = _build_transitions(vocabulary, device), []
    for word_count in (1, 64, 1024):
        inputs = [tensor.to(device) for tensor in vocabulary.encode(words[:word_count])]
        output_gradients = [
            torch.ones(*inputs[0].shape, transitions.used.shape[1], device=device)
        ] * 2

        def time_forward_backward(
            backend: Backend, inputs: list = inputs, output_gradients: list = output_gradients
        ) -> float:
            return measure_median_seconds(
                lambda: torch.autograd.grad(
                    scan(transitions, *inputs, backend)[:2], transitions[:3], output_gradients
                ),
                repeats=5 if backend == "reference" else 25,
            )

        reference_seconds = time_forward_backward("reference")
        kernel_seconds = time_forward_backward(select_backend(torch.device(device)))
        rows.append(
            (
                word_count,
                f"{reference_seconds * 1e3:.2f} ms",
                f"{kernel_seconds * 1e3:.2f} ms",
                f"{reference_seconds / kernel_seconds:.0f}x",
            )
        )
    print_table(("Words, forward and backward", "Reference", "Kernel", "Ratio"), *rows)


@torch.no_grad()
def benchmark_path_tracing(words: list[str]) -> None:
    vocabulary = Vocabulary.build(words)
    transitions = _build_transitions(vocabulary, "cpu")

    def trace_all_words() -> None:
        for batch in batch_by_length(words):
            trace_best_paths(
                scan(transitions, *vocabulary.encode([words[index] for index in batch]))
            )

    words_per_second = len(words) / measure_median_seconds(trace_all_words, 5)
    print_table(
        ("Best paths of 120 patterns", "Words a second"), ("From text", f"{words_per_second:,.0f}")
    )


def main() -> None:
    torch.set_num_threads(1)
    words = [row.form for row in load_dataset("hun").train]
    benchmark_against_reference(words, "cpu")
    benchmark_path_tracing(words)


if __name__ == "__main__":
    main()
