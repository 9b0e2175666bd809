"""The lexicon, the search and the three taggers."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.tagger import _TrainingBatchLoader, train_sopa
from sopa.tagging.combination.folds import train_and_tag_fold
from sopa.tagging.corpus import Text
from sopa.tagging.files import TokenFile
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.lexicon.selection import FINAL_WORD, PARADIGM, SAME_FORM
from sopa.tagging.lexicon.suffixes import SuffixModel
from sopa.tagging.system import BUILT_IN_TRAINERS
from sopa.tagging.taggers.rule_tagger import RuleTagger
from sopa.tagging.taggers.search import Lattice, Transitions, decode_lattice
from sopa.tagging.taggers.sopa_tagger import EnsembleMember
from sopa.tagging.taggers.tnt import TnT


def make_text(*sentences):
    return Text.of([sentence.split() for sentence in sentences])


@pytest.fixture(scope="module")
def taggers(corpus, lexicon):
    trained = {name: train(corpus, lexicon) for name, train in BUILT_IN_TRAINERS.items()}
    return trained | {"sopa": train_sopa(corpus, lexicon, epochs=10)}


@given(st.integers(0, 10_000), st.integers(1, 5))
def test_beam_search_matches_exhaustive_enumeration(seed, length):
    rng, state_count, boundary = np.random.default_rng(seed), 5, 4
    pairs = rng.random((state_count, state_count), np.float32) + np.float32(0.01)
    trigrams = rng.random((state_count,) * 3) * (rng.random((state_count,) * 3) < 0.4)
    states = np.array([rng.permutation(boundary)[:3] for _ in range(length)])
    emissions = rng.random((length, 3), np.float32) + np.float32(0.01)
    emissions[:, 1] *= rng.random(length) < 0.5

    weights = {}
    for columns in product(range(3), repeat=length):
        path = [boundary, boundary, *states[range(length), columns], boundary]
        steps = [
            pairs[b, c] + trigrams[a, b, c]
            for a, b, c in zip(path, path[1:], path[2:], strict=False)
        ]
        weights[columns] = np.prod(steps) * emissions[range(length), columns].prod()
    expected = np.zeros((length, 3))
    for columns, weight in weights.items():
        expected[range(length), columns] += weight / sum(weights.values())

    # Decode the sentence twice, to check that no state persists between sentences.
    rows = np.tile(np.arange(length), 2)
    lattice = Lattice.from_padded(np.array([0, length, 2 * length]), rows, states, emissions)
    transitions = Transitions(pairs, np.flatnonzero(trigrams), trigrams[trigrams > 0], 2.01)
    columns, posteriors = decode_lattice(lattice, transitions, beam=1e30, top_k=3)
    actual = np.zeros((2 * length, 3))
    np.add.at(actual, (np.arange(2 * length)[:, None], columns), posteriors)
    assert tuple(columns[:, 0]) == 2 * max(weights, key=weights.get)
    np.testing.assert_allclose(actual, expected[rows], atol=1e-5)


def test_deleted_interpolation_matches_brants_figure_1(corpus, lexicon):
    tags, trigrams = iter(corpus.tags), Counter()
    for length in corpus.text.lengths:
        path = ["^", "^", *(next(tags) for _ in range(length)), "$"]
        trigrams.update(zip(path, path[1:], path[2:], strict=False))

    def count_leave_one_out(*pattern):
        matching_counts = (
            n
            for trigram, n in trigrams.items()
            if all(
                expected_tag in (None, actual_tag)
                for expected_tag, actual_tag in zip(pattern, trigram, strict=True)
            )
        )
        return sum(matching_counts) - 1

    lambda_counts = np.zeros(3)
    for (a, b, c), n in trigrams.items():
        orders = [
            ((None, None, c), (None,) * 3),
            ((None, b, c), (None, b, None)),
            ((a, b, c), (a, b, None)),
        ]
        estimates = np.array(
            [
                count_leave_one_out(*numerator) / max(count_leave_one_out(*denominator), 1)
                for numerator, denominator in orders
            ]
        )
        lambda_counts += n * (estimates == estimates.max()) / (estimates == estimates.max()).sum()
    np.testing.assert_allclose(
        TnT.from_corpus(corpus, lexicon).lambdas, lambda_counts / lambda_counts.sum()
    )


def test_successive_abstraction_matches_formula():
    words, prior = [(0, "ab"), (0, "cb"), (1, "ab")], np.array([0.2, 0.8])
    model = SuffixModel(words, np.array([0, 1, 1]), np.array([3, 1, 9]), prior, range(1, 4), 0.5)
    after_b = (np.array([0.75, 0.25]) + 0.5 * prior) / 1.5
    after_ab = (np.array([1, 0]) + 0.5 * after_b) / 1.5
    actual = model.predict_proba([(0, "xab"), (0, "xb"), (0, "x")])
    np.testing.assert_allclose(actual, [after_ab, after_b, prior], rtol=1e-6)


def test_unseen_form_inherits_lemma_gender():
    rows = "korak Ncmsn korak\nkoraku Ncmsl korak\noko Ncnsn oko\noku Ncnsl oko\n"
    rows += "oblak Ncmsn oblak\nmleko Ncnsn mleko"
    lexicon = Lexicon.from_corpus(TokenFile("", rows.replace(" ", "\t")).build_corpus())
    readings = lexicon.get_readings(make_text("oblaku mleku"))
    assert [lexicon.tags[tag] for tag in readings.tags[:, 0]] == ["Ncmsl", "Ncnsl"]


@pytest.mark.parametrize(
    ("sentence", "token", "expected"),
    [
        ("Ana gre k šoli .", 3, "Ncfsd"),
        ("Ana gre za šolo in sedi pred šolo .", 7, "Ncfsi"),
        ("Hiše so stare .", 0, "Ncfpn"),
        ("Gremo iz zelo stare hiše .", 3, "Agpfsg"),
    ],
)
def test_rules_disambiguate_form(lexicon, sentence, token, expected):
    text = make_text(sentence)
    assert RuleTagger(lexicon).tag(text).tags[token] == expected


def test_tags_are_context_independent_without_rules(lexicon):
    text = make_text("Ana gre k šoli .", "Ana je v šoli .")
    assert len({RuleTagger(lexicon, rules=()).tag(text).tags[index] for index in (3, 8)}) == 1
    assert len({RuleTagger(lexicon).tag(text).tags[index] for index in (3, 8)}) == 2


@pytest.mark.parametrize("name", [*BUILT_IN_TRAINERS, "sopa"])
class TestEveryTagger:
    def test_fits_training_corpus(self, taggers, corpus, name):
        tagging = taggers[name].tag(corpus.text)
        assert np.mean(np.array(tagging.tags) == np.array(corpus.tags)) > 0.9
        assert (tagging.probabilities >= 0).all()
        assert (tagging.probabilities.sum(axis=1) < 1.001).all()

    def test_batching_does_not_change_tags(self, taggers, corpus, name):
        sentences = [*corpus.text.get_sentences()[:9], ["Neznane", "besede", "teko"]]
        batched = taggers[name].tag(Text.of(sentences))
        unbatched = [taggers[name].tag(Text.of([sentence])) for sentence in sentences]
        assert batched.tags == [tag for tagging in unbatched for tag in tagging.tags]
        confidences = np.concatenate([tagging.confidences for tagging in unbatched])
        np.testing.assert_allclose(batched.confidences, confidences, atol=1e-4)

    @pytest.mark.parametrize(
        "text", ['"', "zelo", "İ 東京 😀 ß", "a" * 100_000, "xq " * 400], ids=len
    )
    def test_handles_edge_case_text(self, taggers, lexicon, name, text):
        tagging = taggers[name].tag(make_text(text))
        assert len(tagging.tags) == len(text.split())
        assert set(tagging.tags) <= set(lexicon.tags)
        assert ((tagging.confidences > 0) & (tagging.confidences < 1.001)).all()


def test_network_training_is_deterministic_and_updates_patterns(corpus, lexicon):
    def train_weights(**settings):
        return train_sopa(corpus, lexicon, **settings).members[0].get_state()["weights"]

    first = train_weights(epochs=1)
    repeated = train_weights(epochs=1)
    longer = train_weights(epochs=2)
    assert all(np.array_equal(first[name], repeated[name]) for name in first)
    assert not np.allclose(first["patterns.main.weight"], longer["patterns.main.weight"], atol=1e-3)


def test_substituted_words_occur_with_the_gold_tag(corpus, lexicon):
    loader = _TrainingBatchLoader(corpus, lexicon, EnsembleMember.from_corpus(corpus, lexicon), 0)
    original, substituted = loader._word_indices, loader._substitute_words()
    assert 0.05 < np.mean(original != substituted) < 0.4
    assert set(zip(substituted, corpus.tags, strict=True)) <= set(
        zip(original, corpus.tags, strict=True)
    )


def test_readings_report_each_kind_of_evidence():
    rows = "hiša Ncfsn hiša\nhiše Ncfsg hiša\nmiza Ncfsn miza"
    lexicon = Lexicon.from_corpus(TokenFile("", rows.replace(" ", "\t")).build_corpus())
    readings = lexicon.get_readings(make_text("hiše mize polhiše"))
    is_genitive = readings.tags == lexicon.tag_ids["Ncfsg"]
    has_evidence = readings.evidence[is_genitive][:, [SAME_FORM, PARADIGM, FINAL_WORD]] > 0
    assert has_evidence.tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]


def test_accuracy_on_a_fold_of_jos100k(jos):
    held_out = jos.assign_folds(10) == 9
    test = jos.select_tokens(held_out)
    for name, tagging in train_and_tag_fold(jos, held_out, BUILT_IN_TRAINERS)[1].items():
        is_correct = (np.array(tagging.tags) == np.array(test.tags))[test.is_word]
        assert is_correct.mean() > {"tnt-plain": 0.78, "tnt-caps": 0.85}.get(name, 0.87), name
        is_confident = tagging.confidences[test.is_word] > 0.99
        assert is_correct[is_confident].mean() > is_correct[~is_confident].mean() + 0.15, name
