"""Tests of beam search against greedy search and brute-force enumeration."""

from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sopa.nn import beam
from sopa.nn.beam import decode_beam
from sopa.nn.search import compute_log_probabilities, decode_greedy
from sopa.nn.vocabulary import END, START

WORD_LIST_STRATEGY = st.lists(st.text("ablkpenéo", min_size=1, max_size=9), min_size=1, max_size=6)


def encode_words(network, words):
    return network.encode(*network.source.encode(words))


@given(words=WORD_LIST_STRATEGY)
def test_beam_size_one_equals_greedy_search(lemmatizer, words):
    network = lemmatizer.network
    encoded = encode_words(network, words)
    beam_result, greedy_result = decode_beam(network, encoded, 1), decode_greedy(network, encoded)
    assert torch.equal(beam_result.ids[:, 0], greedy_result.ids)
    assert torch.allclose(
        beam_result.log_probability[:, 0], greedy_result.log_probability, atol=1e-4
    )


@pytest.mark.parametrize("preset", ["sopa", "paper", "bilstm"])
def test_wide_beam_ranks_every_output(build_network, monkeypatch, preset):
    monkeypatch.setattr(beam, "compute_step_limits", lambda lengths: torch.full_like(lengths, 3))
    network = build_network(preset, "analysis")
    ids, scores = decode_beam(network, encode_words(network, ["abba"]), 20)
    is_complete = (ids[0] == END).any(1) & scores[0].isfinite()
    decoded = list(map(tuple, network.target.decode(ids[0, is_complete])))

    outputs = [tags for size in range(3) for tags in product(["N", "PL"], repeat=size)]
    encoded = encode_words(network, ["abba"] * len(outputs))
    expected_scores = compute_log_probabilities(network, encoded, network.target.encode(outputs)[0])
    assert decoded == [outputs[index] for index in expected_scores.argsort(descending=True)]
    assert torch.allclose(
        scores[0, is_complete], expected_scores.sort(descending=True).values, atol=1e-5
    )
    assert float(scores.exp().sum()) == pytest.approx(1, abs=1e-5)


@given(words=WORD_LIST_STRATEGY, width=st.integers(2, 5))
def test_beam_scores_match_rescoring_and_are_batch_invariant(analyser, words, width):
    network = analyser.network
    ids, scores = decode_beam(network, encode_words(network, words), width)
    unbatched = decode_beam(network, encode_words(network, words[:1]), width)
    assert torch.allclose(scores[0], unbatched.log_probability[0], atol=1e-3)
    outputs = torch.nn.functional.pad(ids.flatten(0, 1), (1, 0), value=START)
    encoded = encode_words(network, [word for word in words for _ in range(width)])
    assert torch.allclose(
        compute_log_probabilities(network, encoded, outputs), scores.flatten(), atol=1e-3
    )
