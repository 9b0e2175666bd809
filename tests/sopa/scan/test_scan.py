import json

import numpy as np
import pytest
import torch
from hypothesis import given

from sopa.nn.patterns import SoftPatterns
from sopa.scan import Transitions, scan, select_backend
from sopa.scan.paths import trace_best_paths, trace_paths
from tests.sopa.scan.cases import (
    enumerate_best_scores,
    generate_cases,
    get_pattern_weights,
    make_case,
    rescore_path,
)
from tests.sopa.scan.parity import assert_parity

parametrize_backends = pytest.mark.parametrize("backend", ["reference", "cpu"])


@parametrize_backends
@given(case=generate_cases())
def test_scores_equal_path_enumeration(backend, case):
    transitions, symbols, lengths = case
    result = scan(transitions, symbols, lengths, backend)
    for pattern in range(transitions.used.shape[1]):
        for word, length in enumerate(lengths.tolist()):
            expected = enumerate_best_scores(
                get_pattern_weights(transitions, pattern), symbols[word, :length].tolist()
            )
            expected += [-np.inf] * (symbols.shape[1] - length)
            np.testing.assert_allclose(result.ending[word, :, pattern], expected)
            np.testing.assert_allclose(
                result.best[word, :, pattern], np.maximum.accumulate(expected)
            )


@parametrize_backends
def test_scores_match_authors_implementation(shared, backend):
    oracle = json.loads((shared / "oracles/sopa-scores.json").read_text())
    alphabet = oracle["alphabet"]
    layer = SoftPatterns(len(alphabet), {3: 2, 4: 2, 5: 2}, "max-times", end_loop=True)
    assert layer.states == [pattern["states"] for pattern in oracle["patterns"]]
    with torch.no_grad():
        layer.main.bias.zero_(), layer.loop.bias.zero_()
        for p, pattern in enumerate(oracle["patterns"]):
            first_row = 5 - pattern["states"]
            layer.main.weight.view(4, 6, -1)[first_row:, p] = torch.tensor(pattern["main"])
            layer.loop.weight.view(4, 6, -1)[first_row:, p] = torch.tensor(pattern["loop"][1:])
            layer.epsilon[first_row:, p] = torch.tensor(pattern["epsilon"])
        transitions = layer.transitions(torch.eye(len(alphabet)))
    for case in oracle["cases"]:
        symbols = torch.tensor([[alphabet.index(letter) for letter in case["word"]]])
        best = scan(transitions, symbols, torch.tensor([symbols.shape[1]]), backend).best[0]
        np.testing.assert_allclose(best.exp(), case["running_best"], rtol=2e-5)


@given(generate_cases(max_length=12))
def test_numba_matches_reference(case):
    assert_parity(case, "cpu")


def test_numba_matches_reference_at_full_size():
    case = make_case([3, 4, 5] * 40, [14, 9, 2] * 5, 0, alphabet=40, dtype=torch.float32)
    assert_parity(case, "cpu")


def test_numba_gradients_equal_finite_differences():
    transitions, symbols, lengths = make_case([2, 3, 5], [6, 3], 1)

    def compute_scores(main, loop, epsilon):
        result = scan(Transitions(main, loop, epsilon, transitions.used), symbols, lengths, "cpu")
        return result.ending.exp(), result.best.exp()

    assert torch.autograd.gradcheck(
        compute_scores, [tensor.requires_grad_() for tensor in transitions[:3]]
    )


@given(generate_cases())
def test_every_traced_path_rescores_to_its_score(case):
    transitions, symbols, _ = case
    result = scan(*case)
    word, position, pattern = np.indices(result.ending.shape)
    all_paths, best = trace_paths(result, word, pattern, position), trace_best_paths(result)
    np.testing.assert_array_equal(best.score, result.ending.amax(1))
    for paths in (all_paths, best):
        for index in np.ndindex(paths.score.shape):
            score, start, end, moves = (column[index] for column in paths)
            if score == -np.inf:
                assert (start, end, moves) == (0, 0, b"")
                continue
            weights = get_pattern_weights(transitions, index[-1])
            letters = symbols[index[0]].tolist()
            assert rescore_path(weights, letters, start, moves.decode()) == (
                pytest.approx(score),
                end,
            )


@parametrize_backends
@given(case=generate_cases())
def test_scan_is_invariant_to_padding_and_batching(backend, case):
    transitions, symbols, lengths = case
    batched = scan(transitions, symbols, lengths, backend)
    for word, length in enumerate(lengths.tolist()):
        if length:
            single = scan(transitions, symbols[word, None, :length], lengths[word, None], backend)
            for single_tensor, batched_tensor in zip(single, batched, strict=True):
                assert torch.equal(single_tensor[0], batched_tensor[word, :length])


@pytest.mark.parametrize(("symbol", "length"), [(3, 1), (-1, 1), (0, 5), (0, -1)])
def test_out_of_range_input_raises_before_kernel(symbol, length):
    transitions, symbols, _ = make_case([3], [4], 0)
    with pytest.raises(ValueError, match="must lie between"):
        scan(transitions, torch.full_like(symbols, symbol), torch.tensor([length]))


def test_backend_is_selected_by_device():
    pytest.importorskip("triton")
    selected = [select_backend(torch.device(name)) for name in ("cpu", "cuda:1", "mps")]
    assert selected == ["cpu", "cuda", "reference"]
