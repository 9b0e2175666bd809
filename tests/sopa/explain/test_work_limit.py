"""Tests that the work of an explanation is bounded per word, and that its output is streamed."""

import random

import pytest
import torch

import sopa
from sopa.explain import ablation
from sopa_morph.cli import explain, words

LONG_WORD = "".join(random.Random(0).choices("abk", k=256))


@pytest.fixture(scope="module")
def network(build_network):
    return build_network(task="copy").requires_grad_(False)


def ablate_copies(network, texts, exhaustive=False):
    symbols, lengths, _ = network.tokenize_sources(texts)
    outputs = network.tokenize_targets(texts, texts)[:, 1:]
    with torch.no_grad():
        scan = network.match(symbols, lengths)
    return ablation.ablate_spans(network, scan, lengths, outputs, exhaustive)


def collect_spans(ablations, index, width):
    return {divmod(span, width) for span in ablations.spans[index].tolist() if span >= 0}


@pytest.mark.parametrize(
    ("exhaustive", "limit"),
    [(False, ablation.MAX_POSITIONS), (True, ablation.MAX_EXHAUSTIVE_POSITIONS)],
)
def test_long_word_stays_within_position_limit(network, monkeypatch, exhaustive, limit):
    position_counts, compute_log_odds = [], ablation.compute_symbol_log_odds

    def count_positions(network, ending, best, lengths, outputs, features):
        position_counts.append(int(lengths.sum()) + outputs.numel())
        return compute_log_odds(network, ending, best, lengths, outputs, features)

    monkeypatch.setattr(ablation, "compute_symbol_log_odds", count_positions)
    assert ablate_copies(network, [LONG_WORD], exhaustive).is_partial.tolist() == [True]
    assert limit / 2 < sum(position_counts) <= limit


@pytest.mark.parametrize("exhaustive", [False, True])
def test_limit_is_independent_of_batch(network, exhaustive):
    texts = LONG_WORD, LONG_WORD[:100], LONG_WORD[:12]
    batched = ablate_copies(network, texts, exhaustive)
    assert batched.is_partial.tolist() == [True, True, False]
    for index, text in enumerate(texts):
        unbatched = ablate_copies(network, [text], exhaustive)
        assert collect_spans(batched, index, 258) == collect_spans(unbatched, 0, len(text) + 2)


def test_limited_exhaustive_search_includes_default_spans(network):
    default, exhaustive = (
        collect_spans(ablate_copies(network, [LONG_WORD], value), 0, 258) for value in (False, True)
    )
    assert default and default < exhaustive


def test_only_limited_explanation_is_flagged(network):
    long_result, short_result = sopa.Model(network).explain([LONG_WORD, "abba"], "ab" * 20)
    assert "partial-search" in long_result.flags and "partial-search" not in short_result.flags


@pytest.mark.parametrize("source", ["arguments", "stdin"])
def test_output_is_written_before_all_words_are_explained(
    command, save_network, monkeypatch, source
):
    line_counts, texts = [], [LONG_WORD[start : start + 12] for start in range(8)]
    monkeypatch.setattr(explain, "_FIRST_BLOCK_POSITIONS", 1)
    monkeypatch.setattr(words, "write_stdout", lambda text: line_counts.append(text.count("\n")))
    arguments = texts if source == "arguments" else []
    command("explain", save_network(), *arguments, "--json", stdin="\n".join([*texts, ""]))
    assert line_counts[0] == 1 and sum(line_counts) == len(texts)


def test_long_forced_output_shortens_blocks():
    block = ["ab"] * 1000
    blocks = list(explain._split_blocks([block], "a" * 1024, exhaustive=False))
    assert max(map(len, blocks)) == 64 and sum(map(len, blocks)) == len(block)
