"""Tests of importance estimates and explanations against exact ablation."""

import json
import math
import re
from statistics import fmean

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import sopa
from sopa.explain.importance import compute_output_log_odds
from sopa.explain.matches import build_match_table
from sopa.explain.record import decode_path
from sopa.explain.spans import compute_match_spans
from sopa.nn.ensemble import Ensemble
from sopa.nn.search import compute_log_probabilities
from sopa.runs import read_matches, read_predictions
from sopa.scan.paths import trace_paths
from tests.support.faithfulness import (
    compute_exact_importance,
    compute_median_correlation,
    measure_change_rate,
    pivot_by_pattern,
)
from tests.support.networks import make_network
from tests.support.plausibility import collect_tag_spans

WORD_STRATEGY = st.text("abk", min_size=1, max_size=8)


def trace_all_matches(scan):
    batch_size, width, pattern_count = scan.ending.shape
    return trace_paths(
        scan,
        np.arange(batch_size)[:, None, None],
        np.arange(pattern_count),
        np.arange(width)[:, None],
    )


@pytest.fixture(scope="module", params=["sopa", "paper"])
def untrained_model(request, build_network):
    return sopa.Model(build_network(request.param, "analysis"))


@given(words=st.lists(WORD_STRATEGY, min_size=1, max_size=3))
def test_propagated_spans_equal_traced_spans(untrained_model, words):
    scan = untrained_model.network.match(*untrained_model.network.source.encode(words))
    paths, spans = trace_all_matches(scan), compute_match_spans(scan).numpy()
    is_match = np.isfinite(paths.score)
    assert (spans[is_match] == ((paths.end - 1) * spans.shape[1] + paths.start)[is_match]).all()


@given(st.lists(st.floats(-12, 12), min_size=1, max_size=6))
def test_output_log_odds_match_product_of_probabilities(log_odds):
    probability = math.prod(1 / (1 + math.exp(-value)) for value in log_odds)
    expected = math.log(probability / (1 - probability))
    assert float(compute_output_log_odds(torch.tensor([log_odds]))) == pytest.approx(
        expected, abs=1e-3
    )


def compute_ablated_probability(network, explanation, subword):
    """Compute the reference value independently: traced paths, `cummax` and `log_softmax`."""
    source = "\t".join(filter(None, (explanation.word, explanation.input_tags)))
    symbols, lengths, features = network.tokenize_sources([source])
    scan = network.match(symbols, lengths)
    paths = trace_all_matches(scan)
    removed = torch.from_numpy((paths.start == subword.start) & (paths.end == subword.end))
    ending = scan.ending.masked_fill(removed, -math.inf)
    encoded = network.encode_scores(ending, ending.cummax(1).values, lengths, features)
    outputs = network.tokenize_targets([source], [explanation.prediction])
    return float(compute_log_probabilities(network, encoded, outputs).exp())


def assert_matches_reference_ablation(model, explanation):
    def compute_log_odds(probability):
        return math.log(probability / (1 - probability))

    assert explanation.subwords
    for subword in explanation.subwords:
        expected_probability = compute_ablated_probability(model.network, explanation, subword)
        assert subword.probability_without == pytest.approx(expected_probability, abs=2e-4)
        expected_drop = compute_log_odds(explanation.probability) - compute_log_odds(
            expected_probability
        )
        assert subword.importance == pytest.approx(expected_drop, abs=0.05)
    importances = [subword.importance for subword in explanation.subwords]
    assert importances == sorted(importances, reverse=True)


@pytest.mark.parametrize("exhaustive", [False, True])
def test_importance_matches_reference_ablation(analyser, lemmatizer, exhaustive):
    for model in (analyser, lemmatizer):
        for explanation in model.explain(["lepkékben", "házat", "fa"], exhaustive=exhaustive):
            assert_matches_reference_ablation(model, explanation)


def test_importance_matches_reference_ablation_with_paper_readout(build_network):
    model = sopa.Model(build_network("paper", "analysis"))
    with torch.no_grad():
        model.network.decoder.output.weight *= (
            20  # Unscaled random weights give negligible effects.
        )
    assert_matches_reference_ablation(model, model.explain("abba", "N;PL"))


@pytest.mark.parametrize("kind", ["sopa", "edit"])
@pytest.mark.parametrize("member_count", [1, 2])
@pytest.mark.parametrize(
    ("task", "word", "output"),
    [("inflection", "bal\tN;PL", "bk"), ("parse", "bak", "b\tN"), ("lemma", "bak", "bl")],
)
def test_importance_matches_reference_ablation_for_every_network(
    kind, member_count, task, word, output
):
    members = [make_network(kind, task, seed=seed) for seed in range(member_count)]
    network = Ensemble(members) if member_count > 1 else members[0]
    for member in members:
        member.decoder.output.weight.data *= 4  # Unscaled random weights give negligible effects.
    model = sopa.Model(network)
    assert_matches_reference_ablation(model, model.explain(word, output))


