"""The edit decoder's alignment, pointer and search, alone and in an ensemble."""

from functools import cache
from itertools import groupby

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sopa.data import alignment
from sopa.inference.prediction import predict_texts
from sopa.nn import beam
from sopa.nn.decoders.edit import COPY, DELETE, EditDecoder
from sopa.nn.ensemble import Ensemble
from sopa.nn.search import compute_log_probabilities, decode_greedy, predict_words
from sopa.nn.vocabulary import END, START, Vocabulary
from sopa.storage import load_model, save_model
from tests.support.networks import LETTERS, make_network

WORDS = st.text("abc", max_size=7)
INFLECTION_INPUTS = st.lists(
    st.tuples(st.text(LETTERS + "ő", min_size=1, max_size=6), st.sampled_from(["N;PL", "SG", "X"])),
    min_size=1,
    max_size=4,
).map(lambda pairs: ["\t".join(pair) for pair in pairs])


@cache
def get_network(kind, member_count):
    members = [make_network(kind, "inflection", seed=seed) for seed in range(member_count)]
    with torch.no_grad():
        for member in members:
            member.decoder.output.bias[END] += 2  # Outputs are then short.
    return Ensemble(members) if member_count > 1 else members[0]


def compute_least_cost(source, target, is_in_run=False):
    """The definition, by recursion."""
    costs = []
    if source and target and source[0] == target[0]:
        rest = compute_least_cost(source[1:], target[1:], True)
        costs.append(rest + (0 if is_in_run else alignment.COPY_RUN_COST))
    if source:
        costs.append(alignment.EDIT_COST + compute_least_cost(source[1:], target))
    if target:
        costs.append(alignment.EDIT_COST + compute_least_cost(source, target[1:]))
    return min(costs, default=0)


@given(WORDS.map(lambda word: word[:5]), WORDS.map(lambda word: word[:5]))
def test_alignment_has_the_least_cost(source, target):
    cost = sum(
        alignment.COPY_RUN_COST if key == alignment.COPY else alignment.EDIT_COST * len([*group])
        for key, group in groupby(alignment.align_symbols(source, target))
    )
    assert cost == compute_least_cost(source, target)


@given(WORDS, WORDS)
def test_actions_rebuild_the_target(source, target):
    actions = EditDecoder.build_actions(source, target)
    assert "".join(EditDecoder.apply_actions(source, actions)) == target
    assert actions.count(COPY) + actions.count(DELETE) == len(source)


def test_stem_is_copied_whole():
    actions = EditDecoder.build_actions("lepkékben", "lepke")
    assert actions == [COPY] * 4 + [DELETE] * 3 + [COPY, DELETE]
    assert EditDecoder.build_actions("ona", "aliona") == [*"ali", COPY, COPY, COPY]


@pytest.mark.parametrize("member_count", [1, 2])
@pytest.mark.parametrize("kind", ["edit", "sopa"])
@given(texts=INFLECTION_INPUTS)
def test_search_matches_teacher_forcing_and_ignores_the_batch(kind, member_count, texts):
    network = get_network(kind, member_count)
    encoded = network.encode(*network.tokenize_sources(texts))
    for ids, scores in decode_greedy(network, encoded), beam.decode_beam(network, encoded, 1):
        outputs = torch.nn.functional.pad(ids.view(len(texts), -1), (1, 0), value=START)
        expected = compute_log_probabilities(network, encoded, outputs)
        torch.testing.assert_close(scores.flatten(), expected, atol=2e-3, rtol=1e-3)
    assert predict_words(network, texts)[:1] == predict_words(network, texts[:1])


def test_unseen_letters_are_copied():
    network = make_network("edit")
    with torch.no_grad():
        network.decoder.output.bias[[network.target.ids[COPY], END]] = 50
    words = ["食べる", "aЖb"]
    assert predict_words(network, words) == words
    assert [item.prediction for item in predict_texts(network, words)] == words


def test_beam_sums_the_action_sequences_of_one_output(monkeypatch):
    """`a` comes from COPY, from DELETE and an insertion, and from an insertion and DELETE."""
    monkeypatch.setattr(beam, "compute_step_limits", lambda lengths: torch.full_like(lengths, 3))
    network = make_network("edit", source=Vocabulary("a"))
    sequences = [[COPY], [DELETE, "a"], ["a", DELETE]]
    encoded = network.encode(*network.tokenize_sources(["a"] * 3))
    expected = compute_log_probabilities(network, encoded, network.target.encode(sequences)[0])
    (result,) = predict_texts(network, ["a"], beam=50)
    outputs = [(result.prediction, result.probability), *result.alternatives]
    assert len(dict(outputs)) == len(outputs)
    assert dict(outputs)["a"] == pytest.approx(expected.exp().sum().item(), rel=1e-4)


def test_ensemble_averages_probabilities_and_is_stored_whole(tmp_path):
    ensemble = get_network("edit", 2)
    symbols, lengths, features = ensemble.tokenize_sources(["abk\tN;PL", "a\tSG"])
    previous_ids = ensemble.tokenize_targets(["abk", "a"], ["abka", "n"])[:, :-1]
    inputs = symbols, lengths, previous_ids, features
    expected = sum(member(*inputs).softmax(2) for member in ensemble.members) / 2
    save_model(ensemble, tmp_path / "model.pt")
    torch.testing.assert_close(load_model(tmp_path / "model.pt")(*inputs).softmax(2), expected)
    scan = ensemble.match(symbols, lengths)
    encoded = ensemble.encode_scores(scan.ending, scan.best, lengths, features)
    torch.testing.assert_close(ensemble.decode(previous_ids, encoded).logits.softmax(2), expected)


def test_ensemble_rejects_members_with_other_vocabularies():
    with pytest.raises(ValueError, match="same task, vocabularies"):
        Ensemble([make_network("edit"), make_network("edit", source=Vocabulary("xy"))])
