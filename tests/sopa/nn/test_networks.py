from functools import cache

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sopa.nn.batching import batch_by_length
from sopa.nn.patterns import SoftPatterns
from sopa.nn.search import decode_greedy, predict_words
from sopa.nn.vocabulary import END, PAD, RESERVED, START, UNKNOWN, Vocabulary
from tests.support.networks import LETTERS, compose_recipe, make_network

get_cached_network = cache(make_network)
parametrize_kinds = pytest.mark.parametrize("kind", ["sopa", "bilstm", "transformer", "paper"])
word_lists = st.lists(st.text(LETTERS + "ő", max_size=12), min_size=1, max_size=5)


@parametrize_kinds
@given(words=word_lists)
def test_logits_are_invariant_to_padding_and_batch_size(kind, words):
    network = get_cached_network(kind)
    previous_ids, _ = network.target.encode(["bank"] * len(words))
    batched = network(*network.source.encode(words), previous_ids)
    for index, word in enumerate(words):
        single = network(*network.source.encode([word]), previous_ids[:1])
        torch.testing.assert_close(single[0], batched[index], atol=1e-4, rtol=1e-4)


@parametrize_kinds
def test_greedy_search_matches_teacher_forcing(kind):
    network = make_network(kind, "analysis")
    with torch.no_grad():
        for weights in network.decoder.parameters():
            weights *= 4  # Outputs then differ in length.
    words = [LETTERS[start:] * repeat_count for start in range(7) for repeat_count in (1, 2, 3)]
    symbols, lengths = network.source.encode(words)
    ids, log_probability = decode_greedy(network, network.encode(symbols, lengths))
    previous_ids = torch.cat([torch.full((len(words), 1), START), ids[:, :-1]], 1)
    scores, choices = network(symbols, lengths, previous_ids).log_softmax(2).max(2)
    output_mask = ids != PAD
    assert torch.equal(choices[output_mask], ids[output_mask])
    torch.testing.assert_close((scores * output_mask).sum(1), log_probability, atol=1e-3, rtol=1e-3)
    assert ((ids >= RESERVED) | (ids == END) | ~output_mask).all()
    assert predict_words(network, words) == [predict_words(network, [word])[0] for word in words]


@pytest.mark.parametrize("kind", ["sopa", "paper"])
def test_decoder_depends_on_word_only_through_pattern_scores(kind):
    network = make_network(kind, "analysis")
    with torch.no_grad():
        network.encoder.patterns.main.weight.zero_()
        network.encoder.patterns.loop.weight.zero_()
    previous_ids, _ = network.target.encode([["N", "PL"]] * 2)
    first, second = network(*network.source.encode(["ablak", "kanna"]), previous_ids)
    torch.testing.assert_close(first, second)


def test_bilstm_matches_torch_on_packed_sequences():
    network = make_network("bilstm")
    encoder, oracle = network.encoder, torch.nn.LSTM(50, 64, batch_first=True, bidirectional=True)
    leftward = {f"{name}_reverse": value for name, value in encoder.leftward.state_dict().items()}
    oracle.load_state_dict(encoder.rightward.state_dict() | leftward)
    symbols, lengths = network.source.encode(["ablakban", "ab", ""])
    packed = torch.nn.utils.rnn.pack_padded_sequence(network.embedding(symbols), lengths, True)
    output, (last, _) = oracle(packed)
    memory, _ = torch.nn.utils.rnn.pad_packed_sequence(output, batch_first=True)
    encoded = network.encode(symbols, lengths)
    torch.testing.assert_close(encoded.memory[symbols != PAD], memory[symbols != PAD])
    torch.testing.assert_close(encoded.summary, torch.cat(list(last), 1))


def test_paper_experiment_matches_authors_recipe():
    network, config = make_network("paper"), compose_recipe("paper")
    patterns = network.encoder.patterns
    assert patterns.states == [3] * 40 + [4] * 40 + [5] * 40
    assert patterns.semiring == "max-times"
    assert patterns.main.weight.std().item() == pytest.approx(1, abs=0.05)
    assert patterns.transitions(network.embedding.weight).loop.isfinite().all()
    symbols, lengths = network.source.encode(["ablakban"])
    running_maximum = network.match(symbols, lengths).ending.cummax(1).values.exp()
    encoded = network.train().encode(symbols, lengths)
    torch.testing.assert_close(
        (encoded.memory, encoded.summary), (running_maximum, running_maximum[:, -1])
    )
    assert network.decoder.attention_scale == 1 and config["batch_size"] == 64
    assert network.target_embedding is network.embedding
    assert make_network("paper", "analysis").target_embedding.embedding_dim == 20
    assert config["optimizer"] == compose_recipe("paper-bilstm")["optimizer"]
    enabled = {name: value for name, value in config["optimizer"].items() if value}
    assert enabled == {"lr": 0.001, "beta2": 0.999}
    assert config["augmentation"] == {"rate": 0, "repeats": 1}


@pytest.mark.parametrize("alphabet_size", [5, 500])
def test_layer_forward_matches_scan_symbols(alphabet_size):
    torch.manual_seed(0)
    layer, table = SoftPatterns(6, {2: 1, 4: 3}), torch.randn(alphabet_size, 6, requires_grad=True)
    symbols, lengths = torch.randint(alphabet_size, (3, 8)), torch.tensor([8, 4, 1])
    results = layer(table[symbols], lengths), layer.scan_symbols(table, symbols, lengths)
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(r.relu().sum(), table) for r in results))


def test_layer_runs_under_autocast():
    layer = SoftPatterns(4, {3: 2})
    with torch.autocast("cpu", torch.bfloat16):
        layer(torch.randn(2, 5, 4)).amax(1).sum().backward()
    assert layer.main.weight.grad.isfinite().all() and layer.main.weight.grad.any()


@pytest.mark.parametrize("options", [{"patterns": {}}, {"patterns": {1: 3}}, {"semiring": "sum"}])
def test_layer_rejects_invalid_settings(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        SoftPatterns(4, **options)


@given(st.lists(st.text(max_size=6), max_size=5))
def test_vocabulary_round_trip(words):
    vocabulary = Vocabulary.build(words)
    ids, lengths = vocabulary.encode(words)
    assert ["".join(symbols) for symbols in vocabulary.decode(ids)] == words
    assert lengths.tolist() == [len(word) + 2 for word in words]


def test_boundary_characters_are_encoded_as_symbols():
    ids, _ = Vocabulary.build(["$^"]).encode(["^x$"])
    assert ids.tolist() == [[START, RESERVED + 1, UNKNOWN, RESERVED, END]]


@given(st.lists(st.text("a", max_size=40)))
def test_batches_partition_words_within_position_limit(words):
    batches = list(batch_by_length(words, 30))
    assert sorted(index for batch in batches for index in batch) == list(range(len(words)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(len(words[i]) + 2 for i in batch) <= 30