def test_each_path_rescores_to_its_score(analyser):
    network, explanation = analyser.network, analyser.explain("lepkékben")
    main, loop, epsilon, used = network.encoder.patterns.transitions(network.embedding.weight)
    symbols = network.source.encode([explanation.word])[0][0].tolist()
    for subword in explanation.subwords:
        assert subword.text == "^lepkékben$"[subword.start : subword.end]
        assert subword.matches
        for pattern, score, _, path in subword.matches:
            row, total = int((~used[:, pattern]).sum()) - 1, 0.0
            for move, symbol in decode_path(path, symbols[subword.start : subword.end]):
                row += move != "self-loop"
                table = {"main": main, "self-loop": loop}.get(move)
                total += float((epsilon if table is None else table[symbol])[row, pattern])
            assert row == len(used) - 1
            assert total == pytest.approx(score, abs=1e-3)


def test_explanation_matches_prediction_and_is_batch_invariant(analyser, lemmatizer):
    words = ["lepkékben", "", "fa", "Ablakban", "x" * 300, "süteményeknek", "fa"]
    for model in (analyser, lemmatizer):
        for word, batched, prediction in zip(
            words, model.explain(words), model.predict(words), strict=True
        ):
            assert (batched.word, batched.prediction, batched.flags) == (
                *prediction[:2],
                prediction.flags,
            )
            assert batched.probability == pytest.approx(prediction.probability, abs=1e-4)
            unbatched = model.explain(word)
            assert [s[:3] for s in unbatched.subwords] == [s[:3] for s in batched.subwords]


def test_exhaustive_effects_are_at_least_default_effects(lemmatizer):
    default, exhaustive = (
        lemmatizer.explain("lepkékben", exhaustive=value) for value in (False, True)
    )
    assert [output.symbol for output in exhaustive.outputs] == [*exhaustive.prediction, ""]
    assert all(
        b.effect >= a.effect - 1e-3
        for a, b in zip(default.outputs, exhaustive.outputs, strict=True)
    )


def test_case_tags_are_attributed_to_their_suffixes(runs):
    hits = [
        not affix.isdisjoint(range(*spans[0]))
        for category, affix, _, spans in collect_tag_spans("demo_hun", runs["analysis"])
        if category == "case"
    ]
    assert len(hits) > 300 and fmean(hits) > 0.9


def test_stored_importance_correlates_with_ablation_and_exceeds_random_baseline(runs, analyser):
    prediction_table, network = read_predictions(runs["analysis"]), analyser.network
    forms = prediction_table["form"].to_list()
    predictions = prediction_table["prediction"].to_list()
    shape = len(forms), network.encoder.patterns.count
    importance = pivot_by_pattern(read_matches(runs["analysis"]), "importance", shape)
    assert (
        compute_median_correlation(importance[:40], compute_exact_importance(network, forms[:40]))
        > 0.7
    )
    random_scores = torch.rand(shape, generator=torch.Generator().manual_seed(0))
    rates = [
        measure_change_rate(network, forms, predictions, ranking)
        for ranking in (importance, random_scores)
    ]
    assert rates[0] > max(0.1, 3 * rates[1])


def test_match_table_accepts_any_predictions_and_restores_training_mode(build_network):
    for preset in ("sopa", "paper"):
        network, forms = build_network(preset, "analysis"), ["abba", "k", "baкab"]
        predictions = [result.prediction for result in sopa.Model(network).predict(forms)]
        for given_predictions in (predictions, ["N;unseen"] * 3):
            table = build_match_table(network.train(), forms, given_predictions, [True] * 3)
            assert network.training
            assert table["importance"].is_finite().all() and table["importance"].abs().max() > 0
            for form, start, end, subword, path in table.select("form", "^key_.*$").rows():
                assert subword == f"^{form}$"[start:end]
                assert len(subword) == len(path.replace("E", ""))


def test_json_text_and_html_views_agree(command, runs, analyser, tmp_path):
    arguments = "explain", runs["analysis"], "lepkékben"
    explanation = analyser.explain("lepkékben")
    assert json.loads(command(*arguments, "--json").out) == explanation.to_dict()
    text = command(*arguments).out
    assert text.startswith(str(explanation))
    command(*arguments, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    suffix = explanation.evidence("IN+ESS").text
    assert re.search(rf"IN\+ESS +\w*\[{re.escape(suffix)}\]", text)
    marks = [re.sub("<.*?>", "", mark) for mark in re.findall("<mark.*?</mark>", page)]
    assert suffix in marks and set(marks) <= {subword.text for subword in explanation.subwords}
    assert not re.search("<script|src=|href=|url\\(", page)


def test_words_are_escaped_in_every_view(command, save_network, tmp_path):
    word = "<b>\x1b[1m\x02\x9b{{7*7}}\u2028'\""
    arguments = "explain", save_network(letters=sorted(set(word))), word, "--as", word
    assert "\\x1b[1m\\x02" in command(*arguments).out
    for view in ([], ["--json"]):
        assert not re.search("[\x1b\x02\x9b\u2028]", command(*arguments, *view).out)
    assert json.loads(command(*arguments, "--json").out)["word"] == word
    command(*arguments, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;b&gt;\\x1b" in page and "<b>\\x1b" not in page and "{{7*7}}" in page


def test_explain_rejects_invalid_arguments(command, save_network, runs):
    assert "encoder=sopa" in command("explain", save_network("bilstm"), "abba").err
    result = command("explain", runs["analysis"], "fa", "--as", "N;XYZ")
    assert "'XYZ' is not in the target vocabulary" in result.err
    model = runs["analysis"] / "model.pt"
    assert "overwrite" in command("explain", model, "fa", "--html", model).err
